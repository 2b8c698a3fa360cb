import json

import pytest
import soundfile

from tests.support.phone import media, phone_bot
from tests.support.project import scenario, script
from tests.support.sound import RATE, bursts, tone
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.core.errors import InputError

pytestmark = pytest.mark.real_time

QUICK = {"name": "quick", "type": "latency", "max_ms": 5000}


@pytest.fixture
def call(project, server, monkeypatch, patient_timing):
    # Silero finds no speech in a tone, so use the level detector that a minimal install has.
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )
    soundfile.write(project.folder / "line.wav", tone(0.4), RATE)
    line = {"text": "Hello?", "audio": "line.wav"}

    def make(url, **fields):
        agent = {"name": "phone", "type": "twilio", "url": url}
        case = scenario(**{"caller": script(line, line), "metrics": [QUICK], **fields})
        models = {"stt": None, "tts": server.model("unused")}
        return project.run(project.suite(agent, case, mode="voice", models=models))["calls"][0]

    return make


def test_a_scripted_call_is_made_and_timed_from_its_tracks(call, project):
    def answer(socket):
        socket.send(media(0.5))
        socket.send(json.dumps({"event": "mark", "mark": {"name": "done"}}))

    tool = {"name": "tool", "type": "tool_called", "tool": "any"}
    with phone_bot(answer) as (url, received):
        result = call(url, metrics=[QUICK, tool])
    assert [turn["speaker"] for turn in result["turns"]] == ["caller", "agent"] * 2
    assert (result["outcome"], result["metrics"]["tool"]["status"]) == ("error", "error")
    asked, answered = (bursts(project.last_run.path / track) for track in result["tracks"].values())
    gaps = [
        1000 * (reply[0] - question[1]) for question, reply in zip(asked, answered, strict=True)
    ]
    assert result["latencies_ms"] == pytest.approx(gaps, abs=6)
    assert min(gaps) >= 285
    events = [message["event"] for message in received if message["event"] != "media"]
    assert events == ["connected", "start", "mark", "mark", "stop"]
    assert [m["sequenceNumber"] for m in received[1:]] == [str(n) for n in range(1, len(received))]


def test_an_agent_that_hangs_up_is_heard_to_the_end(call):
    with phone_bot(lambda socket: (socket.send(media(1)), socket.close())) as (url, _):
        result = call(url, caller=script({"text": "Hello?", "audio": "line.wav"}))
    assert (result["outcome"], result["ended"]["by"], len(result["turns"])) == ("pass", "agent", 2)
    assert result["turns"][1]["end"] - result["turns"][1]["start"] == pytest.approx(1, abs=0.02)


def test_hanging_up_in_place_of_a_first_reply_fails(call):
    with phone_bot(lambda socket: socket.close(), greet=lambda it: it.send(media(0.3))) as (url, _):
        result = call(url, first_speaker="agent")
    assert (result["outcome"], "without ever replying" in result["reason"]) == ("fail", True)


def test_endless_audio_is_ended_by_the_time_limit(call):
    with phone_bot(lambda socket: socket.send(media(120))) as (url, _):
        result = call(url, time_limit_s=3)
    assert (result["ended"]["reason"], result["outcome"]) == ("time_limit", "error")


@pytest.mark.parametrize(
    ("answer", "outcome", "cause"),
    [
        (lambda socket: None, "fail", "was silent"),
        (lambda socket: socket.send("hello"), "error", "not a Media Streams message"),
        (lambda socket: socket.close(1011), "error", "dropped"),
    ],
)
def test_silence_fails_and_a_broken_line_is_an_error(call, answer, outcome, cause):
    with phone_bot(answer) as (url, _):
        result = call(url, reply_timeout_s=1)
    assert (result["outcome"], cause in result["reason"]) == (outcome, True), result["reason"]


def test_an_agent_that_is_not_running_is_an_error(call):
    with phone_bot(None) as (url, _):
        pass
    result = call(url)
    assert (result["outcome"], "Could not connect" in result["reason"]) == ("error", True)


def test_a_twilio_agent_cannot_take_a_text_call(project):
    suite = project.suite(
        {"name": "phone", "type": "twilio", "url": "ws://127.0.0.1"}, mode="voice"
    )
    with pytest.raises(InputError, match="takes only voice calls"):
        project.run(suite, mode="text")


def test_hanging_up_in_the_middle_of_the_last_line_does_not_pass(call, project):
    soundfile.write(project.folder / "long.wav", tone(1.5), RATE)
    lines = script(
        {"text": "Hello?", "audio": "line.wav"}, {"text": "My PIN?", "audio": "long.wav"}
    )
    turns = []

    def on_speech(socket):
        turns.append(socket)
        if len(turns) == 2:
            socket.close()

    metrics = [{"name": "talks", "type": "talk_ratio", "max_percent": 100}]
    with phone_bot(lambda socket: socket.send(media(0.3)), on_speech=on_speech) as (url, _):
        result = call(url, caller=lines, metrics=metrics)
    assert (result["outcome"], "1 line left" in result["reason"]) == ("error", True)
