"""Refines the rough start and end times of speech that a voice activity detector gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voicelab_gui.audio.edges_in_sound import (
    DetectorAccuracy,
    find_rise,
    find_soft_start,
    is_lasting_tone,
    is_tone,
)
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.pitch_glides import classify_pitch
from voicelab_gui.audio.steps import STEP_SAMPLES, count_steps, find_runs
from voicelab_gui.audio.vad import WINDOW_SAMPLES, compute_rms

SampleSpan = tuple[int, int]
"""The start and end of a stretch of audio, as sample positions."""

MIN_PAUSE_SAMPLES = SAMPLE_RATE // 5
_MIN_RELATIVE_LEVEL = 1 / 50
"""The quietest level that counts as speech, as a fraction of the loudest step (34 dB lower)."""
_MIN_PAUSE = MIN_PAUSE_SAMPLES // STEP_SAMPLES
_MAX_JOINED_GAP = count_steps(0.35)
"""A shorter gap between detected spans holds too little background to judge their edges by."""
_MAX_MISSED_PHRASE = count_steps(1.5)
_MIN_GLIDE_FRACTION = 0.1
_CONTEXT = count_steps(0.8)
_MIN_CLEAR_GAP = count_steps(0.12)
_MAX_MISSED_WORD = count_steps(0.55)
"""A detector can miss a soft word at the edge of speech, which is an unbroken sound this long."""


@dataclass(frozen=True)
class _EdgeLimits:
    """What to expect at the start or the end of speech. Lengths are in steps."""

    accuracy: DetectorAccuracy
    max_consonant: int
    """How far outside the detected speech a word can reach, if there is no other sound."""
    max_closure: int
    """The longest silence between a loud consonant and the rest of its word."""


_START = _EdgeLimits(
    DetectorAccuracy(count_steps(0.01), count_steps(0.18), count_steps(0.15), cost_per_step=0.2),
    max_consonant=count_steps(0.3),
    max_closure=count_steps(0.09),
)
_END = _EdgeLimits(
    DetectorAccuracy(count_steps(-0.04), count_steps(0.25), count_steps(0.25), cost_per_step=0.07),
    max_consonant=count_steps(0.4),
    max_closure=_MIN_PAUSE,
)


def refine_speech_spans(samples: Samples, detected: Sequence[SampleSpan]) -> list[SampleSpan]:
    """Return the precise spans of speech around the rough spans that a detector found.

    Other sounds next to the speech are left out. `samples` must include some audio without speech
    at each end.
    """
    rows = _remove_offset(samples)[: len(samples) // STEP_SAMPLES * STEP_SAMPLES].reshape(
        -1, STEP_SAMPLES
    )
    loudness = compute_rms(rows)
    is_detected = np.zeros(len(rows), bool)
    for start, end in detected:
        is_detected[start // STEP_SAMPLES : end // STEP_SAMPLES] = True
    floor = float(loudness[is_detected].max(initial=0)) * _MIN_RELATIVE_LEVEL
    is_loud = loudness > floor
    groups = _group_detected_spans(rows, is_detected, is_loud)
    is_speech = np.zeros(len(rows), bool)
    for number, (first, last) in enumerate(groups):
        low = max(first - _CONTEXT, groups[number - 1][1] + _MIN_CLEAR_GAP if number else 0)
        following = groups[number + 1][0] - _MIN_CLEAR_GAP if groups[number + 1 :] else len(rows)
        high = min(last + _CONTEXT, following)
        start = low + _find_edge(rows[low:high], loudness[low:high], first - low, floor, _START)
        # The end of the speech is the start of the same audio played backwards.
        backwards = rows[first:high][::-1, ::-1], loudness[first:high][::-1]
        end = high - _find_edge(*backwards, high - last, floor, _END)
        if end <= start:
            start, end = first, last
        outside = np.concatenate([loudness[low:start], loudness[end:high]])
        background = float(np.median(outside)) if len(outside) else 0
        if background > floor / 3:
            is_speech[start:end] = (is_detected | (loudness > 3 * background))[start:end]
            is_speech[[start, end - 1]] = True
        else:
            is_speech[start:end] = is_loud[start:end]
    runs = find_runs(is_speech, _MIN_PAUSE)
    return [(start * STEP_SAMPLES, end * STEP_SAMPLES) for start, end in runs] or list(detected)


def _group_detected_spans(
    rows: Samples, is_detected: NDArray[np.bool_], is_loud: NDArray[np.bool_]
) -> list[SampleSpan]:
    """Join detected spans that are very close, or that have a voice in the gap between them."""
    groups: list[SampleSpan] = []
    for start, end in find_runs(is_detected, _MAX_JOINED_GAP):
        if groups and start - groups[-1][1] <= _MAX_MISSED_PHRASE:
            gap = slice(groups[-1][1], start)
            if is_loud[gap].mean() > 0.3:
                glides, _ = classify_pitch(rows[gap].ravel())
                if glides.mean() >= _MIN_GLIDE_FRACTION:
                    start = groups.pop()[0]
        groups.append((start, end))
    return groups


def _remove_offset(samples: Samples) -> Samples:
    """Return audio without its DC offset, which may come and go with the speaker's audio."""
    windows = np.pad(samples, (0, -len(samples) % WINDOW_SAMPLES), "edge").reshape(
        -1, WINDOW_SAMPLES
    )
    means = np.pad(windows.mean(axis=1), 3, "reflect")
    offsets = np.sort(sliding_window_view(means, 7), axis=1)[:, 3]  # This is a running median.
    centred: Samples = (windows - offsets[:, None]).ravel()[: len(samples)]
    return centred


