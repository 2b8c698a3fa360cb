"""Reads voice-lab's matrix, nested and flat scenario files, and its metrics file.

There the agent under test places the call, and the persona answers and speaks first.
"""

import json
from itertools import count, product
from typing import Any

from voicelab_gui.importers import voice_lab_shapes as shapes
from voicelab_gui.importers.importer import Source, warn_of_no_model
from voicelab_gui.importers.shapes import field_of, keys_of, some_record_has
from voicelab_gui.importers.voice_lab_metrics import (
    holds_metrics,
    metrics_beside,
    metrics_in,
    names_in,
)

# How voice-lab runs its calls, though its files do not say so.
MOST_MESSAGES = 50
PERSONA_MEMORY = 4
JUDGE_MODEL = "gpt-4o-mini"

_AGENT_KEYS = ("system_prompt", "initial_message", "tool_calls", "success_criteria")


def _is_scenario(entry: Any) -> bool:
    return (
        not keys_of(entry).isdisjoint({"tested_components", "system_prompt", "success_criteria"})
        or some_record_has([field_of(entry, "persona")], 1, "initial_message", "mood", "traits")
        or some_record_has([field_of(entry, "agent")], 1, *_AGENT_KEYS)
        or some_record_has([entry], 2, "persona", "agent", *_AGENT_KEYS)
    )


def _is_blank(entry: Any) -> bool:
    """Whether this is the empty scenario that voice-lab's editor adds and exports."""
    prompts = field_of(field_of(entry, "tested_components"), "agent_system_prompts")
    return prompts == [""] and not field_of(field_of(entry, "persona"), "name")


class VoiceLabImporter:
    def recognises(self, data: Any) -> bool:
        if not isinstance(data, dict) or _is_scenario(data):
            return False
        return holds_metrics(data) or any(map(_is_scenario, data.values()))

    def convert(self, source: Source) -> None:
        if holds_metrics(source.data):
            metrics_in(source)
            return
        conversion, metrics = _Conversion(source), metrics_beside(source)
        for name in names_in(source):
            conversion.scenario(name, metrics)


class _Conversion:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._variations = count(1)

    def scenario(self, name: str, shared_metrics: list[str]) -> None:
        raw = self._source.data[name]
        if _is_blank(raw) and len(self._source.data) > 1:
            self._source.warn((name,), "This scenario is blank, so it was left out.", "")
            return
        is_flat = isinstance(raw, dict) and not keys_of(raw) & {"agent", "tested_components"}
        entry = (
            self._source.read(shapes.FlatScenario, (name,))
            if is_flat
            else self._source.read(shapes.NestedScenario, (name,))
        )
        if entry is None:
            return
        agent = entry if isinstance(entry, shapes.FlatScenario) else entry.agent
        components = None if isinstance(entry, shapes.FlatScenario) else entry.tested_components
        if not components and not agent.system_prompt.strip():
            place = (name, "agent", "system_prompt")
            self._source.fail(place, "The agent has no prompt.", "Add one.")
            return
        criteria = agent.success_criteria
        scenario = self._source.add(
            (name,),
            "scenario",
            name,
            first_speaker="caller",
            placed_by="agent",
            caller=self._caller(name, entry.persona),
            agent_context=agent.additional_context,
            tools=[self._tool(name, tool.function) for tool in agent.tool_calls],
            metrics=_criteria_as_metrics(criteria),
            expected_outcome=json.dumps(criteria, ensure_ascii=False) if criteria else None,
            max_turns=MOST_MESSAGES,
        )
        self._source.add(
            (name,),
            "suite",
            name,
            mode="text",
            agents=self._agents(name, components, agent),
            scenarios=[scenario],
            metrics=shared_metrics,
            models={"judge": {"model": JUDGE_MODEL}} if components else None,
        )
        if not components:
            warn_of_no_model(self._source, (name,), "This scenario")

    def _caller(self, scenario: str, person: shapes.PersonaPart) -> dict[str, Any]:
        role = person.role.replace("_", " ")
        persona = self._source.add(
            (scenario,),
            "persona",
            person.name,
            description=person.description,
            role=role,
            traits=person.traits,
            mood=person.mood.lower(),
            style=person.response_style.lower(),
            background=person.background_info,
        )
        in_role = f" as the {role}" if role else ""
        knowledge = {"knowledge_base": person.knowledge_base} if person.knowledge_base else {}
        return {
            "type": "simulated",
            "goal": f"Answer the call{in_role}, and deal with the request.",
            "persona": persona,
            "context": knowledge | person.additional_context,
            "opening_line": person.initial_message,
            "memory_turns": PERSONA_MEMORY,
            "use_agent_model": True,
        }

    def _tool(self, scenario: str, function: shapes.Function) -> str:
        return self._source.add(
            (scenario,),
            "tool",
            function.name,
            description=function.description,
            parameters=function.parameters,
            strict=function.strict or None,
            ends_call=function.name == "end_conversation" or None,
        )

    def _agents(
        self, scenario: str, components: shapes.Components | None, agent: shapes.AgentPart
    ) -> list[str]:
        # The persona speaks first, so the greeting is kept but not said, as in voice-lab.
        fields: dict[str, Any] = {"type": "model", "greeting": agent.initial_message}
        if not components:
            return [
                self._source.add(
                    (scenario,), "agent", f"{scenario} agent", **fields, prompt=agent.system_prompt
                )
            ]
        prompts = enumerate(sorted(components.agent_system_prompts), 1)
        agents = []
        for model, (number, text) in product(sorted(components.underlying_llms), prompts):
            variation = next(self._variations)
            name = f"variation {variation}: {model}, prompt {number}"
            stem = f"{scenario} {variation}"
            agents.append(
                self._source.add(
                    (scenario,), "agent", name, stem=stem, **fields, model=model, prompt=text
                )
            )
        return agents


def _criteria_as_metrics(criteria: dict[str, Any]) -> list[dict[str, str]]:
    texts = {}
    for key, value in criteria.items():
        if key == "required_confirmations" and isinstance(value, list):
            for item in filter(None, (str(item).replace("_", " ") for item in value)):
                texts[f"confirms {item}"] = f"The {item} is confirmed during the call."
        else:
            label = key.replace("_", " ")
            texts[f"meets {label}"] = (
                f"The call meets this: {label}: {json.dumps(value, ensure_ascii=False)}"
            )
    return [{"name": name, "type": "judge", "criterion": text} for name, text in texts.items()]
