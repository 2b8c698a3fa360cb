"""Decodes a recording into tracks, and finds the speech in tracks that have one speaker each."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.audio.media_files import split_channels, write_mix
from voicelab_gui.audio.vad import LevelDetector, create_speech_detector
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers.base import OnProgress
from voicelab_gui.recordings.analysis import SpeakerSegment, merge_spans_into_segments
from voicelab_gui.recordings.channels import has_separate_speakers, remove_bleed, remove_hum
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_speech
from voicelab_gui.util.text import format_duration


@dataclass
class DecodedRecording:
    """A recording whose channels have been decoded into separate files in a scratch folder."""

    channels: dict[str, RecordingTrack]
    has_file_per_speaker: bool
    """Whether the user gave a file for each channel, and so declared them different speakers."""
    warnings: list[str] = field(default_factory=list)
    doubt: str = ""
    """Why the speakers that were found in it may be wrong, or "" if they can be trusted."""

    @property
    def sample_count(self) -> int:
        return next(iter(self.channels.values())).sample_count

    def mix_down(self, target: Path) -> RecordingTrack:
        """Return the recording as one mono track, writing the mix to `target` if one is needed."""
        tracks = [track for track in self.channels.values() if track.loud_level]
        if len(tracks) > 1:
            _write_equal_mix([track.path for track in tracks], target, self.sample_count)
            mix = RecordingTrack(target, self.sample_count)
            # A channel and its inverted copy cancel out. The loudest channel is used in that case.
            if mix.loud_level > tracks[0].loud_level / (4 * len(tracks)):
                return mix
        return max(tracks, key=lambda track: track.loud_level)


def decode_recording(
    files: dict[str, Path], scratch: Path, on_progress: OnProgress
) -> DecodedRecording:
    """Decode a recording's audio files into one track per channel, in the folder `scratch`.

    If there are several files, each becomes one track, and its key in `files` is the speaker's
    name. Raises InputError if a file cannot be decoded, or if the recording is silent.
    """
    decoded_files = {}
    warnings = []
    for number, (name, file) in enumerate(files.items()):
        prefix = f"{name}: " if len(files) > 1 else ""
        try:
            decoded = split_channels(file, scratch / str(number), partial(on_progress, "Reading"))
        except InputError as error:
            raise InputError(f"{prefix}{error}") from None
        decoded_files[name] = decoded
        if decoded.is_cut_off:
            duration = format_duration(decoded.sample_count / SAMPLE_RATE)
            warnings.append(
                f"{prefix}The file is cut off or damaged. Only {duration} of audio could be read."
            )
    sample_count = max(decoded.sample_count for decoded in decoded_files.values())
    if len(files) == 1:
        count = len(decoded.tracks)
        names = ["Left", "Right"] if count == 2 else [f"Channel {n + 1}" for n in range(count)]
        paths = dict(zip(names, decoded.tracks, strict=True))
    else:
        paths = {name: scratch / f"speaker-{number}.wav" for number, name in enumerate(files)}
        for name, decoded in decoded_files.items():
            _write_equal_mix(decoded.tracks, paths[name], sample_count)
    channels = {name: RecordingTrack(path, sample_count) for name, path in paths.items()}
    if not any(track.loud_level for track in channels.values()):
        raise InputError("The recording is silent. Check that the call's audio was captured.")
    return DecodedRecording(channels, len(files) > 1, warnings)


def segment_by_channel(
    recording: DecodedRecording, on_progress: OnProgress, *, has_channel_per_speaker: bool = False
) -> tuple[list[SpeakerSegment], dict[str, RecordingTrack]]:
    """Find the speech in a recording that has each speaker on a separate channel.

    Returns the segments, and each speaker's track without the voices that leaked in from other
    channels. Both are empty if the channels do not hold different speakers.
    `has_channel_per_speaker` means that the user has said that they do, so every channel counts as
    a speaker, whatever it holds.
    """
    if len(recording.channels) < 2:
        return [], {}
    channels = {name: remove_hum(track) for name, track in recording.channels.items()}
    audible = {name: track for name, track in channels.items() if track.loud_level}
    separate: dict[str, RecordingTrack] = {}
    for name, track in audible.items():
        if all(has_separate_speakers(track, other) for other in separate.values()):
            separate[name] = track
    recording.warnings += [
        f"{name} is silent." for name in recording.channels if name not in audible
    ]
    is_same_audio = len(separate) < 2 <= len(audible)
    if is_same_audio and recording.has_file_per_speaker and not has_channel_per_speaker:
        recording.warnings.append("The speakers' files contain the same audio.")
        return [], {}
    has_channel_per_speaker |= recording.has_file_per_speaker
    if len(separate) < 2 and not has_channel_per_speaker:
        return [], {}
    if is_same_audio:
        recording.doubt = (
            "The channels do not seem to hold different speakers. "
            'To tell the speakers apart by voice, do not name the agent "left" or "right".'
        )
    if has_channel_per_speaker:
        separate = {
            name: track
            for index, (name, track) in enumerate(channels.items())
            if name in separate or index < 2 or recording.has_file_per_speaker
        }
    tracks = remove_bleed(separate)
    spans = _find_speech_in_parallel(tracks, on_progress)
    if not any(spans.values()):
        recording.doubt = "No speech was detected, so every sound was treated as speech."
        spans = {
            name: find_speech(track, LevelDetector, lambda fraction: None)
            for name, track in tracks.items()
        }
    if sum(map(bool, spans.values())) < 2 and not has_channel_per_speaker:
        return [], {}
    segments = [
        segment
        for name in spans
        for segment in merge_spans_into_segments(name, spans[name], MIN_STOP_GAP_S)
    ]
    return segments, tracks


def segment_as_one_speaker(
    track: RecordingTrack, on_progress: Callable[[float], None]
) -> Sequence[SpeakerSegment]:
    """Return all the speech in a track as segments of a single speaker, "Speaker 1"."""
    return merge_spans_into_segments(
        "Speaker 1", find_speech(track, create_speech_detector, on_progress), MIN_STOP_GAP_S
    )


def _find_speech_in_parallel(
    tracks: dict[str, RecordingTrack], on_progress: OnProgress
) -> dict[str, list[tuple[float, float]]]:
    progress = dict.fromkeys(tracks, 0.0)

    def search(name: str) -> list[tuple[float, float]]:
        def report(fraction: float) -> None:
            progress[name] = fraction
            on_progress("Finding speech", sum(progress.values()) / len(progress))

        return find_speech(tracks[name], create_speech_detector, report)

    with ThreadPoolExecutor() as threads:
        return dict(zip(tracks, threads.map(search, tracks), strict=True))


def _write_equal_mix(paths: list[Path], target: Path, sample_count: int) -> None:
    write_mix(paths, [1 / len(paths) for _ in paths], target, sample_count)
