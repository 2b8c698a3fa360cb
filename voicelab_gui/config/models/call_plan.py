"""Defines the complete settings of one call, with linked files loaded and variables filled in."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from voicelab_gui.config.models.kind_bases import Agent, Metric
from voicelab_gui.config.models.language import find_embedded_voice
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.config.models.providers import ModelEndpoint, Models, SpeechToText
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.events import Brief, CallMode, Speaker
from voicelab_gui.util.languages import parse_language_code


@dataclass(frozen=True, slots=True)
class CallPlan:
    """Everything that is needed to run and score one call.

    A plan can be pickled, and it contains no secrets.
    """

    id: str
    scenario: Scenario
    agent: Agent
    repeat: int
    seed: int
    mode: CallMode
    models: Models
    metrics: tuple[Metric, ...]
    axes: Mapping[str, str] = field(default_factory=dict)
    """The names of the scenario, row, persona, agent, model and prompt that make up the call."""
    line: LineCondition | None = None
    suite_language: str = ""

    @property
    def case_name(self) -> str:
        """The scenario's name without its line condition: "Refill" for "Refill [noisy]"."""
        return self.scenario.name.removesuffix(f" [{self.line.name}]" if self.line else "")

    @property
    def tools(self) -> list[Tool]:
        """The tools that the agent may call, with the scenario's mock overrides applied."""
        tools = {tool.name: tool for tool in [*self.agent.tools, *self.scenario.tools]}
        for mock in (mock for mock in self.scenario.mocks if mock.tool in tools):
            tools[mock.tool] = tools[mock.tool].model_copy(update={"mock": mock})
        return list(tools.values())

    @property
    def language(self) -> str:
        """The caller's language as written in the persona or suite, or "" if neither sets it."""
        persona = self.scenario.caller.get_persona()
        return (persona.language.strip() if persona else "") or self.suite_language.strip()

    @property
    def language_code(self) -> str:
        """The language code, such as "es", used to interpret numbers and dates in this call."""
        stt = self.stt
        return (
            (parse_language_code(stt.language) if stt else None)
            or parse_language_code(self.language)
            or "en"
        )

    @property
    def stt(self) -> SpeechToText | None:
        """The speech-to-text model's settings, with the call's language as the default language."""
        stt = self.models.stt
        code = parse_language_code(self.language)
        if stt and code and "language" not in stt.model_fields_set:
            return stt.model_copy(update={"language": code})
        return stt

    @property
    def max_turns(self) -> int | None:
        return self.scenario.max_turns or self.scenario.caller.default_max_turns()

    @property
    def brief(self) -> Brief:
        """What the agent and the caller were told, such as the prompt and the goal.

        This is stored with the call, so that the call can be scored later.
        """
        return Brief(
            agent_instructions=self.agent.instructions(),
            caller_goal=self.scenario.caller.get_goal(),
            caller_notes=self.scenario.caller.get_takeover_notes(),
            expected_outcome=self.scenario.expected_outcome,
            agent_placed_call=self.scenario.placed_by == "agent",
            agent_context=json.loads(json.dumps(self.scenario.agent_context, default=str)),
        )

    def voice(self, speaker: Speaker) -> str | None:
        """Return the text-to-speech voice for `speaker`, or None for the model's default voice."""
        tts = self.models.tts
        persona = self.scenario.caller.get_persona()
        if speaker == "agent":
            chosen = self.agent.voice or tts.agent_voice
        else:
            chosen = (persona.voice if persona else None) or tts.caller_voice
        # A persona's language applies only to the caller, because the agent may speak another.
        language = self.suite_language if speaker == "agent" else self.language
        return chosen or (find_embedded_voice(language, speaker) if tts.is_embedded else None)

    def speaking_rate(self, speaker: Speaker) -> float:
        persona = self.scenario.caller.get_persona()
        return persona.speaking_rate if persona and speaker == "caller" else 1

    def models_used(self) -> list[ModelEndpoint]:
        """Return the language and speech models that this call uses.

        Only these models are downloaded, or checked for an API key, before the call.
        """
        wanted: list[ModelEndpoint | None] = [
            self.agent.language_model(),
            self.scenario.caller.language_model(self.models, self.agent),
            *(metric.language_model(self.models) for metric in self.metrics),
        ]
        if self.mode == "voice":
            needs_speech = self.agent.IS_TEXT_BASED or self.scenario.caller.needs_tts()
            wanted += [self.stt, self.models.tts if needs_speech else None]
        return [model for model in wanted if model is not None]
