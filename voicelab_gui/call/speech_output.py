"""Converts a turn's text to speech one sentence at a time, while more text is still arriving."""

import asyncio
from collections.abc import Awaitable, Callable

from voicelab_gui.analysis.phrases import find_sentence_end
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.keypad import KEY_SECONDS, make_key_tone
from voicelab_gui.call.line import Line
from voicelab_gui.call.utterance import MAX_TURN_CHARACTERS, OutgoingUtterance
from voicelab_gui.core.events import Speaker, TurnManner, Unobserved

Synthesize = Callable[[str], Awaitable[Samples]]

_MIN_UNHEARD_FRACTION = 0.1
"""A turn's text counts as heard in full unless more than this fraction of its audio was dropped."""
_SPOKE_REASONING_MESSAGE = (
    "Timing cannot be measured: the {speaker} streamed its model's reasoning with no opening tag, "
    "such as <think>, so some of the reasoning was mistaken for the reply and spoken aloud. "
    "Make the {speaker} send the opening tag, or send no reasoning."
)
_GAP_BETWEEN_SENTENCES = silence(SAMPLE_RATE // 10)


class SpokenUtterance(OutgoingUtterance):
    """One turn of a voice call. It synthesises the turn's text and tracks how much has played."""

    def __init__(self, line: Line, speaker: Speaker, manner: TurnManner = "turn") -> None:
        super().__init__(line, speaker, manner)
        self.is_composing = True
        """Whether more audio is still to come, in which case a pause does not end the turn."""
        self.is_text_complete = False
        self.cut_at: float | None = None
        self.playback_finished = asyncio.Event()
        self.pending_keys: list[tuple[float, str]] = []
        """The keypad keys that are not pressed yet, each with the time at which its tone starts."""
        self._unfinished_sentence = ""
        self._heard_text = ""
        """The part of `text[:self._cleared_length]` that played before its audio was dropped."""
        self._cleared_length = 0
        self._pieces: asyncio.Queue[tuple[str, Samples | None, str] | None] = asyncio.Queue()
        """The (text, audio if ready, keypad key) pieces to play. None marks the end of the turn."""
        self._played: list[tuple[float, float, str]] = []
        """The start time, end time and text of each piece that has been sent to the line."""
        self._retractions = 0
        self._speakers_omitting_tag = line.speakers_omitting_reasoning_tag
        self._withheld_text: str | None = "" if speaker in self._speakers_omitting_tag else None
        """Text that waits unspoken because it may be reasoning, or None if text need not wait."""

    def end_message(self) -> None:
        self._add_parts(self._splitter.finish())
        if withheld := self._withheld_text:
            self._withheld_text = None
            self._speak(withheld)
        self._withheld_text = "" if self.speaker in self._speakers_omitting_tag else None
        super().end_message()

    def _speak(self, text: str) -> None:
        if self._withheld_text is not None and len(self._withheld_text) < MAX_TURN_CHARACTERS:
            self._withheld_text += text
            return
        self._append_text(text)
        self._unfinished_sentence += text
        while end := find_sentence_end(self._unfinished_sentence):
            self._pieces.put_nowait((self._unfinished_sentence[:end], None, ""))
            self._unfinished_sentence = self._unfinished_sentence[end:]

    def _retract(self) -> None:
        self._speakers_omitting_tag.add(self.speaker)
        self.add_reasoning(self._withheld_text or "")
        self._withheld_text = None
        if self.text == self._confirmed_text:
            return
        self._unfinished_sentence = ""
        self._retractions += 1
        while not self._pieces.empty():
            self._pieces.get_nowait()
        if self._played:
            log = self._line.log
            reason = _SPOKE_REASONING_MESSAGE.format(speaker=self.speaker)
            log.emit(Unobserved(at=log.now, what="times", reason=reason))
            self._played = [(start, end, "") for start, end, _ in self._played]
        super()._retract()

    def play(self, audio: Samples | None, text: str) -> None:
        if audio is None:
            self._speak(text)
            return
        self.ensure_started()
        self._append_text(text)
        self._queue_piece(text, audio)

    def pause(self, seconds: float) -> None:
        self._queue_piece("", silence(round(seconds * SAMPLE_RATE)))

    def press_keys(self, keys: str) -> None:
        super().press_keys(keys)
        for key in keys:
            self._queue_piece("", make_key_tone(key), key)

    def finish_text(self) -> None:
        """Mark the turn's text as complete, so that its last sentence is spoken too."""
        self.flush()
        self._queue_piece("", None)
        self._pieces.put_nowait(None)
        self.is_text_complete = True

    def add_reported_text(self, text: str) -> None:
        """Add the words of a speaker that sends its own audio, without running text-to-speech."""
        self._append_text(text)

    def drop_unheard_fraction(self, fraction: float) -> None:
        """Mark the last `fraction` of the speaker's text as never played, as when interrupted."""
        new_text = self.text[self._cleared_length :]
        if fraction > _MIN_UNHEARD_FRACTION:
            heard = new_text[: int(len(new_text) * (1 - fraction)) + 1].rpartition(" ")[0]
            self._heard_text += f"{heard} "
            self._cleared_length = len(self.text)

    @property
    def reported_text_played(self) -> str | None:
        """The text that the speaker sent with its audio, minus any words that were never played.

        It is None if all of the words were played.
        """
        if not self._cleared_length:
            return None
        return self._heard_text + self.text[self._cleared_length :]

    @property
    def played_text(self) -> str:
        """A finished turn's text, without any part that was cut off before it played."""
        if self.cut_at is None:
            return self.reported_text_played or self.text
        return self.text_played_until(self.cut_at)

    def cut(self, at: float) -> None:
        """Stop the turn `at` seconds into the call, so no more speech or key presses are sent."""
        self.cut_at = at
        self.was_cut = True
        self.is_composing = False
        self.pending_keys = []

    async def synthesize_and_send(
        self, synthesize: Synthesize, send: Callable[[Samples], float]
    ) -> None:
        """Synthesise each piece of the turn and pass its audio to `send`, until the turn ends.

        `send` must return the call time at which that audio will finish playing.
        """
        while piece := await self._pieces.get():
            text, audio, key = piece
            if audio is None and not self.was_cut and any(char.isalnum() for char in text):
                retractions = self._retractions
                audio = await synthesize(text.strip())
                if retractions != self._retractions:
                    continue
                if self._played and not self.was_cut:
                    send(_GAP_BETWEEN_SENTENCES)
            if audio is not None and not self.was_cut:
                end = send(audio)
                self._played.append((end - len(audio) / SAMPLE_RATE, end, text))
                if key:
                    self.pending_keys.append((end - KEY_SECONDS, key))
        self.is_composing = False

    @property
    def was_voiced(self) -> bool:
        """Whether Voice Lab produced this turn's audio, for example with text-to-speech.

        It is False if the speaker sent its own audio.
        """
        return bool(self._played)

    def text_played_until(self, at: float) -> str:
        """Return the text that had been played by the call time `at`.

        For a sentence that was still playing, the words are estimated from the fraction played.
        """
        played = ""
        for start, end, text in self._played:
            if end > at:
                length = int(len(text) * max(0.0, at - start) / (end - start or 1)) + 1
                return played + text[:length].rpartition(" ")[0]
            played += text
        return played

    def _queue_piece(self, text: str, audio: Samples | None, key: str = "") -> None:
        """Queue text, audio or a key press to play, after any unfinished sentence before it."""
        self._pieces.put_nowait((self._unfinished_sentence, None, ""))
        self._unfinished_sentence = ""
        self._pieces.put_nowait((text, audio, key))
