"""A turn that a model is still writing, passed on to be spoken a checked sentence at a time."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable

from voicelab_gui.callers import reply_validation

# Not after a title or an initial.
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?…])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Za-z]\.) ")
# These open a quotation, a direction, a marker or reasoning, which only the whole turn explains.
_OPENS_A_MARK = re.compile(r'["*(<\[]')
_FEWEST_WORDS = 4
_SECONDS_TO_SAY_A_WORD = 0.3
_WORDS_IN_A_SENTENCE = 12


class StreamingReply:
    """Which words are passed on depends on the text alone, so a seed repeats them."""

    def __init__(self, is_in_role: Callable[[str], bool], now: Callable[[], float]) -> None:
        self._is_in_role = is_in_role
        self._now = now
        self._written = ""
        self._began_at = 0.0
        self._pieces: asyncio.Queue[str] = asyncio.Queue()
        self.committed_text = ""
        """These words will be said, whatever follows."""
        self.ready_to_speak = asyncio.Event()
        """Set once the rest should be written in time. A gap would hand the agent the turn."""

    def restart(self) -> None:
        self._written = ""

    def add(self, written: str) -> None:
        if not self._written:
            self._began_at = self._now()
        self._written += written
        if _OPENS_A_MARK.search(self._written):
            return
        text, _ = reply_validation.parse_caller_reply(self._written)
        whole = " ".join(_BETWEEN_SENTENCES.split(text)[:-1])
        count = len(whole.split())
        if (
            count < _FEWEST_WORDS
            or whole == self.committed_text
            or reply_validation.has_only_farewell_words(whole)
        ):
            return
        if self._is_in_role(whole):
            self._pass_on(whole, " ")
            seconds_to_write_a_word = (self._now() - self._began_at) / count
            if count * _SECONDS_TO_SAY_A_WORD >= _WORDS_IN_A_SENTENCE * seconds_to_write_a_word:
                self.ready_to_speak.set()

    def finish(self, text: str) -> None:
        if self.committed_text:
            self._pass_on(text, "")
        self._pieces.put_nowait("")
        self.ready_to_speak.set()

    async def pieces(self) -> AsyncIterator[str]:
        while piece := await self._pieces.get():
            yield piece

    def _pass_on(self, text: str, ending: str) -> None:
        if text.startswith(self.committed_text) and (
            new := text[len(self.committed_text) :].lstrip()
        ):
            self._pieces.put_nowait(new + ending)
            self.committed_text = text
