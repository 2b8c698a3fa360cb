"""Lets a simulated caller start speaking while its model is still writing the turn."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable

from voicelab_gui.callers import reply_validation

# A full stop after a title ("Dr.") or an initial does not end a sentence.
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?…])(?<!\b[A-Z][a-z]\.)(?<!\b[A-Za-z]\.) ")
# These characters can open a quotation, stage direction, marker or reasoning tag. A turn that has
# any of them can be parsed only when it is complete.
_MARKUP_START = re.compile(r'["*(<\[]')
_MIN_WORDS = 4
_SECONDS_PER_SPOKEN_WORD = 0.3
_WORDS_PER_SENTENCE = 12


class StreamingReply:
    """Lets a simulated caller speak each sentence as soon as its language model has written it.

    A sentence is spoken only if the `is_in_role` callback finds that the text so far still sounds
    like a caller. That decision depends only on the text, never on timing, so in calls with the
    same random seed the caller says the same words.
    """

    def __init__(self, is_in_role: Callable[[str], bool], now: Callable[[], float]) -> None:
        self._is_in_role = is_in_role
        self._now = now
        self._written = ""
        self._started_at = 0.0
        self._pieces: asyncio.Queue[str] = asyncio.Queue()
        self.committed_text = ""
        """The text released so far, which will be spoken whatever the model writes next."""
        self.ready_to_speak = asyncio.Event()
        """An event that is set once the model is far enough ahead for speech to start.

        Starting sooner could leave a gap, which the agent would take for the end of the turn.
        """

    def restart(self) -> None:
        """Discard the text written so far, before the model tries the turn again."""
        self._written = ""

    def add(self, written: str) -> None:
        """Add the language model's next text, and queue each completed sentence to be spoken."""
        if not self._written:
            self._started_at = self._now()
        self._written += written
        if _MARKUP_START.search(self._written):
            return
        text, _ = reply_validation.parse_caller_reply(self._written)
        sentences = " ".join(_BETWEEN_SENTENCES.split(text)[:-1])
        word_count = len(sentences.split())
        if (
            word_count < _MIN_WORDS
            or sentences == self.committed_text
            or reply_validation.has_only_farewell_words(sentences)
        ):
            return
        if self._is_in_role(sentences):
            self._release(sentences, " ")
            seconds_per_written_word = (self._now() - self._started_at) / word_count
            if (
                word_count * _SECONDS_PER_SPOKEN_WORD
                >= _WORDS_PER_SENTENCE * seconds_per_written_word
            ):
                self.ready_to_speak.set()

    def finish(self, text: str) -> None:
        """End the stream. If speaking has begun, queue the rest of the full turn, `text`, too."""
        if self.committed_text:
            self._release(text, "")
        self._pieces.put_nowait("")
        self.ready_to_speak.set()

    async def pieces(self) -> AsyncIterator[str]:
        """Yield each piece of text once it is ready to be spoken, until the turn is finished."""
        while piece := await self._pieces.get():
            yield piece

    def _release(self, text: str, suffix: str) -> None:
        new_text = text[len(self.committed_text) :].lstrip()
        if new_text and text.startswith(self.committed_text):
            self._pieces.put_nowait(new_text + suffix)
            self.committed_text = text
