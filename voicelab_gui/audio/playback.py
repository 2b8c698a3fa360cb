"""Plays a call's tracks on an audio device. PortAudio is loaded only when it is needed."""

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
# The buffer is large enough to cover a short stall on a machine that is also running models.
_BUFFER_SECONDS = 0.25
# A live call is played this far behind its recording, so that the device never runs out of audio.
_HEAD_START_SAMPLES = SAMPLE_RATE // 2
_POLL_SECONDS = 0.01


def find_output_error(device: str | None = None) -> str | None:
    """Return the reason that audio cannot be played on this machine, or None if it can."""
    try:
        find_device(device, "output")
    except InputError as error:
        return str(error)
    return None


class Playback:
    """A background thread that mixes and plays a call's WAV files from `start` seconds.

    The callback `is_growing` says whether the call is still being recorded. If it is, playback
    waits for more audio at the end of the files.
    """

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
        self._end_sample = round(end * SAMPLE_RATE) if end else sys.maxsize
        self._device = device
        self._tracks = tracks
        self._is_growing = is_growing
        self._start = start
        self._next_sample = round(start * SAMPLE_RATE)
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
        """The position in the call, in seconds, that is being heard now."""
        return max(self._start, self._next_sample / SAMPLE_RATE - self._device_delay * self._speed)

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=1)

    def _run(self) -> None:
        import sounddevice

        change_tempo = _create_tempo_filter(self._speed)
        while self._is_growing() and not self._has_head_start():
            if self._stopping.wait(_POLL_SECONDS):
                return
        try:
            device, rate = find_device(self._device, "output")
            resampler = soxr.ResampleStream(SAMPLE_RATE, rate, 1)
            with sounddevice.OutputStream(
                rate, device=device, channels=1, latency=_BUFFER_SECONDS
            ) as stream:
                self._device_delay = stream.latency
                while (block := self._read_next_block()) is not None:
                    stream.write(resampler.resample_chunk(change_tempo(block)))
                if self._stopping.is_set():
                    stream.abort()
        except (sounddevice.PortAudioError, InputError) as error:
            self.error = f"The audio device stopped: {error}"

    def _has_head_start(self) -> bool:
        return all(
            len(read_track(track, self._next_sample + _HEAD_START_SAMPLES, 1))
            for track in self._tracks
        )

    def _read_next_block(self) -> Samples | None:
        """Return the next block of audio to play, waiting for it if needed, or None at the end."""
        while not self._stopping.is_set():
            growing = self._is_growing()
            sample_count = max(0, min(_BLOCK_SAMPLES, self._end_sample - self._next_sample))
            parts = [read_track(track, self._next_sample, sample_count) for track in self._tracks]
            # The tracks of an imported call may have different lengths.
            length = (min if growing else max)(map(len, parts), default=0)
            if length == _BLOCK_SAMPLES or (length and not growing):
                self._next_sample += length
                return sum(
                    (np.pad(part, (0, sample_count))[:length] for part in parts), silence(length)
                ).clip(-1, 1)
            if not growing:
                break
            time.sleep(_POLL_SECONDS)
        return None


def _create_tempo_filter(speed: float) -> Callable[[Samples], Samples]:
    """Return a function that changes the speed of each block of audio."""
    if speed == 1:
        return lambda block: block
    from voicelab_gui.audio.tempo import TempoChanger

    return TempoChanger(speed)
