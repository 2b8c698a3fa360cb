"""From a recording's files to its tracks, and to who spoke when in them."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from voicelab_gui.analysis.timing import A_STOP_S
from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.audio.media import split_channels, write_mix
from voicelab_gui.audio.vad import LevelDetector, best_detector
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers.base import OnProgress
from voicelab_gui.recordings.analysis import Segment, segments_from
from voicelab_gui.recordings.channels import are_separate, without_bleed
from voicelab_gui.recordings.speech import Track, find_speech


@dataclass
class Sound:
    """A recording's channels, as files in a scratch folder."""

    channels: dict[str, Track]
    are_files: bool
    """Each was a file of its own, so the user has said that they are different speakers."""
    warnings: list[str] = field(default_factory=list)

    @property
    def samples(self) -> int:
        return next(iter(self.channels.values())).samples

    def mixed(self, target: Path) -> Track:
        """Raises InputError if it is silent."""
        tracks = [track for track in self.channels.values() if track.loud]
        if len(tracks) > 1:
            gains = [1 / len(tracks)] * len(tracks)
            write_mix([each.path for each in tracks], gains, target, self.samples)
            # A channel and its upside-down copy cancel out.
            if (mix := Track(target, self.samples)).loud > tracks[0].loud / (4 * len(tracks)):
                return mix
        return max(tracks, key=lambda track: track.loud)


def decode(files: dict[str, Path], scratch: Path, on_progress: OnProgress) -> Sound:
    """`files` are by speaker, if there are several. Raises InputError."""
    parts, warnings = {}, []
    for number, (name, file) in enumerate(files.items()):
        which = f"{name}: " * (len(files) > 1)
        try:
            part = split_channels(file, scratch / str(number), partial(on_progress, "Reading"))
        except InputError as error:
            raise InputError(f"{which}{error}") from None
        parts[name], seconds = part, part.samples / SAMPLE_RATE
        if part.is_cut_off:
            warnings.append(f"{which}The file is cut off or damaged, and gave {seconds:.1f} s.")
    samples = max(part.samples for part in parts.values())
    if len(files) == 1:
        count = len(part.tracks)
        names = ["Left", "Right"] if count == 2 else [f"Channel {n + 1}" for n in range(count)]
        paths = dict(zip(names, part.tracks, strict=True))
    else:
        paths = {name: scratch / f"speaker-{number}.wav" for number, name in enumerate(parts)}
        for name, part in parts.items():
            write_mix(part.tracks, [1 / len(part.tracks)] * len(part.tracks), paths[name], samples)
    channels = {name: Track(path, samples) for name, path in paths.items()}
    if not any(track.loud for track in channels.values()):
        raise InputError("The recording is silent. Check that the call's sound was captured.")
    return Sound(channels, len(files) > 1, warnings)


def by_channel(
    sound: Sound, on_progress: OnProgress, *, has_sides: bool = False
) -> tuple[list[Segment], dict[str, Track]]:
    """With each speaker's own track. Nothing, unless two or more have a channel to themselves.

    With `has_sides` the user has said that they do, so a silent one is a speaker too.
    """
    has_sides |= sound.are_files
    sounding = {name: track for name, track in sound.channels.items() if track.loud}
    apart: dict[str, Track] = {}
    for name, track in sounding.items():
        if all(are_separate(track, other) for other in apart.values()):
            apart[name] = track
    silent = [f"{name} is silent." for name in sound.channels if name not in sounding]
    sound.warnings += silent
    if len(apart) < 2 and not (has_sides and silent and len(sounding) == 1):
        sound.warnings += ["The files hold the same sound."] * sound.are_files
        return [], {}
    apart = sound.channels if sound.are_files or len(apart) < 2 else apart
    tracks = {
        name: without_bleed(track, [other for other in apart.values() if other is not track])
        for name, track in apart.items()
    }
    shares = dict.fromkeys(tracks, 0.0)

    def search(name: str) -> list[tuple[float, float]]:
        def advance(share: float) -> None:
            shares[name] = share
            on_progress("Finding speech", sum(shares.values()) / len(shares))

        return find_speech(tracks[name], best_detector, advance)

    with ThreadPoolExecutor() as threads:
        spans = dict(zip(tracks, threads.map(search, tracks), strict=True))
    if not any(spans.values()):
        sound.warnings.append("No speech was recognised, so every sound was taken for speech.")
        spans = {name: find_speech(each, LevelDetector, _ignore) for name, each in tracks.items()}
    if sum(map(bool, spans.values())) < 2 and not has_sides:
        return [], {}
    return [each for name in spans for each in segments_from(name, spans[name], A_STOP_S)], tracks


def as_one_speaker(track: Track, on_progress: Callable[[float], None]) -> Sequence[Segment]:
    return segments_from("Speaker 1", find_speech(track, best_detector, on_progress), A_STOP_S)


def _ignore(share: float) -> None:
    """For work that is too quick to report."""
