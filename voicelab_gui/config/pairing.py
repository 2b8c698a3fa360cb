"""Problems that show only when a scenario meets an agent."""

from collections.abc import Iterator, Sequence

from voicelab_gui.config.base import Finding
from voicelab_gui.config.kinds import Agent, Metric
from voicelab_gui.config.models import Models
from voicelab_gui.config.remote import RemoteAgent
from voicelab_gui.config.scenario import Scenario
from voicelab_gui.core.evidence import OR_MAKE_ADVISORY
from voicelab_gui.core.problems import Place


def review_pairing(
    scenario: Scenario, agent: Agent, shared: Sequence[Metric], models: Models, place: Place
) -> Iterator[Finding]:
    if scenario.caller.shares_room() and not agent.takes_room():
        yield Finding((*place, "caller", "same_room"), *agent.why_no_room())
    if not isinstance(agent, RemoteAgent):
        return
    seen = agent.tools_seen([tool.name for tool in (*agent.tools, *scenario.tools)])
    for metric in (each for each in (*scenario.metrics, *shared) if not each.advisory):
        if metric.NEEDS_WORDS and models.stt is None and not agent.gives_words():
            message = (
                f'Nothing gives the words of "{agent.name}", so "{metric.name}" will be an error.'
            )
            yield Finding((*place, "metrics"), message, "Turn on models.stt.", "warning")
        for tool in [
            each for each in metric.watched_tools() if seen is not None and each not in seen
        ][:1]:
            yield Finding(
                (*place, "metrics"),
                f'"{agent.name}" does not show its calls of {tool}, '
                f'so "{metric.name}" will be an error.',
                f"{agent.how_to_show_tool_calls()} {OR_MAKE_ADVISORY}",
                "warning",
            )
    for _, name in agent.placeholders():
        if name.startswith("context.") and name[8:] not in scenario.agent_context:
            message = f'"{agent.name}" is sent {{{{{name}}}}}, which this scenario does not give.'
            yield Finding((*place, "agent_context"), message, f'Add "{name[8:]}" here.')
