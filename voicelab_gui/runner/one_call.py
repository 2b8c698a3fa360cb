"""Builds the parties and the line for one plan, holds the call, and scores what was stored."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from voicelab_gui.audio.vad import best_detector
from voicelab_gui.call.booth import Booth
from voicelab_gui.call.conduct import conduct
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.party import Earlier, Party, PartyMaker, Seat
from voicelab_gui.call.text_line import TextLine
from voicelab_gui.callers.relay import Relay
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.config.state import read_state
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import RunFaultError
from voicelab_gui.core.events import Event
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.threads import in_thread
from voicelab_gui.evaluation.evaluator import Bench
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.base import Batched
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.lines import impairment_of, speech_for, voice_line
from voicelab_gui.runner.updates import CallProgressed, CallScored, Watcher, Working
from voicelab_gui.store.calls import CallFolder

_SEEDS_APART = 10_007


@dataclass(frozen=True)
class Extras:
    """What a call can have beyond its plan."""

    booth: Booth | None = None
    by_hand: bool = False
    """The person has the line from the start, or from the end of the replay."""
    earlier: Earlier | None = None
    agent_repeats: bool = False
    """Whether an agent that can be made to gives its earlier answers again."""
    batch: Batched | None = None


async def run_call(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    watcher: Watcher,
    extras: Extras,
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
            if not here.earns_another_attempt(verdicts[-1]):
                break
    finally:
        if verdicts:
            watcher(CallScored(call_id=plan.id, verdict=verdicts[-1]))


async def _attempt(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    watcher: Watcher,
    extras: Extras,
    on_verdict: Callable[[Verdict], None],
) -> None:
    stop: BaseException | None = None
    if not (record := folder.whole_record()):
        record, stop = await _hold(plan, folder, pool, clock, watcher, extras)
    bench = Bench(plan.models, pool, lambda reason: watcher(Working(text=reason)), extras.batch)
    await score(plan, folder, record, bench, on_verdict)
    if stop:
        raise stop


async def score(
    plan: CallPlan,
    folder: CallFolder,
    record: CallRecord,
    bench: Bench,
    on_verdict: Callable[[Verdict], None],
) -> None:
    """Whatever has not been scored yet."""
    before = folder.verdict()
    scorecard = Scorecard(record, plan.metrics, bench, before.scores if before else None)
    try:
        await scorecard.fill()
    finally:
        if (verdict := scorecard.verdict()) != before:
            folder.save_verdict(verdict)
        on_verdict(verdict)


async def _hold(
    plan: CallPlan,
    folder: CallFolder,
    pool: ModelPool,
    clock: Clock,
    watcher: Watcher,
    extras: Extras,
) -> tuple[CallRecord, BaseException | None]:
    """With what stopped the run under it, if anything did."""
    stop: BaseException | None = None
    state = plan.scenario.state
    if plan.scenario.state_file:
        state = await in_thread(partial(read_state, state, plan.scenario.state_file))
    with folder.recording() as append:

        def on_event(event: Event) -> None:
            append(event)
            watcher(CallProgressed(call_id=plan.id, event=event))

        log = CallLog(clock, on_event)
        speak = speech_for("caller", plan, log, pool, kept=True) if plan.mode == "voice" else None
        booth = None if plan.scenario.caller.shares_room() else extras.booth
        seat = Seat("caller", plan, log, pool, speak, booth, extras.earlier)
        caller = _party(plan.scenario.caller, seat)
        if booth or extras.earlier:
            caller = Relay(seat, caller, by_hand=extras.by_hand)
        earlier = extras.earlier if extras.agent_repeats else None
        agent = _party(
            plan.agent,
            Seat("agent", plan, log, pool, earlier=earlier, shared=seat.shared, state=state),
        )
        try:
            await conduct(plan, await _line(plan, log, folder, pool), caller, agent)
        except (asyncio.CancelledError, RunFaultError) as error:
            stop = error  # What was seen so far is still checked; no judge is asked about it.
    return CallRecord(log.events, folder.tracks(), keys_are_hidden=False), stop


def _party(config: object, seat: Seat) -> Party:
    if not isinstance(config, PartyMaker):
        raise RunFaultError(f"{type(config).__name__} has no party() method, so it cannot talk.")
    return config.party(seat)


async def _line(plan: CallPlan, log: CallLog, folder: CallFolder, pool: ModelPool) -> Line:
    if plan.mode == "text":
        return TextLine(log, plan.scenario.first_speaker, plan.max_turns)
    condition = plan.line
    impairment = (
        await in_thread(partial(impairment_of, condition, plan.seed)) if condition else None
    )
    return voice_line(plan, log, folder, pool, best_detector, impairment)
