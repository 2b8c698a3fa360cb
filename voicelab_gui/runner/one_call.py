"""Builds the parties and the line for one plan, holds the call, and scores what was stored."""

import asyncio
from functools import partial

from voicelab_gui.audio.vad import best_detector
from voicelab_gui.call.conduct import conduct
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.party import Party, PartyMaker, Seat
from voicelab_gui.call.text_line import TextLine
from voicelab_gui.call.voice_line import Voice, VoiceLine
from voicelab_gui.config.kinds import END_OF_TURN_S
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import RunFaultError
from voicelab_gui.core.events import SPEAKERS, Event, Speaker, other
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Bench
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.updates import CallProgressed, CallScored, Watcher, Working
from voicelab_gui.store.calls import CallFolder


async def run_call(
    plan: CallPlan, folder: CallFolder, pool: ModelPool, clock: Clock, watcher: Watcher
) -> None:
    """A verdict is stored even if this is cancelled. Raises RunFaultError and WriteError."""
    stop: BaseException | None = None
    with folder.recording() as append:

        def on_event(event: Event) -> None:
            append(event)
            watcher(CallProgressed(call_id=plan.id, event=event))

        log = CallLog(clock, on_event)
        caller = _party(plan.scenario.caller, Seat("caller", plan, log, pool))
        agent = _party(plan.agent, Seat("agent", plan, log, pool))
        try:
            await conduct(plan, _line(plan, log, folder, pool), caller, agent)
        except (asyncio.CancelledError, RunFaultError) as error:
            stop = error  # What was seen so far is still checked; no judge is asked about it.

    bench = Bench(plan.models, pool, lambda reason: watcher(Working(text=reason)))
    scorecard = Scorecard(CallRecord(log.events, folder.tracks()), plan.metrics, bench)
    try:
        await scorecard.fill()
    finally:
        verdict = scorecard.verdict()
        folder.save_verdict(verdict)
        watcher(CallScored(call_id=plan.id, verdict=verdict))
    if stop:
        raise stop


def _party(config: object, seat: Seat) -> Party:
    if not isinstance(config, PartyMaker):
        raise RunFaultError(f"{type(config).__name__} has no party() method, so it cannot talk.")
    return config.party(seat)


def _line(plan: CallPlan, log: CallLog, folder: CallFolder, pool: ModelPool) -> Line:
    first_speaker = plan.scenario.first_speaker
    if plan.mode == "text":
        return TextLine(log, first_speaker, plan.max_turns)

    synthesiser = pool.synthesiser(plan.models.tts)
    transcriber = pool.transcriber(plan.stt) if plan.stt else None

    def voice(speaker: Speaker) -> Voice:
        name = synthesiser.choose_voice(plan.voice(speaker), speaker)
        listener = log.meter("stt", other(speaker))
        return Voice(
            folder.track(speaker),
            best_detector(),
            partial(
                synthesiser.speak,
                voice=name,
                meter=log.meter("tts", speaker),
                rate=plan.speaking_rate(speaker),
            ),
            partial(transcriber.transcribe, meter=listener) if transcriber else None,
            plan.agent.pause_that_ends_turn() if speaker == "agent" else END_OF_TURN_S,
        )

    return VoiceLine(log, first_speaker, plan.max_turns, {who: voice(who) for who in SPEAKERS})
