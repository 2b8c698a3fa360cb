"""Turns a party's words into sound, a sentence at a time, while more are still arriving."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.keypad import KEY_SECONDS, make_key_tone
from voicelab_gui.call.line import Line
from voicelab_gui.call.utterance import MAX_TURN_CHARACTERS, Utterance
from voicelab_gui.core.events import Speaker, TurnManner, Unobserved

Synthesize = Callable[[str], Awaitable[Samples]]

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z][a-z])(?<!\b\w)[.!?…]+[\"')]*\s+|(?<=\d)[.!?]\s+|[。！？\n]"
)
_WORTH_RECKONING = 0.1
_SPOKE_REASONING = (
    "The {speaker} streamed reasoning with no opening tag, and some was spoken before its closing "
    "tag came, so its timing cannot be told. Have it send the opening tag, or no reasoning."
)
_BETWEEN_SENTENCES = silence(SAMPLE_RATE // 10)


class SpokenUtterance(Utterance):
    def __init__(self, line: Line, speaker: Speaker, manner: TurnManner = "turn") -> None:
        super().__init__(line, speaker, manner)
        self.is_composing = True
        """More sound is still to come, so a pause is not the end of the turn."""
        self.is_text_complete = False
        self.cut_at: float | None = None
        self.playback_finished = asyncio.Event()
        self.pending_keys: list[tuple[float, str]] = []
        self._unfinished = self._heard_part = ""
        self._reckoned = 0
        self._pieces: asyncio.Queue[tuple[str, Samples | None, str] | None] = asyncio.Queue()
        """Words, their sound if it is ready, and the key that it is the tone of."""
        self._played: list[tuple[float, float, str]] = []
        self._retractions = 0
        self._withheld: str | None = "" if speaker in line.speakers_omitting_reasoning_tag else None
        """Words that are not spoken until it is known whether they are reasoning."""

    def end_message(self) -> None:
        self._take(self._splitter.finish())
        if withheld := self._withheld:
            self._withheld = None
            self._speak(withheld)
        self._withheld = "" if self.speaker in self._line.speakers_omitting_reasoning_tag else None
        super().end_message()

    def _speak(self, text: str) -> None:
        if self._withheld is not None and len(self._withheld) < MAX_TURN_CHARACTERS:
            self._withheld += text
            return
        self._write(text)
        self._unfinished += text
        while end := _SENTENCE_END.search(self._unfinished):
            self._pieces.put_nowait((self._unfinished[: end.end()], None, ""))
            self._unfinished = self._unfinished[end.end() :]

    def _retract(self) -> None:
        self._line.speakers_omitting_reasoning_tag.add(self.speaker)
        self.add_reasoning(self._withheld or "")
        self._withheld = None
        if self.text == self._earlier_messages:
            return
        self._unfinished, self._retractions = "", self._retractions + 1
        while not self._pieces.empty():
            self._pieces.get_nowait()
        if self._played:
            log, reason = self._line.log, _SPOKE_REASONING.format(speaker=self.speaker)
            log.emit(Unobserved(at=log.now, what="times", reason=reason))
            self._played = [(start, end, "") for start, end, _ in self._played]
        super()._retract()

    def play(self, sound: Samples | None, text: str) -> None:
        if sound is None:
            self._speak(text)
            return
        self.ensure_started()
        self._write(text)
        self._queue(text, sound)

    def pause(self, seconds: float) -> None:
        self._queue("", silence(round(seconds * SAMPLE_RATE)))

    def press_keys(self, keys: str) -> None:
        super().press_keys(keys)
        for key in keys:
            self._queue("", make_key_tone(key), key)

    def finish_text(self) -> None:
        self.flush()
        self._queue("", None)
        self._pieces.put_nowait(None)
        self.is_text_complete = True

    def add_reported_text(self, text: str) -> None:
        """Words for sound that the party makes itself."""
        self._write(text)

    def drop_unheard_fraction(self, share: float) -> None:
        """That much of the reported words, from their end, was dropped unheard."""
        words = self.text[self._reckoned :]
        if share > _WORTH_RECKONING:
            heard = words[: int(len(words) * (1 - share)) + 1].rpartition(" ")[0]
            self._heard_part, self._reckoned = f"{self._heard_part}{heard} ", len(self.text)

    @property
    def reported_text_played(self) -> str | None:
        return self._heard_part + self.text[self._reckoned :] if self._reckoned else None

    def cut(self, moment: float) -> None:
        self.cut_at, self.was_cut, self.is_composing, self.pending_keys = moment, True, False, []

    async def synthesize_and_send(
        self, speak: Synthesize, send: Callable[[Samples], float]
    ) -> None:
        """Send each piece as it is ready. `send` says when it will have been heard."""
        while piece := await self._pieces.get():
            text, sound, key = piece
            if sound is None and not self.was_cut and any(each.isalnum() for each in text):
                retractions = self._retractions
                sound = await speak(text.strip())
                if retractions != self._retractions:
                    continue
                if self._played and not self.was_cut:
                    send(_BETWEEN_SENTENCES)
            if sound is not None and not self.was_cut:
                end = send(sound)
                self._played.append((end - len(sound) / SAMPLE_RATE, end, text))
                self.pending_keys += [(end - KEY_SECONDS, key)] if key else []
        self.is_composing = False

    @property
    def was_voiced(self) -> bool:
        return bool(self._played)

    def text_played_until(self, moment: float) -> str:
        """The words that had gone out by then. Within a sentence that is reckoned by its length."""
        said = ""
        for start, end, text in self._played:
            if end > moment:
                share = text[: int(len(text) * max(0.0, moment - start) / (end - start or 1)) + 1]
                return said + share.rpartition(" ")[0]
            said += text
        return said

    def _queue(self, text: str, sound: Samples | None, key: str = "") -> None:
        self._pieces.put_nowait((self._unfinished, None, ""))
        self._unfinished = ""
        self._pieces.put_nowait((text, sound, key))
