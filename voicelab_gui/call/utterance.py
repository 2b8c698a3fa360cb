"""One turn, as its speaker composes it."""

from typing import TYPE_CHECKING

from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import Reasoned, Speaker, TextArrived, TurnManner
from voicelab_gui.util.reasoning_tags import ReasoningSplitter, ReplyPart
from voicelab_gui.util.secrets import partial_secret_length

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples
    from voicelab_gui.call.line import Line

MAX_TURN_CHARACTERS = 100_000
_MAX_REASONING_CHARACTERS = 1_000_000


class Utterance:
    """It enters the log with its first word. Where the line has no sound, only words count."""

    def __init__(self, line: "Line", speaker: Speaker, manner: TurnManner = "turn") -> None:
        self._line = line
        self.speaker = speaker
        self.manner = manner
        self.by_human = speaker == "caller" and line.is_human_in_control
        self.number: int | None = None
        self.text = ""
        self._unlogged = ""
        self.started_at = 0.0
        self.last_text_at = 0.0
        self.was_cut = False
        self.hang_up_message: str | None = None
        self._splitter = ReasoningSplitter()
        self._reasoning = ""
        """What has not been logged yet."""
        self._earlier_messages = ""
        """The part of `text` that can no longer turn out to be reasoning."""

    def say(self, text: str) -> None:
        """Add a model's output to the turn, without its reasoning. A stream can be passed in."""
        self._take(self._splitter.feed(text))

    def add_reasoning(self, text: str) -> None:
        """Keep reasoning as a note on the turn. It is not spoken, and does not begin the turn."""
        if len(self._reasoning) + len(text) > _MAX_REASONING_CHARACTERS:
            raise CallFaultError(
                f"The {self.speaker} wrote over {_MAX_REASONING_CHARACTERS:,} characters of reasoning."
            )
        self._reasoning += text

    def end_message(self) -> None:
        """Mark the end of one answer from a model. A turn that uses tools has several."""
        self._take(self._splitter.finish())
        self._splitter, self._earlier_messages = ReasoningSplitter(), self.text

    def play(self, sound: "Samples | None", text: str) -> None:
        """Say exactly `text`, with this sound if there is one."""
        self._speak(text)

    def pause(self, seconds: float) -> None:
        """Stop for a moment, in mid-turn."""

    def press_keys(self, keys: str) -> None:
        self._write(f"[keypad: {keys}]")

    def hang_up(self, message: str) -> None:
        """End the call once this turn has been heard."""
        self.hang_up_message = message

    def flush(self) -> None:
        """Log everything that was held back."""
        self.end_message()
        self._log_text()
        self._log_reasoning()

    def ensure_started(self) -> int:
        if self.number is None:
            self.started_at = self._line.log.now
            self.number = self._line.begin_turn(self)
        return self.number

    def _take(self, parts: list[ReplyPart]) -> None:
        for part in parts:
            if part.kind == "speech":
                self._speak(part.text)
            elif part.kind == "reasoning":
                self.add_reasoning(part.text)
            else:
                self._retract()

    def _speak(self, text: str) -> None:
        self._write(text)

    def _retract(self) -> None:
        """Take back the words of this message, which have turned out to be reasoning."""
        if mistaken := self.text[len(self._earlier_messages) :]:
            self.add_reasoning(mistaken)
            self._log_reasoning(replaces_text=True)
            self.text = self._unlogged = self._earlier_messages

    def _write(self, text: str) -> None:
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
        self._unlogged += text
        # A key that arrives in pieces can be hidden only if it is logged in one.
        self._log_text(keeping=partial_secret_length(self._unlogged))

    def _log_text(self, keeping: int = 0) -> None:
        cut, log = len(self._unlogged) - keeping, self._line.log
        if cut:
            text, self._unlogged = self._unlogged[:cut], self._unlogged[cut:]
            log.emit(TextArrived(at=log.now, turn=self.ensure_started(), text=text))

    def _log_reasoning(self, *, replaces_text: bool = False) -> None:
        text, self._reasoning, log = self._reasoning.strip(), "", self._line.log
        if text or replaces_text:
            log.emit(Reasoned(at=log.now, turn=self.number, text=text, replaces_text=replaces_text))
