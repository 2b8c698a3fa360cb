"""Tests how long the caller waits before it takes the agent's reply as complete."""

import asyncio
import threading

import pytest
import soundfile

from tests.support.phone import media, phone_bot
from tests.support.project import contains, scenario, script
from tests.support.sound import RATE, SteppedClock, tone
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.call.end_of_reply import EndOfReplyDetector
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.speaker_state import SpeakerConfig
from voicelab_gui.call.voice_line import VoiceLine
from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.threads import cancel_and_wait


def time_callers_turn(folder, actions, *, heard="", stt_s=0.2, needs_words=False):
    """Return when the caller may answer an agent that speaks from 1 s to 2 s, and the record."""

    async def call():
        clock = SteppedClock()
        log = CallLog(clock, lambda event: None)

        async def transcribe(sound):
            await clock.sleep(stt_s)
            return heard

        configs = {
            speaker: SpeakerConfig(folder / f"{speaker}.wav", LevelDetector(), None, transcribe, 1)
            for speaker in ev.SPEAKERS
        }
        line = VoiceLine(log, "agent", None, configs, EndOfReplyDetector(log, 3.5, 12))
        line.caller_needs_words = needs_words
        log.start_clock()
        running, listening = map(asyncio.create_task, (line.run(), line.listen("caller")))
        step = 0
        while not listening.done():
            await clock.advance_to(moment := step / 50)
            if moment == 1:
                line.play("agent", tone(1))
            if moment in actions:
                actions[moment](line)
            step += 1
        await cancel_and_wait(running)
        finishing = asyncio.create_task(line.finish())
        while not finishing.done():
            await clock.advance_to(clock.now() + 1)
        return moment, CallRecord(log.events)

    return asyncio.run(call())


def speaks(line):
    line.play("agent", tone(1))


def asks(line):
    line.play("caller", tone(0.3))


def says(text):
    return lambda line: line.report_spoken_text("agent", text)


def state(is_responding):
    return lambda line: line.report_agent_state(is_responding=is_responding)


def uses_tool(line):
    line.log.emit(ev.ToolInvoked(at=line.log.now, number=0, name="find", arguments={}))


def gets_result(line):
    line.log.emit(ev.ToolReturned(at=line.log.now, number=0, result=None))


@pytest.mark.parametrize(
    ("heard", "actions", "expected"),
    [
        pytest.param("What day suits you?", {}, 3, id="a question"),
        pytest.param("It has shipped.", {}, 5.5, id="a statement"),
        pytest.param("It has shipped.", {2.2: state(False)}, 3, id="the agent is listening"),
        pytest.param("It has shipped.", {5: speaks}, 9.5, id="a second burst"),
        pytest.param("I'll track it down.", {}, 9, id="a hint"),
        pytest.param("Let me check.", {}, 14, id="a promise"),
        pytest.param("Let me check.", {2.2: state(False)}, 14, id="a promise while listening"),
        pytest.param("", {0.9: says("One moment. "), 8.9: says("Okay?"), 9: speaks}, 11, id="text"),
        pytest.param(
            "",
            {0.9: says("It is on its way to you now, by road. " * 3 + "Okay?")},
            5.5,
            id="early text",
        ),
        pytest.param("", {1.5: state(True), 9: state(False)}, 9, id="the agent is thinking"),
        pytest.param("", {1.5: uses_tool, 7: gets_result}, 10.5, id="a tool"),
        pytest.param("", {0.2: asks, 0.7: uses_tool, 7: gets_result}, 10.5, id="a prompt tool"),
        pytest.param("Anything else?", {1.5: uses_tool}, 3, id="a tool after a question"),
    ],
)
def test_the_caller_waits_until_something_shows_that_the_reply_is_over(
    tmp_path, heard, actions, expected
):
    assert time_callers_turn(tmp_path, actions, heard=heard)[0] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(("needs_words", "expected"), [(False, 5.5), (True, 12.3)])
