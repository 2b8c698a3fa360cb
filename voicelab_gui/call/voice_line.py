"""The connection between the caller and the agent in a voice call."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

from voicelab_gui.analysis.conversation import describe_early_starts, sounds_like_backchannel
from voicelab_gui.analysis.phrases import asks_to_wait
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.call.end_of_reply import EndOfReplyDetector
from voicelab_gui.call.finished_turn import FinishedTurn, find_sibilant_starts
from voicelab_gui.call.frame_pump import FramePump
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.speaker_state import SpeakerConfig, SpeakerState
from voicelab_gui.call.speech_output import SpokenUtterance
from voicelab_gui.call.turn_delivery import TurnDelivery
from voicelab_gui.call.turn_detector import SpeechSegment
from voicelab_gui.call.utterance import MAX_TURN_CHARACTERS, OutgoingUtterance
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import (
    SoundHeard,
    Speaker,
    TextArrived,
    TurnEnded,
    TurnManner,
    Waited,
    other_speaker,
)
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.text import format_duration

_STOP_TEXT_AGENT_AFTER_S = 0.6
"""Voice Lab stops speaking for a text agent once the caller has talked over it for this long."""
_FINAL_WAIT_FACTOR = 1.5
"""Before hanging up, the caller listens for this many times the longest pause in a reply."""
_IGNORED_INTERRUPTION_WAIT_S = 3
"""How long the caller waits for an answer after the agent has talked through an interruption."""
_MAX_MICROPHONE_BACKLOG_S = 0.4
_MAX_REPORTED_TEXT_DELAY_S = 3
"""Text that a party reports within this time after its turn ended still belongs to that turn."""


class VoiceLine(Line):
    """A two-way audio connection between caller and agent, which detects turns from the audio.

    If the `end_of_reply` detector is given, the caller speaks only once that detector finds the
    agent's whole reply to be over. Otherwise the caller speaks after each of the agent's turns.
    """

    def __init__(
        self,
        log: CallLog,
        first_speaker: Speaker,
        max_turns: int | None,
        configs: Mapping[Speaker, SpeakerConfig],
        end_of_reply: EndOfReplyDetector | None = None,
    ) -> None:
        super().__init__(log, first_speaker, max_turns)
        self._end_of_reply = end_of_reply
        self._sides = {speaker: SpeakerState(config) for speaker, config in configs.items()}
        self._delivery = TurnDelivery(self, self._sides, end_of_reply)
        self._sides["caller"].expects_reply = first_speaker == "agent"
        self.detector_name = configs["agent"].detector.name

    @property
    def waiting_for_agent_since(self) -> float | None:
        caller, agent = self._sides["caller"], self._sides["agent"]
        if self.is_human_in_control or caller.is_busy:
            return None
        utterance = agent.utterance
        if utterance and utterance.is_composing and not utterance.is_text_complete:
            return max(caller.delivered_at, utterance.last_text_at, agent.playout.end / SAMPLE_RATE)
        is_reply_due = caller.expects_reply and agent.last_end <= caller.last_end
        return caller.delivered_at if is_reply_due and not agent.is_busy else None

    def explain_silence(self) -> str:
        if (seconds := self._sides["agent"].turn_detector.seconds_of_non_speech) < 0.3:
            return ""
        return (
            f"The agent sent {format_duration(seconds)} of audio that is not speech. "
            "Listen to the recording: the agent's encoding or sample rate may be wrong."
        )

    def has_floor(self, speaker: Speaker) -> bool:
        side, other = self._sides[speaker], self._sides[other_speaker(speaker)]
        if not self._is_due_to_speak[speaker] or other.is_busy or side.utterance:
            return False
        if speaker == "agent" or not side.expects_reply:
            return True
        # An agent turn that the caller interrupted is not an answer to the interruption, unless
        # the agent talked on past the interruption and has said nothing more since.
        has_waited = self.log.now - other.last_end > _IGNORED_INTERRUPTION_WAIT_S
        return other.last_end > side.last_end and (
            other.last_start >= side.last_start or has_waited
        )

    def is_speaking(self, speaker: Speaker) -> bool:
        return self._sides[speaker].is_busy

    @asynccontextmanager
    async def turn(
        self, speaker: Speaker, manner: TurnManner = "turn"
    ) -> AsyncIterator[OutgoingUtterance]:
        side = self._sides[speaker]
        await self.wait_until(lambda: side.utterance is None)
        utterance = side.utterance = SpokenUtterance(self, speaker, manner)
        was_due = self._is_due_to_speak[speaker]
        if manner != "backchannel":
            self._is_due_to_speak[speaker] = False
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(
                    utterance.synthesize_and_send(
                        side.config.synthesize, partial(self.play, speaker)
                    )
                )
                yield utterance
                utterance.finish_text()
            await utterance.playback_finished.wait()
        except asyncio.CancelledError:  # A person has taken over, or the call has ended.
            if side.utterance is utterance and not utterance.was_cut:
                if utterance.is_composing or side.playout.end > self._current_sample:
                    self._cut_off(speaker)
                if was_due and not side.turn_detector.seconds_spoken:
                    self._is_due_to_speak[speaker] = True
            raise

    async def wait_to_interject(self, speaker: Speaker, seconds: float) -> bool:
        side, other = self._sides[speaker], self._sides[other_speaker(speaker)]

        def is_time_to_interject() -> bool:
            start = other.turn_detector.speech_start_s
            is_new_turn = start is not None and start >= side.last_start
            return is_new_turn and other.is_speaking and self.log.now - (start or 0) >= seconds

        await self.wait_until(lambda: is_time_to_interject() or self.has_floor(speaker))
        return is_time_to_interject()

    async def stay_silent(self, speaker: Speaker, seconds: float) -> None:
        side, other = self._sides[speaker], self._sides[other_speaker(speaker)]
        previous_end = other.last_end
        start = self.log.now
        side.expects_reply = False
        await self.wait_until(
            lambda: self.log.now >= start + seconds or other.last_end > previous_end
        )
        has_spoken = other.last_end > previous_end
        if self._is_due_to_speak[other_speaker(speaker)] or other.is_busy or has_spoken:
            # The other party has spoken, or it receives audio and so has noticed the silence.
            self._is_due_to_speak[speaker] = True
            if speaker == "caller":
                self.log.emit(
                    Waited(
                        at=start,
                        speaker=speaker,
                        seconds=round(self.log.now - start, 4),
                        reason="The caller stayed silent.",
                        is_deliberate=True,
                    )
                )
        else:
            # The other party works in text, so it must be given an empty turn to respond to.
            await super().stay_silent(speaker, seconds)

    def play(self, speaker: Speaker, samples: Samples) -> float:
        side = self._sides[speaker]
        side.playout.add(samples, self._current_sample)
        if side.config.impairment:
            side.config.impairment.update_speech_level(samples)
        return side.playout.end / SAMPLE_RATE

    def play_microphone(self, speaker: Speaker, samples: Samples) -> None:
        side = self._sides[speaker]
        has_typed_turn = side.utterance and (side.utterance.text or side.utterance.is_composing)
        backlog_s = side.playout.end / SAMPLE_RATE - self.log.now
        if not has_typed_turn and backlog_s < _MAX_MICROPHONE_BACKLOG_S:
            self.play(speaker, samples)

    async def wait_until_heard(self, speaker: Speaker, *, is_hanging_up: bool = True) -> None:
        side = self._sides[speaker]
        side.is_hanging_up = is_hanging_up
        await self.wait_until(
            lambda: side.turn_detector.position >= side.playout.end and not side.is_busy
        )

    async def wait_for_transcripts(self) -> None:
        await self.wait_until(lambda: not self._sides["agent"].untranscribed)

    async def listen_before_hanging_up(self, latest: float) -> None:
        agent = self._sides["agent"]
        if self._end_of_reply:
            seconds = _FINAL_WAIT_FACTOR * self._end_of_reply.max_pause_s
            deadline = min(latest, agent.last_end + seconds)
            await self.wait_until(lambda: self.log.now >= deadline)
        # A transcript that arrives late may yet show that the agent asked the caller to wait.
        await self.wait_until(
            lambda: (
                self._delivery.is_reply_over and (not agent.untranscribed or self.log.now >= latest)
            )
        )

    def report_agent_state(self, *, is_responding: bool | None) -> None:
        if self._end_of_reply:
            audio_ends_at = self._sides["agent"].playout.end / SAMPLE_RATE
            self._end_of_reply.set_state(is_responding, audio_ends_at)

    def clear(self, speaker: Speaker) -> None:
        side = self._sides[speaker]
        if side.utterance and side.playout.end > self._current_sample:
            side.utterance.was_cut = True
            self._drop_unheard_text(side)
        side.pending_reported_text = ""
        side.playout.clear(self._current_sample)

    def report_spoken_text(self, speaker: Speaker, text: str) -> None:
        side, other = self._sides[speaker], self._sides[other_speaker(speaker)]
        turn = side.last_turn
        is_quiet = side.playout.end <= self._current_sample
        spoke_last = is_quiet and side.last_end > other.last_end and not other.is_busy
        if side.utterance:
            side.utterance.add_reported_text(text)
        elif (
            spoke_last
            and turn
            and turn.utterance.number is not None
            and self.log.now - side.last_end < _MAX_REPORTED_TEXT_DELAY_S
            and not self._expects_more_audio(turn)
        ):
            turn.add_own_text(text)
            self.log.emit(TextArrived(at=self.log.now, turn=turn.utterance.number, text=text))
        else:
            side.pending_reported_text = (side.pending_reported_text + text)[-MAX_TURN_CHARACTERS:]

    def frames(self, listener: Speaker) -> AsyncIterator[Samples]:
        return self._sides[other_speaker(listener)].channel.frames()

    async def run(self) -> None:
        pump = FramePump(self.log, {speaker: side.channel for speaker, side in self._sides.items()})
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(pump.run(partial(self._after_frame, group)))
                for side in self._sides.values():
                    group.create_task(self._delivery.keep_transcribing(side))
        finally:
            for speaker, side in self._sides.items():
                self._log_sounds(speaker, flush=True)
                if side.utterance:
                    if side.utterance.cut_at is None and side.utterance.was_voiced:
                        side.utterance.cut_at = side.playout.position / SAMPLE_RATE
                    self._drop_unheard_text(side)
                    self._log_turn_end(side.utterance, side.turn_detector.take_speech())

    async def finish(self) -> None:
        for side in self._sides.values():
            await self._delivery.transcribe_backlog(side)
        for note in describe_early_starts(CallRecord(self.log.events)):
            self.log.note(note)

    @property
    def _current_sample(self) -> int:
        return round(self.log.now * SAMPLE_RATE)

    def _drop_unheard_text(self, side: SpeakerState) -> None:
        """Mark the words that an interrupted speaker did not get to say as never played.

        If a third of the turn's audio is still queued, the last third of its text is marked.
        """
        start = side.turn_detector.speech_start_s or 0
        end = side.playout.end / SAMPLE_RATE
        if side.utterance and end > self.log.now:
            side.utterance.drop_unheard_fraction((end - self.log.now) / (end - start))

    def _cut_off(self, speaker: Speaker) -> None:
        side = self._sides[speaker]
        assert side.utterance
        side.playout.clear(self._current_sample)
        side.utterance.cut(self.log.now)

    def _after_frame(self, group: asyncio.TaskGroup) -> None:
        """Send the keypad keys that are due, and update both speakers' turns from the new frame."""
        utterance = self._sides["caller"].utterance
        while utterance and utterance.pending_keys and utterance.pending_keys[0][0] <= self.log.now:
            self.on_key(utterance.pending_keys.pop(0)[1])
        for speaker in self._sides:
            self._detect_turns(speaker)
            self._log_sounds(speaker)
            self._delivery.deliver_ready_turns(speaker)
        # The caller is not transcribed early, because that time is part of the agent's latency.
        self._sides["agent"].start_early_transcription(group)
        self.wake_waiters()

    def _detect_turns(self, speaker: Speaker) -> None:
        """Detect speech in `speaker`'s new audio, and start or end its turn as the speech does."""
        side, other = self._sides[speaker], self._sides[other_speaker(speaker)]
        if not side.turn_detector.pending_windows or (
            side.can_defer_detection and not other.utterance
        ):
            return
        for _ in side.turn_detector.process_windows(
            treat_sound_as_speech=bool(side.utterance and side.utterance.was_voiced)
        ):
            if side.turn_detector.speech_start_s is not None:
                if side.utterance is None:
                    # This party makes its own audio, so only a silence can end its turn.
                    side.utterance = SpokenUtterance(self, speaker)
                    side.utterance.is_composing = False
                    side.utterance.ensure_started()
                    side.utterance.add_reported_text(side.pending_reported_text)
                    side.pending_reported_text = ""
                if side.started_in_overlap is None:
                    side.started_in_overlap = other.is_speaking
                if speaker == "caller":
                    self._stop_agent_if_interrupted()
            if side.is_turn_over:
                self._finish_turn(side)

    def _stop_agent_if_interrupted(self) -> None:
        """Stop a text-based agent's synthesised speech once the caller has clearly interrupted."""
        caller, agent = self._sides["caller"], self._sides["agent"]
        assert caller.utterance
        is_interrupting = caller.utterance.manner != "backchannel" and caller.is_speaking
        can_stop = agent.utterance and agent.utterance.was_voiced and agent.utterance.cut_at is None
        has_audio_queued = agent.playout.end > self._current_sample
        if (
            can_stop
            and has_audio_queued
            and is_interrupting
            and caller.turn_detector.seconds_spoken > _STOP_TEXT_AGENT_AFTER_S
        ):
            self._cut_off("agent")

    def _finish_turn(self, side: SpeakerState) -> None:
        """Log the turn that has just ended, and queue it for the other party.

        If the caller sends its own audio and began the turn while the agent was speaking, the turn
        is marked as either an interruption or a backchannel (a short "mm-hm").
        """
        utterance = side.utterance
        assert utterance
        # `take_speech` resets these two values, so they must be read first.
        seconds_spoken = side.turn_detector.seconds_spoken
        start = side.turn_detector.speech_start_s
        speech = side.turn_detector.take_speech()
        if utterance.was_voiced and not speech and not utterance.was_cut:
            raise CallFaultError(
                f"The audio for the {utterance.speaker}'s turn was silent. "
                "Check the text-to-speech model, or the recording that the turn plays."
            )
        if utterance.speaker == "caller" and side.started_in_overlap and not utterance.was_voiced:
            is_backchannel = sounds_like_backchannel(utterance.text, seconds_spoken)
            if utterance.manner == "turn":
                utterance.manner = "backchannel" if is_backchannel else "interruption"
        was_cut_before_speech = utterance.was_cut and not speech
        if utterance.manner != "backchannel" and not was_cut_before_speech:
            if start is None:
                side.last_start = side.last_end = self.log.now
            else:
                side.last_start, side.last_end = start, side.turn_detector.speech_end_s
            side.expects_reply = utterance.manner != "aside"
            if utterance.speaker == "caller" and self._end_of_reply:
                self._end_of_reply.start_exchange(side.last_end)
        self._log_turn_end(utterance, speech)
        side.utterance = None
        side.started_in_overlap = None
        if not was_cut_before_speech:
            side.add_finished_turn(FinishedTurn(utterance, speech))
        utterance.playback_finished.set()

    def _expects_more_audio(self, turn: FinishedTurn) -> bool:
        """Return whether text that arrives after a turn belongs to audio that is yet to play."""
        if turn.utterance.speaker != "agent":
            return False
        start = self._sides["agent"].last_start
        is_preparing = bool(self._end_of_reply and self._end_of_reply.is_preparing_more(start))
        return is_preparing or asks_to_wait(turn.own_text)

    def _is_continuing_reply(self, speaker: Speaker) -> bool:
        return speaker == "agent" and bool(self._end_of_reply and self._sides[speaker].undelivered)

    def _log_sounds(self, speaker: Speaker, *, flush: bool = False) -> None:
        for start, end in self._sides[speaker].turn_detector.take_sounds(flush=flush):
            self.log.emit(SoundHeard(at=self.log.now, speaker=speaker, start=start, end=end))

    def _log_turn_end(self, utterance: SpokenUtterance, speech: SpeechSegment | None) -> None:
        utterance.flush()
        if utterance.number is None:
            return
        now = self.log.now
        spans = speech.spans if speech else []
        is_partial = utterance.cut_at is not None or (utterance.is_composing and not speech)
        played = (
            utterance.text_played_until(utterance.cut_at or 0)
            if is_partial
            else utterance.reported_text_played
        )
        self.log.emit(
            TurnEnded(
                at=now,
                turn=utterance.number,
                start=spans[0][0] if spans else now,
                end=spans[-1][1] if spans else now,
                played=played,
                spans=spans,
                sibilant_starts=find_sibilant_starts(speech) if speech else [],
                manner=utterance.manner,
                cut_off=utterance.was_cut,
            )
        )
