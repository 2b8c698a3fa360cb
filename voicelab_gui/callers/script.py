"""A caller that says fixed lines."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from voicelab_gui.call.line import Utterance
from voicelab_gui.call.party import Party, Seat, TurnTaker
from voicelab_gui.config.base import Config, ExistingFile, Finding, Text, invalid
from voicelab_gui.config.kinds import Caller


class ScriptLine(Config, json_schema_extra={"x-choice": "Recording"}):
    """A line with a recording."""

    text: Text = Field(title="Words", description="What the recording says.")
    audio: ExistingFile | None = Field(
        None, title="Recording", description="Played in spoken calls, in place of synthesis."
    )

    def review(self) -> Iterator[Finding]:
        if self.audio:
            import soundfile

            try:
                soundfile.info(self.audio)
            except soundfile.LibsndfileError:
                yield Finding(("audio",), "This is not audio.", "Use WAV, FLAC, MP3 or Ogg.")


def _as_line(line: Any) -> Any:
    if (
        isinstance(line, dict)
        and len(line) == 1
        and not get_close_matches(str(*line), ScriptLine.model_fields)
    ):
        raise invalid("This is not a line.", "In YAML, put quotes around one that has a colon.")
    return line if isinstance(line, dict | ScriptLine) else {"text": line}


_PlainLine = Annotated[Text, Field(title="Words")]
_Line = Annotated[
    ScriptLine, BeforeValidator(_as_line, json_schema_input_type=_PlainLine | ScriptLine)
]


class ScriptCaller(Caller, title="Script"):
    """Says the same lines every time, one after each reply, and hangs up after the last reply."""

    type: Literal["script"]
    lines: list[_Line] = Field(
        min_length=1, title="Lines", description="One is said after each of the agent's replies."
    )

    def exchanges(self) -> int:
        return len(self.lines)

    def usual_max_turns(self) -> None:
        return None

    def party(self, seat: Seat) -> Party:
        return _Reader(seat, self.lines)


class _Reader(TurnTaker):
    def __init__(self, seat: Seat, lines: list[ScriptLine]) -> None:
        super().__init__(seat)
        self._lines = lines[::-1]

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        line = self._lines.pop()
        if line.audio:
            utterance.play(line.audio, line.text)
        else:
            utterance.say(line.text)
        if not self._lines:
            self.parting = "The caller hung up at the end of the script."
