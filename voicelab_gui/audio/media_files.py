"""Decodes recordings in common formats into one track per channel, and mixes tracks.

Files are processed in blocks, so a long recording does not have to fit in memory.
"""

import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.tracks import TrackWriter, read_track
from voicelab_gui.core.errors import InputError

MAX_RECORDING_HOURS = 24
MAX_CHANNELS = 8
_TOO_LONG_MESSAGE = f"The recording is over {MAX_RECORDING_HOURS} hours long. Split the file."
_HEADERLESS_FORMATS = {".ul": "mulaw", ".ulaw": "mulaw", ".mulaw": "mulaw", ".alaw": "alaw"}
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac"),
    *(".webm", ".mka", ".aif", ".aiff", ".au", ".caf", ".amr", *_HEADERLESS_FORMATS),
)
# Without these options, FFmpeg would also open a playlist and fetch the URLs in it.
_AUDIO_ONLY_OPTIONS = {
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,au,caf,amr,mulaw,alaw",
    "protocol_whitelist": "none",
}
# By default FFmpeg reads a WAV file in small packets, which makes decoding several times slower.
_LARGE_PACKET_OPTIONS = {"max_size": "131072"}
_BLOCK_SAMPLES = 10 * SAMPLE_RATE
_MIN_GAP_SAMPLES = SAMPLE_RATE // 10
_OFFSET_FRAME_SAMPLES = SAMPLE_RATE // 10
"""A frame of this length holds a whole number of cycles of 50 Hz or 60 Hz mains hum."""
_OFFSET_CONTEXT_FRAMES = 15
_MIN_OFFSET = 1e-4
_MAX_OGG_PAGE_BYTES = 65_307
_OGG_LAST_PAGE_FLAG = 4
_UNKNOWN_SIZE = 0x7FFF0000
"""A WAV header with at least this size was written before the real length was known."""


@dataclass(frozen=True)
class DecodedTracks:
    """A recording decoded to one WAV file per channel, its length, and whether it was cut off."""

    tracks: list[Path]
    sample_count: int
    is_cut_off: bool


def split_channels(source: Path, stem: Path, on_progress: Callable[[float], None]) -> DecodedTracks:
    """Decode a recording into one track per channel, named STEM-1.wav, STEM-2.wav and so on.

    Any DC offset is removed. `on_progress` receives the fraction of the file that has been read.
    Raises InputError if the file cannot be decoded or contains no audio.
    """
    import av

    try:
        if not (size := source.stat().st_size):
            raise InputError("The file is empty. Copy or export it again.")
        with source.open("rb") as file:
            is_truncated = _is_truncated(file, size)
            raw_format = (
                _HEADERLESS_FORMATS.get(source.suffix.lower()) if not _has_header(file) else None
            )
            options = _AUDIO_ONLY_OPTIONS | (
                {"sample_rate": "8000"} if raw_format else _LARGE_PACKET_OPTIONS
            )
            with av.open(file, "r", raw_format, options, metadata_errors="replace") as container:
                decoded = _decode_streams(container, stem, lambda: on_progress(file.tell() / size))
    except av.FFmpegError:
        with source.open("rb") as file:
            raise InputError(
                "The file is cut off or damaged before any audio. Copy or export it again."
                if _has_header(file)
                else "The file is not in a supported audio format. "
                "Use WAV, μ-law, FLAC, MP3, Ogg, M4A or WebM."
            ) from None
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}. Check the path.") from None
    if not decoded.sample_count:
        if is_truncated or decoded.is_cut_off:
            raise InputError("The recording is cut off before any audio. Copy or export it again.")
        raise InputError("The recording is empty: it contains no audio. Copy or export it again.")
    return DecodedTracks(decoded.tracks, decoded.sample_count, decoded.is_cut_off or is_truncated)


def _has_header(file: BinaryIO) -> bool:
    """Return whether the file begins with the signature of a known audio container."""
    header = file.read(8)
    file.seek(0)
    signatures = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"ID3", b".snd", b"\x1aE\xdf\xa3")
    return header.startswith(signatures) or header.endswith(b"ftyp")


def _is_truncated(file: BinaryIO, size: int) -> bool:
    """Return whether a WAV or Ogg file is truncated.

    FFmpeg does not notice this, because it infers the length of these formats from the data that is
    present.
    """
    signature, declared_size = struct.unpack("<4sI", file.read(8).ljust(8))
    file.seek(max(0, size - _MAX_OGG_PAGE_BYTES))
    last_page = file.read().rpartition(b"OggS\0")[2]
    file.seek(0)
    if signature == b"OggS":
        return not (last_page and last_page[0] & _OGG_LAST_PAGE_FLAG)
    return bool(signature == b"RIFF" and size + 1 < declared_size < _UNKNOWN_SIZE)


