"""Converts agents, personas, tools and metrics for voice-lab, a separate agent testing tool."""

import json
import math
import re
from contextlib import suppress
from typing import Any

from voicelab_gui.agents.model import ModelAgent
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
# The voice-lab importer writes this goal and these metric names into users' files. They are left
# out of an export, so that they do not accumulate each time a suite is exported and imported.
_IMPORTED_GOAL = re.compile(r"Answer the call( as the .*)?, and deal with the request\.")
_IMPORTED_CRITERION_PREFIXES = ("confirms ", "meets ")

# voice-lab's runner reads these arguments by name.
_END_CALL_PARAMETERS = {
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
    """Return whether a call can be exported for voice-lab, a separate agent testing tool.

    That tool supports only calls between an agent that has a prompt and a simulated caller.
    """
    return call.agent.has_prompt and isinstance(call.scenario.caller, SimulatedCaller)


def get_model_name(agent: Agent) -> str:
    """Return the name of the agent's language model for voice-lab, a separate testing tool.

    A default name is returned if the agent has no model, or its model runs on this machine.
    """
    model = agent.language_model()
    return model.model.removeprefix("openai/") if model and not model.is_embedded else DEFAULT_MODEL


def convert_agent(call: CallPlan, scenario_judges: list[Judge]) -> dict[str, Any]:
    """Return the `agent` section of a scenario for voice-lab, a separate agent testing tool.

    The section's success criteria include the questions of the metrics in `scenario_judges`.
    """
    outcome = call.scenario.expected_outcome
    criteria = _parse_json_object(outcome)
    if criteria is None:
        criteria = {"expected_outcome": outcome} if outcome else {}
    for judge in scenario_judges:
        wording = judge.criterion
        if scale := judge.scale:
            bound = "more than" if scale.strictly_above else "at least"
            wording += f" From {scale.min:g} to {scale.max:g}, it scores {bound} "
            wording += f"{scale.threshold:g}."
        criteria = _add_without_replacing(criteria, judge.name, wording)
    tools = call.tools
    if all(tool.name != END_CALL_TOOL_NAME for tool in tools):
        description = (
            "Hang up. Use it once goodbyes have been said, and never while a question is open."
        )
        tools.append(
            Tool(
                name=END_CALL_TOOL_NAME,
                description=description,
                parameters=_END_CALL_PARAMETERS,
                strict=True,
            )
        )
    return {
        "initial_message": call.agent.greeting if isinstance(call.agent, ModelAgent) else "",
        "tool_calls": [_convert_tool(tool) for tool in tools],
        "success_criteria": criteria,
        "additional_context": call.scenario.agent_context,
    }


def convert_persona(caller: SimulatedCaller) -> dict[str, Any]:
    """Describe a simulated caller as a `persona` for voice-lab, a separate agent testing tool.

    voice-lab rejects keys that it does not know. The caller's goal and language are therefore added
    to the persona's context data. The caller's patience and habit of interrupting are added to the
    persona's list of traits.
    """
    persona = caller.persona or Persona(name="Caller")
    context, traits = caller.context, list(persona.traits)
    if not _IMPORTED_GOAL.fullmatch(caller.goal):
        context = _add_without_replacing(context, "goal", caller.goal)
    if persona.language:
        context = _add_without_replacing(context, "speaks_only", persona.language)
    if persona.patience != "medium":
        traits.append(f"{persona.patience} patience")
    if persona.interrupts != "never":
        traits.append(f"{persona.interrupts} interrupts")
    return {
        "name": persona.name,
        "initial_message": caller.opening_line or DEFAULT_OPENING_LINE,
        "description": persona.description,
        "role": persona.role or "customer",
        "traits": traits,
        "mood": (persona.mood or "neutral").upper(),
        "response_style": (persona.style or "casual").upper(),
        **({"background_info": persona.background} if persona.background else {}),
        "additional_context": context,
    }


def select_judge_metrics(call: CallPlan) -> list[Judge]:
    """Return a call's judge metrics to export for voice-lab, a separate agent testing tool.

    Metrics that were imported from that tool's "success_criteria" are left out, because the
    criteria themselves are exported.
    """
    has_criteria = bool(_parse_json_object(call.scenario.expected_outcome))
    return [
        metric
        for metric in call.metrics
        if isinstance(metric, Judge)
        and not (
            has_criteria
            and metric in call.scenario.metrics
            and metric.name.startswith(_IMPORTED_CRITERION_PREFIXES)
        )
    ]


def convert_metric(judge: Judge) -> dict[str, Any]:
    """Convert a judge metric to the JSON format of voice-lab, a separate agent testing tool."""
    # The importer puts the metric's name before the criterion, but voice-lab adds the name itself.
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
        "range_score_success_threshold": _compute_highest_failing_score(scale),
    }


def _compute_highest_failing_score(scale: JudgeScale) -> int:
    """Return a metric's pass threshold for voice-lab, a separate tool that scores from 0 to 10.

    That tool passes only scores above its threshold, so this is the highest whole score that fails.
    """
    point = round(10 * (scale.threshold - scale.min) / (scale.max - scale.min), 9)
    return math.floor(point) if scale.strictly_above else math.ceil(point) - 1


def _convert_tool(tool: Tool) -> dict[str, Any]:
    function = {
        "name": tool.name,
        "description": tool.description,
        **({"strict": True} if tool.strict else {}),
        "parameters": normalize_schema(tool.parameters),
    }
    return {"type": "function", "function": function}


def _parse_json_object(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return None


def _add_without_replacing(facts: dict[str, Any], key: str, value: str) -> dict[str, Any]:
    """Return `facts` with one more entry, adding underscores to its key if the key is taken."""
    while key in facts:
        key += "_"
    return facts | {key: value}
