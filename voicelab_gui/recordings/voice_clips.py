"""Cuts a mono track's speech into short clips of one voice each, and describes each clip's voice.

A clip lasts from about 0.1 to 1.7 s. The descriptions are used to cluster the clips by speaker.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.signal import find_peaks
from scipy.sparse import coo_array, csr_array, diags_array

from voicelab_gui.audio.frames import Samples
from voicelab_gui.providers.local.speaker_embeddings import embed_voices
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_true_spans
from voicelab_gui.recordings.timbre import Moments, compute_moments
from voicelab_gui.recordings.voice_activity import (
    FRAMES_PER_SECOND,
    Window,
    average_windows,
    read_without_rumble,
)

_MIN_CLIP_FRAMES = 8
_MAX_CLIP_FRAMES = 100
_CHANGE_FRAMES = 6
"""A change of voice is found by comparing the frames that are this far before and after it."""
_MIN_CHANGE = 0.2
_BATCH_CLIPS = 64


@dataclass(frozen=True)
class VoiceClips:
    """Clips in which one person speaks, in time order. Each array has a row for each clip."""

    spans: NDArray[np.int64]
    """The number of the clip's first frame, and of the frame after its last."""
    embeddings: Samples
    """A unit vector for the clip's voice. Clips of the same voice have similar vectors."""
    moments: Moments
    """Statistics of the clip's spectrum, from which its timbre is compared with other clips'."""
    continues: NDArray[np.bool_]
    """Whether the clip follows the previous one with no pause and no sign of a change of voice."""
    same_voice: csr_array
    """For each pair of clips, about how many model windows found the same voice in both."""
    other_voice: csr_array
    """For each pair of clips, about how many model windows found different voices in them."""

    @property
    def seconds(self) -> NDArray[np.float64]:
        return np.diff(self.spans)[:, 0] / FRAMES_PER_SECOND


def find_clip_spans(windows: list[Window], is_solo: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return the start and end frame of each clip.

    `is_solo` marks the frames in which exactly one person speaks. They are cut at every pause and
    at every possible change of speaker, and long stretches are divided evenly.
    """
    changes = average_windows(windows, _measure_change)
    spans: list[tuple[int, int]] = []
    for start, end in find_true_spans(is_solo):
        peaks = find_peaks(changes[start:end], _MIN_CHANGE, distance=2 * _CHANGE_FRAMES)[0] + start
        cuts = [peak for peak in peaks if min(peak - start, end - peak) >= _MIN_CLIP_FRAMES]
        for first, last in pairwise([start, *cuts, end]):
            if last - first >= _MIN_CLIP_FRAMES:
                count = -(-(last - first) // _MAX_CLIP_FRAMES)
                spans += pairwise(np.linspace(first, last, count + 1).astype(int))
    return np.array(spans, np.int64).reshape(-1, 2)


def measure_clips(
    track: RecordingTrack,
    windows: list[Window],
    spans: NDArray[np.int64],
    on_progress: Callable[[float], None],
) -> VoiceClips:
    """Describe the voice in each clip, given its start and end frame. `spans` must not be empty."""
    embeddings: list[Samples] = []
    moments: list[Moments] = []
    for index in range(0, len(spans), _BATCH_CLIPS):
        batch = spans[index : index + _BATCH_CLIPS]
        clips = [read_without_rumble(track, start, end - start) for start, end in batch.tolist()]
        embeddings.append(embed_voices(clips))
        moments += map(compute_moments, clips)
        on_progress(len(moments) / len(spans))
    return VoiceClips(
        spans,
        np.concatenate(embeddings),
        np.stack(moments),
        _find_continuations(windows, spans),
        *_compare_within_windows(windows, spans),
    )


def _find_continuations(windows: list[Window], spans: NDArray[np.int64]) -> NDArray[np.bool_]:
    changes = average_windows(windows, _measure_change)[spans[1:, 0]]
    is_touching = spans[1:, 0] == spans[:-1, 1]
    return np.append(False, is_touching & (changes < _MIN_CHANGE))


def _measure_change(window: Window) -> Samples:
    """Return a score from 0 to 1 for a change of speaker at each frame.

    The score is high where one voice stops and another starts at about the same time.
    """
    padded = np.pad(window.activity, ((_CHANGE_FRAMES, _CHANGE_FRAMES), (0, 0)), "edge")
    rise = padded[2 * _CHANGE_FRAMES :] - padded[: -2 * _CHANGE_FRAMES]
    change: Samples = np.minimum(rise.max(axis=1), -rise.min(axis=1))
    return change


def _compare_within_windows(
    windows: list[Window], spans: NDArray[np.int64]
) -> tuple[csr_array, csr_array]:
    """Return the `same_voice` and `other_voice` matrices of `VoiceClips`."""
    # The matrix has a row for each clip, and a column for each voice of each window.
    rows: list[int] = []
    columns: list[int] = []
    values: list[float] = []
    for number, window in enumerate(windows):
        first = np.searchsorted(spans[:, 1], window.start, "right")
        for index in range(first, np.searchsorted(spans[:, 0], window.frames.stop)):
            start, end = spans[index] - window.start
            rows += [index] * 3
            columns += range(3 * number, 3 * number + 3)
            values += list(window.activity[max(0, start) : end].sum(axis=0) / (end - start))
    voices = coo_array((values, (rows, columns)), (len(spans), 3 * len(windows))).tocsr()
    presence = coo_array((values, (rows, np.array(columns) // 3))).tocsr()
    same_voice = voices @ voices.T
    other_voice = presence @ presence.T - same_voice
    # The diagonals are cleared, because comparing a clip with itself says nothing.
    return (
        same_voice - diags_array(same_voice.diagonal()),
        other_voice - diags_array(other_voice.diagonal()),
    )