def test_only_a_caller_that_needs_the_words_waits_for_slow_transcription(
    tmp_path, needs_words, expected
):
    at, record = time_callers_turn(tmp_path, {}, heard="Hi.", stt_s=10, needs_words=needs_words)
    assert at == pytest.approx(expected, abs=0.1)
    assert record.turns[0].heard == "Hi."


def test_text_for_a_new_response_belongs_to_the_speech_that_follows_it(tmp_path):
    actions = {
        0.9: says("Right. "),
        2.5: state(True),
        4: says("Okay?"),
        4.2: speaks,
        5: state(False),
    }
    _, record = time_callers_turn(tmp_path, actions)
    assert [turn.text for turn in record.turns] == ["Right.", "Okay?"]


@pytest.fixture
def call_in_bursts(project, server, monkeypatch, patient_timing):
    """Call an agent on a socket whose first reply has a pause, and return the call's summary."""
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )

    def make(pause_s, line_lengths, transcripts, metrics, **settings):
        timers = []

        def answer(socket):
            socket.send(media(0.5))
            if not timers:
                timers.append(threading.Timer(0.5 + pause_s, socket.send, [media(0.8)]))
                timers[0].start()

        for seconds in line_lengths:
            soundfile.write(project.folder / f"{seconds}.wav", tone(seconds), RATE)
        lines = [{"text": "Hello", "audio": f"{seconds}.wav"} for seconds in line_lengths]
        stt = server.model("listener", *transcripts) if transcripts else None
        with phone_bot(answer) as (url, _):
            bot = {"name": "bot", "type": "twilio", "url": url, **settings}
            case = scenario(caller=script(*lines), metrics=metrics)
            return project.run(project.suite(bot, case, mode="voice", models={"stt": stt}))[
                "calls"
            ][0]

    return make


DEAD_AIR = {"name": "dead air", "type": "dead_air", "max_ms": 2500}


@pytest.mark.real_time
@pytest.mark.patient_caller
def test_the_caller_stays_for_the_answer_after_a_filler_and_the_silence_fails(call_in_bursts):
    transcripts = "Hello", "One moment.", "It ships tomorrow."
    call = call_in_bursts(4, [0.4], transcripts, [DEAD_AIR, contains("tomorrow")], max_pause_s=1)
    assert [score["status"] for score in call["metrics"].values()] == ["fail", "pass"]
    [reply] = call["replies"]
    assert reply["answer_ms"] - reply["latency_ms"] == pytest.approx(4500, abs=300)


@pytest.mark.real_time
@pytest.mark.patient_caller
def test_a_reply_with_a_three_second_pause_is_one_reply(call_in_bursts):
    call = call_in_bursts(3, [0.4, 0.4], None, [DEAD_AIR])
    assert [turn["speaker"][0] for turn in call["turns"]] == list("caaca")
    assert (len(call["latencies_ms"]), call["notes"], call["outcome"]) == (2, [], "fail")


@pytest.mark.real_time
def test_a_caller_that_talks_into_a_reply_says_so(call_in_bursts):
    talk_over = {"name": "talk over", "type": "talk_over"}
    call = call_in_bursts(1.5, [0.4, 1.5], None, [talk_over])
    assert "out of step from turn 2" in call["notes"][0]
    assert (len(call["latencies_ms"]), call["outcome"] != "fail") == (1, True)


def test_the_answer_is_timed_in_a_streamed_text_reply(project):
    code = """
        import time

        def reply(text):
            yield "One moment, please. "
            time.sleep(0.5)
            yield "It ships tomorrow."
    """
    metric = {"name": "answer", "type": "latency", "until": "answer", "max_ms": 450}
    call = project.call(project.python_agent(code), metrics=[metric])
    [reply] = call["replies"]
    assert reply["answer_ms"] - reply["latency_ms"] >= 450
    assert (call["outcome"], call["metrics"]["answer"]["value"]) == ("fail", reply["answer_ms"])
