"""Tests overlapping speech in real time, against an agent on a real socket."""

import itertools
import time

import numpy as np
import pytest
import soundfile

from tests.support.phone import CLEAR, media, phone_bot
from tests.support.project import contains, said, scenario, script
from tests.support.sound import RATE, bursts, quiet, tone
from voicelab_gui.audio.frames import encode_wav
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.callers.persona_habits import HABIT_PROBABILITIES

pytestmark = pytest.mark.real_time


def metric(kind, **settings):
    return {"name": kind, "type": kind, **settings}


def statuses(call):
    return {name: score["status"] for name, score in call["metrics"].items()}


@pytest.fixture
def line(project):
    def recorded(*sounds, **more):
        path = project.folder / f"{len(list(project.folder.iterdir()))}.wav"
        soundfile.write(path, np.concatenate(sounds), RATE)
        return {"text": "Hello", "audio": path.name, **more}

    return recorded


@pytest.fixture
def call(project, monkeypatch, patient_timing):
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )

    def make(bot, lines, metrics, suite=None, **fields):
        with bot as (url, project.received):
            agent = {"name": "phone", "type": "twilio", "url": url, "end_of_turn_s": 0.6}
            case = scenario(caller=script(*lines), metrics=metrics, **fields)
            path = project.suite(agent, case, mode="voice", models={"stt": None}, **suite or {})
            return project.run(path)["calls"][0]

    return make


def in_turn(*lengths):
    left = itertools.chain(lengths, itertools.repeat(None))
    return lambda socket: (seconds := next(left)) and socket.send(media(seconds))


@pytest.mark.parametrize("yields", [True, False])
def test_an_agent_that_yields_passes_and_one_that_ignores_the_caller_fails(call, line, yields):
    stop = (lambda socket: socket.send(CLEAR)) if yields else None
    bot = phone_bot(in_turn(3.5, 0.5), on_speech=stop, speech_ms=300)
    lines = [line(tone(0.2)), line(tone(1), manner="interruption", after_s=0.8)]
    result = call(
        bot, lines, [metric("yields"), metric("latency", max_ms=1000), metric("talk_over")]
    )
    assert result["outcome"] == ("pass" if yields else "fail"), result["reason"]
    assert result["metrics"]["yields"]["value"] == pytest.approx(300 if yields else 3200, abs=120)
    assert statuses(result)["talk_over"] == statuses(result)["latency"] == "pass"
    answer, interruption = result["turns"][1:3]
    assert interruption["manner"] == "interruption"
    assert interruption["start"] - answer["start"] == pytest.approx(0.8, abs=0.1)
    assert len(result["turns"]) == (4 if yields else 3)


@pytest.mark.parametrize("stops", [True, False])
def test_stopping_for_a_backchannel_fails(call, line, stops):
    bot = phone_bot(in_turn(2.5), on_speech=(lambda socket: socket.send(CLEAR)) if stops else None)
    lines = [line(tone(0.4)), line(tone(0.3), manner="backchannel", after_s=0.6)]
    result = call(bot, lines, [metric("backchannel")])
    assert statuses(result) == {"backchannel": "fail" if stops else "pass"}
    assert len(result["latencies_ms"]) == 1


def test_answering_in_a_pause_is_talking_over(call, line):
    halting = line(tone(0.4), quiet(0.9), tone(0.5))
    result = call(
        phone_bot(in_turn(1.6)), [halting], [metric("talk_over"), metric("latency", max_ms=900)]
    )
    assert statuses(result) == {"talk_over": "fail", "latency": "not_applicable"}
    assert [turn["speaker"] for turn in result["turns"]] == ["caller", "agent"]


def test_keys_a_silence_and_an_aside_keep_a_script_in_step(call, line, project):
    lines = [{"keys": "1 #"}, {"silence_s": 1.5}, line(tone(0.3), manner="aside"), line(tone(0.3))]
    result = call(
        phone_bot(in_turn(0.3, None, 0.3)),
        lines,
        [metric("dead_air", max_ms=900), metric("latency", max_ms=900)],
    )
    assert result["outcome"] == "pass", result["reason"]
    assert [m["dtmf"]["digit"] for m in project.received if m["event"] == "dtmf"] == ["1", "#"]
    assert [turn["manner"] for turn in result["turns"]] == ["keys", "turn", "aside", "turn", "turn"]
    assert result["turns"][2]["start"] - result["turns"][1]["end"] > 1.5


