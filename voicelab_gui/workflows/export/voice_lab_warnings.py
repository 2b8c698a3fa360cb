"""Warns of what is lost when a suite is exported for voice-lab, a separate agent testing tool."""

from collections import defaultdict
from collections.abc import Iterator

from voicelab_gui.callers.simulated import SimulatedCaller
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.models.tool import Mock
from voicelab_gui.evaluation.metrics.judge import Judge
from voicelab_gui.providers.model_info import get_provider_name
from voicelab_gui.util.text import quote_names
from voicelab_gui.workflows.export.voice_lab_format import (
    DEFAULT_MODEL,
    DEFAULT_OPENING_LINE,
    END_CALL_TOOL_NAME,
    can_export_call,
)

_VOICE_LAB_MAX_MESSAGES = 50
_MAX_LISTED_NAMES = 10

_Loss = tuple[str, str, str]
"""A message about what is lost, a suggested fix, and the name of one affected item."""


def describe_export_losses(
    suite: Suite, calls: list[CallPlan], scenario_judges: dict[str, list[Judge]]
) -> Iterator[tuple[str, str]]:
    """Yield a warning and a suggested fix for each feature of a suite that the export loses.

    Each warning names the items that are affected.
    """
    losses = [loss for call in calls for loss in _find_call_losses(call)]
    losses += [
        (
            "voice-lab applies each metric to every scenario, "
            "so these metrics became success criteria",
            "To keep one of them as a metric, move it from the scenario to the suite.",
            judge.name,
        )
        for judges in scenario_judges.values()
        for judge in judges
    ]
    losses += [
        ("voice-lab does not support these settings of the suite", "", setting)
        for setting in _find_lost_settings(suite)
    ]
    grouped: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for message, fix, name in losses:
        grouped[message, fix][name] = None
    for (message, fix), names in grouped.items():
        more = (
            f" and {len(names) - _MAX_LISTED_NAMES:,} more"
            if len(names) > _MAX_LISTED_NAMES
            else ""
        )
        yield f"{message}: {quote_names(list(names)[:_MAX_LISTED_NAMES])}{more}.", fix


def _find_lost_settings(suite: Suite) -> list[str]:
    judge = suite.models.judge
    is_set = {
        "mode": suite.mode == "voice",
        "repeats": suite.repeats > 1,
        "seed": suite.seed is not None,
        "prompts": bool(suite.prompts),
        "models.caller": not suite.models.caller.is_embedded,
        "models.judge": not judge.is_embedded
        and judge.model.removeprefix("openai/") != DEFAULT_MODEL,
    }
    return [setting for setting, lost in is_set.items() if lost]


def _find_call_losses(call: CallPlan) -> Iterator[_Loss]:
    if not call.agent.has_prompt:
        message = "voice-lab tests only prompts, so these agents were left out"
        yield message, 'Add an agent of type "model".', call.axes["agent"]
    if not isinstance(call.scenario.caller, SimulatedCaller):
        message = "voice-lab has no scripted callers, so these scenarios were left out"
        yield message, "Give them a simulated caller.", call.axes["scenario"]
    if can_export_call(call):
        yield from _find_agent_losses(call)
        yield from _find_scenario_losses(call)
        yield from _find_tool_and_metric_losses(call)


def _find_agent_losses(call: CallPlan) -> Iterator[_Loss]:
    model, name = call.agent.language_model(), call.axes["agent"]
    fix = "To use another model, edit underlying_llms in the exported file."
    if not model or model.is_embedded:
        yield (
            f"voice-lab cannot run the models of these agents, so they use {DEFAULT_MODEL}",
            fix,
            name,
        )
    elif model.api_base or get_provider_name(model.model) not in ("openai", None):
        yield "voice-lab calls only OpenAI, which may not have these models", fix, model.model
    if model and (model.temperature is not None or model.max_tokens):
        yield "The temperature and reply length limit of these agents were left out", "", name


def _find_scenario_losses(call: CallPlan) -> Iterator[_Loss]:
    scenario, name = call.scenario, call.axes["scenario"]
    caller = scenario.caller
    assert isinstance(caller, SimulatedCaller)
    if scenario.placed_by == "caller":
        message = "In voice-lab the agent places the call, but it answers in these scenarios"
        yield (
            message,
            "Check that the prompts still make sense when the agent places the call.",
            name,
        )
    if scenario.first_speaker == "agent":
        message = "In voice-lab the persona speaks first, but in these scenarios the agent does"
        yield message, "", name
    if not caller.opening_line:
        message = (
            f'voice-lab needs an opening line, so the caller says "{DEFAULT_OPENING_LINE}" '
            "in these scenarios"
        )
        yield message, "Give each caller an opening line.", name
    if caller.brief_from:
        message = (
            "voice-lab cannot generate a caller's instructions, "
            "so the caller has only its goal in these scenarios"
        )
        yield message, "Put the important details in the caller's goal.", name
    has_limits = scenario.model_fields_set & {"time_limit_s", "reply_timeout_s"}
    if has_limits or scenario.max_turns not in (None, _VOICE_LAB_MAX_MESSAGES):
        message = (
            f"voice-lab's only limit is {_VOICE_LAB_MAX_MESSAGES} messages per call, "
            "so these scenarios lose their time and turn limits"
        )
        yield message, "", name
    if (persona := caller.persona) and (persona.voice or persona.speaking_rate != 1):
        yield "The voice and speaking rate of these personas were left out", "", persona.name


def _find_tool_and_metric_losses(call: CallPlan) -> Iterator[_Loss]:
    for tool in call.tools:
        if tool.mock.model_dump(exclude={"tool"}) != Mock().model_dump():
            message = "voice-lab does not run tools, so the mocks of these tools were left out"
            yield message, "Put the facts that the agent needs in its context.", tool.name
        if tool.ends_call and tool.name != END_CALL_TOOL_NAME:
            yield (
                f"Only {END_CALL_TOOL_NAME} hangs up in voice-lab, "
                "so these tools will not end the call",
                "",
                tool.name,
            )
    for metric in call.metrics:
        if not isinstance(metric, Judge):
            message = "voice-lab supports only judge metrics, so these metrics were left out"
            yield message, "Add a judge metric to replace each one that you need.", metric.name
