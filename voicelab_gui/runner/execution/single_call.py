"""Runs one call: connects the caller and the agent, records their conversation, and scores it."""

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

_RETRY_SEED_STEP = 10_007


@dataclass(frozen=True)
class CallExtras:
    """Extra settings for running one call, such as letting a person take over as the caller."""

    takeover: HumanTakeover | None = None
    starts_with_human: bool = False
    """Whether a person plays the caller from the start, or from the end of a fork's replay."""
    fork_point: ForkPoint | None = None
    replays_agent: bool = False
    """Whether the agent repeats its stored answers during a fork's replay, if it supports that."""
    batch: BatchReplyFunction | None = None


async def run_call(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    on_update: UpdateHandler,
    extras: CallExtras,
    retries: int = 0,
) -> None:
    """Run and score one call, and retry it up to `retries` times if it is invalid.

    A verdict is stored even if this task is cancelled. An attempt that is already complete in
    `folder` is not run again, and only its missing scores are computed. Raises RunFaultError if the
    run cannot continue, and WriteError if the call cannot be stored.
    """
    verdicts: list[Verdict] = []
    try:
        for number in range(retries + 1):
            attempt_folder = folder.attempt(number + 1)
            seeded = replace(plan, seed=plan.seed + number * _RETRY_SEED_STEP)
            await _run_attempt(
                seeded, attempt_folder, pool, clock, on_update, extras, verdicts.append
            )
            if not attempt_folder.can_retry(verdicts[-1]):
                break
    finally:
        if verdicts:
            on_update(CallScored(call_id=plan.id, verdict=verdicts[-1]))


async def _run_attempt(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    on_update: UpdateHandler,
    extras: CallExtras,
    on_verdict: Callable[[Verdict], None],
) -> None:
    interruption: BaseException | None = None
    if not (record := folder.load_complete_record()):
        record, interruption = await _record_conversation(
            plan, folder, pool, clock, on_update, extras
        )
    context = EvaluatorContext(
        plan.models, pool, lambda reason: on_update(ProgressUpdate(text=reason)), extras.batch
    )
    await score_call(plan, folder, record, context, on_verdict)
    if interruption:
        raise interruption


async def score_call(
    plan: CallPlan,
    folder: CallFolder,
    record: CallRecord,
    context: EvaluatorContext,
    on_verdict: Callable[[Verdict], None],
) -> None:
    """Compute the scores that a stored call does not have yet, and save its verdict."""
    stored_verdict = folder.load_verdict()
    scorecard = Scorecard(
        record, plan.metrics, context, stored_verdict.scores if stored_verdict else None
    )
    try:
        await scorecard.run_metrics()
    finally:
        if (verdict := scorecard.verdict()) != stored_verdict:
            folder.save_verdict(verdict)
        on_verdict(verdict)


async def _record_conversation(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    on_update: UpdateHandler,
    extras: CallExtras,
) -> tuple[CallRecord, BaseException | None]:
    """Connect both parties and record the call.

    Returns the record, and the exception that stopped the run during the call, if any.
    """
    interruption: BaseException | None = None
    state = plan.scenario.state
    if plan.scenario.state_file:
        state = await run_in_thread(partial(read_state, state, plan.scenario.state_file))
    with folder.open_event_log() as append:

        def on_event(event: Event) -> None:
            append(event)
            on_update(CallProgressed(call_id=plan.id, event=event))

        log = CallLog(clock, on_event)
        speak = (
            build_speech_function("caller", plan, log, pool, cached=True)
            if plan.mode == "voice"
            else None
        )
        takeover = None if plan.scenario.caller.shares_room() else extras.takeover
        caller_context = PartyContext("caller", plan, log, pool, speak, takeover, extras.fork_point)
        caller = _create_party(plan.scenario.caller, caller_context)
        if takeover or extras.fork_point:
            caller = CallerHandoff(
                caller_context, caller, starts_with_human=extras.starts_with_human
            )
        agent_fork_point = extras.fork_point if extras.replays_agent else None
        agent_context = PartyContext(
            "agent",
            plan,
            log,
            pool,
            fork_point=agent_fork_point,
            shared=caller_context.shared,
            initial_state=state,
        )
        agent = _create_party(plan.agent, agent_context)
        try:
            await run_conversation(plan, await _build_line(plan, log, folder, pool), caller, agent)
        except (asyncio.CancelledError, RunFaultError) as error:
            # The partial call is still scored, but only by metrics that need no judge.
            interruption = error
    return CallRecord(log.events, folder.tracks(), keys_are_hidden=False), interruption


def _create_party(config: object, context: PartyContext) -> Party:
    if not isinstance(config, PartyFactory):
        raise RunFaultError(
            f"{type(config).__name__} has no party() method, so it cannot take part in a call."
        )
    return config.party(context)


async def _build_line(plan: CallPlan, log: CallLog, folder: CallFolder, pool: ModelPool) -> Line:
    if plan.mode == "text":
        return TextLine(log, plan.scenario.first_speaker, plan.max_turns)
    condition = plan.line
    impairment = (
        await run_in_thread(partial(build_impairment, condition, plan.seed)) if condition else None
    )
    return build_voice_line(plan, log, folder, pool, create_speech_detector, impairment)
