"""The settings of a simulated caller, which a language model plays."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, NonBlankText
from voicelab_gui.config.models.kind_bases import Agent, Caller
from voicelab_gui.config.models.persona import Persona, PersonaOrFile
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.config.models.variables import format_cell_value


class SimulatedCaller(Caller, title="Simulated"):
    """A language model plays the caller. It works towards a goal, and hangs up when it is done."""

    TAKES_PERSONA = True

    type: Literal["simulated"]
    goal: NonBlankText = Field(
        title="Goal",
        description='What the caller wants from the call, such as "Move my delivery to Friday."',
        json_schema_extra=LONG_TEXT,
    )
    persona: PersonaOrFile | None = Field(
        None, title="Persona", description="Who the caller is, and how they talk."
    )
    context: dict[str, Any] = Field(
        {},
        title="Private context",
        description="Facts that only the caller knows, such as an order number. "
        "The agent has to ask for them.",
    )
    may_invent: bool = Field(
        False,
        title="May make up facts",
        description="Let the caller invent numbers, codes and email addresses. If this is off "
        "and the caller keeps inventing them, the call's outcome is invalid.",
        json_schema_extra=ADVANCED,
    )
    opening_line: str = Field(
        "",
        title="Opening line",
        description="The caller's exact first words. Leave empty to let the model choose.",
        json_schema_extra=ADVANCED,
    )
    brief_from: str = Field(
        "",
        title="Prompt for extra instructions",
        description="This prompt is sent to the caller's model before each call, "
        "and the model's answer is added to the caller's goal.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    human_turns: list[int] = Field(
        [],
        title="Turns that you take",
        description="The numbers of the caller's turns, counted from 1, that you speak or type "
        "yourself. This applies only when the call runs in the window.",
        json_schema_extra=ADVANCED,
    )
    memory_turns: int | None = Field(
        None,
        ge=1,
        title="Memory (turns)",
        description="The caller remembers only this many of the latest turns. "
        "Leave empty to let it remember the whole call.",
        json_schema_extra=ADVANCED,
    )
    use_agent_model: bool = Field(
        False,
        title="Use the agent's model",
        description="Play the caller with the agent's language model, instead of the suite's "
        "caller model.",
        json_schema_extra=ADVANCED,
    )

    def get_goal(self) -> str:
        return self.goal

    def get_takeover_notes(self) -> str:
        persona = self.persona
        intro = [f"You are {persona.name}. {persona.description}"] if persona else []
        facts = (f"•  {key}: {format_cell_value(value)}" for key, value in self.context.items())
        return "\n".join([*intro, self.goal, *facts])

    def get_persona(self) -> Persona | None:
        return self.persona

    def language_model(self, models: Models, agent: Agent) -> LanguageModel:
        return (agent.language_model() if self.use_agent_model else None) or models.caller

    def party(self, context: PartyContext) -> Party:
        # This import is slow, and loading or validating a project does not need it.
        from voicelab_gui.callers.simulated_party import CallerInstructions, SimulatedCallerParty

        instructions = CallerInstructions(
            goal=self.goal,
            persona=self.persona,
            context=self.context,
            may_invent=self.may_invent,
            opening_line=self.opening_line,
            brief_from=self.brief_from,
            human_turns=self.human_turns,
            memory_turns=self.memory_turns,
        )
        model = self.language_model(context.plan.models, context.plan.agent)
        return SimulatedCallerParty(context, instructions, model)
