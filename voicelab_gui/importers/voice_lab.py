"""Reads voice-lab's scenario and metric files.

There the agent under test places the call, and the persona answers and speaks first.
"""

import json
from itertools import count, product
from typing import Any, TypeVar

from pydantic import ValidationError

from voicelab_gui.config.explain import explain
from voicelab_gui.config.jsonfile import JsonFile
from voicelab_gui.core.problems import Place, suggest
from voicelab_gui.importers import voice_lab_shapes as shapes
from voicelab_gui.importers.importer import Draft

METRICS_FILE = "eval_metrics.json"
# How voice-lab runs its calls, though its files do not say so.
MOST_MESSAGES = 50
PERSONA_MEMORY = 4
JUDGE_MODEL = "gpt-4o-mini"
USUAL_THRESHOLD = 6

ShapeT = TypeVar("ShapeT", bound=shapes.Shape)


def _entries_have(data: Any, *keys: str) -> bool:
    entries = data.values() if isinstance(data, dict) else ()
    return any(isinstance(entry, dict) and key in entry for entry in entries for key in keys)


class VoiceLabImporter:
    def recognises(self, data: Any) -> bool:
        return _entries_have(data, "eval_prompt", "persona", "tested_components", "system_prompt")

    def convert(self, file: JsonFile, draft: Draft) -> None:
        if _entries_have(file.data, "eval_prompt"):
            _Conversion(file, draft).metrics()
            return
        beside = file.path.with_name(METRICS_FILE)
        metrics = _Conversion(JsonFile(beside), draft).metrics() if beside.is_file() else []
        conversion = _Conversion(file, draft)
        if not beside.is_file():
            conversion.warn(
                (),
                f"There is no {METRICS_FILE} beside this file: only success criteria are checked.",
                "Put one there to import its metrics too.",
            )
        for name in file.data:
            conversion.scenario(name, metrics)


class _Conversion:
    def __init__(self, file: JsonFile, draft: Draft) -> None:
        self._file = file
        self._draft = draft
        self._variations = count(1)

    def warn(self, place: Place, message: str, fix: str) -> None:
        self._draft.problems.append(self._file.problem(place, message, fix, "warning"))

    def metrics(self) -> list[str]:
        if not self._file.data or not isinstance(self._file.data, dict):
            self.warn((), "This file holds no metrics.", "Key them by name.")
            return []
        entries = {name: self._read(shapes.MetricEntry, name) for name in self._file.data}
        return [self._metric(name, entry) for name, entry in entries.items() if entry]

    def _metric(self, name: str, entry: shapes.MetricEntry) -> str:
        scale = None
        if entry.eval_output == "range_score":
            threshold = entry.range_score_success_threshold
            if threshold is None:
                threshold = USUAL_THRESHOLD
                self.warn((name,), "This range score has no threshold.", f"{threshold} is used.")
            scale = {"min": 0, "max": 10, "threshold": threshold, "strictly_above": True}
        # Some prompts make sense only beside their name, and voice-lab's judge sees both.
        criterion = f"{name.replace('_', ' ')}: {entry.eval_prompt}"
        return self._draft.add("metric", name, type="judge", criterion=criterion, scale=scale)

    def scenario(self, name: str, shared_metrics: list[str]) -> None:
        raw = self._file.data[name]
        is_flat = isinstance(raw, dict) and not raw.keys() & {"agent", "tested_components"}
        entry = (
            self._read(shapes.FlatScenario, name)
            if is_flat
            else self._read(shapes.NestedScenario, name)
        )
        if entry is None:
            return
        agent = entry if isinstance(entry, shapes.FlatScenario) else entry.agent
        components = None if isinstance(entry, shapes.FlatScenario) else entry.tested_components
        if not components and not agent.system_prompt.strip():
            place = (name, "agent", "system_prompt")
            self._draft.problems.append(
                self._file.problem(place, "The agent has no prompt.", "Add one.")
            )
            return
        criteria = agent.success_criteria
        scenario = self._draft.add(
            "scenario",
            name,
            first_speaker="caller",
            placed_by="agent",
            caller=self._caller(entry.persona),
            agent_context=agent.additional_context,
            tools=[self._tool(tool.function) for tool in agent.tool_calls],
            metrics=_criteria_as_metrics(criteria),
            expected_outcome=json.dumps(criteria, ensure_ascii=False) if criteria else None,
            max_turns=MOST_MESSAGES,
        )
        self._draft.add(
            "suite",
            name,
            mode="text",
            agents=self._agents(name, components, agent.system_prompt),
            scenarios=[scenario],
            metrics=shared_metrics,
            models={"judge": {"model": JUDGE_MODEL}} if components else None,
        )
        if not components:
            self.warn(
                (name,),
                "This scenario names no model, so it runs on the embedded one, "
                "whose verdicts are advisory.",
                "Name models in its agent and under models.judge in its suite.",
            )

    def _caller(self, person: shapes.PersonaPart) -> dict[str, Any]:
        role = person.role.replace("_", " ")
        persona = self._draft.add(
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

    def _tool(self, function: shapes.Function) -> str:
        return self._draft.add(
            "tool",
            function.name,
            description=function.description,
            parameters=function.parameters,
            strict=function.strict or None,
            ends_call=function.name == "end_conversation" or None,
        )

    def _agents(
        self, scenario: str, components: shapes.Components | None, prompt: str
    ) -> list[str]:
        if not components:
            return [self._draft.add("agent", f"{scenario} agent", type="model", prompt=prompt)]
        prompts = enumerate(sorted(components.agent_system_prompts), 1)
        agents = []
        for model, (number, text) in product(sorted(components.underlying_llms), prompts):
            variation = next(self._variations)
            name = f"variation {variation}: {model}, prompt {number}"
            stem = f"{scenario} {variation}"
            agents.append(
                self._draft.add("agent", name, stem=stem, type="model", model=model, prompt=text)
            )
        return agents

    def _read(self, shape: type[ShapeT], name: str) -> ShapeT | None:
        if not name.strip():
            self._draft.problems.append(
                self._file.problem((name,), "This has no name.", "Give it one.")
            )
            return None
        try:
            entry = shape.model_validate(self._file.data[name])
        except ValidationError as error:
            self._draft.problems += [
                self._file.problem((name, *place), message, fix)
                for place, message, fix in explain(error)
            ]
            return None
        self._warn_of_extras(entry, (name,))
        return entry

    def _warn_of_extras(self, part: shapes.Shape, place: Place) -> None:
        fields = type(part).model_fields
        for key, value in part:
            if key not in fields:
                message = f'"{key}" is not part of voice-lab\'s format, and was left out.'
                self.warn((*place, key), message, suggest(key, fields))
            elif isinstance(value, shapes.Shape):
                self._warn_of_extras(value, (*place, key))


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
