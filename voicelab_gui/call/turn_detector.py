"""Follows one speaker's track: where speech is, and when a stretch of it is over."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.speech_edges import SampleSpan, refine_speech_spans
from voicelab_gui.audio.vad import MIN_SPEECH_RMS, WINDOW_SAMPLES, SpeechDetector

_LOUD = 0.02
_PADDING = SAMPLE_RATE
_FOR_RECOGNISERS = SAMPLE_RATE // 4


@dataclass(frozen=True)
class SpeechSegment:
    """One turn's sound, with some of the quiet on either side."""

    offset: int
    clean: Samples
    impaired: Samples
    """What the line made of it."""
    detected_spans: list[SampleSpan]

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """In seconds, measured on the clean sound. For a long turn this takes a moment."""
        found = refine_speech_spans(self.clean, self.detected_spans)
        return [
            ((self.offset + a) / SAMPLE_RATE, (self.offset + b) / SAMPLE_RATE) for a, b in found
        ]

    @property
    def end_s(self) -> float:
        """As `Ear.speech_ended` had it."""
        return (self.offset + self.detected_spans[-1][1]) / SAMPLE_RATE

    def samples_for_transcription(self) -> Samples:
        start = min(self.detected_spans[0][0], round(self.spans[0][0] * SAMPLE_RATE) - self.offset)
        end = self.detected_spans[-1][1]
        return self.impaired[max(0, start - _FOR_RECOGNISERS) : end + _FOR_RECOGNISERS]


class TurnDetector:
    """Positions count samples from the start of the call."""

    def __init__(self, detector: SpeechDetector) -> None:
        self._detector = detector
        self._unexamined: tuple[list[Samples], list[Samples]] = [], []
        self._received = 0
        self._kept: list[Samples] = []
        self._kept_from = 0
        self._detected: list[SampleSpan] = []
        self._last_speech = 0
        self.position = 0
        self.seconds_of_non_speech = 0.0
        """Loud, but not speech, since there last was any."""

    def receive(self, clean: Samples, as_heard: Samples) -> None:
        self._unexamined[0].append(clean)
        self._unexamined[1].append(as_heard)
        self._received += len(clean)

    @property
    def pending_windows(self) -> int:
        return (self._received - self.position) // WINDOW_SAMPLES

    def process_windows(self, *, treat_sound_as_speech: bool) -> Iterator[None]:
        """Examines each whole window that waits, and yields after it. A thread would be slower.

        With `any_sound`, what is being played is known to be a turn, whatever it sounds like.
        """
        whole = self.pending_windows * WINDOW_SAMPLES
        both = np.concatenate(self._unexamined[0] + self._unexamined[1]).reshape(2, -1)
        self._unexamined = [both[0, whole:]], [both[1, whole:]]
        windows = both[0, :whole].reshape(-1, WINDOW_SAMPLES)
        loudness = [math.sqrt(window @ window / WINDOW_SAMPLES) for window in windows]
        known = [treat_sound_as_speech and level > MIN_SPEECH_RMS for level in loudness]
        found = known if all(known) else self._detector.detect(windows)
        for number, level in enumerate(loudness):
            window = both[:, number * WINDOW_SAMPLES : (number + 1) * WINDOW_SAMPLES]
            self._advance(window, level, is_speech=known[number] or found[number])
            yield

    def _advance(self, window: Samples, level: float, *, is_speech: bool) -> None:
        self.seconds_of_non_speech += (level > _LOUD) * WINDOW_SAMPLES / SAMPLE_RATE
        self._kept.append(window)
        start, self.position = self.position, self.position + WINDOW_SAMPLES
        if is_speech:
            goes_on = self._detected and self._detected[-1][1] == start
            self._detected.append((self._detected.pop()[0] if goes_on else start, self.position))
            self._last_speech, self.seconds_of_non_speech = self.position, 0
        elif not self._detected and len(self._kept) * WINDOW_SAMPLES > _PADDING:
            del self._kept[0]
            self._kept_from += WINDOW_SAMPLES

    @property
    def speech_start_s(self) -> float | None:
        """Roughly, for speech that has not been taken yet."""
        return self._detected[0][0] / SAMPLE_RATE if self._detected else None

    @property
    def speech_end_s(self) -> float:
        return self._last_speech / SAMPLE_RATE

    @property
    def seconds_spoken(self) -> float:
        return sum(end - start for start, end in self._detected) / SAMPLE_RATE

    @property
    def seconds_quiet(self) -> float:
        return (self.position - self._last_speech) / SAMPLE_RATE

    @property
    def has_enough_quiet(self) -> bool:
        """For a recogniser: more of it would not change what that is given."""
        return self.position - self._last_speech >= _FOR_RECOGNISERS

    def peek_speech(self) -> SpeechSegment:
        """As it would be taken if only silence followed."""
        to_come = max(0, _FOR_RECOGNISERS - (self.position - self._last_speech))
        return self._speech(np.pad(np.hstack(self._kept), ((0, 0), (0, to_come))))

    def take_speech(self) -> SpeechSegment | None:
        """All since it was last taken. The quiet at its end also leads into the next."""
        if not self._detected:
            return None
        speech = self._speech(np.hstack(self._kept))
        quiet = (
            min(_PADDING, self.position - self._last_speech - _FOR_RECOGNISERS) // WINDOW_SAMPLES
        )
        self._kept = self._kept[len(self._kept) - quiet :] if quiet > 0 else []
        self._kept_from, self._detected = self.position - len(self._kept) * WINDOW_SAMPLES, []
        return speech

    def _speech(self, both: Samples) -> SpeechSegment:
        offset = self._kept_from
        detected = [(start - offset, end - offset) for start, end in self._detected]
        clean, as_heard = both[:, : detected[-1][1] + _PADDING]
        return SpeechSegment(offset, clean, as_heard, detected)
