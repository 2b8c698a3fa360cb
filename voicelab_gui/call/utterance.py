"""Builds one turn of a call from the text that its speaker produces."""

from typing import TYPE_CHECKING, Protocol

from voicelab_gui.call.log import CallLog
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import Reasoned, Speaker, TextArrived, TurnManner
from voicelab_gui.util.reasoning_tags import ReasoningSplitter, ReplyPart
from voicelab_gui.util.secrets import partial_secret_length

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

MAX_TURN_CHARACTERS = 100_000
_MAX_REASONING_CHARACTERS = 1_000_000


class TurnRecorder(Protocol):
    """The interface through which a turn gets its number and is written to the call's log."""

    log: CallLog
    is_human_in_control: bool

    def begin_turn(self, utterance: "OutgoingUtterance") -> int:
        """Log the start of a turn, and return the turn's number."""


class OutgoingUtterance:
    """One turn of a call while its speaker is still producing it.

    The turn is logged when its first word arrives. This base class is used in text calls, where
    audio and pauses are ignored.
    """

    def __init__(self, line: TurnRecorder, speaker: Speaker, manner: TurnManner = "turn") -> None:
        self._line = line
        self.speaker = speaker
        self.manner = manner
        self.by_human = speaker == "caller" and line.is_human_in_control
        self.number: int | None = None
        """The turn's number, or None until the turn has started."""
        self.text = ""
        self._unlogged_text = ""
        self.started_at = 0.0
        self.last_text_at = 0.0
        self.was_cut = False
        self.hang_up_message: str | None = None
        self._splitter = ReasoningSplitter()
        self._unlogged_reasoning = ""
        self._confirmed_text = ""
        """The part of `text` from finished messages, which cannot turn out to be reasoning."""

    def say(self, text: str) -> None:
        """Add text to the turn, leaving out a model's reasoning inside tags such as `<think>`.

        Call this once with a whole reply, or once for each piece of a streamed reply.
        """
        self._add_parts(self._splitter.feed(text))

    def add_reasoning(self, text: str) -> None:
        """Store a model's reasoning with the turn. It is not spoken and does not start the turn."""
        if len(self._unlogged_reasoning) + len(text) > _MAX_REASONING_CHARACTERS:
            raise CallFaultError(
                f"The {self.speaker} wrote over {_MAX_REASONING_CHARACTERS:,} characters "
                "of reasoning in one turn."
            )
        self._unlogged_reasoning += text

    def end_message(self) -> None:
        """Mark the end of one message from a model. A turn that uses tools has several messages."""
        self._add_parts(self._splitter.finish())
        self._splitter = ReasoningSplitter()
        self._confirmed_text = self.text

    def play(self, audio: "Samples | None", text: str) -> None:
        """Add `text` to the turn unchanged, with an optional recording of it in `audio`.

        A voice call plays the recording instead of using text-to-speech. A text call ignores it.
        """
        self._speak(text)

    def pause(self, seconds: float) -> None:
        """Insert a silence into the turn. This does nothing in a text call."""

    def press_keys(self, keys: str) -> None:
        """Press keys on the phone's keypad. The transcript shows them as "[keypad: 123]"."""
        self._append_text(f"[keypad: {keys}]")

    def hang_up(self, message: str) -> None:
        """End the call once this turn has been heard. `message` says why the call ended."""
        self.hang_up_message = message

    def flush(self) -> None:
        """Log any text and reasoning that has not been logged yet."""
        self.end_message()
        self._log_text()
        self._log_reasoning()

    def ensure_started(self) -> int:
        """Start the turn if it has not started yet, and return its number."""
        if self.number is None:
            self.started_at = self._line.log.now
            self.number = self._line.begin_turn(self)
        return self.number

    def _add_parts(self, parts: list[ReplyPart]) -> None:
        for part in parts:
            if part.kind == "speech":
                self._speak(part.text)
            elif part.kind == "reasoning":
                self.add_reasoning(part.text)
            else:
                self._retract()

    def _speak(self, text: str) -> None:
        self._append_text(text)

    def _retract(self) -> None:
        """Move the language model's latest text out of the spoken turn and into its reasoning.

        This is used when text that was already added turns out to be the model's private thinking.
        """
        if reasoning := self.text[len(self._confirmed_text) :]:
            self.add_reasoning(reasoning)
            self._log_reasoning(replaces_text=True)
            self.text = self._unlogged_text = self._confirmed_text

    def _append_text(self, text: str) -> None:
        text = text if self.text else text.lstrip()
        if not text:
            return
        if len(self.text) + len(text) > MAX_TURN_CHARACTERS:
            raise CallFaultError(
                f"The {self.speaker} said over {MAX_TURN_CHARACTERS:,} characters in one turn."
            )
        self.ensure_started()
        self.last_text_at = self._line.log.now
        if not self.text:
            self.started_at = self.last_text_at
        self.text += text
        self._unlogged_text += text
        # A secret can be hidden only if it is logged whole, so text that may begin one must wait.
        self._log_text(keep_back=partial_secret_length(self._unlogged_text))

    def _log_text(self, keep_back: int = 0) -> None:
        """Log the text that is not logged yet, except for its last `keep_back` characters."""
        log = self._line.log
        if length := len(self._unlogged_text) - keep_back:
            text = self._unlogged_text[:length]
            self._unlogged_text = self._unlogged_text[length:]
            log.emit(TextArrived(at=log.now, turn=self.ensure_started(), text=text))

    def _log_reasoning(self, *, replaces_text: bool = False) -> None:
        log = self._line.log
        text = self._unlogged_reasoning.strip()
        self._unlogged_reasoning = ""
        if text or replaces_text:
            log.emit(Reasoned(at=log.now, turn=self.number, text=text, replaces_text=replaces_text))
