"""A caller that is played by another agent, such as a deployed agent or a speech model."""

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

_HANG_UP_TOOL_NAME = "hang_up"


class AgentCaller(Caller, title="Another agent"):
    """Another agent plays the caller. If that agent has a prompt, you can give it a goal."""

    TAKES_PERSONA = True

    type: Literal["agent"]
    agent: AgentOrFile = Field(
        title="Calling agent", description="The agent that plays the caller."
    )
    goal: str = Field(
        "",
        title="Goal",
        description="What the caller wants from the call. The goal and the persona replace the "
        "calling agent's prompt. Leave empty to use that agent unchanged.",
        json_schema_extra=LONG_TEXT,
    )
    persona: PersonaOrFile | None = Field(
        None,
        title="Persona",
        description="Who the calling agent pretends to be. If you set a persona, also set a goal.",
    )
    context: dict[str, Any] = Field(
        {},
        title="Private context",
        description="Facts that only the caller knows, such as an order number.",
    )
    same_room: bool = Field(
        False,
        title="Share a Daily room",
        description="The calling agent and the agent under test join the same room on Daily, "
        "a calling service, and hear each other directly. Voice Lab only listens and records.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if self.persona and not (self.goal and self.agent.has_prompt):
            yield FieldProblem(
                ("persona",),
                "The caller's persona (its personality) will be ignored. A persona works only if "
                "the caller has a goal and is played by an agent that has a prompt.",
                "Give the caller a goal and an agent with a prompt, or remove its persona.",
                "warning",
            )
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

    def party(self, context: PartyContext) -> Party:
        agent, agent_context = self.agent, self.context
        if self.goal and agent.has_prompt:
            agent, agent_context = self._copy_agent_as_caller(context), {}
        # The scenario's tools and context are meant for the agent under test.
        changes = {"tools": [], "mocks": [], "agent_context": agent_context}
        plan = replace(
            context.plan, agent=agent, scenario=context.plan.scenario.model_copy(update=changes)
        )
        assert isinstance(agent, PartyFactory)
        return agent.party(replace(context, plan=plan, fork_point=None))

    def _copy_agent_as_caller(self, context: PartyContext) -> Agent:
        """Copy the agent that plays the caller, giving it the caller's prompt and hang-up tool."""
        system, _ = context.models.prompts.render_messages(
            "caller",
            persona=self.persona,
            goal=self.goal,
            context=self.context,
            answers=context.plan.scenario.placed_by == "agent",
            marker="",
            language=format_language_name(context.plan.language),
        )
        tool = Tool(
            name=_HANG_UP_TOOL_NAME,
            description="End the call, after saying goodbye.",
            ends_call=True,
        )
        changes = {"prompt": system["content"], "tools": [tool], "greeting": ""}
        fields = type(self.agent).model_fields
        supported = {name: value for name, value in changes.items() if name in fields}
        return self.agent.model_copy(update=supported)
