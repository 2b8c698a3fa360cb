"""One call, fully resolved."""

from dataclasses import dataclass

from voicelab_gui.config.kinds import Agent, Metric
from voicelab_gui.config.models import Endpoint, Models
from voicelab_gui.config.scenario import Scenario
from voicelab_gui.config.tool import Tool
from voicelab_gui.core.events import Brief, Mode, Speaker


@dataclass(frozen=True)
class CallPlan:
    """Everything needed to hold and score one call. Picklable, and holds no secret."""

    id: str
    scenario: Scenario
    agent: Agent
    repeat: int
    seed: int
    mode: Mode
    models: Models
    metrics: tuple[Metric, ...]

    @property
    def tools(self) -> list[Tool]:
        return list(
            {tool.name: tool for tool in [*self.agent.tools, *self.scenario.tools]}.values()
        )

    @property
    def max_turns(self) -> int | None:
        return self.scenario.max_turns or self.scenario.caller.usual_max_turns()

    @property
    def brief(self) -> Brief:
        return Brief(
            agent_instructions=self.agent.instructions(),
            caller_goal=self.scenario.caller.aim(),
            expected_outcome=self.scenario.expected_outcome,
            agent_placed_call=self.scenario.placed_by == "agent",
        )

    def voice(self, speaker: Speaker) -> str | None:
        if speaker == "agent":
            return self.agent.voice or self.models.tts.agent_voice
        return self.scenario.caller.own_voice() or self.models.tts.caller_voice

    def models_used(self) -> list[Endpoint]:
        """Those that this call really uses, so that no other is fetched or asked for a key."""
        wanted: list[Endpoint | None] = [
            self.agent.language_model(),
            self.scenario.caller.language_model(self.models, self.agent),
            *(metric.language_model(self.models) for metric in self.metrics),
        ]
        if self.mode == "voice":
            wanted += [self.models.stt, self.models.tts]
        return [model for model in wanted if model is not None]
