"""Anybody's recording, decoded a little at a time into a track for each channel."""

import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.tracks import TrackWriter, read_track
from voicelab_gui.core.errors import InputError

MAX_RECORDING_HOURS = 24
MAX_CHANNELS = 8
_TOO_LONG = f"The recording is over {MAX_RECORDING_HOURS} hours long. Split it up."
_HEADERLESS = {".ul": "mulaw", ".ulaw": "mulaw", ".mulaw": "mulaw", ".alaw": "alaw"}
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac"),
    *(".webm", ".mka", ".aif", ".aiff", ".au", ".caf", ".amr", *_HEADERLESS),
)
# FFmpeg would otherwise take a playlist too, and fetch whatever that names.
_ONLY_SOUND = {
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,au,caf,amr,mulaw,alaw",
    "protocol_whitelist": "none",
}
_BLOCK = 10 * SAMPLE_RATE
_SHORTEST_SKIP = SAMPLE_RATE // 10
_LARGEST_OGG_PAGE, _END_OF_OGG = 65_307, 4
_UNKNOWN_SIZE = 0x7FFF0000
"""From here up, a WAV header was written before its length was known."""


@dataclass(frozen=True)
class DecodedTracks:
    tracks: list[Path]
    sample_count: int
    is_cut_off: bool


def split_channels(source: Path, stem: Path, on_progress: Callable[[float], None]) -> DecodedTracks:
    """Writes STEM-1.wav, STEM-2.wav and so on. Raises InputError."""
    import av

    try:
        if not (size := source.stat().st_size):
            raise InputError("The file is empty. Copy or export it again.")
        with source.open("rb") as file:
            was_longer = _lacks_its_end(file, size)
            raw = _HEADERLESS.get(source.suffix.lower()) if not _has_header(file) else None
            options = _ONLY_SOUND | ({"sample_rate": "8000"} if raw else {})
            with av.open(file, "r", raw, options, metadata_errors="replace") as container:
                found = _write(container, stem, lambda: on_progress(file.tell() / size))
    except av.FFmpegError:
        with source.open("rb") as file:
            raise InputError(
                "The file is cut off or damaged before any sound. Copy or export it again."
                if _has_header(file)
                else "This is not audio. Use WAV, μ-law, FLAC, MP3, Ogg, M4A or WebM."
            ) from None
    except OSError as error:
        raise InputError(f"This cannot be read: {error.strerror}. Check the path.") from None
    if not found.sample_count:
        cause = (
            "is cut off before" if was_longer or found.is_cut_off else "is empty: it ends before"
        )
        raise InputError(f"The recording {cause} any sound. Copy or export it again.")
    return DecodedTracks(found.tracks, found.sample_count, found.is_cut_off or was_longer)


def _has_header(file: BinaryIO) -> bool:
    opening = file.read(8)
    file.seek(0)
    marks = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"ID3", b".snd", b"\x1aE\xdf\xa3")
    return opening.startswith(marks) or opening.endswith(b"ftyp")


def _lacks_its_end(file: BinaryIO, size: int) -> bool:
    """For WAV and Ogg, FFmpeg takes the length from what is there, and so misses nothing."""
    mark, declared = struct.unpack("<4sI", file.read(8).ljust(8))
    file.seek(max(0, size - _LARGEST_OGG_PAGE))
    last_page = file.read().rpartition(b"OggS\0")[2]
    file.seek(0)
    if mark == b"OggS":
        return not (last_page and last_page[0] & _END_OF_OGG)
    return bool(mark == b"RIFF" and size + 1 < declared < _UNKNOWN_SIZE)


