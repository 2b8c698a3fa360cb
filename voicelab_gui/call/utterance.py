"""One turn, as its speaker composes it."""

from typing import TYPE_CHECKING

from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import Manner, Speaker, TextArrived
from voicelab_gui.core.secrets import unfinished_secret

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples
    from voicelab_gui.call.line import Line

LONGEST_TURN_CHARACTERS = 100_000


class Utterance:
    """It enters the log with its first word. Where the line has no sound, only words count."""

    def __init__(self, line: "Line", speaker: Speaker, manner: Manner = "turn") -> None:
        self._line = line
        self.speaker = speaker
        self.manner = manner
        self.by_human = speaker == "caller" and line.held_by_human
        self.number: int | None = None
        self.text = ""
        self._unlogged = ""
        self.started_at = 0.0
        self.added_to_at = 0.0
        self.was_cut = False
        self.last_words: str | None = None

    def say(self, text: str) -> None:
        """Add to the turn. Pieces are joined as they are, so a stream can be passed straight in."""
        self._write(text)

    def play(self, sound: "Samples | None", text: str) -> None:
        """Say `text`, with this sound if there is one."""
        self.say(text)

    def pause(self, seconds: float) -> None:
        """Stop for a moment, in mid-turn."""

    def press(self, keys: str) -> None:
        self._write(f"[keypad: {keys}]")

    def hang_up(self, message: str) -> None:
        """End the call once this turn has been heard."""
        self.last_words = message

    def flush(self, keeping: int = 0) -> None:
        cut, log = len(self._unlogged) - keeping, self._line.log
        if cut:
            text, self._unlogged = self._unlogged[:cut], self._unlogged[cut:]
            log.emit(TextArrived(at=log.now, turn=self.open(), text=text))

    def open(self) -> int:
        if self.number is None:
            self.started_at = self._line.log.now
            self.number = self._line.begin_turn(self)
        return self.number

    def _write(self, text: str) -> None:
        text = text if self.text else text.lstrip()
        if not text:
            return
        if len(self.text) + len(text) > LONGEST_TURN_CHARACTERS:
            raise CallFaultError(
                f"The {self.speaker} said over {LONGEST_TURN_CHARACTERS:,} characters in one turn."
            )
        self.open()
        self.text += text
        self._unlogged += text
        self.added_to_at = self._line.log.now
        # A key that arrives in pieces can be hidden only if it is logged in one.
        self.flush(keeping=unfinished_secret(self._unlogged))
