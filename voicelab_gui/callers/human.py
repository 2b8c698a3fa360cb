"""A caller who is a person, for the whole call."""

from typing import Literal

from pydantic import Field

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import LONG_TEXT
from voicelab_gui.config.kinds import Caller
from voicelab_gui.core.errors import CallFaultError


class HumanCaller(Caller, title="A person"):
    """You make the call, by voice or by typing. It runs only in the window."""

    type: Literal["human"]
    goal: str = Field(
        "", title="Brief", description="Shown to you during the call.", json_schema_extra=LONG_TEXT
    )

    def aim(self) -> str:
        return self.goal

    def needs_speech(self) -> bool:
        return False

    def usual_max_turns(self) -> None:
        return None

    def party(self, seat: Seat) -> Party:
        return _Person(seat)


class _Person(Party):
    async def prepare(self) -> None:
        if self.seat.booth is None:
            raise CallFaultError(
                "This scenario's caller is a person. Run it in the window, and save it as a test."
            )

    async def talk(self, line: Line) -> None:
        assert self.seat.booth
        await self.seat.booth.hold(line)
