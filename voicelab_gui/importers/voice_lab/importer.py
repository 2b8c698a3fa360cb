"""Imports the scenarios and metrics of voice-lab, a separate tool with a similar name.

A flat scenario has its agent's fields at the top level. A nested scenario has them in an "agent"
object, and can also list AI models and prompts to test in every combination.

In voice-lab, the agent under test places the call. The persona answers and speaks first.
"""

import json
from itertools import count, product
from typing import Any

from voicelab_gui.importers.common.base import ImportSource, warn_missing_model
from voicelab_gui.importers.common.models import any_record_has_keys, get_field, get_normalised_keys
from voicelab_gui.importers.voice_lab.metrics import (
    import_metrics,
    import_sibling_metrics,
    is_metrics_file,
    list_entry_names,
)
from voicelab_gui.importers.voice_lab.models import (
    FlatScenario,
    NestedScenario,
    VoiceLabAgent,
    VoiceLabComponents,
    VoiceLabFunction,
    VoiceLabPersona,
)

# voice-lab fixes these settings in its code, so its files do not contain them.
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
    """Return whether an imported scenario is only an empty placeholder.

    The editor of voice-lab, another testing tool, adds such scenarios and exports them.
    """
    prompts = get_field(get_field(entry, "tested_components"), "agent_system_prompts")
    return prompts == [""] and not get_field(get_field(entry, "persona"), "name")


class VoiceLabImporter:
    """Imports the files of voice-lab, a separate testing tool with a similar name.

    Each scenario becomes a suite, and each entry of a metrics file becomes a judge metric.
    """

    def recognises(self, data: Any) -> bool:
        if not isinstance(data, dict) or _is_scenario(data):
            return False
        return is_metrics_file(data) or any(map(_is_scenario, data.values()))

    def convert(self, source: ImportSource) -> None:
        if is_metrics_file(source.data):
            import_metrics(source)
            return
        converter = _ScenarioConverter(source)
        shared_metrics = import_sibling_metrics(source)
        for name in list_entry_names(source):
            converter.add_suite(name, shared_metrics)


class _ScenarioConverter:
    """Converts each scenario in one file of the voice-lab tool into a suite.

    Each combination of language model and prompt becomes an agent. These agents are numbered
    consecutively through the whole file.
    """

    def __init__(self, source: ImportSource) -> None:
        self._source = source
        self._variation_numbers = count(1)

    def add_suite(self, name: str, shared_metrics: list[str]) -> None:
        """Convert the scenario called `name` into a suite with its agents, ready to be written."""
        raw_entry = self._source.data[name]
        if _is_blank(raw_entry) and len(self._source.data) > 1:
            self._source.warn((name,), "This scenario is blank, so it was skipped.")
            return
        has_nested_keys = get_normalised_keys(raw_entry) & {"agent", "tested_components"}
        entry = (
            self._source.parse_as(FlatScenario, (name,))
            if isinstance(raw_entry, dict) and not has_nested_keys
            else self._source.parse_as(NestedScenario, (name,))
        )
        if entry is None:
            return
        agent = entry if isinstance(entry, FlatScenario) else entry.agent
        components = None if isinstance(entry, FlatScenario) else entry.tested_components
        if not components and not agent.system_prompt.strip():
            place = (name, "agent", "system_prompt")
            self._source.fail(place, "The agent has no prompt.", 'Fill in "system_prompt".')
            return
        criteria = agent.success_criteria
        scenario = self._source.add_document(
            (name,),
            "scenario",
            name,
            first_speaker="caller",
            placed_by="agent",
            caller=self._build_caller(name, entry.persona),
            agent_context=agent.additional_context,
            tools=[self._add_tool(name, tool.function) for tool in agent.tool_calls],
            metrics=_convert_success_criteria(criteria),
            expected_outcome=json.dumps(criteria, ensure_ascii=False) if criteria else None,
            max_turns=MAX_MESSAGES,
        )
        self._source.add_document(
            (name,),
            "suite",
            name,
            mode="text",
            agents=self._add_agents(name, components, agent),
            scenarios=[scenario],
            metrics=shared_metrics,
            models={"judge": {"model": JUDGE_MODEL}} if components else None,
        )
        if not components:
            warn_missing_model(self._source, (name,), "This scenario")

    def _build_caller(self, scenario: str, person: VoiceLabPersona) -> dict[str, Any]:
        """Add a persona to the files to be imported, and return a simulated caller that uses it."""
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
        role_phrase = f" as the {role}" if role else ""
        knowledge = {"knowledge_base": person.knowledge_base} if person.knowledge_base else {}
        return {
            "type": "simulated",
            "goal": f"Answer the call{role_phrase}, and deal with the request.",
            "persona": persona,
            "context": knowledge | person.additional_context,
            "opening_line": person.initial_message,
            "memory_turns": PERSONA_MEMORY_TURNS,
            "use_agent_model": True,
        }

    def _add_tool(self, scenario: str, function: VoiceLabFunction) -> str:
        return self._source.add_document(
            (scenario,),
            "tool",
            function.name,
            description=function.description,
            parameters=function.parameters,
            strict=function.strict or None,
            ends_call=function.name == "end_conversation" or None,
        )

    def _add_agents(
        self, scenario: str, components: VoiceLabComponents | None, agent: VoiceLabAgent
    ) -> list[str]:
        """Add an agent for each combination of model and prompt, and return the agents' paths."""
        # The greeting is kept but never spoken, because the persona speaks first, as in voice-lab.
        fields: dict[str, Any] = {"type": "model", "greeting": agent.initial_message}
        if not components:
            return [
                self._source.add_document(
                    (scenario,), "agent", f"{scenario} agent", **fields, prompt=agent.system_prompt
                )
            ]
        prompts = enumerate(sorted(components.agent_system_prompts), 1)
        agents = []
        for model, (number, prompt) in product(sorted(components.underlying_llms), prompts):
            variation = next(self._variation_numbers)
            name = f"variation {variation}: {model}, prompt {number}"
            stem = f"{scenario} {variation}"
            agents.append(
                self._source.add_document(
                    (scenario,), "agent", name, stem=stem, **fields, model=model, prompt=prompt
                )
            )
        return agents


def _convert_success_criteria(success_criteria: dict[str, Any]) -> list[dict[str, str]]:
    """Convert the "success_criteria" of a voice-lab scenario into judge metrics.

    Each item under "required_confirmations" becomes one metric, and so does each other key.
    """
    criteria = {}
    for key, value in success_criteria.items():
        if key == "required_confirmations" and isinstance(value, list):
            for item in filter(None, (str(item).replace("_", " ") for item in value)):
                criteria[f"confirms {item}"] = f"The {item} is confirmed during the call."
        else:
            label = key.replace("_", " ")
            criteria[f"meets {label}"] = (
                f"The call meets this: {label}: {json.dumps(value, ensure_ascii=False)}"
            )
    return [{"name": name, "type": "judge", "criterion": text} for name, text in criteria.items()]
