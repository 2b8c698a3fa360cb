"""A caller that is itself an agent: a deployed one, or a speech model that plays the persona."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.call.party import Party, PartyContext, PartyFactory
from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, FieldProblem
from voicelab_gui.config.models.kind_bases import Agent, AgentOrFile, Caller
from voicelab_gui.config.models.persona import Persona, PersonaOrFile
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.util.languages import format_language_name

_HANG_UP = "hang_up"


class AgentCaller(Caller, title="Another agent"):
    """Any agent makes the call. Given a goal, one that takes a prompt plays the persona."""

    TAKES_PERSONA = True

    type: Literal["agent"]
    agent: AgentOrFile = Field(title="Played by", description="It takes the caller's end.")
    goal: str = Field(
        "",
        title="Goal",
        description="With the persona, this replaces its prompt. Empty leaves the agent as it is.",
        json_schema_extra=LONG_TEXT,
    )
    persona: PersonaOrFile | None = Field(None, title="Persona", description="Who it plays.")
    context: dict[str, Any] = Field(
        {}, title="Private context", description="Facts for this side alone."
    )
    same_room: bool = Field(
        False,
        title="In one Daily room",
        description="The two agents hear each other there, and Voice Lab only listens.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if self.persona and not (self.goal and self.agent.has_prompt):
            message = "A persona needs a goal, and an agent that takes a prompt."
            yield FieldProblem(("persona",), message, "Add those, or remove this.", "warning")
        if self.same_room and not self.agent.can_join_room():
            yield FieldProblem(("same_room",), *self.agent.explain_cannot_join_room())

    def get_goal(self) -> str:
        return self.goal

    def get_persona(self) -> Persona | None:
        return self.persona

    def get_agent(self) -> Agent:
        return self.agent

    def shares_room(self) -> bool:
        return self.same_room

    def needs_tts(self) -> bool:
        return self.agent.IS_TEXT_BASED

    def language_model(self, models: Models, agent: Agent) -> LanguageModel | None:
        return self.agent.language_model()

    def party(self, seat: PartyContext) -> Party:
        agent, context = self.agent, self.context
        if self.goal and agent.has_prompt:
            agent, context = self._in_role(seat), {}
        # The scenario's tools and context are the other side's.
        changes = {"tools": [], "mocks": [], "agent_context": context}
        plan = replace(
            seat.plan, agent=agent, scenario=seat.plan.scenario.model_copy(update=changes)
        )
        assert isinstance(agent, PartyFactory)
        return agent.party(replace(seat, plan=plan, fork_point=None))

    def _in_role(self, seat: PartyContext) -> Agent:
        system, _ = seat.models.prompts.render_messages(
            "caller",
            persona=self.persona,
            goal=self.goal,
            context=self.context,
            answers=seat.plan.scenario.placed_by == "agent",
            marker="",
            language=format_language_name(seat.plan.language),
        )
        tool = Tool(
            name=_HANG_UP, description="End the call, after saying goodbye.", ends_call=True
        )
        changes = {"prompt": system["content"], "tools": [tool], "greeting": ""}
        fields = type(self.agent).model_fields
        return self.agent.model_copy(update={k: v for k, v in changes.items() if k in fields})
