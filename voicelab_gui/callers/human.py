"""A caller who is a person, for the whole call."""

from typing import Literal

from pydantic import Field

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import LONG_TEXT
from voicelab_gui.config.models.kind_bases import Caller
from voicelab_gui.core.errors import CallFaultError


class HumanCaller(Caller, title="A person"):
    """You make the call, by voice or by typing. It runs only in the window."""

    type: Literal["human"]
    goal: str = Field(
        "", title="Brief", description="Shown to you during the call.", json_schema_extra=LONG_TEXT
    )

    def get_goal(self) -> str:
        return self.goal

    def needs_tts(self) -> bool:
        return False

    def default_max_turns(self) -> None:
        return None

    def party(self, context: PartyContext) -> Party:
        return _Person(context)


class _Person(Party):
    async def prepare(self) -> None:
        if self.context.takeover is None:
            raise CallFaultError(
                "This scenario's caller is a person. Run it in the window, and save it as a test."
            )

    async def talk(self, line: Line) -> None:
        assert self.context.takeover
        await self.context.takeover.take_over(line)
