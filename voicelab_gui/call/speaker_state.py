"""Turns one speaker's turns into words, and can begin before a turn is known to be over."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.impairments import LineImpairment
from voicelab_gui.audio.vad import WINDOW_SAMPLES, SpeechDetector
from voicelab_gui.call.frame_pump import AudioChannel
from voicelab_gui.call.speech_output import SpokenUtterance, Synthesize
from voicelab_gui.call.turn_detector import SpeechSegment, TurnDetector
from voicelab_gui.config.models.kind_bases import END_OF_TURN_S

Transcribe = Callable[[Samples], Awaitable[str]]

_HUMAN_END_OF_TURN_S = 0.8
_BETWEEN_WORDS_S = 0.3
_TOO_SHORT_FOR_A_PAUSE_S = 0.15
"""Less than any quiet that may end a turn."""


class TurnTranscriber:
    def __init__(self, transcribe: Transcribe) -> None:
        self._transcribe = transcribe
        self._begun: dict[float, asyncio.Task[str]] = {}
        """By when the speech ended."""

    def can_start_early(self, ended: float) -> bool:
        return ended not in self._begun and all(task.done() for task in self._begun.values())

    def start_early(self, speech: SpeechSegment, group: asyncio.TaskGroup) -> None:
        """If the speaker goes on, this is wasted. It still finishes, so that its cost is known."""
        self._begun[speech.end_s] = group.create_task(self._words(speech))

    async def transcribe(self, speech: SpeechSegment) -> str:
        begun = self._begun.get(speech.end_s)
        words = await (begun or self._words(speech))
        self._begun = {end: task for end, task in self._begun.items() if end > speech.end_s}
        return words

    async def _words(self, speech: SpeechSegment) -> str:
        return await self._transcribe(speech.samples_for_transcription())


@dataclass(frozen=True)
class SpeakerConfig:
    """What one direction of the line is made of."""

    track: Path
    detector: SpeechDetector
    synthesize: Synthesize
    transcribe: Transcribe | None
    """How the other side hears it. With None, it is handed the speaker's own words."""
    end_of_turn_s: float = END_OF_TURN_S
    impairment: LineImpairment | None = None
    impaired_track: Path | None = None


class SpeakerState:
    def __init__(self, voice: SpeakerConfig) -> None:
        self.config = voice
        self.turn_detector = TurnDetector(voice.detector)
        self.channel = AudioChannel(
            voice.track, self.turn_detector, voice.impairment, voice.impaired_track
        )
        self.playout = self.channel.playout
        self.transcriber = TurnTranscriber(voice.transcribe) if voice.transcribe else None
        self.utterance: SpokenUtterance | None = None
        """The one that is going out."""
        self.started_in_overlap: bool | None = None
        self.finished_turns: asyncio.Queue[tuple[SpokenUtterance, SpeechSegment | None]] = (
            asyncio.Queue()
        )
        self.undelivered_turns = 0
        self.is_hanging_up = False
        self.pending_reported_text = ""
        """Reported before their sound."""
        # Of the latest turn that was more than a murmur.
        self.last_start = self.last_end = self.delivered_at = 0.0
        self.expects_reply = False

    @property
    def is_busy(self) -> bool:
        return self.utterance is not None or self.undelivered_turns > 0

    @property
    def is_speaking(self) -> bool:
        return (
            self.turn_detector.speech_start_s is not None
            and self.turn_detector.seconds_quiet < _BETWEEN_WORDS_S
        )

    @property
    def can_defer_detection(self) -> bool:
        """Whether the sound that waits could neither end the turn nor count as a pause in it.

        Speech detection is most of a call's cost, and is cheaper for several windows at a time.
        """
        if (
            self.turn_detector.speech_start_s is None
            or not self.utterance
            or self.utterance.was_cut
        ):
            return False
        at_worst = (
            self.turn_detector.seconds_quiet
            + self.turn_detector.pending_windows * WINDOW_SAMPLES / SAMPLE_RATE
        )
        return at_worst < _TOO_SHORT_FOR_A_PAUSE_S

    def start_early_transcription(self, group: asyncio.TaskGroup) -> None:
        """Puts the quiet that ends a turn to use, once the speaker has no more sound queued."""
        utterance, ear = self.utterance, self.turn_detector
        if (
            not (self.transcriber and utterance)
            or utterance.is_composing
            or ear.speech_start_s is None
        ):
            return
        seems_over = ear.position >= self.playout.end and (
            utterance.was_voiced or ear.has_enough_quiet
        )
        if seems_over and self.transcriber.can_start_early(ear.speech_end_s):
            self.transcriber.start_early(ear.peek_speech(), group)

    @property
    def is_turn_over(self) -> bool:
        """Whether the turn that is going out is over."""
        utterance = self.utterance
        if utterance is None or utterance.is_composing:
            return False
        all_out = self.turn_detector.position >= self.playout.end
        if utterance.cut_at is not None:
            return all_out
        quiet = _HUMAN_END_OF_TURN_S if utterance.by_human else self.config.end_of_turn_s
        return (all_out or not utterance.was_voiced) and self.turn_detector.seconds_quiet >= quiet
