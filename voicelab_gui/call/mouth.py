"""Turns a party's words into sound, a sentence at a time, while more are still arriving."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, decode, silence
from voicelab_gui.call.line import Line, Utterance
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.threads import in_thread

Speak = Callable[[str], Awaitable[Samples]]

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z][a-z])(?<!\b\w)[.!?…]+[\"')]*\s+|(?<=\d)[.!?]\s+|[。！？\n]"
)
_BETWEEN_SENTENCES = silence(SAMPLE_RATE // 10)


class SpokenUtterance(Utterance):
    def __init__(self, line: Line, speaker: Speaker) -> None:
        super().__init__(line, speaker)
        self.composing = True
        """More sound is still to come, so a pause is not the end of the turn."""
        self.delivered = asyncio.Event()
        self._unfinished = ""
        self._pieces: asyncio.Queue[tuple[str, Path | None] | None] = asyncio.Queue()
        self._played: list[tuple[float, str]] = []

    def say(self, text: str) -> None:
        super().say(text)
        self._unfinished += text
        while end := _SENTENCE_END.search(self._unfinished):
            self._pieces.put_nowait((self._unfinished[: end.end()], None))
            self._unfinished = self._unfinished[end.end() :]

    def play(self, recording: Path, text: str) -> None:
        self.open()
        super().say(text)
        self._pieces.put_nowait((text, recording))

    def no_more(self) -> None:
        self.flush()
        self._pieces.put_nowait((self._unfinished, None))
        self._pieces.put_nowait(None)

    async def voice(self, speak: Speak, send: Callable[[Samples], float]) -> None:
        """Send each piece as it is ready. `send` says when it will have been heard."""
        while piece := await self._pieces.get():
            text, recording = piece
            if recording:
                samples = await in_thread(partial(decode, recording))
            elif any(character.isalnum() for character in text):
                samples = await speak(text.strip())
            else:
                continue
            if self._played:
                send(_BETWEEN_SENTENCES)
            self._played.append((send(samples), text))
        self.composing = False

    @property
    def was_voiced(self) -> bool:
        return bool(self._played)

    def played_by(self, moment: float) -> str:
        """The sentences that had gone out whole by then."""
        return "".join(text for end, text in self._played if end <= moment)
