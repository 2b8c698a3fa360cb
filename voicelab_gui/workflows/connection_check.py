"""Testing a connection: one short real call, which is not kept."""

import tempfile
from pathlib import Path

from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.execution.call_executor import check_agent
from voicelab_gui.runner.execution.single_call import CallExtras, run_call
from voicelab_gui.store.call_folder import CallFolder

_LISTENS_S = 6


async def check_connection(pool: ModelPool, agent: Agent) -> str:
    """One that takes text is sent "Hello". Any other is listened to. Raises InputError."""
    check_agent(agent)
    is_spoken = agent.NEEDS_SOUND
    asked_for = [name for _, name in getattr(agent, "placeholders", list)() if "context." in name]
    scenario = Scenario.model_validate(
        {
            "name": "Connection test",
            "first_speaker": "agent" if is_spoken else "caller",
            "caller": {"type": "script", "lines": [{"silence_s": 1} if is_spoken else "Hello"]},
            "agent_context": {name.removeprefix("context."): "test" for name in asked_for},
            **({"time_limit_s": _LISTENS_S, "max_turns": 2} if is_spoken else {}),
        }
    )
    plan = CallPlan(
        "test", scenario, agent, 1, 0, "voice" if is_spoken else "text", Models(stt=None), ()
    )
    with tempfile.TemporaryDirectory() as name:
        folder = CallFolder(Path(name) / "call")
        await run_call(plan, folder, pool, Clock(), lambda update: None, CallExtras())
        record = folder.load_record()
    if not record.end_event or record.end_event.reason == "fault":
        raise InputError(
            record.end_event.message if record.end_event else "The call did not finish."
        )
    return f"Connected. {_what_it_said(record)} {_what_it_shows(agent)}"


def _what_it_said(record: CallRecord) -> str:
    if not (turns := record.turns_by("agent")):
        if record.end_event and record.end_event.by == "agent":
            raise InputError(
                "It connected, but hung up without a word. Look at the agent's own log."
            )
        return "It said nothing. If it waits to be spoken to, have the caller speak first."
    words = " ".join(turns[0].text.split())
    return f"It spoke after {turns[0].start:.1f} s" + (f': "{words[:100]}"' if words else ".")


def _what_it_shows(agent: Agent) -> str:
    return "Its tool calls cannot be seen." if agent.observable_tools(["any"]) == [] else ""
