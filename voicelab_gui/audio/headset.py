"""Runs the microphone and the speakers together, so that a person can take part in a call."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import soxr

from voicelab_gui.audio.devices import find_device, load_sounddevice
from voicelab_gui.audio.echo_cancellation import BLOCKS_PER_SECOND, LOOKAHEAD_S, EchoCanceller
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.core.errors import InputError

_BUFFER_S = 0.06
_BLOCKS_BEFORE_PLAYING = 6
_MAX_QUEUED_BLOCKS = 40
_DEVICE_TIMEOUT_S = 2
_SILENT_AFTER_BLOCKS = 4 * BLOCKS_PER_SECOND
_MAX_SILENT_AMPLITUDE = 1e-4


class Headset:
    """This machine's microphone and loudspeakers, opened together with echo cancellation.

    Creating a headset blocks while the devices open, and raises InputError if they cannot be
    opened. `on_audio` receives the microphone's audio on a background thread.
    """

    def __init__(
        self, microphone: str | None, speakers: str | None, on_audio: Callable[[Samples], object]
    ) -> None:
        sounddevice = load_sounddevice()
        source, rate = find_device(microphone, "input")
        sink, _ = find_device(speakers, "output")
        rate = 48_000 if rate % BLOCKS_PER_SECOND else rate
        self.error: str | None = None
        """The reason that the headset stopped working, or None while it works."""
        self._on_sound = on_audio
        self._block_samples = rate // BLOCKS_PER_SECOND
        self._to_device = soxr.ResampleStream(SAMPLE_RATE, rate, 1, quality="LQ")
        self._to_line = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="LQ")
        self._unplayed: deque[Samples] = deque(maxlen=_MAX_QUEUED_BLOCKS)
        self._partial_block = silence(0)
        self._is_playing = False
        self._captured: queue.SimpleQueue[tuple[Samples, Samples] | None] = queue.SimpleQueue()
        self._silent_blocks = 0
        try:
            self._stream = sounddevice.Stream(
                rate,
                self._block_samples,
                (source, sink),
                1,
                "float32",
                _BUFFER_S,
                callback=self._exchange_blocks,
            )
            device_delay_s = float(sum(self._stream.latency))
            self.delay_s = device_delay_s + LOOKAHEAD_S
            """The input and output latency that the driver reports, plus the echo canceller's."""
            self._canceller = EchoCanceller(rate, device_delay_s)
            self._stream.start()
        except sounddevice.PortAudioError as error:
            raise InputError(f"The microphone and speakers cannot be opened: {error}") from error
        threading.Thread(target=self._process_captured_audio, daemon=True).start()

    @property
    def warning(self) -> str:
        """A message about a silent microphone or an echo, or an empty string if all is well."""
        if self._silent_blocks >= _SILENT_AFTER_BLOCKS:
            return "The microphone is silent. Check that it is not muted, or choose another."
        if self._canceller.has_heard_echo:
            return (
                "The microphone is picking up the speakers. "
                "Voice Lab removes the echo, but headphones work better."
            )
        return ""

    def play(self, frame: Samples) -> None:
        samples = np.concatenate([self._partial_block, self._to_device.resample_chunk(frame)])
        usable_length = len(samples) - len(samples) % self._block_samples
        self._unplayed.extend(samples[:usable_length].reshape(-1, self._block_samples))
        self._partial_block = samples[usable_length:]

    def close(self) -> None:
        self._captured.put(None)
        self._stream.close(ignore_errors=True)

    def _exchange_blocks(
        self, captured: Any, output: Any, frames: int, time: Any, status: Any
    ) -> None:
        """Send the next audio block to the loudspeakers, and queue the microphone's block.

        PortAudio calls this on the device's thread, so it must never block.
        """
        min_blocks = 1 if self._is_playing else _BLOCKS_BEFORE_PLAYING
        self._is_playing = len(self._unplayed) >= min_blocks
        played = self._unplayed.popleft() if self._is_playing else silence(frames)
        output[:, 0] = played
        self._captured.put((captured[:, 0].copy(), played))

    def _process_captured_audio(self) -> None:
        """Remove the echo from each captured block and forward it, until the headset closes."""
        has_had_signal = False
        try:
            while blocks := self._captured.get(timeout=_DEVICE_TIMEOUT_S):
                has_had_signal |= bool(np.abs(blocks[0]).max() > _MAX_SILENT_AMPLITUDE)
                self._silent_blocks = 0 if has_had_signal else self._silent_blocks + 1
                if len(samples := self._to_line.resample_chunk(self._canceller(*blocks))):
                    self._on_sound(samples)
        except queue.Empty:
            self.error = "The microphone or speakers stopped working. Check the connections."
