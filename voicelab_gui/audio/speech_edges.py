"""Refines the rough start and end times of speech that a voice activity detector gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.pitch_glides import PITCH_STEP_SAMPLES, classify_pitch
from voicelab_gui.audio.vad import WINDOW_SAMPLES, compute_rms

SampleSpan = tuple[int, int]
"""The start and end of a stretch of audio, as sample positions."""

STEP_SAMPLES = 40
"""The resolution with which the edges of speech are located, which is 2.5 ms."""
MIN_PAUSE_SAMPLES = SAMPLE_RATE // 5
_MIN_RELATIVE_LEVEL = 1 / 50
"""The quietest level that counts as speech, as a fraction of the loudest step (34 dB lower)."""
_FFT_SAMPLES = 256
_TAPER = np.hanning(_FFT_SAMPLES).astype(np.float32)


def _steps(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / STEP_SAMPLES)


_MIN_PAUSE = MIN_PAUSE_SAMPLES // STEP_SAMPLES
_MAX_JOINED_GAP = _steps(0.35)
"""A shorter gap between detected spans holds too little background to judge their edges by."""
_MAX_MISSED_PHRASE = _steps(1.5)
_MIN_GLIDE_FRACTION = 0.1
_CONTEXT = _steps(0.8)
_MIN_CLEAR_GAP = _steps(0.12)
_MAX_MISSED_WORD = _steps(0.55)
"""A detector can miss a soft word at the edge of speech, which is an unbroken sound this long."""
_BACKGROUND = _steps(0.5)
_CLICK_STEPS = 11
_MIN_TONE_HZ = 330
"""A steady sound below this frequency may be a voice humming the start of a word."""


@dataclass(frozen=True)
class _EdgeLimits:
    """What to expect at the start or the end of speech. Lengths are in steps."""

    typical_error: int
    """How far inside the speech the detected edge usually is."""
    max_error_inside: int
    max_error_outside: int
    cost_per_step: float
    """How much evidence it takes to move the edge one step from where it usually is."""
    max_consonant: int
    """How far outside the detected speech a word can reach, if there is no other sound."""
    max_closure: int
    """The longest silence between a loud consonant and the rest of its word."""


_START = _EdgeLimits(_steps(0.01), _steps(0.18), _steps(0.15), 0.2, _steps(0.3), _steps(0.09))
_END = _EdgeLimits(_steps(-0.04), _steps(0.25), _steps(0.25), 0.07, _steps(0.4), _MIN_PAUSE)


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
        start = low + _find_edge(rows[low:last], loudness[low:last], first - low, floor, _START)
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
    runs = _find_runs(is_speech, _MIN_PAUSE)
    return [(start * STEP_SAMPLES, end * STEP_SAMPLES) for start, end in runs] or list(detected)


def _group_detected_spans(
    rows: Samples, is_detected: NDArray[np.bool_], is_loud: NDArray[np.bool_]
) -> list[SampleSpan]:
    """Join detected spans that are very close, or that have a voice in the gap between them."""
    groups: list[SampleSpan] = []
    for start, end in _find_runs(is_detected, _MAX_JOINED_GAP):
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
    runs = _find_runs(is_loud, _steps(0.01))
    if not runs:
        return rough
    inside = rough + _steps(0.04) - min(0, 2 * limits.typical_error)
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
        is_loud[:start].sum() > _steps(0.02)
        or rough - start > reach
        or start == 0 < rough - _MIN_CLEAR_GAP
        or (len(lead_in) >= _steps(0.05) and np.median(lead_in) > floor / 3)
    )
    if has_other_sound:
        # Only a clear gap then shows where the other sound stops.
        after_gaps = [
            first
            for first, _ in runs
            if rough - limits.max_error_inside <= first <= main
            and (_is_unbroken(is_loud[first:main]) or loudness[first:main].max() < faint)
            and not (loudness[max(0, first - _MIN_CLEAR_GAP) : first] > floor).any()
            and np.median(loudness[max(0, first - _MIN_CLEAR_GAP) : first + 1]) < floor / 3
        ]
        start = max(after_gaps, default=-1)
    if start >= 0 and not _is_tone(rows[start:rough].ravel()):
        return start
    edge = _find_edge_in_sound(rows, rough, floor, limits)
    return edge + int(is_loud[edge:].argmax()) if edge < len(is_loud) else edge


def _is_unbroken(is_loud: NDArray[np.bool_]) -> bool:
    """Return whether a sound has as few gaps as a word, which has fewer than a row of clicks."""
    return bool(is_loud.sum() >= 0.7 * len(is_loud))


def _is_tone(samples: Samples) -> bool:
    """Return whether a short sound is a beep or a note."""
    glides, steady = classify_pitch(samples)
    if steady.sum() <= max(1, 2 * glides.sum()):
        return False
    return bool(np.abs(np.fft.rfft(samples)).argmax() * SAMPLE_RATE / len(samples) > _MIN_TONE_HZ)


def _find_edge_in_sound(rows: Samples, rough: int, floor: float, limits: _EdgeLimits) -> int:
    """Return the step near `rough` from which the audio stands out from the sound before it."""
    expected = max(0, rough - limits.typical_error)
    first = max(0, rough - limits.max_error_inside - _BACKGROUND)
    earliest = max(rough - limits.max_error_inside, min(first + _steps(0.08), rough - _steps(0.03)))
    latest = min(rough + limits.max_error_outside, len(rows))
    background_steps = earliest - first
    if background_steps < _steps(0.02):
        return expected
    novelty = _measure_novelty(rows[first : latest + _CLICK_STEPS], background_steps, floor)
    threshold = 1.5 * np.sort(novelty[:background_steps])[background_steps * 4 // 5] + 0.03
    # Each step votes between -1 (it is background) and 1 (it is speech).
    votes = np.minimum(novelty[background_steps : latest - first] / threshold, 2) - 1
    # A note that has just begun stands out too, but its pitch is steady.
    _, steady = classify_pitch(rows[max(0, earliest - _steps(0.025)) : rough].ravel())
    if steady.any():
        votes[: (np.flatnonzero(steady)[-1] + 2) * PITCH_STEP_SAMPLES // STEP_SAMPLES] = -1
    costs = limits.cost_per_step * np.abs(np.arange(earliest, latest) - expected)
    scores = np.cumsum(votes[::-1])[::-1] - costs
    return earliest + int(scores.argmax()) + 1  # The frames smear the edge outwards.


def _measure_novelty(rows: Samples, background_steps: int, floor: float) -> Samples:
    """Return how far each step of audio rises above the background, which the first steps hold.

    Frequency bands are compared separately, because a voice rises above another sound in a few
    bands long before it does so overall.
    """
    audio = np.pad(rows.ravel(), (_FFT_SAMPLES - STEP_SAMPLES) // 2, "reflect")
    frames = sliding_window_view(audio, _FFT_SAMPLES)[::STEP_SAMPLES]
    power = np.abs(np.fft.rfft(frames * _TAPER)[:, 1:112]) ** 2
    background = np.sort(power[:background_steps:2], axis=0)
    # The background has a minimum level, so that leakage into a clean band is not seen as speech.
    usual = np.maximum(2 * background[len(background) * 4 // 5], floor**2 * _FFT_SAMPLES / 80)
    novelty: Samples = np.log(np.maximum(power / usual, 1)).mean(axis=1)
    # A click is over sooner than a sound of speech, so peaks that are as short are removed.
    for reduce in (np.min, np.max):
        padded = np.pad(novelty, _CLICK_STEPS // 2, "edge")
        novelty = reduce(sliding_window_view(padded, _CLICK_STEPS), axis=1)
    return novelty


def _find_runs(flags: NDArray[np.bool_], max_gap: int) -> list[SampleSpan]:
    """Return the spans of true values, joining spans that are at most `max_gap` steps apart."""
    marked = np.flatnonzero(flags)
    groups = np.split(marked, np.flatnonzero(np.diff(marked) > max_gap) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
