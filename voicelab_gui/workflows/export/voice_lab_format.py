"""Agents, personas, tools and metrics, as voice-lab's runner requires them."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from voicelab_gui.callers.simulated import SimulatedCaller
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.persona import Persona
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.evaluation.metrics.judge import Judge, JudgeScale

DEFAULT_MODEL = "gpt-4o-mini"
DEFAULT_OPENING_LINE = "Hello."
END_CALL_TOOL_NAME = "end_conversation"
SUCCESS_CRITERIA_METRIC = {
    "success_criteria_met": {
        "eval_prompt": "Decide whether the call met every one of the scenario's success criteria.",
        "eval_output": "success_flag",
    }
}
# What an import adds, which would pile up if it went back out with every round trip.
_IMPORTED_GOAL = re.compile(r"Answer the call( as the .*)?, and deal with the request\.")
_IMPORTED_CRITERIA = ("confirms ", "meets ")

# voice-lab's runner reads these arguments by name.
_END_PARAMETERS = {
    "type": "object",
    "properties": {
        "reason": {"type": "string", "description": "Why the call is over, in a few words."},
        "who_ended_conversation": {"type": "string", "enum": ["agent", "callee"]},
        "termination_evidence": {
            "type": "object",
            "properties": {
                "final_messages": {"type": "array", "items": {"type": "string"}},
                "termination_type": {
                    "type": "string",
                    "enum": ["successful_completion", "early_termination"],
                },
            },
            "required": ["final_messages", "termination_type"],
            "additionalProperties": False,
        },
    },
    "required": ["reason", "who_ended_conversation", "termination_evidence"],
    "additionalProperties": False,
}


def can_export_call(call: CallPlan) -> bool:
    return call.agent.has_prompt and isinstance(call.scenario.caller, SimulatedCaller)


def get_model_name(agent: Agent) -> str:
    model = agent.language_model()
    return model.model.removeprefix("openai/") if model and not model.is_embedded else DEFAULT_MODEL


def convert_agent(call: CallPlan, own_judges: list[Judge]) -> dict[str, Any]:
    outcome = call.scenario.expected_outcome
    criteria = _json_object(outcome)
    if criteria is None:
        criteria = {"expected_outcome": outcome} if outcome else {}
    for judge in own_judges:
        wording = judge.criterion
        if scale := judge.scale:
            bound = "more than" if scale.strictly_above else "at least"
            wording += f" From {scale.min:g} to {scale.max:g}, it scores {bound} "
            wording += f"{scale.threshold:g}."
        criteria = _with(criteria, judge.name, wording)
    tools = call.tools
    if all(tool.name != END_CALL_TOOL_NAME for tool in tools):
        when = "Hang up. Use it once goodbyes have been said, and never while a question is open."
        tools.append(
            Tool(name=END_CALL_TOOL_NAME, description=when, parameters=_END_PARAMETERS, strict=True)
        )
    return {
        "initial_message": getattr(call.agent, "greeting", ""),
        "tool_calls": [_definition(tool) for tool in tools],
        "success_criteria": criteria,
        "additional_context": call.scenario.agent_context,
    }


def convert_persona(caller: SimulatedCaller) -> dict[str, Any]:
    """voice-lab refuses any other key, so the goal and habits go in the context and traits."""
    person = caller.persona or Persona(name="Caller")
    context, traits = caller.context, list(person.traits)
    if not _IMPORTED_GOAL.fullmatch(caller.goal):
        context = _with(context, "goal", caller.goal)
    if person.language:
        context = _with(context, "speaks_only", person.language)
    if person.patience != "medium":
        traits.append(f"{person.patience} patience")
    if person.interrupts != "never":
        traits.append(f"{person.interrupts} interrupts")
    return {
        "name": person.name,
        "initial_message": caller.opening_line or DEFAULT_OPENING_LINE,
        "description": person.description,
        "role": person.role or "customer",
        "traits": traits,
        "mood": (person.mood or "neutral").upper(),
        "response_style": (person.style or "casual").upper(),
        **({"background_info": person.background} if person.background else {}),
        "additional_context": context,
    }


def select_judge_metrics(call: CallPlan) -> list[Judge]:
    """Apart from those that only spell out its success criteria."""
    has_criteria = bool(_json_object(call.scenario.expected_outcome))
    return [
        each
        for each in call.metrics
        if isinstance(each, Judge)
        and not (
            has_criteria
            and each in call.scenario.metrics
            and each.name.startswith(_IMPORTED_CRITERIA)
        )
    ]


def convert_metric(judge: Judge) -> dict[str, Any]:
    # An import puts the name in front, and voice-lab's judge is shown the name anyway.
    prompt = judge.criterion.removeprefix(f"{judge.name.replace('_', ' ')}: ")
    if not (scale := judge.scale):
        return {"eval_prompt": prompt, "eval_output": "success_flag"}
    if (scale.min, scale.max) != (0, 10):
        prompt += (
            f" Any scores named here run from {scale.min:g} to {scale.max:g}:"
            " stretch your score to run from 0 to 10."
        )
    return {
        "eval_prompt": prompt,
        "eval_output": "range_score",
        "range_score_success_threshold": _highest_failing_score(scale),
    }


def _highest_failing_score(scale: JudgeScale) -> int:
    """On voice-lab's scale of 0 to 10, where a score must be strictly above this."""
    point = round(10 * (scale.threshold - scale.min) / (scale.max - scale.min), 9)
    return math.floor(point) if scale.strictly_above else math.ceil(point) - 1


def _definition(tool: Tool) -> dict[str, Any]:
    function = {
        "name": tool.name,
        "description": tool.description,
        **({"strict": True} if tool.strict else {}),
        "parameters": normalize_schema(tool.parameters),
    }
    return {"type": "function", "function": function}


def _json_object(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return None


def _with(facts: dict[str, Any], key: str, value: str) -> dict[str, Any]:
    """One more fact, which displaces none of the user's."""
    while key in facts:
        key += "_"
    return facts | {key: value}
