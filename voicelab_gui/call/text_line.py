"""A line that carries messages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voicelab_gui.call.line import Line
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.core.events import Speaker, TurnEnded, TurnManner


class TextLine(Line):
    _agents_turn: tuple[float, Utterance] | None = None

    @property
    def waiting_for_agent_since(self) -> float | None:
        if self._agents_turn is None or self.is_human_in_control:
            return None
        began, utterance = self._agents_turn
        return max(began, utterance.last_text_at)

    def has_floor(self, speaker: Speaker) -> bool:
        is_answering = self._agents_turn is not None or self._is_due["agent"]
        return self._is_due[speaker] and (speaker == "agent" or not is_answering)

    @asynccontextmanager
    async def turn(self, speaker: Speaker, manner: TurnManner = "turn") -> AsyncIterator[Utterance]:
        utterance = Utterance(self, speaker, "turn" if manner == "interruption" else manner)
        self._is_due[speaker] = False
        if speaker == "agent":
            self._agents_turn = self.log.now, utterance
        try:
            yield utterance
        except BaseException:
            self._is_due[speaker] = utterance.number is None  # Somebody else may take it.
            raise
        finally:
            utterance.flush()
            if utterance.number is not None:
                now, start = self.log.now, utterance.started_at
                self.log.emit(
                    TurnEnded(
                        at=now, turn=utterance.number, start=start, end=now, manner=utterance.manner
                    )
                )
        if speaker == "agent":
            self._agents_turn = None
        self._hand_over(utterance, utterance.text.strip())
