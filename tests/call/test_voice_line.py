import asyncio

import numpy as np
import pytest
import soundfile

from tests.support.sound import SteppedClock, bursts, quiet, tone
from voicelab_gui.analysis.latency import collect_reported_stages, find_replies
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.speaker_state import SpeakerConfig
from voicelab_gui.call.voice_line import VoiceLine
from voicelab_gui.core.events import StageReported
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.threads import cancel_and_wait


async def speak(sentence):
    return tone(1)


def run_call(folder, actions, seconds, stalls=(), transcribe=None):
    """Run a call on a stepped clock. `actions` maps each time to a function that uses the line."""

    async def call():
        clock, tasks = SteppedClock(), []
        log = CallLog(clock, lambda event: None)
        configs = {
            speaker: SpeakerConfig(
                folder / f"{speaker}.wav", LevelDetector(), speak, transcribe and transcribe(clock)
            )
            for speaker in ("caller", "agent")
        }
        line = VoiceLine(log, "caller", None, configs)
        log.start_clock()
        tasks.append(asyncio.create_task(line.run()))
        for step in range(round(seconds * 100) + 1):
            moment = step / 100
            if any(start < moment < end for start, end in stalls):
                continue
            await clock.advance_to(moment)
            if moment in actions and asyncio.iscoroutine(result := actions[moment](line)):
                tasks.append(asyncio.create_task(result))
        await cancel_and_wait(*tasks)
        return CallRecord(log.events)

    return asyncio.run(call())


def test_latency_runs_to_the_first_sound_not_the_first_packet(tmp_path):
    actions = {
        1.0: lambda line: line.play("caller", tone(1)),
        2.65: lambda line: line.play("agent", np.concatenate([quiet(0.45), tone(1)])),
    }
    stages = {"stt": 200, "llm": 300, "tts": 150}
    reported = [StageReported(at=2.65, name=name, ms=ms) for name, ms in stages.items()]
    record = CallRecord([*run_call(tmp_path, actions, 5).events, *reported])
    [reply] = find_replies(record)
    assert reply.latency_ms == pytest.approx(1100, abs=5)
    assert collect_reported_stages(record, reply) == pytest.approx(
        stages | {"unexplained": 450}, abs=5
    )


def test_tracks_stay_in_step_through_stalls_and_silences(tmp_path):
    actions = {float(at): lambda line: line.play("agent", tone(1)) for at in (5, 30, 55)}
    record = run_call(tmp_path, actions, 60, stalls=[(10, 10.8), (40, 45)])
    for speaker in ("caller", "agent"):
        assert soundfile.info(tmp_path / f"{speaker}.wav").duration == pytest.approx(60, abs=0.021)
    assert [start for start, _ in bursts(tmp_path / "agent.wav")] == pytest.approx(
        [5, 30, 55], abs=0.002
    )
    assert [turn.start for turn in record.turns] == pytest.approx([5, 30, 55], abs=0.005)
    assert bursts(tmp_path / "caller.wav") == []


def test_a_slow_second_sentence_does_not_end_the_turn(tmp_path):
    async def speak_slowly(line):
        async with line.turn("agent") as utterance:
            utterance.say("One moment, Dr. Lee. ")
            await line.log.clock.sleep(3)
            utterance.say("Found it.")

    [turn] = run_call(tmp_path, {0.5: speak_slowly}, 6).turns
    assert turn.text == "One moment, Dr. Lee. Found it."
    assert (turn.start, turn.end) == pytest.approx((0.5, 4.6), abs=0.02)
    assert len(bursts(tmp_path / "agent.wav")) == 2


def transcribe_as_duration(clock):
    async def transcribe(sound):
        await clock.sleep(0.2)
        return f"{len(sound) / 16000:.1f}"

    return transcribe


def transcription_delays(record):
    ended = {event.turn: event.at for event in record.events if event.kind == "turn_ended"}
    return [event.at - ended[event.turn] for event in record.events if event.kind == "turn_heard"]


def test_the_agent_is_transcribed_during_the_quiet_that_ends_its_turn(tmp_path):
    async def greet(line):
        async with line.turn("agent") as utterance:
            utterance.say("Hello.")

    actions = {1.0: lambda line: line.play("caller", tone(1)), 3.0: greet}
    record = run_call(tmp_path, actions, 6, transcribe=transcribe_as_duration)
    assert [turn.heard for turn in record.turns] == ["1.5", "1.5"]
    assert transcription_delays(record) == pytest.approx([0.2, 0], abs=0.021)


def test_an_agent_that_continues_after_a_pause_is_transcribed_in_full(tmp_path):
    actions = {at: lambda line: line.play("agent", tone(1)) for at in (1.0, 2.4)}
    [turn] = run_call(tmp_path, actions, 5, transcribe=transcribe_as_duration).turns
    assert turn.heard == "2.9"


def test_words_that_were_never_played_are_not_counted_as_said(tmp_path):
    async def lecture(line):
        async with line.turn("agent") as utterance:
            utterance.say("Hello there. It costs $12. Goodbye.")

    [turn] = run_call(tmp_path, {0.0: lecture}, 1.5).turns
    assert (turn.intended, turn.text) == ("Hello there. It costs $12. Goodbye.", "Hello there. It")
