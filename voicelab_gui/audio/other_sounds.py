"""Finds the audible sounds in a track that are not speech, such as typing, music and ringing."""

from collections.abc import Iterable, Sequence

TimeSpan = tuple[float, float]
"""The start and end of a stretch of audio, in seconds."""

MIN_SOUND_RMS = 10 ** (-50 / 20)
"""The quietest level that counts as a sound. The hiss of a clean line is below it."""
MAX_SOUND_GAP_S = 0.7
"""Sounds that are no further apart than this, such as key presses, are joined into one."""
_MIN_SOUND_S = 0.09
# Audio this close to speech is usually a breath or the fading end of a word.
_MARGIN_BEFORE_SPEECH_S = 0.05
_MARGIN_AFTER_SPEECH_S = 0.15
_MAX_PAUSE_S = 0.6


def exclude_speech(audible: Sequence[TimeSpan], speech: Iterable[TimeSpan]) -> list[TimeSpan]:
    """Return the sounds that remain when speech and its short pauses are cut from audible spans.

    `audible` must be in order. Nearby sounds are joined, unless there is speech between them.
    """
    sounds: list[TimeSpan] = []
    index, gap_start = 0, 0.0
    for start, end in [*_join_spans(sorted(speech), _MAX_PAUSE_S), (float("inf"), 0)]:
        gap_end = start - _MARGIN_BEFORE_SPEECH_S
        pieces = []
        while index < len(audible) and audible[index][0] < gap_end:
            first, last = audible[index]
            if last > gap_start:
                pieces.append((max(first, gap_start), min(last, gap_end)))
            if last > gap_end:
                break
            index += 1
        sounds += _join_spans(pieces, MAX_SOUND_GAP_S)
        gap_start = end + _MARGIN_AFTER_SPEECH_S
    return [(start, end) for start, end in sounds if end - start >= _MIN_SOUND_S]


def _join_spans(spans: Iterable[TimeSpan], max_gap_s: float) -> list[TimeSpan]:
    joined: list[TimeSpan] = []
    for start, end in spans:
        if joined and start - joined[-1][1] <= max_gap_s:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