def _write(container: Any, stem: Path, on_block: Callable[[], None]) -> DecodedTracks:
    """A file with a stream for each speaker is read as if those were its channels."""
    import av

    if not (streams := container.streams.audio):
        raise InputError("The file has no sound in it. Choose the call's recording.")
    if (channels := sum(stream.channels for stream in streams)) > MAX_CHANNELS:
        raise InputError(f"It has {channels} channels; {MAX_CHANNELS} is the most. Export fewer.")
    # For these two FFmpeg may only guess, from the first frame's bit rate.
    stated = 0 if container.format.name in ("mp3", "aac") else container.duration or 0
    if stated > MAX_RECORDING_HOURS * 3600 * av.time_base:
        raise InputError(_TOO_LONG)
    tracks = [Path(f"{stem}-{number + 1}.wav") for number in range(channels)]
    origin, broke = (container.start_time or 0) / av.time_base, False
    with ExitStack() as stack:
        writers = (stack.enter_context(closing(TrackWriter(track))) for track in tracks)
        copies = {
            each.index: _Copy(list(islice(writers, each.channels)), origin, on_block)
            for each in streams
        }
        try:
            for packet in container.demux(*streams):
                try:
                    for frame in packet.decode():
                        copies[packet.stream.index].take(frame)
                except av.InvalidDataError:
                    broke = True
        except av.FFmpegError:
            broke = True
        except ValueError:
            raise InputError("Its rate or channels change part-way. Export it as WAV.") from None
        samples = max(copy.finish() for copy in copies.values())
    is_short = samples / SAMPLE_RATE < 0.9 * (container.duration or 0) / av.time_base - 0.3
    return DecodedTracks(tracks, samples, broke or is_short)


class _Copy:
    """One stream, on its way to its tracks. Where it skips ahead, they get silence."""

    def __init__(
        self, writers: list[TrackWriter], origin: float, on_block: Callable[[], None]
    ) -> None:
        import av

        self._writers, self._origin, self._on_block = writers, origin, on_block
        # Packed, since PyAV cannot hand over eight planes.
        self._resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
        self._held: list[Samples] = []
        self._taken = self._written = 0

    def take(self, frame: Any) -> None:
        due = round(((frame.time or 0) - self._origin) * SAMPLE_RATE)
        if max(due, self._taken) > MAX_RECORDING_HOURS * 3600 * SAMPLE_RATE:
            raise InputError(_TOO_LONG)
        if due - self._taken > _SHORTEST_SKIP:
            while missing := min(_BLOCK, due - self._taken):
                self._hold(np.zeros(missing * len(self._writers), np.float32))
        frame.pts = None
        for part in self._resampler.resample(frame):
            self._hold(part.to_ndarray()[0])

    def finish(self) -> int:
        for part in self._resampler.resample(None):
            self._hold(part.to_ndarray()[0])
        self._flush()
        return self._written

    def _hold(self, packed: Samples) -> None:
        self._held.append(packed)
        self._taken += len(packed) // len(self._writers)
        if self._taken - self._written >= _BLOCK:
            self._flush()

    def _flush(self) -> None:
        if self._held:
            channels = np.nan_to_num(np.concatenate(self._held)).reshape(-1, len(self._writers)).T
            for writer, channel in zip(self._writers, channels, strict=True):
                writer.write(channel)
        self._held, self._written = [], self._taken
        self._on_block()


def read_mix(tracks: Sequence[Path], start: int, count: int) -> Samples:
    """Their sum, as long as the longest of them."""
    parts = [read_track(track, start, count) for track in tracks]
    total = np.zeros(max(map(len, parts)), np.float32)
    for part in parts:
        total[: len(part)] += part
    return total


def write_mix(tracks: Sequence[Path], gains: Sequence[float], target: Path, samples: int) -> None:
    """Exactly that long, with silence after a track that ends sooner."""
    with closing(TrackWriter(target)) as writer:
        for start in range(0, samples, _BLOCK):
            total = np.zeros(min(_BLOCK, samples - start), np.float32)
            for track, gain in zip(tracks, gains, strict=True):
                part = read_track(track, start, len(total))
                total[: len(part)] += gain * part
            writer.write(total)