def _decode_streams(container: Any, stem: Path, on_block: Callable[[], None]) -> DecodedTracks:
    """Decode every audio stream in a media file into one mono WAV file per channel.

    If a file has a separate stream for each speaker, the streams are treated as its channels.
    """
    import av

    if not (streams := container.streams.audio):
        raise InputError("The file has no audio stream. Choose the call's recording.")
    if (channels := sum(stream.channels for stream in streams)) > MAX_CHANNELS:
        raise InputError(
            f"The recording has {channels} channels, and the limit is {MAX_CHANNELS}. "
            "Export it with fewer channels."
        )
    # For MP3 and AAC, FFmpeg's duration may be only a guess from the first frame's bit rate.
    stated_duration = 0 if container.format.name in ("mp3", "aac") else container.duration or 0
    if stated_duration > MAX_RECORDING_HOURS * 3600 * av.time_base:
        raise InputError(_TOO_LONG_MESSAGE)
    tracks = [Path(f"{stem}-{number + 1}.wav") for number in range(channels)]
    origin = (container.start_time or 0) / av.time_base
    is_damaged = False
    with ExitStack() as stack:
        writers = (stack.enter_context(closing(TrackWriter(track))) for track in tracks)
        stream_writers = {
            stream.index: _StreamWriter(list(islice(writers, stream.channels)), origin, on_block)
            for stream in streams
        }
        try:
            for packet in container.demux(*streams):
                try:
                    for frame in packet.decode():
                        stream_writers[packet.stream.index].add_frame(frame)
                except av.InvalidDataError:
                    is_damaged = True
        except av.FFmpegError:
            is_damaged = True
        except ValueError:
            raise InputError(
                "The sample rate or the number of channels changes during the recording. "
                "Export it as WAV."
            ) from None
        samples = max(stream_writer.finish() for stream_writer in stream_writers.values())
    is_short = samples / SAMPLE_RATE < 0.9 * (container.duration or 0) / av.time_base - 0.3
    return DecodedTracks(tracks, samples, is_damaged or is_short)


class _OffsetRemover:
    """Removes the DC offset from one channel, block by block.

    The offset is a running median of the frames' means. Unlike a high-pass filter, this does not
    smear the edges of speech, and digital silence stays silent.
    """

    def __init__(self) -> None:
        self._earlier_means = np.zeros(0, np.float32)

    def process(self, block: Samples) -> Samples:
        if not len(block):
            return block
        size, context = _OFFSET_FRAME_SAMPLES, _OFFSET_CONTEXT_FRAMES
        frames = np.pad(block, (0, -len(block) % size), "reflect").reshape(-1, size)
        means = np.concatenate([self._earlier_means, frames.mean(axis=1)])
        self._earlier_means = means[-context:]
        windows = sliding_window_view(np.pad(means, context, "reflect"), 2 * context + 1)
        offsets = np.median(windows[-len(frames) :], axis=1)
        offsets[np.abs(offsets) < _MIN_OFFSET] = 0
        is_constant = frames.min(axis=1) == frames.max(axis=1)
        frames -= np.where(is_constant, frames[:, 0], offsets)[:, None]
        return frames.ravel()[: len(block)]


class _StreamWriter:
    """Resamples one stream of a media file to a WAV per channel, filling gaps with silence."""

    def __init__(
        self, writers: list[TrackWriter], origin: float, on_block: Callable[[], None]
    ) -> None:
        import av

        self._writers = writers
        self._offset_removers = [_OffsetRemover() for _ in writers]
        self._origin = origin
        self._on_block = on_block
        # The samples are interleaved, because PyAV cannot return eight separate planes.
        self._resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
        self._pending: list[Samples] = []
        self._samples_received = self._samples_written = 0

    def add_frame(self, frame: Any) -> None:
        position = round(((frame.time or 0) - self._origin) * SAMPLE_RATE)
        if max(position, self._samples_received) > MAX_RECORDING_HOURS * 3600 * SAMPLE_RATE:
            raise InputError(_TOO_LONG_MESSAGE)
        if position - self._samples_received > _MIN_GAP_SAMPLES:
            while missing := min(_BLOCK_SAMPLES, position - self._samples_received):
                self._append(np.zeros(missing * len(self._writers), np.float32))
        frame.pts = None
        for part in self._resampler.resample(frame):
            self._append(part.to_ndarray()[0])

    def finish(self) -> int:
        """Write the remaining audio, and return the number of samples in each track."""
        for part in self._resampler.resample(None):
            self._append(part.to_ndarray()[0])
        self._flush()
        return self._samples_written

    def _append(self, interleaved: Samples) -> None:
        self._pending.append(interleaved)
        self._samples_received += len(interleaved) // len(self._writers)
        if self._samples_received - self._samples_written >= _BLOCK_SAMPLES:
            self._flush()

    def _flush(self) -> None:
        if self._pending:
            channels = (
                np.nan_to_num(np.concatenate(self._pending)).reshape(-1, len(self._writers)).T
            )
            for writer, remover, channel in zip(
                self._writers, self._offset_removers, channels, strict=True
            ):
                writer.write(remover.process(channel))
        self._pending = []
        self._samples_written = self._samples_received
        self._on_block()


def read_mix(tracks: Sequence[Path], start: int, count: int) -> Samples:
    """Mix the WAV files `tracks`, and return up to `count` samples from sample `start`.

    The result is shorter than `count` only if every file ends sooner.
    """
    parts = [read_track(track, start, count) for track in tracks]
    total = np.zeros(max(map(len, parts)), np.float32)
    for part in parts:
        total[: len(part)] += part
    return total


def write_mix(tracks: Sequence[Path], gains: Sequence[float], target: Path, samples: int) -> None:
    """Mix the tracks with the given gains into a new track that is exactly `samples` long.

    A track that ends sooner is padded with silence.
    """
    with closing(TrackWriter(target)) as writer:
        for start in range(0, samples, _BLOCK_SAMPLES):
            total = np.zeros(min(_BLOCK_SAMPLES, samples - start), np.float32)
            for track, gain in zip(tracks, gains, strict=True):
                part = read_track(track, start, len(total))
                total[: len(part)] += gain * part
            writer.write(total)
