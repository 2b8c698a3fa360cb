"""Reads voice-lab's matrix, nested and flat scenario files, and its metrics file.

There the agent under test places the call, and the persona answers and speaks first.
"""

import json
from itertools import count, product
from typing import Any

from voicelab_gui.importers.common.base import ImportSource, warn_missing_model
from voicelab_gui.importers.common.models import any_record_has_keys, get_field, get_normalised_keys
from voicelab_gui.importers.voice_lab import models as shapes
from voicelab_gui.importers.voice_lab.metrics import (
    import_metrics,
    import_sibling_metrics,
    is_metrics_file,
    list_entry_names,
)

# How voice-lab runs its calls, though its files do not say so.
MAX_MESSAGES = 50
PERSONA_MEMORY_TURNS = 4
JUDGE_MODEL = "gpt-4o-mini"

_AGENT_KEYS = ("system_prompt", "initial_message", "tool_calls", "success_criteria")


def _is_scenario(entry: Any) -> bool:
    return (
        not get_normalised_keys(entry).isdisjoint(
            {"tested_components", "system_prompt", "success_criteria"}
        )
        or any_record_has_keys(
            [get_field(entry, "persona")], 1, "initial_message", "mood", "traits"
        )
        or any_record_has_keys([get_field(entry, "agent")], 1, *_AGENT_KEYS)
        or any_record_has_keys([entry], 2, "persona", "agent", *_AGENT_KEYS)
    )


def _is_blank(entry: Any) -> bool:
    """Whether this is the empty scenario that voice-lab's editor adds and exports."""
    prompts = get_field(get_field(entry, "tested_components"), "agent_system_prompts")
    return prompts == [""] and not get_field(get_field(entry, "persona"), "name")


class VoiceLabImporter:
    def recognises(self, data: Any) -> bool:
        if not isinstance(data, dict) or _is_scenario(data):
            return False
        return is_metrics_file(data) or any(map(_is_scenario, data.values()))

    def convert(self, source: ImportSource) -> None:
        if is_metrics_file(source.data):
            import_metrics(source)
            return
        conversion, metrics = _Conversion(source), import_sibling_metrics(source)
        for name in list_entry_names(source):
            conversion.scenario(name, metrics)


class _Conversion:
    def __init__(self, source: ImportSource) -> None:
        self._source = source
        self._variations = count(1)

    def scenario(self, name: str, shared_metrics: list[str]) -> None:
        raw = self._source.data[name]
        if _is_blank(raw) and len(self._source.data) > 1:
            self._source.warn((name,), "This scenario is blank, so it was left out.", "")
            return
        is_flat = isinstance(raw, dict) and not get_normalised_keys(raw) & {
            "agent",
            "tested_components",
        }
        entry = (
            self._source.parse_as(shapes.FlatScenario, (name,))
            if is_flat
            else self._source.parse_as(shapes.NestedScenario, (name,))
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
        scenario = self._source.add_document(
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
            max_turns=MAX_MESSAGES,
        )
        self._source.add_document(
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
            warn_missing_model(self._source, (name,), "This scenario")

    def _caller(self, scenario: str, person: shapes.VoiceLabPersona) -> dict[str, Any]:
        role = person.role.replace("_", " ")
        persona = self._source.add_document(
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
            "memory_turns": PERSONA_MEMORY_TURNS,
            "use_agent_model": True,
        }

    def _tool(self, scenario: str, function: shapes.VoiceLabFunction) -> str:
        return self._source.add_document(
            (scenario,),
            "tool",
            function.name,
            description=function.description,
            parameters=function.parameters,
            strict=function.strict or None,
            ends_call=function.name == "end_conversation" or None,
        )

    def _agents(
        self,
        scenario: str,
        components: shapes.VoiceLabComponents | None,
        agent: shapes.VoiceLabAgent,
    ) -> list[str]:
        # The persona speaks first, so the greeting is kept but not said, as in voice-lab.
        fields: dict[str, Any] = {"type": "model", "greeting": agent.initial_message}
        if not components:
            return [
                self._source.add_document(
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
                self._source.add_document(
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
