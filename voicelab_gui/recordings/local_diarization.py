"""Works out who spoke when in a mono track, using an embedded segmentation model.

The model can tell voices apart only within a single clip. So each window of the recording is
joined to a reference clip of each speaker before the model runs. The voice that the model hears
in a reference clip is that speaker. A mistake in one window therefore cannot spread to the next.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.providers.local.segmentation import FRAME_STEP_SAMPLES, Segmenter
from voicelab_gui.recordings.analysis import SpeakerSegment, merge_spans_into_segments
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_true_spans
from voicelab_gui.recordings.timbre import refine_speakers_by_timbre

# The model produces about 59 frames per second.
_WINDOW_FRAMES = 594
_HOP_FRAMES = _WINDOW_FRAMES // 3
_MIN_REFERENCE_FRAMES = 45
_MAX_REFERENCE_FRAMES = 210
_MIN_SEGMENT_FRAMES = 5

_MAX_WINDOWS_SEARCHED = 60
_MAX_REFERENCE_CLIPS = 18
_MAX_VOICES_PER_CLIP = 3


def diarize(
    track: RecordingTrack,
    model: Segmenter,
    speakers: int | None,
    on_progress: Callable[[float], None],
) -> list[SpeakerSegment]:
    """Return the speech segments in a mono track, with speakers named "Speaker 1" and so on.

    `speakers` is the number of speakers, or None to estimate that number.
    """
    frame_count = -(-track.sample_count // FRAME_STEP_SAMPLES)
    clips = _collect_reference_clips(track, model, frame_count, on_progress)
    clips_by_speaker = _cluster_by_speaker(clips, model, speakers, on_progress)
    activity = _detect_activity(track, model, frame_count, clips_by_speaker, on_progress)
    activity = refine_speakers_by_timbre(track, activity, may_merge=not speakers)
    spans_by_speaker = [_convert_to_spans(column, track) for column in activity.T]
    return [
        segment
        for number, spans in enumerate(sorted(filter(None, spans_by_speaker)), 1)
        for segment in merge_spans_into_segments(f"Speaker {number}", spans, MIN_STOP_GAP_S)
    ]


def _collect_reference_clips(
    track: RecordingTrack, model: Segmenter, frame_count: int, on_progress: Callable[[float], None]
) -> list[Samples]:
    """Return clips that each contain a single voice, taken from all through the recording."""
    window_count = min(_MAX_WINDOWS_SEARCHED, -(-frame_count // _WINDOW_FRAMES))
    last_start = max(0, frame_count - _WINDOW_FRAMES)
    clips = []
    for start in np.linspace(0, last_start, window_count).astype(int).tolist():
        audio = track.read(start * FRAME_STEP_SAMPLES, _WINDOW_FRAMES * FRAME_STEP_SAMPLES)
        activity = model.predict_speaker_activity(audio)
        for voice in activity.T:
            solo_spans = find_true_spans((voice > 0.6) & (activity.sum(axis=1) - voice < 0.3))
            # Use one unbroken span, because the model can confuse two people across a pause.
            first, last = max(solo_spans, key=lambda span: span[1] - span[0], default=(0, 0))
            if last - first >= _MIN_REFERENCE_FRAMES:
                last = min(last, first + _MAX_REFERENCE_FRAMES)
                clips.append(audio[first * FRAME_STEP_SAMPLES : last * FRAME_STEP_SAMPLES].copy())
        on_progress(0.1 * start / frame_count)
    # Longer clips are more reliable, so they come first. Among clips of similar length, ordering
    # by multiples of the golden ratio spreads the chosen clips evenly over the call.
    ranked = sorted(
        range(len(clips)),
        key=lambda index: (-min(2, len(clips[index]) // SAMPLE_RATE), index * 0.618 % 1),
    )
    return [clips[index] for index in ranked[:_MAX_REFERENCE_CLIPS]]


def _cluster_by_speaker(
    clips: list[Samples],
    model: Segmenter,
    speaker_count: int | None,
    on_progress: Callable[[float], None],
) -> list[list[Samples]]:
    """Group the reference clips by speaker. The speaker with the most audio comes first."""
    if len(clips) < 2:
        return [clips] if clips else []
    pairs = list(combinations(clips, 2))
    distances = []
    for index, (first, second) in enumerate(pairs):
        activity, [shares] = _predict_with_references(
            [first], second, model, references_last=index % 2 == 1
        )
        distances.append(1 - float(shares @ _compute_voice_shares(activity)))
        on_progress(0.1 + 0.1 * index / len(pairs))
    tree = linkage(np.clip(distances, 0, 1), "average")
    labels = fcluster(tree, 0.5, "distance")
    if speaker_count and labels.max() < speaker_count:
        labels = fcluster(tree, speaker_count, "maxclust")
    clusters = [
        [clips[index] for index in np.flatnonzero(labels == label)] for label in np.unique(labels)
    ]
    clusters.sort(key=lambda cluster: -sum(map(len, cluster)))
    # Among many clips, a clip that matches no other is more often a bad clip than a speaker.
    min_cluster_size = 2 if len(clips) > _MAX_REFERENCE_CLIPS // 2 else 1
    estimated_count = sum(len(cluster) >= min_cluster_size for cluster in clusters)
    return clusters[: speaker_count or max(estimated_count, 2)]


def _detect_activity(
    track: RecordingTrack,
    model: Segmenter,
    frame_count: int,
    clips_by_speaker: list[list[Samples]],
    on_progress: Callable[[float], None],
) -> NDArray[np.bool_]:
    """Return who is speaking, with a row for each frame and a column for each speaker."""
    voice_counts = np.zeros(frame_count)
    scores = np.zeros((frame_count, max(1, len(clips_by_speaker))))
    total_weights = np.zeros(frame_count)
    last_start = max(0, frame_count - _WINDOW_FRAMES)
    for window, start in enumerate(sorted({*range(0, last_start, _HOP_FRAMES), last_start})):
        length = min(_WINDOW_FRAMES, frame_count - start)
        audio = track.read(start * FRAME_STEP_SAMPLES, length * FRAME_STEP_SAMPLES)
        frames = slice(start, start + length)
        weights = np.hamming(length)  # The model is least reliable at the edges of a window.
        for group in _split_into_groups(len(clips_by_speaker), window):
            group_clips = (clips_by_speaker[speaker] for speaker in group)
            references = [clips[window % len(clips)] for clips in group_clips]
            activity, voice_shares = _predict_with_references(
                references, audio, model, references_last=window % 2 == 1
            )
            voice_counts[frames] += weights * activity.sum(axis=1)
            total_weights[frames] += weights
            for speaker, shares in zip(group, voice_shares, strict=True):
                scores[frames, speaker] += weights * (activity @ shares)
        on_progress(0.2 + 0.8 * frames.stop / frame_count)
    # In each frame, mark as many of the best-scoring speakers as the model heard voices.
    ranks = (-scores).argsort(axis=1).argsort(axis=1)
    is_speaking: NDArray[np.bool_] = ranks < np.round(voice_counts / total_weights)[:, None]
    return is_speaking


def _convert_to_spans(
    is_speaking: NDArray[np.bool_], track: RecordingTrack
) -> list[tuple[float, float]]:
    """Convert one speaker's frames into start and end times in seconds, dropping tiny spans."""
    return [
        (
            first * FRAME_STEP_SAMPLES / SAMPLE_RATE,
            min(last * FRAME_STEP_SAMPLES, track.sample_count) / SAMPLE_RATE,
        )
        for first, last in find_true_spans(is_speaking)
        if last - first >= _MIN_SEGMENT_FRAMES
    ]


