"""Finds where speech starts when hiss, typing, music or ringing leaves no clear gap before it.

Positions and lengths are in steps. `rough` is the step at which the detector heard speech, and a
step that is quieter than `floor` is silent.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.pitch_glides import PITCH_STEP_SAMPLES, classify_pitch
from voicelab_gui.audio.steps import (
    BAND_HZ,
    STEP_SAMPLES,
    compute_smooth_levels,
    compute_spectrogram,
    count_steps,
    find_runs,
)

_BACKGROUND = count_steps(0.5)
_CLICK = count_steps(0.0275)
_RINGING_CLICK = count_steps(0.0425)
"""How long a click can last in a single band."""
_MIN_BAND_POWER = 1 / 3840
"""The least power that counts in one band, as a fraction of the power at `floor`."""
_MAX_HISS_RISE = 1.3
"""Averaged over the bands, hiss never rises further than this above its usual power."""
_MIN_TONE_HZ = 330
"""A steady sound below this frequency may be a voice humming the start of a word."""
_MIN_TONE = count_steps(0.02)
_MIN_TONE_SHARE = 0.97
_MIN_VOWEL_SIMILARITY = 0.85
_MAX_SOFT_START = count_steps(0.25)
_MIN_LOST_SHARE = 0.35


@dataclass(frozen=True)
class DetectorAccuracy:
    """How far a detected edge can be from the true edge of the speech."""

    typical_error: int
    """How far inside the speech the detected edge usually is."""
    max_error_inside: int
    max_error_outside: int
    cost_per_step: float
    """How much evidence it takes to move the edge one step from where it usually is."""


def find_rise(
    rows: Samples, rough: int, floor: float, accuracy: DetectorAccuracy, *, is_start: bool
) -> int:
    """Return the step near `rough` from which the audio stands out from the sound before it.

    Without `is_start`, the audio is the end of speech played backwards. Fewer rules then apply,
    because a last consonant can sound like a click, and `rough` may lie outside the speech.
    """
    expected = max(0, rough - accuracy.typical_error)
    first = max(0, rough - accuracy.max_error_inside - _BACKGROUND)
    earliest = max(
        rough - accuracy.max_error_inside, min(first + count_steps(0.08), rough - count_steps(0.03))
    )
    latest = min(rough + accuracy.max_error_outside, len(rows))
    background = earliest - first
    if background < count_steps(0.02):
        return expected
    power = compute_spectrogram(rows[first : latest + _CLICK])
    if _is_hiss(rows[first:earliest], power[:background], floor):
        # Hiss has no surprises, so even a rise in a single band is speech.
        novelty = np.log(_compare_with_background(power, background, floor).mean(axis=1))
        margin, other_sound = 0.03, 0
    else:
        lasting = _remove_short_peaks(power, _RINGING_CLICK)
        novelty = np.log(_compare_with_background(lasting, background, floor)).mean(axis=1)
        margin = 0.045
        other_sound = max(
            _find_note_end(rows, earliest, rough, keep_vowels=is_start),
            _find_pure_tone_end(rows[earliest:rough], floor),
            _find_click_end(rows[earliest:rough], floor, fall=8) if is_start else 0,
        )
    novelty = _remove_short_peaks(novelty, _CLICK)
    threshold = 1.5 * np.sort(novelty[:background])[background * 4 // 5] + margin
    # Each step votes between -1 (it is background) and 1 (it is speech).
    votes = np.minimum(novelty[background : latest - first] / threshold, 2) - 1
    votes[:other_sound] = -1
    costs = accuracy.cost_per_step * np.abs(np.arange(earliest, latest) - expected)
    scores = np.cumsum(votes[::-1])[::-1] - costs
    return earliest + int(scores.argmax()) + 1  # The frames smear the edge outwards.


def find_soft_start(rows: Samples, rise: int, floor: float) -> int:
    """Return where speech starts if an unbroken sound stops shortly before `rise`, or else `rise`.

    A voice can begin more softly than the sound before it, so that it rises above that sound only
    later. Whatever is heard after the sound has stopped is then part of the speech.
    """
    first = max(0, rise - _MAX_SOFT_START - count_steps(0.1))
    end = first + _find_spectrum_end(rows[first : rise + count_steps(0.03)], floor)
    if end == first:
        return rise
    sound = compute_smooth_levels(rows[max(0, end - count_steps(0.4)) : end - count_steps(0.01)])
    later = compute_smooth_levels(rows[end - count_steps(0.01) : end + count_steps(2)])
    is_unbroken = np.mean(sound > floor / 2) >= 0.95
    # If only one note has ended, the music still fills the pauses of the speech.
    has_stopped = np.percentile(later, 3) <= np.percentile(sound, 3) / 2
    if not (is_unbroken and has_stopped):
        return rise
    soft = rows[end:rise]
    if len(soft) and (is_tone(soft, floor) or _find_click_end(soft, floor, fall=3)):
        return rise
    # The lowest band is left out, because a tone can end with a thump.
    power = compute_spectrogram(rows[end : max(end, rise) + count_steps(0.02)])[:, 1:].sum(axis=1)
    return end + int(np.append(power > floor**2, True).argmax())


def is_lasting_tone(rows: Samples, floor: float) -> bool:
    """Return whether a pure tone is sounding 150 ms after the start of the audio."""
    length = count_steps(0.15)
    return _find_pure_tone_end(rows[:length], floor) >= length


def is_tone(rows: Samples, floor: float) -> bool:
    """Return whether a short sound is a beep or a note."""
    if _find_pure_tone_end(rows, floor):
        return True
    glides, steady = classify_pitch(rows.ravel())
    if steady.sum() <= max(1, 2 * glides.sum()):
        return False
    return bool(np.abs(np.fft.rfft(rows.ravel())).argmax() * SAMPLE_RATE / rows.size > _MIN_TONE_HZ)


def _is_hiss(rows: Samples, power: Samples, floor: float) -> bool:
    """Return whether audio with the spectrogram `power` is steady noise."""
    return bool(
        _compare_with_background(power, len(power), floor).mean(axis=1).max() < _MAX_HISS_RISE
        and compute_smooth_levels(rows).min() > floor / 20
        and not classify_pitch(rows[-count_steps(0.15) :].ravel(), steady_similarity=0.6)[1].any()
    )


def _compare_with_background(power: Samples, background: int, floor: float) -> Samples:
    """Return how many times each band exceeds its usual power in the first `background` steps.

    Bands are compared separately, because a voice rises above another sound in a few bands long
    before it does so overall.
    """
    ranked = np.sort(power[:background:2], axis=0)
    usual = np.maximum(2 * ranked[len(ranked) * 4 // 5], floor**2 * _MIN_BAND_POWER)
    ratios: Samples = np.maximum(power / usual, 1)
    return ratios


def _remove_short_peaks(values: Samples, length: int) -> Samples:
    """Flatten the peaks that last less than `length` steps, which must be an odd number."""
    for combine in (np.minimum, np.maximum):
        padded = values.take(np.arange(len(values) + length - 1) - length // 2, axis=0, mode="clip")
        values = reduce(combine, (padded[shift:][: len(values)] for shift in range(length)))
    return values


def _find_note_end(rows: Samples, first: int, rough: int, *, keep_vowels: bool) -> int:
    """Return how many steps after `first` the last note before `rough` ends, or 0 if there is none.

    A note has a steady pitch. So can a vowel, which `keep_vowels` recognises because it sounds like
    the speech just after `rough`.
    """
    _, steady = classify_pitch(rows[max(0, first - count_steps(0.025)) : rough].ravel())
    if not steady.any():
        return 0
    ends = (np.flatnonzero(steady) + 2) * PITCH_STEP_SAMPLES // STEP_SAMPLES
    if not keep_vowels:
        return int(ends[-1])
    spectra = np.sqrt(compute_spectrogram(rows[first : rough + count_steps(0.04)]))
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-9
    similarity = spectra @ spectra[-count_steps(0.02)]
    is_note = similarity.take(ends - count_steps(0.025), mode="clip") < _MIN_VOWEL_SIMILARITY
    return int(ends[is_note].max(initial=0))


def _find_pure_tone_end(rows: Samples, floor: float) -> int:
    """Return the step after the last sound with nearly all its power at one frequency, or 0."""
    if len(rows) < _MIN_TONE:
        return 0
    power = compute_spectrogram(rows)
    peaks, totals = power.argmax(axis=1), power.sum(axis=1)
    is_near_peak = np.abs(np.arange(power.shape[1]) - peaks[:, None]) <= 2
    is_pure = (power * is_near_peak).sum(axis=1) > _MIN_TONE_SHARE * totals
    runs = find_runs(is_pure & ((peaks + 1) * BAND_HZ > _MIN_TONE_HZ) & (totals > floor**2))
    return max((end + 2 for start, end in runs if end - start >= _MIN_TONE), default=0)


def _find_click_end(rows: Samples, floor: float, *, fall: float) -> int:
    """Return the last step at which the level has quickly dropped by the factor `fall`, or 0."""
    levels, length = compute_smooth_levels(rows), count_steps(0.04)
    peaks = sliding_window_view(np.pad(levels, (length, 0)), length + 1).max(axis=1)
    dips = np.flatnonzero(peaks > fall * np.maximum(levels, floor / 2))
    return int(dips.max(initial=0))


def _find_spectrum_end(rows: Samples, floor: float) -> int:
    """Return the step by which the most of a lasting spectrum has just vanished, or 0."""
    lasting, change, after = count_steps(0.08), count_steps(0.02), count_steps(0.01)
    if len(rows) < lasting + change + after:
        return 0
    power = compute_spectrogram(rows)
    heights = np.log1p(power / (floor**2 * _MIN_BAND_POWER))
    new = sliding_window_view(heights[lasting + change :], after, axis=0).mean(axis=2)
    old = np.sort(sliding_window_view(heights, lasting, axis=0)[: len(new), :, ::4])[:, :, 2]
    lost = np.maximum(old - new, 0).mean(axis=1)
    # A change of note also replaces the spectrum, but it does not make the sound quieter.
    levels = compute_smooth_levels(rows)
    old_levels = np.median(sliding_window_view(levels, lasting)[: len(new)], axis=1)
    new_levels = sliding_window_view(levels[lasting + change :], after).max(axis=1)
    is_quieter = new_levels < 0.7 * old_levels
    lost *= is_quieter & (lost > _MIN_LOST_SHARE * np.maximum(old.mean(axis=1), 0.1))
    return int((lost >= 0.8 * lost.max()).argmax()) + lasting + change if lost.any() else 0
