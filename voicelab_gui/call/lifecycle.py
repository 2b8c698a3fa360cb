"""Holds one call from its first moment to its last, within its limits."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from typing import Any

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.core.errors import (
    CANCELLED_MESSAGE,
    CallerOffBriefError,
    CallFaultError,
    NoReplyError,
    RunFaultError,
    WriteError,
    describe_error,
    unwrap_exception_group,
)
from voicelab_gui.core.events import CallEnded, CallStarted, EndReason
from voicelab_gui.util.languages import parse_region_code
from voicelab_gui.util.threads import cancel_and_wait

_WATCH_EVERY_S = 0.1
_END_REASONS: dict[type, EndReason] = {CallerOffBriefError: "broke_brief", NoReplyError: "no_reply"}


async def run_conversation(plan: CallPlan, line: Line, caller: Party, agent: Party) -> None:
    """The log ends with how the call ended, even on cancelling.

    Raises only what must stop the whole run: RunFaultError and WriteError.
    """
    log = line.log
    log.emit(_opening(plan, line, agent))
    tasks: list[asyncio.Task[None]] = []
    stops_run = False
    try:
        with _naming_the_caller(plan):
            await caller.prepare()
        await agent.prepare()
        log.start_clock()
        jobs = (line.run(), _seat(agent, line), _seat(caller, line), _watch(plan, line, agent))
        tasks = [asyncio.create_task(job) for job in jobs]
        endings: list[asyncio.Future[Any]] = [line.ending, *tasks]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            if task.done():
                task.result()
    except asyncio.CancelledError as stop:
        line.end("cancelled", str(stop) or CANCELLED_MESSAGE)
        raise
    except Exception as error:
        cause = unwrap_exception_group(error)
        stops_run = isinstance(cause, RunFaultError | WriteError)
        line.end(
            _END_REASONS.get(type(cause), "fault"),
            describe_error(cause),
            cause=cause.cause if isinstance(cause, CallFaultError) else None,
        )
        if stops_run:
            raise cause from None
    finally:
        # A stop that comes now must not leave a room open.
        tidying = asyncio.create_task(_tidy_up(tasks, caller, agent))
        try:
            await asyncio.shield(tidying)
        finally:
            await tidying
            ending = _in_hindsight(line.ending.result(), agent)
            facts = {"stopped_run": stops_run, "lines_left": caller.count_lines_left(ending)}
            log.emit(ending.model_copy(update=facts))


def _opening(plan: CallPlan, line: Line, agent: Party) -> CallStarted:
    """The first event of a call, which says what can be observed in it."""
    seen = plan.agent.observable_tools([tool.name for tool in plan.tools])
    # An empty state is still a state if a mock would have changed it.
    answers = (answer for tool in plan.tools for answer in (tool.mock, *tool.mock.cases))
    has_state = bool(agent.context.initial_state) or any(answer.uses_state for answer in answers)
    return CallStarted(
        at=0,
        mode=plan.mode,
        brief=plan.brief,
        date=date.today().isoformat(),
        speech_detector=line.detector_name,
        tool_calls_visible=seen != [],
        only_tools_visible=seen or None,
        how_to_show_tool_calls="" if seen is None else plan.agent.tool_visibility_advice(),
        agent_is_spoken_for=plan.agent.IS_TEXT_BASED,
        initial_state=agent.context.initial_state if has_state and plan.agent.USES_MOCKS else None,
        language=plan.language_code,
        region=parse_region_code(plan.language),
    )


async def _tidy_up(tasks: list[asyncio.Task[None]], *parties: Party) -> None:
    await cancel_and_wait(*tasks)
    await asyncio.gather(*(party.close() for party in parties), return_exceptions=True)


def _in_hindsight(ending: CallEnded, agent: Party) -> CallEnded:
    if (fault := agent.late_fault) and ending.reason in ("hung_up", "no_reply", "max_turns"):
        return CallEnded(at=ending.at, reason="fault", message=str(fault), cause=fault.cause)
    return ending


@contextmanager
def _naming_the_caller(plan: CallPlan) -> Iterator[None]:
    """A connector's fault reads the same at either end."""
    try:
        yield
    except CallFaultError as error:
        if not (agent := plan.scenario.caller.get_agent()):
            raise
        raise type(error)(f'At the caller\'s end, "{agent.name}": {error}', error.cause) from error


async def _seat(party: Party, line: Line) -> None:
    with (
        _naming_the_caller(party.context.plan)
        if party.context.speaker == "caller"
        else nullcontext()
    ):
        await party.talk(line)
    line.end("hung_up", f"The {party.context.speaker} hung up.", by=party.context.speaker)


async def _watch(plan: CallPlan, line: Line, agent: Party) -> None:
    scenario, log = plan.scenario, line.log
    callers_since = 0.0
    while True:
        await log.clock.sleep(_WATCH_EVERY_S)
        if line.is_human_in_control or not line.has_floor("caller"):
            callers_since = log.now
        awaited = None if agent.has_own_timeout else line.waiting_for_agent_since
        if awaited is not None and log.now - awaited > scenario.reply_timeout_s:
            what = (
                f"a reply to turn {line.turns_started - 1}" if line.turns_started else "a greeting"
            )
            line.end(
                "no_reply",
                f'In "{scenario.name}" the agent was silent for {scenario.reply_timeout_s:g} s '
                f"while the caller waited for {what}. "
                'The scenario\'s "reply_timeout_s" sets this limit.' + line.explain_silence(),
            )
        elif scenario.caller.get_agent() and log.now - callers_since > scenario.reply_timeout_s:
            message = (
                f"The agent that plays the caller was silent for {scenario.reply_timeout_s:g} s."
            )
            line.end("broke_brief", message)
        elif log.now - log.seconds_waited > scenario.time_limit_s:
            line.end(
                "time_limit",
                f'The call reached its limit of {scenario.time_limit_s:g} s ("time_limit_s").',
            )
