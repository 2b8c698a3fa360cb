"""Decides whether a sound that the neural speech detector responds to is speech."""

from collections import deque
from typing import NamedTuple

from voicelab_gui.audio.frames import Samples
from voicelab_gui.audio.pitch_glides import classify_pitch

_POSSIBLE_PROBABILITY = 0.05
_NEUTRAL_PROBABILITY = 0.25
_CONTINUING_PROBABILITY = 0.35
_LIKELY_PROBABILITY = 0.5
_CERTAIN_PROBABILITY = 0.975
_EVIDENCE_NEEDED = 2.25
"""Evidence is counted in pitch glides."""
_EVIDENCE_LOST_PER_STEADY_STEP = 0.6
_STEADY_SIMILARITY = 0.6
"""This is low, so that notes count as steady among drums and reverberation too."""
_MAX_UNDECIDED_WINDOWS = 12
# A lone word has this many quiet windows around it.
_QUIET_WINDOWS_BEFORE = 10
_QUIET_WINDOWS_AFTER = 2
_MAX_QUIET_RATIO = 1 / 5


class _Window(NamedTuple):
    probability: float
    level: float
    glides: int = 0
    steady_steps: int = 0


class SpeechEvidence:
    """Adds up the evidence for speech in a stream's windows, until there is enough to confirm it.

    The neural detector also responds briefly to notes and clicks. So its probability is weighed
    together with pitch glides, which count for speech, and steady pitch, which counts against it.
    """

    def __init__(self) -> None:
        self._recent: deque[_Window] = deque(
            maxlen=_MAX_UNDECIDED_WINDOWS + _QUIET_WINDOWS_BEFORE + _QUIET_WINDOWS_AFTER
        )
        self._evidence = 0.0
        self._undecided_windows = 0
        self._is_speaking = False
        self._fading_from = 0.0

    def weigh(self, probability: float, level: float, audio: Samples) -> int:
        """Add the next window, and return how many windows that end with it are now speech.

        `audio` is the window, with one frame for `classify_pitch` before it.
        """
        if self._is_speaking and probability > _CONTINUING_PROBABILITY:
            self._fading_from = probability
            return 1
        # The probability takes a few windows to fall after speech. Skipping them saves CPU time.
        is_fading = probability < self._fading_from
        self._fading_from = probability if is_fading else 0
        window = _Window(probability, level)
        if probability >= _CERTAIN_PROBABILITY:
            self._evidence = _EVIDENCE_NEEDED
        elif probability > _POSSIBLE_PROBABILITY and not is_fading:
            glides, steady = classify_pitch(audio, steady_similarity=_STEADY_SIMILARITY)
            window = _Window(probability, level, int(glides.sum()), int(steady.sum()))
            self._evidence += probability - _NEUTRAL_PROBABILITY + window.glides
            self._evidence -= _EVIDENCE_LOST_PER_STEADY_STEP * window.steady_steps
        else:
            self._evidence = 0
        self._recent.append(window)
        self._evidence = max(0, self._evidence)
        self._undecided_windows = self._undecided_windows + 1 if self._evidence else 0
        if self._evidence >= _EVIDENCE_NEEDED:
            count = self._count_confirmed_windows()
        else:
            count = self._count_lone_word_windows()
        self._is_speaking = count > 0
        if count:
            self._evidence = self._undecided_windows = 0
            self._recent.clear()
        return count

    def _count_confirmed_windows(self) -> int:
        undecided = list(self._recent)[-min(self._undecided_windows, _MAX_UNDECIDED_WINDOWS) :]
        likely = 0.6 * max(window.probability for window in undecided)
        is_speech = [window.glides > 0 or window.probability > likely for window in undecided]
        return len(is_speech) - is_speech.index(True)

    def _count_lone_word_windows(self) -> int:
        """Return how many windows ago a short word began, if one has just ended in quiet, or 0.

        A breathy or clipped word has too few glides. Unlike music or typing, it stands alone.
        """
        end = len(self._recent) - _QUIET_WINDOWS_AFTER
        if end < 1 or self._recent[end - 1].probability <= _LIKELY_PROBABILITY:
            return 0
        recent = list(self._recent)
        likely = [
            number
            for number, window in enumerate(recent[:end])
            if window.probability > _LIKELY_PROBABILITY
        ]
        word = recent[likely[0] : end]
        # The probability rises a few windows after a word's first sound.
        around = recent[: max(0, likely[0] - 4)] + recent[end:]
        is_word = (
            2 <= len(likely) <= len(word) <= _MAX_UNDECIDED_WINDOWS
            and sum(window.steady_steps for window in word) < len(likely)
            and max(window.level for window in around)
            < _MAX_QUIET_RATIO * max(window.level for window in word)
        )
        return len(recent) - likely[0] if is_word else 0
