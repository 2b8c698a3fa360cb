"""The connection between the caller and the agent in a text call."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voicelab_gui.call.line import Line
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.core.events import Speaker, TurnEnded, TurnManner


class TextLine(Line):
    """A connection on which the caller and the agent exchange text, strictly one turn at a time."""

    _agent_turn: tuple[float, OutgoingUtterance] | None = None
    """The start time and utterance of the agent's current turn, or None between its turns."""

    @property
    def waiting_for_agent_since(self) -> float | None:
        if self._agent_turn is None or self.is_human_in_control:
            return None
        started_at, utterance = self._agent_turn
        return max(started_at, utterance.last_text_at)

    def has_floor(self, speaker: Speaker) -> bool:
        is_answering = self._agent_turn is not None or self._is_due_to_speak["agent"]
        return self._is_due_to_speak[speaker] and (speaker == "agent" or not is_answering)

    @asynccontextmanager
    async def turn(
        self, speaker: Speaker, manner: TurnManner = "turn"
    ) -> AsyncIterator[OutgoingUtterance]:
        utterance = OutgoingUtterance(self, speaker, "turn" if manner == "interruption" else manner)
        self._is_due_to_speak[speaker] = False
        if speaker == "agent":
            self._agent_turn = self.log.now, utterance
        try:
            yield utterance
        except BaseException:
            # A turn that never started is still available, for example to a person who takes over.
            self._is_due_to_speak[speaker] = utterance.number is None
            raise
        finally:
            utterance.flush()
            if utterance.number is not None:
                now = self.log.now
                start = utterance.started_at
                self.log.emit(
                    TurnEnded(
                        at=now, turn=utterance.number, start=start, end=now, manner=utterance.manner
                    )
                )
        if speaker == "agent":
            self._agent_turn = None
        self.deliver_turn(utterance, utterance.text.strip())
