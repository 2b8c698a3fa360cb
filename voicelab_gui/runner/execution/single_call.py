"""Builds the parties and the line for one plan, holds the call, and scores what was stored."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from voicelab_gui.audio.vad import create_speech_detector
from voicelab_gui.call.human_takeover import HumanTakeover
from voicelab_gui.call.lifecycle import run_conversation
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.party import ForkPoint, Party, PartyContext, PartyFactory
from voicelab_gui.call.text_line import TextLine
from voicelab_gui.callers.handoff import CallerHandoff
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.state import read_state
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import RunFaultError
from voicelab_gui.core.events import Event
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.base import BatchReplyFunction
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.execution.voice_setup import (
    build_impairment,
    build_speech_function,
    build_voice_line,
)
from voicelab_gui.runner.updates import CallProgressed, CallScored, ProgressUpdate, UpdateHandler
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.threads import run_in_thread

_SEEDS_APART = 10_007


@dataclass(frozen=True)
class CallExtras:
    """What a call can have beyond its plan."""

    takeover: HumanTakeover | None = None
    starts_with_human: bool = False
    """The person has the line from the start, or from the end of the replay."""
    fork_point: ForkPoint | None = None
    replays_agent: bool = False
    """Whether an agent that can be made to gives its earlier answers again."""
    batch: BatchReplyFunction | None = None


async def run_call(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    watcher: UpdateHandler,
    extras: CallExtras,
    retries: int = 0,
) -> None:
    """A verdict is stored even if this is cancelled. Raises RunFaultError and WriteError.

    An attempt that `folder` has already is not made again, and is scored where it was not.
    """
    verdicts: list[Verdict] = []
    try:
        for number in range(retries + 1):
            here = folder.attempt(number + 1)
            seeded = replace(plan, seed=plan.seed + number * _SEEDS_APART)
            await _attempt(seeded, here, pool, clock, watcher, extras, verdicts.append)
            if not here.can_retry(verdicts[-1]):
                break
    finally:
        if verdicts:
            watcher(CallScored(call_id=plan.id, verdict=verdicts[-1]))


async def _attempt(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    watcher: UpdateHandler,
    extras: CallExtras,
    on_verdict: Callable[[Verdict], None],
) -> None:
    stop: BaseException | None = None
    if not (record := folder.load_complete_record()):
        record, stop = await _hold(plan, folder, pool, clock, watcher, extras)
    bench = EvaluatorContext(
        plan.models, pool, lambda reason: watcher(ProgressUpdate(text=reason)), extras.batch
    )
    await score_call(plan, folder, record, bench, on_verdict)
    if stop:
        raise stop


async def score_call(
    plan: CallPlan,
    folder: CallFolder,
    record: CallRecord,
    bench: EvaluatorContext,
    on_verdict: Callable[[Verdict], None],
) -> None:
    """Whatever has not been scored yet."""
    before = folder.load_verdict()
    scorecard = Scorecard(record, plan.metrics, bench, before.scores if before else None)
    try:
        await scorecard.run_metrics()
    finally:
        if (verdict := scorecard.verdict()) != before:
            folder.save_verdict(verdict)
        on_verdict(verdict)


async def _hold(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    watcher: UpdateHandler,
    extras: CallExtras,
) -> tuple[CallRecord, BaseException | None]:
    """With what stopped the run under it, if anything did."""
    stop: BaseException | None = None
    state = plan.scenario.state
    if plan.scenario.state_file:
        state = await run_in_thread(partial(read_state, state, plan.scenario.state_file))
    with folder.open_event_log() as append:

        def on_event(event: Event) -> None:
            append(event)
            watcher(CallProgressed(call_id=plan.id, event=event))

        log = CallLog(clock, on_event)
        speak = (
            build_speech_function("caller", plan, log, pool, cached=True)
            if plan.mode == "voice"
            else None
        )
        booth = None if plan.scenario.caller.shares_room() else extras.takeover
        seat = PartyContext("caller", plan, log, pool, speak, booth, extras.fork_point)
        caller = _party(plan.scenario.caller, seat)
        if booth or extras.fork_point:
            caller = CallerHandoff(seat, caller, starts_with_human=extras.starts_with_human)
        earlier = extras.fork_point if extras.replays_agent else None
        agent = _party(
            plan.agent,
            PartyContext(
                "agent",
                plan,
                log,
                pool,
                fork_point=earlier,
                shared=seat.shared,
                initial_state=state,
            ),
        )
        try:
            await run_conversation(plan, await _line(plan, log, folder, pool), caller, agent)
        except (asyncio.CancelledError, RunFaultError) as error:
            stop = error  # What was seen so far is still checked; no judge is asked about it.
    return CallRecord(log.events, folder.tracks(), keys_are_hidden=False), stop


def _party(config: object, seat: PartyContext) -> Party:
    if not isinstance(config, PartyFactory):
        raise RunFaultError(f"{type(config).__name__} has no party() method, so it cannot talk.")
    return config.party(seat)


async def _line(plan: CallPlan, log: CallLog, folder: CallFolder, pool: ModelPool) -> Line:
    if plan.mode == "text":
        return TextLine(log, plan.scenario.first_speaker, plan.max_turns)
    condition = plan.line
    impairment = (
        await run_in_thread(partial(build_impairment, condition, plan.seed)) if condition else None
    )
    return build_voice_line(plan, log, folder, pool, create_speech_detector, impairment)
