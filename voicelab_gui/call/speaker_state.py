"""Tracks one speaker's queued audio, current turn and transcription in a voice call."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.impairments import LineImpairment
from voicelab_gui.audio.vad import WINDOW_SAMPLES, SpeechDetector
from voicelab_gui.call.finished_turn import FinishedTurn
from voicelab_gui.call.frame_pump import AudioChannel
from voicelab_gui.call.speech_output import SpokenUtterance, Synthesize
from voicelab_gui.call.turn_detector import SpeechSegment, TurnDetector
from voicelab_gui.config.models.kind_bases import END_OF_TURN_S

Transcribe = Callable[[Samples], Awaitable[str]]

_HUMAN_END_OF_TURN_S = 0.8
_MAX_GAP_BETWEEN_WORDS_S = 0.3
_MAX_DEFERRED_QUIET_S = 0.15
"""Speech detection may be put off for this long, which is too short for a silence to end a turn."""


class TurnTranscriber:
    """Transcribes one speaker's turns, and can start before a turn is known to be over."""

    def __init__(self, transcribe: Transcribe) -> None:
        self._transcribe = transcribe
        self._early_tasks: dict[float, asyncio.Task[str]] = {}
        """The transcriptions that were started early, keyed by the end time of their speech."""

    def can_start_early(self, speech_end_s: float) -> bool:
        """Return whether to start speech-to-text now, while the speaker may only be pausing.

        The result is False if the speech up to the time `speech_end_s` was already sent to be
        transcribed, or if an earlier request is still running.
        """
        is_new = speech_end_s not in self._early_tasks
        return is_new and all(task.done() for task in self._early_tasks.values())

    def start_early(self, speech: SpeechSegment, group: asyncio.TaskGroup) -> None:
        """Start transcribing a turn that may not be over yet.

        If the speaker continues, the result is not used. The request is still left to finish, so
        that its cost is recorded.
        """
        self._early_tasks[speech.end_s] = group.create_task(self._request_transcript(speech))

    async def transcribe(self, speech: SpeechSegment) -> str:
        """Return the transcript of a finished turn, reusing an early transcription if possible."""
        early_task = self._early_tasks.get(speech.end_s)
        if early_task and not early_task.cancelled():
            transcript = await early_task
        else:
            transcript = await self._request_transcript(speech)
        self._early_tasks = {
            end: task for end, task in self._early_tasks.items() if end > speech.end_s
        }
        return transcript

    async def _request_transcript(self, speech: SpeechSegment) -> str:
        return await self._transcribe(speech.samples_for_transcription())


@dataclass(frozen=True)
class SpeakerConfig:
    """One speaker's speech models, recording files and simulated noise in a voice call."""

    track: Path
    detector: SpeechDetector
    synthesize: Synthesize
    transcribe: Transcribe | None
    """Speech-to-text for this speaker. If None, the other party gets this speaker's own text."""
    end_of_turn_s: float = END_OF_TURN_S
    impairment: LineImpairment | None = None
    impaired_track: Path | None = None


class SpeakerState:
    """Tracks the audio and current turn of the caller or the agent, to tell when a turn ends."""

    def __init__(self, config: SpeakerConfig) -> None:
        self.config = config
        self.turn_detector = TurnDetector(config.detector)
        self.channel = AudioChannel(
            config.track, self.turn_detector, config.impairment, config.impaired_track
        )
        self.playout = self.channel.playout
        self.transcriber = TurnTranscriber(config.transcribe) if config.transcribe else None
        self.utterance: SpokenUtterance | None = None
        """The turn that the speaker is taking, or None between turns."""
        self.started_in_overlap: bool | None = None
        """Whether the current turn began while the other party spoke. None until it has speech."""
        self.last_turn: FinishedTurn | None = None
        self.undelivered: list[FinishedTurn] = []
        """The finished turns that the other party has not been given yet."""
        self.untranscribed: deque[FinishedTurn] = deque()
        self.is_hanging_up = False
        self.pending_reported_text = ""
        """Text that the speaker has reported for audio that has not started playing yet."""
        # These are the start and end times of the latest turn that was not a backchannel.
        self.last_start = self.last_end = 0.0
        self.delivered_at = 0.0
        """The time at which the speaker's latest turn was passed to the other party."""
        self.expects_reply = False

    @property
    def is_busy(self) -> bool:
        """Whether the speaker has a turn that is in progress or is not delivered yet."""
        return self.utterance is not None or bool(self.undelivered)

    @property
    def is_speaking(self) -> bool:
        return (
            self.turn_detector.speech_start_s is not None
            and self.turn_detector.seconds_quiet < _MAX_GAP_BETWEEN_WORDS_S
        )

    @property
    def can_defer_detection(self) -> bool:
        """Whether speech detection can wait for more audio without missing the end of the turn.

        This is true while the audio not yet examined is too short to contain a pause. Waiting saves
        CPU time, because detection is cheaper in batches.
        """
        detector = self.turn_detector
        if detector.speech_start_s is None or not self.utterance or self.utterance.was_cut:
            return False
        pending_s = detector.pending_windows * WINDOW_SAMPLES / SAMPLE_RATE
        return detector.seconds_quiet + pending_s < _MAX_DEFERRED_QUIET_S

    def add_finished_turn(self, turn: FinishedTurn) -> None:
        """Queue a finished turn for the other party, and for transcription if it has speech."""
        self.last_turn = turn
        self.undelivered.append(turn)
        if turn.speech and self.transcriber and turn.utterance.manner != "keys":
            self.untranscribed.append(turn)

    def start_early_transcription(self, group: asyncio.TaskGroup) -> None:
        """Start transcribing the current turn if all of its audio has played.

        A turn is known to be over only after a silence, so transcribing during that silence saves
        time.
        """
        utterance = self.utterance
        detector = self.turn_detector
        if (
            not (self.transcriber and utterance)
            or utterance.is_composing
            or detector.speech_start_s is None
        ):
            return
        seems_over = detector.position >= self.playout.end and (
            utterance.was_voiced or detector.has_enough_quiet
        )
        if seems_over and self.transcriber.can_start_early(detector.speech_end_s):
            self.transcriber.start_early(detector.peek_speech(), group)

    @property
    def is_turn_over(self) -> bool:
        """Whether the current turn has ended, by being cut off or by a long enough silence."""
        utterance = self.utterance
        if utterance is None or utterance.is_composing:
            return False
        has_played_all = self.turn_detector.position >= self.playout.end
        if utterance.cut_at is not None:
            return has_played_all
        end_of_turn_s = _HUMAN_END_OF_TURN_S if utterance.by_human else self.config.end_of_turn_s
        is_quiet = self.turn_detector.seconds_quiet >= end_of_turn_s
        return (has_played_all or not utterance.was_voiced) and is_quiet
