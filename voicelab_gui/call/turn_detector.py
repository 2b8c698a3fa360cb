"""Finds speech in one speaker's audio as it arrives, so that the ends of turns can be detected."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.other_sounds import MAX_SOUND_GAP_S, MIN_SOUND_RMS, TimeSpan, exclude_speech
from voicelab_gui.audio.speech_edges import SampleSpan, refine_speech_spans
from voicelab_gui.audio.vad import MIN_SPEECH_RMS, WINDOW_SAMPLES, SpeechDetector

_MIN_LOUD_RMS = 0.02
_PADDING_SAMPLES = SAMPLE_RATE
_TRANSCRIPTION_MARGIN_SAMPLES = SAMPLE_RATE // 4


@dataclass(frozen=True)
class SpeechSegment:
    """The audio of one turn, with some of the silence before and after it."""

    offset: int
    """The position of the first sample, counted from the start of the call."""
    clean: Samples
    impaired: Samples
    """The same audio as the listener heard it, with any line condition applied."""
    detected_spans: list[SampleSpan]

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """The start and end of each stretch of speech, in seconds from the start of the call.

        They are measured on the audio before any simulated noise is added. That is slow for a long
        turn.
        """
        return [
            ((self.offset + start) / SAMPLE_RATE, (self.offset + end) / SAMPLE_RATE)
            for start, end in refine_speech_spans(self.clean, self.detected_spans)
        ]

    @property
    def end_s(self) -> float:
        """The time at which the turn's speech ended, in seconds from the start of the call.

        The value is the same as `TurnDetector.speech_end_s` was when the turn's audio was taken.
        """
        return (self.offset + self.detected_spans[-1][1]) / SAMPLE_RATE

    def samples_for_transcription(self) -> Samples:
        """Return the speech as the listener heard it, with a short margin at each end."""
        start = min(self.detected_spans[0][0], round(self.spans[0][0] * SAMPLE_RATE) - self.offset)
        end = self.detected_spans[-1][1]
        return self.impaired[
            max(0, start - _TRANSCRIPTION_MARGIN_SAMPLES) : end + _TRANSCRIPTION_MARGIN_SAMPLES
        ]


class TurnDetector:
    """Tracks where one speaker's speech starts and stops, and keeps the audio of the current turn.

    Positions count samples from the start of the call.
    """

    def __init__(self, detector: SpeechDetector) -> None:
        self._detector = detector
        self._pending_frames: tuple[list[Samples], list[Samples]] = [], []
        self._samples_received = 0
        self._windows: list[Samples] = []
        """The recent windows of audio. Each has two rows: clean, and as the listener heard it."""
        self._windows_offset = 0
        self._speech_spans: list[SampleSpan] = []
        self._last_speech_end = 0
        self._audible_spans: list[TimeSpan] = []
        """The audible stretches, with or without speech, that `take_sounds` has not covered."""
        self._taken_speech: list[TimeSpan] = []
        """The speech of the turns that have ended since `take_sounds` last ran."""
        self.position = 0
        """The position up to which the audio has been examined."""
        self.seconds_of_non_speech = 0.0
        """How much loud audio that is not speech has arrived since the last speech."""

    def receive(self, clean: Samples, as_heard: Samples) -> None:
        """Buffer a frame of audio for speech detection, which `process_windows` runs later.

        `clean` is the frame as spoken, and `as_heard` has any simulated noise or packet loss.
        """
        self._pending_frames[0].append(clean)
        self._pending_frames[1].append(as_heard)
        self._samples_received += len(clean)

    @property
    def pending_windows(self) -> int:
        return (self._samples_received - self.position) // WINDOW_SAMPLES

    def process_windows(self, *, treat_sound_as_speech: bool) -> Iterator[None]:
        """Detect speech in the buffered audio, one short fixed-size chunk (a window) at a time.

        It yields after each chunk. With `treat_sound_as_speech`, any sound counts as speech, even a
        keypad tone: use it when the audio is known to be a turn. Detection runs on the event loop,
        because a thread would be slower.
        """
        length = self.pending_windows * WINDOW_SAMPLES
        audio = np.concatenate(self._pending_frames[0] + self._pending_frames[1]).reshape(2, -1)
        self._pending_frames = [audio[0, length:]], [audio[1, length:]]
        windows = audio[0, :length].reshape(-1, WINDOW_SAMPLES)
        centred = (window - window.sum() / WINDOW_SAMPLES for window in windows)  # No DC offset.
        loudness = [math.sqrt(window @ window / WINDOW_SAMPLES) for window in centred]
        assumed = [treat_sound_as_speech and level > MIN_SPEECH_RMS for level in loudness]
        detected = assumed if all(assumed) else self._detector.detect(windows)
        for number, level in enumerate(loudness):
            window = audio[:, number * WINDOW_SAMPLES : (number + 1) * WINDOW_SAMPLES]
            self._advance(window, level, assumed[number] or detected[number])
            yield

    def _advance(self, window: Samples, level: float, speech_windows: int) -> None:
        """Add a window. `speech_windows` is how many windows, ending with it, are speech."""
        if level > _MIN_LOUD_RMS:
            self.seconds_of_non_speech += WINDOW_SAMPLES / SAMPLE_RATE
        self._windows.append(window)
        start = self.position
        self.position += WINDOW_SAMPLES
        if level > MIN_SOUND_RMS:
            start_s = start / SAMPLE_RATE
            if self._audible_spans and self._audible_spans[-1][1] == start_s:
                start_s = self._audible_spans.pop()[0]
            self._audible_spans.append((start_s, self.position / SAMPLE_RATE))
        if speech_windows:
            start = max(self.position - speech_windows * WINDOW_SAMPLES, self._windows_offset)
            while self._speech_spans and self._speech_spans[-1][1] >= start:
                start = min(start, self._speech_spans.pop()[0])  # This extends an earlier span.
            self._speech_spans.append((start, self.position))
            self._last_speech_end = self.position
            self.seconds_of_non_speech = 0
        elif not self._speech_spans and len(self._windows) * WINDOW_SAMPLES > _PADDING_SAMPLES:
            del self._windows[0]
            self._windows_offset += WINDOW_SAMPLES

    @property
    def speech_start_s(self) -> float | None:
        """The approximate start time of the current turn's speech, or None if it has no speech."""
        return self._speech_spans[0][0] / SAMPLE_RATE if self._speech_spans else None

    @property
    def speech_end_s(self) -> float:
        return self._last_speech_end / SAMPLE_RATE

    @property
    def seconds_spoken(self) -> float:
        return sum(end - start for start, end in self._speech_spans) / SAMPLE_RATE

    @property
    def seconds_quiet(self) -> float:
        return (self.position - self._last_speech_end) / SAMPLE_RATE

    @property
    def has_enough_quiet(self) -> bool:
        """Whether the silence after the speech is long enough to start transcribing it.

        The audio that is sent to speech-to-text ends with a short margin of that silence.
        """
        return self.position - self._last_speech_end >= _TRANSCRIPTION_MARGIN_SAMPLES

    def peek_speech(self) -> SpeechSegment:
        """Return the current turn's audio as if it ended now, without ending the turn."""
        missing_samples = max(
            0, _TRANSCRIPTION_MARGIN_SAMPLES - (self.position - self._last_speech_end)
        )
        return self._build_segment(np.pad(np.hstack(self._windows), ((0, 0), (0, missing_samples))))

    def take_speech(self) -> SpeechSegment | None:
        """End the current turn and return its audio, or None if no speech was detected.

        The silence at the end of the turn is also kept as the lead-in to the next turn.
        """
        if not self._speech_spans:
            return None
        speech = self._build_segment(np.hstack(self._windows))
        quiet_samples = self.position - self._last_speech_end - _TRANSCRIPTION_MARGIN_SAMPLES
        quiet_windows = min(_PADDING_SAMPLES, quiet_samples) // WINDOW_SAMPLES
        self._windows = (
            self._windows[len(self._windows) - quiet_windows :] if quiet_windows > 0 else []
        )
        self._windows_offset = self.position - len(self._windows) * WINDOW_SAMPLES
        self._speech_spans = []
        self._taken_speech += speech.spans
        return speech

    def take_sounds(self, *, flush: bool = False) -> list[TimeSpan]:
        """Return the finished sounds that are not speech, in seconds from the start of the call.

        Each sound is returned once. A sound that leads up to a turn is returned when that turn has
        ended. Pass `flush` at the end of the call, to get the unfinished sounds as well.
        """
        audible = self._audible_spans
        # Audio that is still buffered may yet turn out to be the start of speech.
        has_ended = (
            audible and audible[-1][1] + MAX_SOUND_GAP_S < self._windows_offset / SAMPLE_RATE
        )
        if not (flush or has_ended or self._taken_speech):
            return []
        speech, self._taken_speech = self._taken_speech, []
        if flush and self._speech_spans:
            speech += self.peek_speech().spans
        sounds = exclude_speech(audible, speech)
        if flush or has_ended:
            self._audible_spans = []
            return sounds
        self._audible_spans = [sound for sound in sounds if sound[0] >= speech[-1][1]]
        return [sound for sound in sounds if sound[0] < speech[-1][1]]

    def _build_segment(self, audio: Samples) -> SpeechSegment:
        offset = self._windows_offset
        detected = [(start - offset, end - offset) for start, end in self._speech_spans]
        clean, as_heard = audio[:, : detected[-1][1] + _PADDING_SAMPLES]
        return SpeechSegment(offset, clean, as_heard, detected)
