"""A caller played by a language model, from a goal, a persona and private facts."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, NonBlankText
from voicelab_gui.config.models.kind_bases import Agent, Caller
from voicelab_gui.config.models.persona import Persona, PersonaOrFile
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.config.models.variables import format_cell_value


class SimulatedCaller(Caller, title="Simulated"):
    """A language model plays the caller, and hangs up when it has what it called for."""

    TAKES_PERSONA = True

    type: Literal["simulated"]
    goal: NonBlankText = Field(
        title="Goal",
        description="What the caller wants from the call.",
        json_schema_extra=LONG_TEXT,
    )
    persona: PersonaOrFile | None = Field(
        None, title="Persona", description="Who the caller is, and how they talk."
    )
    context: dict[str, Any] = Field(
        {},
        title="Private context",
        description="Facts that the caller knows. The agent has to ask for them.",
    )
    may_invent: bool = Field(
        False,
        title="May make up facts",
        description="Otherwise a number, code or address that it was not given breaks its brief.",
        json_schema_extra=ADVANCED,
    )
    opening_line: str = Field(
        "",
        title="Opening line",
        description="The caller's first words, said exactly.",
        json_schema_extra=ADVANCED,
    )
    brief_from: str = Field(
        "",
        title="Write a brief from",
        description="Put to the caller's model before each call. Its answer is added to the goal.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    human_turns: list[int] = Field(
        [],
        title="Turns for a person",
        description="The caller's turns, counted from 1, that you take when it runs in the window.",
        json_schema_extra=ADVANCED,
    )
    memory_turns: int | None = Field(
        None,
        ge=1,
        title="Memory (turns)",
        description="The caller remembers only this many of the latest turns.",
        json_schema_extra=ADVANCED,
    )
    use_agent_model: bool = Field(
        False,
        title="Use the agent's model",
        description="Play the caller on the model under test, not the suite's caller model.",
        json_schema_extra=ADVANCED,
    )

    def get_goal(self) -> str:
        return self.goal

    def get_takeover_notes(self) -> str:
        who = [f"You are {self.persona.name}. {self.persona.description}"] if self.persona else []
        facts = (f"•  {key}: {format_cell_value(value)}" for key, value in self.context.items())
        return "\n".join([*who, self.goal, *facts])

    def get_persona(self) -> Persona | None:
        return self.persona

    def language_model(self, models: Models, agent: Agent) -> LanguageModel:
        return (agent.language_model() if self.use_agent_model else None) or models.caller

    def party(self, context: PartyContext) -> Party:
        from voicelab_gui.callers.simulated_party import (
            SimulatedCallerParty,  # Validating has no need of it.
        )

        return SimulatedCallerParty(context, self)