def _split_into_groups(speaker_count: int, window: int) -> list[list[int]]:
    """Split the speakers into groups small enough for the segmentation model to tell apart.

    `window` is the number of the audio window. It seeds a shuffle, so that the groups vary from one
    window to the next.
    """
    order = np.random.default_rng(window).permutation(speaker_count)
    group_count = max(1, -(-speaker_count // _MAX_VOICES_PER_CLIP))
    return [group.tolist() for group in np.array_split(order, group_count)]


def _predict_with_references(
    references: Sequence[Samples], audio: Samples, model: Segmenter, *, references_last: bool
) -> tuple[Samples, list[Samples]]:
    """Detect who speaks in `audio`, by joining it to sample clips of known speakers.

    The segmentation model reports anonymous voices. This returns when each voice is active in
    `audio`, and each voice's share of each sample clip, which shows which speaker the voice is.
    """
    clips = [audio, *references] if references_last else [*references, audio]
    activity = model.predict_speaker_activity(np.concatenate(clips))
    parts = np.split(activity, np.cumsum([len(clip) // FRAME_STEP_SAMPLES for clip in clips])[:-1])
    audio_activity = parts.pop(0 if references_last else -1)
    return audio_activity, [_compute_voice_shares(part) for part in parts]


def _compute_voice_shares(activity: Samples) -> Samples:
    """Return the fraction of a clip's speech that each detected voice accounts for.

    `activity` has a row for each audio frame and a column for each voice.
    """
    shares: Samples = activity.sum(axis=0) / max(float(activity.sum()), 1e-6)
    return shares
