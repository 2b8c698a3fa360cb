"""Transcribes the finished turns of a voice call, and passes them to the other party."""

from collections.abc import Mapping

from voicelab_gui.call.end_of_reply import EndOfReplyDetector
from voicelab_gui.call.line import Line
from voicelab_gui.call.speaker_state import SpeakerState
from voicelab_gui.core.events import Speaker, TurnHeard


class TurnDelivery:
    """Decides when to pass each finished turn to the other party, which may then answer.

    The caller's turn is passed on once it is transcribed. The agent's turns are held until its
    whole reply is over. If the caller needs the agent's words, those turns are also held until they
    are transcribed.
    """

    def __init__(
        self,
        line: Line,
        sides: Mapping[Speaker, SpeakerState],
        end_of_reply: EndOfReplyDetector | None,
    ) -> None:
        self._line = line
        self._sides = sides
        self._end_of_reply = end_of_reply

    @property
    def is_reply_over(self) -> bool:
        """Whether the agent is silent, and is not expected to add anything to its reply."""
        agent = self._sides["agent"]
        if agent.utterance:
            return False
        if not (self._end_of_reply and (turn := agent.last_turn)):
            return True
        lacks_words = turn in agent.untranscribed and not turn.own_text
        completion = None if lacks_words else turn.completion
        return self._end_of_reply.is_reply_over(completion, agent.last_start, agent.last_end)

    async def keep_transcribing(self, side: SpeakerState) -> None:
        """Transcribe a speaker's turns as they end, until cancelled."""
        while True:
            await self._line.wait_until(lambda: side.untranscribed)
            await self.transcribe_backlog(side)

    async def transcribe_backlog(self, side: SpeakerState) -> None:
        """Transcribe the speaker's finished turns that have no transcript yet."""
        log = self._line.log
        while side.untranscribed:
            turn = side.untranscribed[0]
            assert side.transcriber and turn.speech
            turn.set_transcript(await side.transcriber.transcribe(turn.speech))
            log.emit(TurnHeard(at=log.now, turn=turn.utterance.ensure_started(), text=turn.text))
            side.untranscribed.popleft()
            self.deliver_ready_turns(turn.utterance.speaker)
            self._line.wake_waiters()

    def deliver_ready_turns(self, speaker: Speaker) -> None:
        """Pass a speaker's finished turns to the other party, if that party may now answer."""
        side = self._sides[speaker]
        while side.undelivered and not self._line.ending.done() and self._can_deliver(speaker):
            turn = side.undelivered.pop(0)
            has_played_all = side.turn_detector.position >= side.playout.end
            if side.is_hanging_up and has_played_all and not side.is_busy:
                turn.utterance.hang_up(f"The {speaker} hung up.")
            side.delivered_at = self._line.log.now
            self._line.deliver_turn(turn.utterance, turn.text)

    def _can_deliver(self, speaker: Speaker) -> bool:
        side, caller = self._sides[speaker], self._sides["caller"]
        turn = side.undelivered[0]
        is_last = side.is_hanging_up or turn.utterance.hang_up_message is not None
        has_more_to_play = side.utterance or side.turn_detector.position < side.playout.end
        if speaker == "agent" and side.is_hanging_up and has_more_to_play:
            return False
        if speaker == "caller" or is_last:
            return turn not in side.untranscribed
        if self._line.caller_needs_words and side.untranscribed:
            return False
        has_caller_spoken = caller.last_end > side.last_end or (
            caller.utterance is not None and caller.utterance.manner != "backchannel"
        )
        if self._end_of_reply is None or self._line.is_human_in_control or has_caller_spoken:
            return True
        return self.is_reply_over
