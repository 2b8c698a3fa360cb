"""What a suite has that voice-lab's files have no place for."""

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

_MOST_MESSAGES = 50
_MOST_NAMES = 10

_Loss = tuple[str, str, str]
"""What is lost, what to do about it, and the name of one thing that it befalls."""


def describe_export_losses(
    suite: Suite, calls: list[CallPlan], own_judges: dict[str, list[Judge]]
) -> Iterator[tuple[str, str]]:
    """A message and a fix for each kind of loss, with the names of all that it befalls."""
    found = [loss for call in calls for loss in _of_call(call)]
    found += [
        (
            "voice-lab applies each metric to every scenario, so these became success criteria",
            "Put a metric on the suite to give it a verdict of its own.",
            judge.name,
        )
        for judges in own_judges.values()
        for judge in judges
    ]
    found += [
        ("voice-lab has no place for these settings of the suite", "", setting)
        for setting in _lost_settings(suite)
    ]
    grouped: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for message, fix, name in found:
        grouped[message, fix][name] = None
    for (message, fix), names in grouped.items():
        more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
        yield f"{message}: {quote_names(list(names)[:_MOST_NAMES])}{more}.", fix


def _lost_settings(suite: Suite) -> list[str]:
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


def _of_call(call: CallPlan) -> Iterator[_Loss]:
    if not call.agent.has_prompt:
        message = "voice-lab tests only prompts, so these agents were left out"
        yield message, 'Add an agent of type "model".', call.axes["agent"]
    if not isinstance(call.scenario.caller, SimulatedCaller):
        message = "voice-lab has no scripted callers, so these scenarios were left out"
        yield message, "Give them a simulated caller.", call.axes["scenario"]
    if can_export_call(call):
        yield from _of_agent(call)
        yield from _of_scenario(call)
        yield from _of_tools_and_metrics(call)


def _of_agent(call: CallPlan) -> Iterator[_Loss]:
    model, name = call.agent.language_model(), call.axes["agent"]
    fix = "Edit underlying_llms to choose another."
    if not model or model.is_embedded:
        yield f"voice-lab lacks these agents' models, so they run on {DEFAULT_MODEL}", fix, name
    elif model.api_base or get_provider_name(model.model) not in ("openai", None):
        yield "voice-lab calls only OpenAI, which may not have these models", fix, model.model
    if model and (model.temperature is not None or model.max_tokens):
        yield "The temperature and longest reply of these agents were left out", "", name


def _of_scenario(call: CallPlan) -> Iterator[_Loss]:
    scenario, name = call.scenario, call.axes["scenario"]
    caller = scenario.caller
    assert isinstance(caller, SimulatedCaller)
    if scenario.placed_by == "caller":
        message = "In voice-lab the agent places the call, but it answers in these scenarios"
        yield message, "Check that the prompts still make sense.", name
    if scenario.first_speaker == "agent":
        yield "In voice-lab the persona speaks first, but the agent does in these", "", name
    if not caller.opening_line:
        message = (
            f'voice-lab needs an opening line, so the caller says "{DEFAULT_OPENING_LINE}" in these'
        )
        yield message, "Give each caller one.", name
    if caller.brief_from:
        message = "voice-lab writes no brief, so the caller has only its goal in these"
        yield message, "Put what matters in the goal.", name
    has_limits = scenario.model_fields_set & {"time_limit_s", "reply_timeout_s"}
    if has_limits or scenario.max_turns not in (None, _MOST_MESSAGES):
        message = f"voice-lab stops only at {_MOST_MESSAGES} messages, so these lose their limits"
        yield message, "", name
    if (person := caller.persona) and (person.voice or person.speaking_rate != 1):
        yield "The voice and speaking rate of these personas were left out", "", person.name


def _of_tools_and_metrics(call: CallPlan) -> Iterator[_Loss]:
    for tool in call.tools:
        if tool.mock.model_dump(exclude={"tool"}) != Mock().model_dump():
            message = "voice-lab runs no tool, so the mocks of these were left out"
            yield message, "Put the facts that the agent needs in its context.", tool.name
        if tool.ends_call and tool.name != END_CALL_TOOL_NAME:
            yield (
                f"Only {END_CALL_TOOL_NAME} hangs up in voice-lab, so these tools do not",
                "",
                tool.name,
            )
    for metric in call.metrics:
        if not isinstance(metric, Judge):
            message = "voice-lab has no exact checks, so these metrics were left out"
            yield message, "Add a judged metric for any that matters.", metric.name
