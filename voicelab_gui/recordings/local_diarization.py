"""Works out who spoke when in a mono track, using embedded models.

A segmentation model finds the speech, the overlaps and the changes of speaker, in frames of 17 ms.
The speech in which one person talks alone is cut into short clips. The clips of the whole recording
are then clustered by voice, so that a speaker keeps one name from start to end.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.providers.local.segmentation import Segmenter
from voicelab_gui.recordings.analysis import SpeakerSegment, merge_spans_into_segments
from voicelab_gui.recordings.speaker_clustering import cluster_clips
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_true_spans
from voicelab_gui.recordings.split_confidence import estimate_confidence
from voicelab_gui.recordings.voice_activity import (
    FRAMES_PER_SECOND,
    Window,
    average_windows,
    find_audible_frames,
    segment_windows,
)
from voicelab_gui.recordings.voice_clips import find_clip_spans, measure_clips

_MIN_SEGMENT_FRAMES = 5
_NEARBY_FRAMES = 60
_NEARBY_WEIGHT = 0.1


@dataclass(frozen=True)
class Diarization:
    """Who spoke when in a mono track, and how likely that result is to be right."""

    segments: list[SpeakerSegment]
    """The speakers are named "Speaker 1" and so on, in the order in which they first speak."""
    confidence: float
    """The estimated probability that at least 90% of the speech has the right speaker."""
    unsure_reason: str | None
    """One sentence that says why the speakers may be wrong, or None if they can be trusted."""

    @property
    def is_unsure(self) -> bool:
        return self.unsure_reason is not None


def diarize(
    track: RecordingTrack,
    model: Segmenter,
    speakers: int | None,
    on_progress: Callable[[float], None],
) -> Diarization:
    """Tell the speakers in a mono track apart.

    `speakers` is the number of speakers, or None to estimate that number.
    """
    windows = segment_windows(track, model, lambda fraction: on_progress(0.7 * fraction))
    voice_counts = average_windows(windows, lambda window: window.activity.sum(axis=1)).round()
    spans = find_clip_spans(windows, voice_counts == 1)
    if not len(spans):
        segments = _convert_to_segments(voice_counts[:, None] > 0, track)
        return Diarization(segments, 0.0, "Nobody speaks alone for long enough to be recognised.")
    clips = measure_clips(track, windows, spans, lambda fraction: on_progress(0.7 + 0.3 * fraction))
    clustering = cluster_clips(clips, speakers)
    is_speaking = _assign_frames(windows, voice_counts, spans, clustering.shares.argmax(axis=1))
    is_speaking &= find_audible_frames(track, len(is_speaking))[:, None]
    confidence, reason = estimate_confidence(clips, clustering, speakers)
    return Diarization(_convert_to_segments(is_speaking, track), confidence, reason)


def _assign_frames(
    windows: list[Window],
    voice_counts: NDArray[np.float64],
    spans: NDArray[np.int64],
    labels: NDArray[np.int64],
) -> NDArray[np.bool_]:
    """Return who is speaking, with a row for each frame and a column for each speaker.

    `voice_counts` is the number of people who speak in each frame. `spans` holds the clips, and
    `labels` gives the speaker of each. Speech outside the clips, such as an overlap, is named by
    matching each voice in a window to the speaker whose clips coincide most with that voice.
    """
    known = np.zeros((len(voice_counts), labels.max() + 1), np.float32)
    for (start, end), label in zip(spans, labels, strict=True):
        known[start:end, label] = 1

    def score_speakers(window: Window) -> NDArray[np.floating]:
        shared_frames = window.activity.T @ known[window.frames]
        shares = shared_frames / (shared_frames.sum(axis=1, keepdims=True) + _MIN_SEGMENT_FRAMES)
        scores: NDArray[np.floating] = window.activity @ shares
        return scores

    scores = average_windows(windows, score_speakers)
    # A voice that is in no clip goes to a speaker who talks nearby, or else to one who talks a lot.
    scores += _NEARBY_WEIGHT * gaussian_filter1d(known, _NEARBY_FRAMES, axis=0)
    scores += 1e-3 * known.mean(axis=0) + 10 * known
    ranks = (-scores).argsort(axis=1).argsort(axis=1)
    is_speaking: NDArray[np.bool_] = ranks < voice_counts[:, None]
    return is_speaking


def _convert_to_segments(
    is_speaking: NDArray[np.bool_], track: RecordingTrack
) -> list[SpeakerSegment]:
    """Convert each speaker's frames into segments, joining them across short pauses."""
    duration = track.sample_count / SAMPLE_RATE
    spans_by_speaker = [
        [
            (first / FRAMES_PER_SECOND, min(last / FRAMES_PER_SECOND, duration))
            for first, last in find_true_spans(column)
            if last - first >= _MIN_SEGMENT_FRAMES
        ]
        for column in is_speaking.T
    ]
    return [
        segment
        for number, spans in enumerate(sorted(filter(None, spans_by_speaker)), 1)
        for segment in merge_spans_into_segments(f"Speaker {number}", spans, MIN_STOP_GAP_S)
    ]
