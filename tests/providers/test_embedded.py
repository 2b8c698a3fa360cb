import asyncio

import pytest

from tests.support.project import contains, judge, model_agent, said, scenario, script
from voicelab_gui.config.models.providers import TextToSpeech
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.providers.local.catalogue import get_model_folder
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.pool import ModelPool

pytestmark = pytest.mark.embedded
SMALL = {"model": "local/smollm2-360m"}


def test_a_download_states_its_size_and_progress_and_happens_once(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELAB_CACHE", str(tmp_path))
    steps = []
    for _ in range(2):
        folder = download_model(
            "tiny",
            "openai/whisper-tiny",
            "main",
            ["tokenizer.json"],
            lambda *step: steps.append(step),
        )
        assert steps[-1] == ("Downloading tiny (2 MB)", 1.0)
    assert steps.count(("Downloading tiny (2 MB)", 0.0)) == 1
    assert [path.name for path in folder.iterdir()] == ["tokenizer.json"]


def test_a_cache_that_cannot_be_written_stops_the_run_with_the_reason(project, monkeypatch):
    monkeypatch.setenv("VOICELAB_CACHE", str(project.write("a-file", "")))
    summary = project.run(project.suite(model_agent({"model": "local/smollm2-135m"})))
    assert summary["counts"]["error"] == 1
    assert "Could not download local/smollm2-135m" in summary["stopped"]


def test_a_model_agent_transcribes_replies_and_speaks(project):
    agent = model_agent(SMALL, prompt="Answer in one short sentence.", temperature=0, max_tokens=20)
    question = scenario(
        caller=script("What is the capital of France?"), metrics=[contains("Paris", as_heard=True)]
    )
    [call] = project.run(project.suite(agent, question, mode="voice"))["calls"]
    assert call["outcome"] == "pass", call
    assert "capital of France" in call["turns"][0]["heard"]
    assert call["cost_usd"] == 0
    assert call["tokens"]["output"] > 0


def test_the_embedded_model_calls_tools_within_their_schema(project):
    parameters = {
        "type": "object",
        "properties": {"city": {"enum": ["Oslo", "Rome"]}},
        "required": ["city"],
    }
    tool = {
        "name": "weather",
        "description": "Get the weather in a city.",
        "parameters": parameters,
    }
    agent = model_agent(
        SMALL, prompt="Always use the weather tool first.", temperature=0, max_tokens=40
    )
    call = project.call(
        agent, caller=script("Use the tool weather for the city Rome."), tools=[tool]
    )
    assert [(each["name"], each["arguments"]) for each in call["tool_calls"]] == [
        ("weather", {"city": "Rome"})
    ]
    assert not said(call, "agent")[0].startswith("{")


def test_the_embedded_judge_answers_but_decides_nothing(project):
    call = project.call(
        models={"judge": SMALL}, metrics=[judge(), judge("clear", scale={"threshold": 3})]
    )
    assert call["outcome"] == "error"
    assert "Only advisory" in call["reason"]
    for score in call["metrics"].values():
        assert score["advisory"]
        assert score["status"] != "error", score


def test_any_gguf_file_can_be_named_and_a_prompt_too_long_is_an_error(project):
    project.call(model_agent(SMALL, max_tokens=1))
    own = {"model": f"local/{get_model_folder(SMALL['model']) / 'model.gguf'}"}
    call = project.call(model_agent(own, prompt="word " * 9000))
    assert call["outcome"] == "error"
    assert "context size" in call["reason"]


def test_queueing_for_a_busy_model_is_reported_as_waiting():
    synthesiser, waits = ModelPool().synthesiser(TextToSpeech()), []
    voice = synthesiser.choose_voice(None, "agent")
    meter = UsageMeter(
        "tts", lambda usage: None, lambda waited_s, remaining_s, reason: waits.append(reason)
    )

    async def both():
        return await asyncio.gather(
            *(synthesiser.speak("Good morning to you all.", voice, meter) for _ in "ab")
        )

    first, second = asyncio.run(both())
    assert len(first) == len(second) > 16_000
    assert "was busy" in waits[-1]