def test_a_slow_greeting_a_gap_and_distortion_are_each_measured(call, line):
    loud = (5 * tone(0.5, rate=8000)).clip(-1, 1)
    sound = np.concatenate([np.zeros(4000), loud, np.zeros(4000), loud])
    bot = phone_bot(in_turn(0.5), greet=lambda socket: socket.send(media(sound)))
    metrics = [
        metric("greeting", max_ms=400),
        metric("dead_air"),
        metric("clipping"),
        metric("talk_ratio", max_percent=70),
    ]
    result = call(bot, [line(tone(0.5))], metrics, first_speaker="agent")
    values = {name: score["value"] for name, score in result["metrics"].items()}
    assert statuses(result) == {
        "greeting": "fail",
        "dead_air": "pass",
        "clipping": "fail",
        "talk_ratio": "fail",
    }
    assert values["greeting"] == result["timing"]["greeting_ms"] == pytest.approx(515, abs=30)
    assert values["talk_ratio"] == pytest.approx(75, abs=2)


def test_a_machine_that_falls_behind_gives_an_error_not_a_failure(project, line, monkeypatch):
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )

    def stall(update):
        event = getattr(update, "event", None)
        if event and event.kind == "turn_ended" and event.turn == 0:
            time.sleep(0.8)

    with phone_bot(in_turn(0.3), quiet_ms=600) as (url, _):
        case = scenario(caller=script(line(tone(0.3))), metrics=[metric("latency", max_ms=900)])
        suite = project.suite(
            {"name": "p", "type": "twilio", "url": url}, case, mode="voice", models={"stt": None}
        )
        [result] = project.run(suite, stall)["calls"]
    assert result["latencies_ms"][0] > 900
    assert (result["outcome"], result["timing"]["trusted"]) == ("error", False)
    assert "Timing is unreliable: this machine ran" in result["reason"]


def test_the_agent_hears_the_line_and_the_timing_is_from_the_clean_track(call, line, project):
    noisy = {"name": "street", "noise": "white", "snr_db": 35, "telephone": True}
    result = call(
        phone_bot(in_turn(0.3)),
        [line(tone(0.5))],
        [metric("latency", max_ms=900)],
        {"matrix": {"lines": [noisy]}},
    )
    folder = project.last_run.path / "calls" / result["id"]
    clean, heard = (soundfile.read(folder / name)[0] for name in ("caller.wav", "line.wav"))
    assert (result["scenario"], result["outcome"], len(clean)) == (
        "hello [street]",
        "pass",
        len(heard),
    )
    assert not clean[-8000:].any()
    assert heard[-8000:].std() > 0.002
    [(start, end)] = bursts(folder / "caller.wav")
    assert (result["turns"][0]["start"], result["turns"][0]["end"]) == pytest.approx(
        (start, end), abs=0.004
    )


def test_an_interrupted_text_agent_keeps_its_intended_played_and_heard_text(
    project, server, monkeypatch, patient_timing
):
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )
    code = "def reply(text):\n    return 'one two three four five six seven eight'\n"
    speech = server.model("voice", lambda request: encode_wav(tone(len(request["input"]) / 10)))
    models = {"tts": speech, "stt": server.model("listener", "what was heard")}
    lines = [{"text": "Wait [pause 0.2] a moment", "manner": "interruption", "after_s": 0.7}]
    case = scenario(
        first_speaker="agent",
        caller=script(*lines),
        metrics=[contains("12345678"), metric("yields")],
    )
    suite = project.suite(project.python_agent(code), case, mode="voice", models=models, repeats=2)
    result = project.run(suite)["calls"][0]
    first = result["turns"][0]
    assert first["intended"].endswith("eight") and first["heard"] == "what was heard"
    assert first["text"] in ("one two three", "one two", "one two three four")
    assert said(result)[1:] == ["Wait a moment", first["intended"]]
    assert statuses(result) == {"says 12345678": "pass", "yields": "not_applicable"}
    spoken = [request["input"] for request in server.requests["voice"]]
    assert (spoken.count("Wait"), spoken.count("a moment")) == (1, 1)


def test_a_persona_interrupts_by_itself(project, server, monkeypatch, patient_timing):
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )
    monkeypatch.setitem(HABIT_PROBABILITIES, "often", 1)
    models = {
        "tts": server.model("voice", encode_wav(tone(0.8))),
        "stt": None,
        "caller": server.model("caller", "Hello there", "Goodbye."),
    }
    caller = {"type": "simulated", "goal": "Talk.", "persona": {"name": "P", "interrupts": "often"}}
    with phone_bot(in_turn(9, 0.3, 0.3), on_speech=lambda socket: socket.send(CLEAR)) as (url, _):
        case = scenario(caller=caller, metrics=[metric("yields")])
        [result] = project.run(
            project.suite(
                {"name": "p", "type": "twilio", "url": url}, case, mode="voice", models=models
            )
        )["calls"]
    assert result["outcome"] == "pass", result["reason"]
    assert said(result, "caller") == ["Hello there", "Sorry, can I stop you there?", "Goodbye."]
