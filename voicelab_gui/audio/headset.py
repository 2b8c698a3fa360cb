"""The microphone and the speakers, open together for a person on the line."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import soxr

from voicelab_gui.audio.devices import find_device, load_sounddevice
from voicelab_gui.audio.echo_cancellation import BLOCKS_PER_SECOND, EchoCanceller
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.core.errors import InputError

_BUFFER_S = 0.06
_BLOCKS_BEFORE_PLAYING = 6
_MOST_BLOCKS_WAITING = 40
_GONE_AFTER_S = 2
_SILENT_AFTER_BLOCKS = 4 * BLOCKS_PER_SECOND
_DEAD_QUIET = 1e-4


class Headset:
    """Making one blocks, and raises InputError. `on_sound` is called from a thread of its own."""

    def __init__(
        self, microphone: str | None, speakers: str | None, on_sound: Callable[[Samples], object]
    ) -> None:
        sounddevice = load_sounddevice()
        (source, rate), (sink, _) = (
            find_device(microphone, "input"),
            find_device(speakers, "output"),
        )
        rate = 48_000 if rate % BLOCKS_PER_SECOND else rate
        self.error: str | None = None
        """Why it has stopped."""
        self._on_sound = on_sound
        self._block = rate // BLOCKS_PER_SECOND
        self._to_device = soxr.ResampleStream(SAMPLE_RATE, rate, 1, quality="LQ")
        self._to_line = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="LQ")
        self._unplayed: deque[Samples] = deque(maxlen=_MOST_BLOCKS_WAITING)
        self._part_block, self._is_playing = silence(0), False
        self._captured: queue.SimpleQueue[tuple[Samples, Samples] | None] = queue.SimpleQueue()
        self._dead_blocks = 0
        try:
            self._stream = sounddevice.Stream(
                rate, self._block, (source, sink), 1, "float32", _BUFFER_S, callback=self._exchange
            )
            self.delay_s = float(sum(self._stream.latency))
            """There and back, as the driver gives it."""
            self._canceller = EchoCanceller(rate, self.delay_s)
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise InputError(f"The microphone and speakers cannot be opened: {error}") from error
        threading.Thread(target=self._clean, daemon=True).start()

    @property
    def warning(self) -> str:
        if self._dead_blocks >= _SILENT_AFTER_BLOCKS:
            return "The microphone gives no sound. Check that it is not muted, or choose another."
        if self._canceller.has_heard_echo:
            return (
                "The speakers reach the microphone. That is cancelled, but headphones are better."
            )
        return ""

    def play(self, frame: Samples) -> None:
        sound = np.concatenate([self._part_block, self._to_device.resample_chunk(frame)])
        whole = len(sound) - len(sound) % self._block
        self._unplayed.extend(sound[:whole].reshape(-1, self._block))
        self._part_block = sound[whole:]

    def close(self) -> None:
        self._captured.put(None)
        self._stream.close(ignore_errors=True)

    def _exchange(self, heard: Any, out: Any, frames: int, time: Any, status: Any) -> None:
        """On the device's own thread, where nothing may wait."""
        enough = 1 if self._is_playing else _BLOCKS_BEFORE_PLAYING
        self._is_playing = len(self._unplayed) >= enough
        played = self._unplayed.popleft() if self._is_playing else silence(frames)
        out[:, 0] = played
        self._captured.put((heard[:, 0].copy(), played))

    def _clean(self) -> None:
        has_sounded = False
        try:
            while blocks := self._captured.get(timeout=_GONE_AFTER_S):
                has_sounded |= bool(np.abs(blocks[0]).max() > _DEAD_QUIET)
                self._dead_blocks = 0 if has_sounded else self._dead_blocks + 1
                if len(sound := self._to_line.resample_chunk(self._canceller(*blocks))):
                    self._on_sound(sound)
        except queue.Empty:
            self.error = "The microphone or the speakers have stopped. Was one unplugged?"
