"""Tests the connection to an agent with one short real call, which is not stored."""

import tempfile
from pathlib import Path

from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.execution.call_executor import check_agent
from voicelab_gui.runner.execution.single_call import CallExtras, run_call
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.text import format_duration

_LISTEN_TIME_S = 6


async def check_connection(pool: ModelPool, agent: Agent) -> str:
    """Make a short call to an agent, and return a description of what happened.

    An agent that takes text is sent "Hello". A voice-only agent is expected to speak first. Raises
    InputError if the call fails.
    """
    check_agent(agent)
    is_voice = agent.NEEDS_SOUND
    placeholders = agent.placeholders() if isinstance(agent, RemoteAgent) else []
    context_names = [name for _, name in placeholders if name.startswith("context.")]
    scenario = Scenario.model_validate(
        {
            "name": "Connection test",
            "first_speaker": "agent" if is_voice else "caller",
            "caller": {"type": "script", "lines": [{"silence_s": 1} if is_voice else "Hello"]},
            "agent_context": {name.removeprefix("context."): "test" for name in context_names},
            **({"time_limit_s": _LISTEN_TIME_S, "max_turns": 2} if is_voice else {}),
        }
    )
    plan = CallPlan(
        "test", scenario, agent, 1, 0, "voice" if is_voice else "text", Models(stt=None), ()
    )
    with tempfile.TemporaryDirectory() as name:
        folder = CallFolder(Path(name) / "call")
        await run_call(plan, folder, pool, Clock(), lambda update: None, CallExtras())
        record = folder.load_record()
    if not record.end_event or record.end_event.reason == "fault":
        raise InputError(
            record.end_event.message if record.end_event else "The call did not finish."
        )
    return f"Connected. {_describe_first_turn(record)} {_describe_tool_visibility(agent)}"


def _describe_first_turn(record: CallRecord) -> str:
    if not (turns := record.turns_by("agent")):
        if record.end_event and record.end_event.by == "agent":
            raise InputError(
                "The agent connected, but hung up without saying anything. Check the agent's log."
            )
        return "The agent said nothing. If it waits to be spoken to, have the caller speak first."
    words = " ".join(turns[0].text.split())
    ending = f': "{words[:100]}"' if words else "."
    return f"The agent spoke after {format_duration(turns[0].start)}{ending}"


def _describe_tool_visibility(agent: Agent) -> str:
    return (
        "Voice Lab cannot see this agent's tool calls."
        if agent.observable_tools(["any"]) == []
        else ""
    )
