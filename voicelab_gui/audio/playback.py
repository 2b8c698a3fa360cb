"""Playing a call's tracks through the sound device. PortAudio is loaded only when asked for."""

import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soxr

from voicelab_gui.audio.devices import find_device
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.tracks import read_track
from voicelab_gui.core.errors import InputError

_BLOCK_SAMPLES = SAMPLE_RATE // 20
# Enough to ride out a busy moment on a machine that is also running the models.
_BUFFER_SECONDS = 0.25
# A live call is heard this far behind its recording, so that the device never runs dry.
_HEAD_START = SAMPLE_RATE // 2
_POLL_SECONDS = 0.01


def find_output_error(device: str | None = None) -> str | None:
    """Why nothing can be heard on this machine, or None if something can."""
    try:
        find_device(device, "output")
    except InputError as error:
        return str(error)
    return None


class Playback:
    """Plays the mix of some tracks from `start` seconds, following them while `growing()`."""

    def __init__(
        self,
        tracks: Sequence[Path],
        start: float,
        is_growing: Callable[[], bool],
        device: str | None = None,
        speed: float = 1,
        end: float | None = None,
    ) -> None:
        self._speed = speed
        self._last = round(end * SAMPLE_RATE) if end else sys.maxsize
        self._device = device
        self._tracks = tracks
        self._growing = is_growing
        self._start = start
        self._next = round(start * SAMPLE_RATE)
        self._device_delay = 0.0
        self._stopping = threading.Event()
        self.error: str | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_playing(self) -> bool:
        return self._thread.is_alive()

    @property
    def position(self) -> float:
        """The moment of the call that is being heard."""
        return max(self._start, self._next / SAMPLE_RATE - self._device_delay * self._speed)

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=1)

    def _run(self) -> None:
        import sounddevice

        paced = _tempo(self._speed)
        while self._growing() and not self._has_head_start():
            if self._stopping.wait(_POLL_SECONDS):
                return
        try:
            device, rate = find_device(self._device, "output")
            resampler = soxr.ResampleStream(SAMPLE_RATE, rate, 1)
            with sounddevice.OutputStream(
                rate, device=device, channels=1, latency=_BUFFER_SECONDS
            ) as stream:
                self._device_delay = stream.latency
                while (block := self._next_block()) is not None:
                    stream.write(resampler.resample_chunk(paced(block)))
                if self._stopping.is_set():
                    stream.abort()
        except (sounddevice.PortAudioError, InputError) as error:
            self.error = f"The sound device stopped: {error}"

    def _has_head_start(self) -> bool:
        return all(len(read_track(track, self._next + _HEAD_START, 1)) for track in self._tracks)

    def _next_block(self) -> Samples | None:
        while not self._stopping.is_set():
            growing = self._growing()
            wanted = max(0, min(_BLOCK_SAMPLES, self._last - self._next))
            parts = [read_track(track, self._next, wanted) for track in self._tracks]
            # Another tool's two tracks need not be of one length.
            length = (min if growing else max)(map(len, parts), default=0)
            if length == _BLOCK_SAMPLES or (length and not growing):
                self._next += length
                return sum(
                    (np.pad(part, (0, wanted))[:length] for part in parts), silence(length)
                ).clip(-1, 1)
            if not growing:
                break
            time.sleep(_POLL_SECONDS)
        return None


def _tempo(speed: float) -> Callable[[Samples], Samples]:
    if speed == 1:
        return lambda block: block
    from voicelab_gui.audio.tempo import TempoChanger

    return TempoChanger(speed)
