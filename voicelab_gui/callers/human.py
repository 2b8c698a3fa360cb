"""The human caller: a person makes the whole call from the window."""

from typing import Literal

from pydantic import Field

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import LONG_TEXT
from voicelab_gui.config.models.kind_bases import Caller
from voicelab_gui.core.errors import CallFaultError


class HumanCaller(Caller, title="Human"):
    """You make the call yourself, by speaking or typing. This works only in the window."""

    type: Literal["human"]
    goal: str = Field(
        "",
        title="Goal",
        description="What you want from the call. It is shown to you while you talk.",
        json_schema_extra=LONG_TEXT,
    )

    def get_goal(self) -> str:
        return self.goal

    def needs_tts(self) -> bool:
        return False

    def default_max_turns(self) -> None:
        return None

    def party(self, context: PartyContext) -> Party:
        return _HumanParty(context)


class _HumanParty(Party):
    """A caller whose every turn is spoken or typed by the person who is using the app."""

    async def prepare(self) -> None:
        if self.context.takeover is None:
            raise CallFaultError(
                "This scenario's caller is a person, so it can run only in the window. "
                "To run it elsewhere, make the call in the window and save it as a test."
            )

    async def talk(self, line: Line) -> None:
        assert self.context.takeover
        await self.context.takeover.take_over(line)