def _find_edge(
    rows: Samples, loudness: Samples, rough: int, floor: float, limits: _EdgeLimits
) -> int:
    """Return the step at which speech starts, given the step `rough` at which it was detected.

    Each of `rows` is one step of audio, and a step that is quieter than `floor` is silent.
    """
    is_loud = loudness[: rough + _CONTEXT] > floor
    runs = find_runs(is_loud, count_steps(0.01))
    if not runs:
        return rough
    inside = rough + count_steps(0.04) - min(0, 2 * limits.accuracy.typical_error)
    main = next((start for start, end in runs if end > inside), runs[-1][0])
    # The short sounds that lead up to the speech are its first consonant.
    start, faint = main, 4 * floor
    for first, end in reversed([run for run in runs if run[0] < main]):
        is_faint = loudness[first:end].max() < faint
        if end <= rough and start - end >= (_MIN_PAUSE if is_faint else limits.max_closure):
            break
        start = first
    lead_in = loudness[: max(0, min(start, rough - _MIN_CLEAR_GAP))]
    reach = _MAX_MISSED_WORD if _is_unbroken(is_loud[start:rough]) else limits.max_consonant
    has_other_sound = (
        is_loud[:start].sum() > count_steps(0.02)
        or rough - start > reach
        or start == 0 < rough - _MIN_CLEAR_GAP
        or (len(lead_in) >= count_steps(0.05) and np.median(lead_in) > floor / 3)
    )
    if has_other_sound:
        # Only a clear gap then shows where the other sound stops.
        after_gaps = [
            first
            for first, _ in runs
            if rough - limits.accuracy.max_error_inside <= first <= main
            and (_is_unbroken(is_loud[first:main]) or loudness[first:main].max() < faint)
            and not (loudness[max(0, first - _MIN_CLEAR_GAP) : first] > floor).any()
            and np.median(loudness[max(0, first - _MIN_CLEAR_GAP) : first + 1]) < floor / 3
        ]
        start = max(after_gaps, default=-1)
    # A tone is another sound, unless it is what was detected, as in a turn of keypad tones.
    if start >= 0 and (
        not is_tone(rows[start:rough], floor) or is_lasting_tone(rows[rough:], floor)
    ):
        return start
    edge = find_rise(rows, rough, floor, limits.accuracy, is_start=limits is _START)
    if limits is _START:
        edge = find_soft_start(rows, edge, floor)
    return edge + int(is_loud[edge:].argmax()) if edge < len(is_loud) else edge


def _is_unbroken(is_loud: NDArray[np.bool_]) -> bool:
    """Return whether a sound has as few gaps as a word, which has fewer than a row of clicks."""
    return bool(is_loud.sum() >= 0.7 * len(is_loud))
