"""Finds the problems that a scenario has only in combination with a suite's agents and metrics.

Each problem's `place`, the path of keys to the mistake, starts at the scenario and not at the
suite.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from voicelab_gui.config.models.base import FieldProblem, describe_field
from voicelab_gui.config.models.kind_bases import Agent, Metric
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.tool import Tool, ToolMock
from voicelab_gui.core.evidence import MAKE_ADVISORY_HINT
from voicelab_gui.util.text import suggest_closest


def find_metric_problems(
    scenario: Scenario, suite_metrics: Sequence[Metric], models: Models
) -> Iterator[FieldProblem]:
    """Yield the mistakes in a scenario's metrics.

    The mistakes are: the scenario has no metrics, or only advisory metrics; a threshold override is
    invalid; or a metric has the same name as one of the suite's metrics.
    """
    metrics = [*scenario.metrics, *suite_metrics]
    if not metrics:
        message = f'Scenario "{scenario.name}" has nothing to check, so it can never pass.'
        yield FieldProblem(
            ("metrics",), message, "Add a metric to the scenario or its suite.", "warning"
        )
    elif all(metric.is_advisory(models) for metric in metrics):
        yield FieldProblem(
            ("metrics",),
            f'Scenario "{scenario.name}" has only advisory (display-only) metrics, '
            "so it can never pass.",
            "Add a metric that is not advisory. For judge metrics to count, set "
            f"{describe_field(Models, 'judge')} in the suite's models to a model that is not "
            "embedded.",
            "warning",
        )
    yield from _find_threshold_problems(scenario, metrics)
    suite_metric_names = {metric.name for metric in suite_metrics}
    for index, metric in enumerate(scenario.metrics):
        if metric.name in suite_metric_names:
            message = f'The suite already has a metric called "{metric.name}".'
            yield FieldProblem(
                ("metrics", index), message, "Rename or remove one of the two metrics."
            )


def _find_threshold_problems(scenario: Scenario, metrics: list[Metric]) -> Iterator[FieldProblem]:
    metrics_by_name = {metric.name: metric for metric in metrics}
    for name, value in scenario.thresholds.items():
        place = ("thresholds", name)
        if name not in metrics_by_name:
            message = f'Neither the scenario nor the suite has a metric called "{name}".'
            yield FieldProblem(place, message, suggest_closest(name, metrics_by_name))
            continue
        try:
            metrics_by_name[name].with_threshold(value)
        except ValueError as error:
            message = f'The metric "{name}" cannot use this threshold: {error}.'
            yield FieldProblem(
                place, message, "Change or remove the scenario's threshold for this metric."
            )


def find_tool_reference_problems(scenario: Scenario, tools: list[Tool]) -> Iterator[FieldProblem]:
    """Yield mistakes, such as an unknown tool name, in a scenario's metrics and tool mocks."""
    lists: dict[str, Sequence[Metric | ToolMock]] = {
        "metrics": scenario.metrics,
        "mocks": scenario.mocks,
    }
    for key, items in lists.items():
        for index, item in enumerate(items):
            for problem in item.find_tool_problems(tools):
                yield replace(problem, place=(key, index, *problem.place))


def find_pairing_problems(
    scenario: Scenario, agent: Agent, suite_metrics: Sequence[Metric], models: Models
) -> Iterator[FieldProblem]:
    """Yield the problems that would arise from running `scenario` against `agent`."""
    if scenario.caller.shares_room() and not agent.can_join_room():
        yield FieldProblem(("caller", "same_room"), *agent.explain_cannot_join_room())
    if isinstance(agent, RemoteAgent):
        metrics = [metric for metric in (*scenario.metrics, *suite_metrics) if not metric.advisory]
        yield from _find_unobservable_metrics(scenario, agent, metrics, models)
        yield from _find_missing_context(scenario, agent)


def _find_unobservable_metrics(
    scenario: Scenario, agent: RemoteAgent, metrics: list[Metric], models: Models
) -> Iterator[FieldProblem]:
    """Yield a warning for each metric that needs data which Voice Lab cannot get from `agent`.

    That data is the agent's words or its tool calls.
    """
    observable = agent.observable_tools([tool.name for tool in (*agent.tools, *scenario.tools)])
    for metric in metrics:
        consequence = f'so the metric "{metric.name}" will be an error.'
        if metric.NEEDS_WORDS and models.stt is None and not agent.provides_text():
            message = f'There will be no transcript of the agent "{agent.name}", {consequence}'
            fix = f"Turn on {describe_field(Models, 'stt')} in the suite's models."
            yield FieldProblem(("metrics",), message, fix, "warning")
        if observable is None:
            continue
        if hidden := [name for name in metric.required_tool_names() if name not in observable]:
            yield FieldProblem(
                ("metrics",),
                f'Voice Lab cannot see when the agent "{agent.name}" calls the tool {hidden[0]}, '
                f"{consequence}",
                f"{agent.tool_visibility_advice()} {MAKE_ADVISORY_HINT}",
                "warning",
            )


def _find_missing_context(scenario: Scenario, agent: RemoteAgent) -> Iterator[FieldProblem]:
    """Yield an error for each `{{context.NAME}}` in the agent's settings that has no value.

    The value must come from the scenario's `agent_context`.
    """
    for _, placeholder in agent.placeholders():
        key = placeholder.removeprefix("context.")
        if key != placeholder and key not in scenario.agent_context:
            yield FieldProblem(
                ("agent_context",),
                f'The agent "{agent.name}" uses {{{{{placeholder}}}}}, '
                "but this scenario gives no value for it.",
                f'Add "{key}" to {describe_field(Scenario, "agent_context")}.',
            )
