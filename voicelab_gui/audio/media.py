"""Anybody's recording, decoded a little at a time into a track for each channel."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.tracks import TrackWriter, read_track
from voicelab_gui.core.errors import InputError

LONGEST_HOURS = 24
MOST_CHANNELS = 8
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
_UNKNOWN_SIZE = 0x7FFF0000
"""From here up, a WAV header was written before its length was known."""


@dataclass(frozen=True)
class Decoded:
    tracks: list[Path]
    samples: int
    is_cut_off: bool


def split_channels(source: Path, stem: Path, on_progress: Callable[[float], None]) -> Decoded:
    """Writes STEM-1.wav, STEM-2.wav and so on. Raises InputError."""
    import av

    try:
        if not (size := source.stat().st_size):
            raise InputError("The file is empty. Copy or export it again.")
        with source.open("rb") as file:
            was_longer = _declared_size(file) > size + 1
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
    if not found.samples:
        cause = (
            "is cut off before" if was_longer or found.is_cut_off else "is empty: it ends before"
        )
        raise InputError(f"The recording {cause} any sound. Copy or export it again.")
    return Decoded(found.tracks, found.samples, found.is_cut_off or was_longer)


def _has_header(file: BinaryIO) -> bool:
    opening = file.read(8)
    file.seek(0)
    marks = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"ID3", b".snd", b"\x1aE\xdf\xa3")
    return opening.startswith(marks) or opening.endswith(b"ftyp")


def _declared_size(file: BinaryIO) -> int:
    """FFmpeg takes a WAV file's length from what is there, so it cannot say that some is lost."""
    mark, size = struct.unpack("<4sI", file.read(8).ljust(8))
    file.seek(0)
    return int(size) if mark == b"RIFF" and size < _UNKNOWN_SIZE else 0


def _write(container: Any, stem: Path, on_block: Callable[[], None]) -> Decoded:
    import av

    if not container.streams.audio:
        raise InputError("The file has no sound in it. Choose the call's recording.")
    stream = container.streams.audio[0]
    declared_s = (container.duration or 0) / av.time_base
    if (channels := stream.channels) > MOST_CHANNELS:
        raise InputError(f"It has {channels} channels; {MOST_CHANNELS} is the most. Export fewer.")
    tracks = [Path(f"{stem}-{number + 1}.wav") for number in range(channels)]
    samples, broke = 0, False
    with ExitStack() as stack:
        writers = [stack.enter_context(closing(TrackWriter(track))) for track in tracks]
        for block in _blocks(container, stream):
            if block is None:
                broke = True
                continue
            if (samples := samples + block.shape[1]) > LONGEST_HOURS * 3600 * SAMPLE_RATE:
                raise InputError(f"The recording is over {LONGEST_HOURS} hours long. Split it up.")
            for writer, channel in zip(writers, np.nan_to_num(block), strict=True):
                writer.write(channel)
            on_block()
    return Decoded(tracks, samples, broke or samples / SAMPLE_RATE < 0.9 * declared_s - 0.3)


def _blocks(container: Any, stream: Any) -> Iterator[Samples | None]:
    """Each has a row for each channel. None stands for a part that could not be decoded."""
    import av

    # Packed, since PyAV cannot hand over eight planes.
    resampler, channels = (
        av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=_BLOCK),
        stream.channels,
    )

    def resampled(frame: Any) -> list[Samples]:
        return [each.to_ndarray().reshape(-1, channels).T for each in resampler.resample(frame)]

    try:
        for packet in container.demux(stream):
            try:
                for frame in packet.decode():
                    frame.pts = None
                    yield from resampled(frame)
            except av.InvalidDataError:
                yield None
    except av.FFmpegError:
        yield None
    except ValueError:
        raise InputError("Its rate or channels change part-way. Export it as one WAV.") from None
    yield from resampled(None)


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
