"""Who spoke when in one channel, by a local model that knows voices only within one clip.

So each window is heard together with a sample of each speaker. Whichever of the model's voices
speaks in a sample is that speaker, and a mistake in one window cannot spread to the next.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES, Segmenter
from voicelab_gui.recordings.analysis import SpeakerSegment, merge_spans_into_segments
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_true_spans
from voicelab_gui.recordings.timbre import refine_speakers_by_timbre

# These are in frames, of which a second has 59.
_WINDOW = 594
_HOP = _WINDOW // 3
_LONGEST_SAMPLE, _SHORTEST_SAMPLE = 210, 45
_SHORTEST_SEGMENT = 5

_MOST_WINDOWS_SEARCHED = 60
_MOST_SAMPLES = 18
_VOICES_AT_ONCE = 3


def diarize(
    track: RecordingTrack,
    model: Segmenter,
    speakers: int | None,
    on_progress: Callable[[float], None],
) -> list[SpeakerSegment]:
    frames = -(-track.sample_count // FRAME_STEP_SAMPLES)
    samples = _samples(track, model, frames, on_progress)
    voices = _voices(samples, model, speakers, on_progress)
    talking, scores = np.zeros(frames), np.zeros((frames, max(1, len(voices))))
    weights = np.zeros(frames)
    last = max(0, frames - _WINDOW)
    for turn, start in enumerate(sorted({*range(0, last, _HOP), last})):
        count = min(_WINDOW, frames - start)
        sound, part = (
            track.read(start * FRAME_STEP_SAMPLES, count * FRAME_STEP_SAMPLES),
            slice(start, start + count),
        )
        weight = np.hamming(count)  # The model knows least at a window's ends.
        for group in _groups(len(voices), turn):
            known = [voices[number][turn % len(voices[number])] for number in group]
            heard, marks = _beside(known, sound, model, after=turn % 2 == 1)
            talking[part] += weight * heard.sum(axis=1)
            weights[part] += weight
            for number, mark in zip(group, marks, strict=True):
                scores[part, number] += weight * (heard @ mark)
        on_progress(0.2 + 0.8 * part.stop / frames)
    places = (-scores).argsort(axis=1).argsort(axis=1)
    speaks = refine_speakers_by_timbre(
        track, places < np.round(talking / weights)[:, None], may_merge=not speakers
    )
    spans = [
        [(a * FRAME_STEP_SAMPLES / SAMPLE_RATE, min(b * FRAME_STEP_SAMPLES, track.sample_count) / SAMPLE_RATE)
         for a, b in find_true_spans(column) if b - a >= _SHORTEST_SEGMENT]
        for column in speaks.T
    ]  # fmt: skip
    return [
        segment
        for number, own in enumerate(sorted(filter(None, spans)), 1)
        for segment in merge_spans_into_segments(f"Speaker {number}", own, MIN_STOP_GAP_S)
    ]


def _samples(
    track: RecordingTrack, model: Segmenter, frames: int, on_progress: Callable[[float], None]
) -> list[Samples]:
    """Clips of one voice alone, from all through the recording."""
    count = min(_MOST_WINDOWS_SEARCHED, -(-frames // _WINDOW))
    found = []
    for start in np.linspace(0, max(0, frames - _WINDOW), count).astype(int).tolist():
        sound = track.read(start * FRAME_STEP_SAMPLES, _WINDOW * FRAME_STEP_SAMPLES)
        heard = model.predict_speaker_activity(sound)
        for voice in heard.T:
            alone = find_true_spans((voice > 0.6) & (heard.sum(axis=1) - voice < 0.3))
            # One unbroken run, since across a pause the model may take two people for one.
            first, last = max(alone, key=lambda run: run[1] - run[0], default=(0, 0))
            if last - first >= _SHORTEST_SAMPLE:
                found.append(
                    sound[
                        first * FRAME_STEP_SAMPLES : min(last, first + _LONGEST_SAMPLE)
                        * FRAME_STEP_SAMPLES
                    ].copy()
                )
        on_progress(0.1 * start / frames)
    # Longer clips are surer. The golden ratio spreads those of one length evenly over the call.
    ranked = sorted(
        range(len(found)), key=lambda n: (-min(2, len(found[n]) // SAMPLE_RATE), n * 0.618 % 1)
    )
    return [found[number] for number in ranked[:_MOST_SAMPLES]]


def _voices(
    samples: list[Samples],
    model: Segmenter,
    wanted: int | None,
    on_progress: Callable[[float], None],
) -> list[list[Samples]]:
    """The samples of each speaker."""
    if len(samples) < 2:
        return [samples] if samples else []
    pairs, distances = list(combinations(samples, 2)), []
    for number, (one, other) in enumerate(pairs):
        heard, [mark] = _beside([one], other, model, after=number % 2 == 1)
        distances.append(1 - float(mark @ _mark(heard)))
        on_progress(0.1 + 0.1 * number / len(pairs))
    tree = linkage(np.clip(distances, 0, 1), "average")
    groups = fcluster(tree, 0.5, "distance")
    if wanted and groups.max() < wanted:
        groups = fcluster(tree, wanted, "maxclust")
    voices = [[samples[n] for n in np.flatnonzero(groups == group)] for group in np.unique(groups)]
    voices.sort(key=lambda voice: -sum(map(len, voice)))
    # Among many samples, one that is like no other is more often a bad clip than a person.
    is_choosy = len(samples) > _MOST_SAMPLES // 2
    sure = sum(len(voice) > is_choosy for voice in voices)
    return voices[: wanted or max(sure, 2)]


def _groups(voices: int, turn: int) -> list[list[int]]:
    """Each speaker once, in an order and company that change from one window to the next."""
    order = np.random.default_rng(turn).permutation(voices)
    count = max(1, -(-voices // _VOICES_AT_ONCE))
    return [group.tolist() for group in np.array_split(order, count)]


def _beside(
    known: Sequence[Samples], sound: Samples, model: Segmenter, *, after: bool
) -> tuple[Samples, list[Samples]]:
    """The voices in `sound`, and which of them each known sample is."""
    clips = [sound, *known] if after else [*known, sound]
    heard = model.predict_speaker_activity(np.concatenate(clips))
    parts = np.split(heard, np.cumsum([len(clip) // FRAME_STEP_SAMPLES for clip in clips])[:-1])
    return parts.pop(0 if after else -1), [_mark(part) for part in parts]


def _mark(heard: Samples) -> Samples:
    shares: Samples = heard.sum(axis=0) / max(float(heard.sum()), 1e-6)
    return shares
