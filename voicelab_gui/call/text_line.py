"""A line that carries messages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from voicelab_gui.call.line import Line, Utterance
from voicelab_gui.core.events import Speaker, TurnEnded


class TextLine(Line):
    @asynccontextmanager
    async def turn(self, speaker: Speaker) -> AsyncIterator[Utterance]:
        utterance = Utterance(self, speaker)
        try:
            yield utterance
        finally:
            utterance.flush()
            if utterance.number is not None:
                now = self.log.now
                self.log.emit(
                    TurnEnded(at=now, turn=utterance.number, start=utterance.started_at, end=now)
                )
        self.hand_over(utterance, utterance.text.strip())
