"""Runs one call from connecting to hanging up, and enforces its time limits."""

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
    CallFaultError,
    InvalidCallerError,
    NoReplyError,
    RunFaultError,
    WriteError,
    describe_error,
    unwrap_exception_group,
)
from voicelab_gui.core.events import CallEnded, CallStarted, EndReason
from voicelab_gui.util.languages import parse_region_code
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import cancel_and_wait

_LIMIT_CHECK_INTERVAL_S = 0.1
_END_REASONS: dict[type, EndReason] = {InvalidCallerError: "broke_brief", NoReplyError: "no_reply"}


async def run_conversation(plan: CallPlan, line: Line, caller: Party, agent: Party) -> None:
    """Prepare both parties, let them talk until the call ends, and then close them.

    The last event in the log always says how the call ended, even if this task is cancelled.
    An error ends the call, and is raised only if it must stop the whole run (RunFaultError or
    WriteError).
    """
    log = line.log
    log.emit(_build_start_event(plan, line, agent))
    tasks: list[asyncio.Task[None]] = []
    stops_run = False
    try:
        with _label_caller_errors(plan):
            await caller.prepare()
        await agent.prepare()
        log.start_clock()
        jobs = (
            line.run(),
            _run_party(agent, line),
            _run_party(caller, line),
            _enforce_time_limits(plan, line, agent),
        )
        tasks = [asyncio.create_task(job) for job in jobs]
        endings: list[asyncio.Future[Any]] = [line.ending, *tasks]
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            if task.done():
                task.result()
        await cancel_and_wait(*tasks)
        await line.finish()
    except asyncio.CancelledError as cancellation:
        line.end("cancelled", str(cancellation) or CANCELLED_MESSAGE)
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
        # Clean-up is shielded, so that cancelling the run now cannot leave a remote room open.
        cleanup = asyncio.create_task(_clean_up(tasks, caller, agent))
        try:
            await asyncio.shield(cleanup)
        finally:
            await cleanup
            ending = _apply_late_fault(line.ending.result(), agent)
            details = {"stopped_run": stops_run, "lines_left": caller.count_lines_left(ending)}
            log.emit(ending.model_copy(update=details))


def _build_start_event(plan: CallPlan, line: Line, agent: Party) -> CallStarted:
    """Build the first event of a call's log, which stores facts that metrics need later.

    Examples are the language, text or voice mode, and whether Voice Lab can see the agent's tool
    calls.
    """
    visible_tools = plan.agent.observable_tools([tool.name for tool in plan.tools])
    # An empty initial state is still recorded if any mock can read or change the state.
    answers = (answer for tool in plan.tools for answer in (tool.mock, *tool.mock.cases))
    has_state = bool(agent.context.initial_state) or any(answer.uses_state for answer in answers)
    return CallStarted(
        at=0,
        mode=plan.mode,
        brief=plan.brief,
        date=date.today().isoformat(),
        speech_detector=line.detector_name,
        tool_calls_visible=visible_tools != [],
        only_tools_visible=visible_tools or None,
        how_to_show_tool_calls="" if visible_tools is None else plan.agent.tool_visibility_advice(),
        agent_is_spoken_for=plan.agent.IS_TEXT_BASED,
        initial_state=agent.context.initial_state if has_state and plan.agent.USES_MOCKS else None,
        language=plan.language_code,
        region=parse_region_code(plan.language),
    )


async def _clean_up(tasks: list[asyncio.Task[None]], *parties: Party) -> None:
    await cancel_and_wait(*tasks)
    await asyncio.gather(*(party.close() for party in parties), return_exceptions=True)


def _apply_late_fault(ending: CallEnded, agent: Party) -> CallEnded:
    """Return how the call ended, allowing for an agent error that was stored but not yet raised.

    If `agent.deferred_error` is set and the call ended by a hang-up, a missing reply or the turn
    limit, the result is an ending caused by that error. Otherwise it is `ending`, unchanged.
    """
    if (fault := agent.deferred_error) and ending.reason in ("hung_up", "no_reply", "max_turns"):
        return CallEnded(at=ending.at, reason="fault", message=str(fault), cause=fault.cause)
    return ending


@contextmanager
def _label_caller_errors(plan: CallPlan) -> Iterator[None]:
    """Mark errors raised in the block as the caller's, when a second agent plays the caller.

    Each error is prefixed with that agent's name, so that the agent under test is not blamed. With
    any other type of caller, errors are unchanged.
    """
    try:
        yield
    except CallFaultError as error:
        if not (agent := plan.scenario.caller.get_agent()):
            raise
        message = f'The agent that plays the caller, "{agent.name}", had an error. {error}'
        raise type(error)(message, error.cause) from error


async def _run_party(party: Party, line: Line) -> None:
    """Run the caller's or the agent's `talk` method. If the method returns, that party hangs up."""
    speaker = party.context.speaker
    with _label_caller_errors(party.context.plan) if speaker == "caller" else nullcontext():
        await party.talk(line)
    line.end("hung_up", f"The {speaker} hung up.", by=speaker)


async def _enforce_time_limits(plan: CallPlan, line: Line, agent: Party) -> None:
    """End the call if a party is silent for too long, or if the call reaches its time limit."""
    scenario = plan.scenario
    log = line.log
    reply_timeout = format_duration(scenario.reply_timeout_s, exact=True)
    caller_due_since = 0.0
    while True:
        await log.clock.sleep(_LIMIT_CHECK_INTERVAL_S)
        if line.is_human_in_control or not line.has_floor("caller"):
            caller_due_since = log.now
        agent_due_since = None if agent.has_own_timeout else line.waiting_for_agent_since
        if agent_due_since is not None and log.now - agent_due_since > scenario.reply_timeout_s:
            expected = (
                f"a reply to turn {line.turns_started - 1}" if line.turns_started else "a greeting"
            )
            message = (
                f'In "{scenario.name}" the agent was silent for {reply_timeout} '
                f"while the caller waited for {expected}. "
                'The scenario\'s "reply_timeout_s" sets this limit.'
            )
            line.end("no_reply", f"{message} {line.explain_silence()}".rstrip())
        elif scenario.caller.get_agent() and log.now - caller_due_since > scenario.reply_timeout_s:
            message = f"The agent that plays the caller was silent for {reply_timeout}."
            line.end("broke_brief", message)
        elif log.now - log.seconds_waited > scenario.time_limit_s:
            limit = format_duration(scenario.time_limit_s, exact=True)
            line.end("time_limit", f'The call reached its limit of {limit} ("time_limit_s").')
