"""From a recording's files to its tracks, and to who spoke when in them."""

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
from voicelab_gui.recordings.channels import has_separate_speakers, remove_bleed
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_speech


@dataclass
class DecodedRecording:
    """A recording's channels, as files in a scratch folder."""

    channels: dict[str, RecordingTrack]
    has_file_per_speaker: bool
    """Each was a file of its own, so the user has said that they are different speakers."""
    warnings: list[str] = field(default_factory=list)

    @property
    def sample_count(self) -> int:
        return next(iter(self.channels.values())).sample_count

    def mix_down(self, target: Path) -> RecordingTrack:
        """Raises InputError if it is silent."""
        tracks = [track for track in self.channels.values() if track.loud_level]
        if len(tracks) > 1:
            gains = [1 / len(tracks)] * len(tracks)
            write_mix([each.path for each in tracks], gains, target, self.sample_count)
            # A channel and its upside-down copy cancel out.
            if (mix := RecordingTrack(target, self.sample_count)).loud_level > tracks[
                0
            ].loud_level / (4 * len(tracks)):
                return mix
        return max(tracks, key=lambda track: track.loud_level)


def decode_recording(
    files: dict[str, Path], scratch: Path, on_progress: OnProgress
) -> DecodedRecording:
    """`files` are by speaker, if there are several. Raises InputError."""
    parts, warnings = {}, []
    for number, (name, file) in enumerate(files.items()):
        which = f"{name}: " * (len(files) > 1)
        try:
            part = split_channels(file, scratch / str(number), partial(on_progress, "Reading"))
        except InputError as error:
            raise InputError(f"{which}{error}") from None
        parts[name], seconds = part, part.sample_count / SAMPLE_RATE
        if part.is_cut_off:
            warnings.append(f"{which}The file is cut off or damaged, and gave {seconds:.1f} s.")
    samples = max(part.sample_count for part in parts.values())
    if len(files) == 1:
        count = len(part.tracks)
        names = ["Left", "Right"] if count == 2 else [f"Channel {n + 1}" for n in range(count)]
        paths = dict(zip(names, part.tracks, strict=True))
    else:
        paths = {name: scratch / f"speaker-{number}.wav" for number, name in enumerate(parts)}
        for name, part in parts.items():
            write_mix(part.tracks, [1 / len(part.tracks)] * len(part.tracks), paths[name], samples)
    channels = {name: RecordingTrack(path, samples) for name, path in paths.items()}
    if not any(track.loud_level for track in channels.values()):
        raise InputError("The recording is silent. Check that the call's sound was captured.")
    return DecodedRecording(channels, len(files) > 1, warnings)


def segment_by_channel(
    sound: DecodedRecording, on_progress: OnProgress, *, has_channel_per_speaker: bool = False
) -> tuple[list[SpeakerSegment], dict[str, RecordingTrack]]:
    """With each speaker's own track. Nothing, unless two or more have a channel to themselves.

    With `has_sides` the user has said that they do, so a silent one is a speaker too.
    """
    has_channel_per_speaker |= sound.has_file_per_speaker
    sounding = {name: track for name, track in sound.channels.items() if track.loud_level}
    apart: dict[str, RecordingTrack] = {}
    for name, track in sounding.items():
        if all(has_separate_speakers(track, other) for other in apart.values()):
            apart[name] = track
    silent = [f"{name} is silent." for name in sound.channels if name not in sounding]
    sound.warnings += silent
    if len(apart) < 2 and not (has_channel_per_speaker and silent and len(sounding) == 1):
        sound.warnings += ["The files hold the same sound."] * sound.has_file_per_speaker
        return [], {}
    apart = sound.channels if sound.has_file_per_speaker or len(apart) < 2 else apart
    tracks = {
        name: remove_bleed(track, [other for other in apart.values() if other is not track])
        for name, track in apart.items()
    }
    shares = dict.fromkeys(tracks, 0.0)

    def search(name: str) -> list[tuple[float, float]]:
        def advance(share: float) -> None:
            shares[name] = share
            on_progress("Finding speech", sum(shares.values()) / len(shares))

        return find_speech(tracks[name], create_speech_detector, advance)

    with ThreadPoolExecutor() as threads:
        spans = dict(zip(tracks, threads.map(search, tracks), strict=True))
    if not any(spans.values()):
        sound.warnings.append("No speech was recognised, so every sound was taken for speech.")
        spans = {name: find_speech(each, LevelDetector, _ignore) for name, each in tracks.items()}
    if sum(map(bool, spans.values())) < 2 and not has_channel_per_speaker:
        return [], {}
    return [
        each
        for name in spans
        for each in merge_spans_into_segments(name, spans[name], MIN_STOP_GAP_S)
    ], tracks


def segment_as_one_speaker(
    track: RecordingTrack, on_progress: Callable[[float], None]
) -> Sequence[SpeakerSegment]:
    return merge_spans_into_segments(
        "Speaker 1", find_speech(track, create_speech_detector, on_progress), MIN_STOP_GAP_S
    )


def _ignore(share: float) -> None:
    """For work that is too quick to report."""
