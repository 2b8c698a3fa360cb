import asyncio
import json
import time
from contextlib import suppress

import pytest

from tests.support.model_server import Refusal, Stream, tool_call
from tests.support.project import contains, judge, model_agent, said, scenario, script
from tests.support.sound import bursts, quiet, tone
from voicelab_gui.audio.frames import encode_wav
from voicelab_gui.config.models.providers import LanguageModel, TextToSpeech
from voicelab_gui.core.errors import CallFaultError, InputError
from voicelab_gui.providers.base import ChatRequest, make_null_meter
from voicelab_gui.providers.pool import ModelPool

KEY = "sk-test-0123456789"
QUICK_REPLY = {"name": "quick", "type": "latency", "max_ms": 1900}


def stored_text(project):
    return "".join(path.read_text() for path in project.last_run.path.rglob("*.json*"))


def test_sparse_interleaved_tool_calls_come_out_whole(project, server):
    def part(index, arguments, **first):
        function = {"arguments": arguments, **({"name": first["name"]} if first else {})}
        return {
            "tool_calls": [
                {"index": index, "id": first.get("id"), "type": "function", "function": function}
            ]
        }

    fragments = [
        part(2, '{"a"', id="x", name="first"),
        part(5, '{"b"', id="y", name="second"),
        part(2, ": 1}"),
        part(5, ": 2}"),
    ]
    agent = model_agent(server.model("agent", Stream(fragments, "tool_calls"), "Hello"))
    call = project.call(
        agent, tools=[{"name": "first"}, {"name": "second", "mock": {"returns": 7}}]
    )
    assert call["tool_calls"] == [
        {"name": "first", "arguments": {"a": 1}, "result": {"status": "ok"}},
        {"name": "second", "arguments": {"b": 2}, "result": 7},
    ]
    assert [m["tool_call_id"] for m in server.requests["agent"][1]["messages"][-2:]] == ["x", "y"]


def test_rate_limits_are_waited_out_and_not_charged_to_the_agent(project, server):
    asked = []

    def limited(request):
        asked.append(time.monotonic())
        return (
            Refusal(429, "rate_limit_exceeded", headers={"Retry-After": "2"})
            if len(asked) < 3
            else "Hello"
        )

    call = project.call(model_agent(server.model("agent", limited)), metrics=[QUICK_REPLY])
    assert call["outcome"] == "pass", call["reason"]
    assert min(asked[1] - asked[0], asked[2] - asked[1]) >= 2
    assert ["rate limited" in wait.reason for wait in project.events("waited")] == [True, True]


@pytest.mark.parametrize(
    ("answer", "requests", "cause"),
    [
        (Refusal(429, headers={"Retry-After": "0.01"}), 2, "is rate limited after 2 attempts"),
        (Refusal(429, headers={"Retry-After": "600"}), 1, "is rate limited"),
        (Refusal(429, headers={"Retry-After": "86400"}), 1, "is used up"),
        (Refusal(500, message="on fire"), 2, "on fire"),
        (Refusal(400, message="bad tool"), 1, "bad tool"),
        (Refusal(404), 1, "ends in /v1"),
        (b"<html>Please log in</html>", 1, "not a chat completion"),
        (Stream([{"content": "It costs"}], finish=None), 1, "Stream ended before"),
        (lambda request: time.sleep(3), 2, "timeout_s"),
    ],
)
def test_a_providers_failure_is_an_error_and_never_a_fail(project, server, answer, requests, cause):
    agent = model_agent(server.model("agent", answer, retries=1, timeout_s=1.5))
    call = project.call(agent, reply_timeout_s=0.2)
    assert call["outcome"] == "error"
    assert cause in call["reason"]
    assert len(server.requests["agent"]) == requests


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (Refusal(429, "insufficient_quota"), "quota for openai/agent"),
        (
            Refusal(401, "invalid_api_key", f"Incorrect key {KEY}"),
            "refused the key. Check SHOP_KEY",
        ),
    ],
)
def test_a_spent_quota_or_bad_key_stops_the_run_and_keeps_results(project, server, refusal, cause):
    project.write(".env", f"SHOP_KEY={KEY}")
    agent = model_agent(server.model("agent", "Hello", refusal, api_key_env="SHOP_KEY"))
    summary = project.run(
        project.suite(agent, *(scenario(f"s{n}") for n in range(20)), concurrency=1)
    )
    assert len(server.requests["agent"]) == 2
    assert summary["counts"] == {"pass": 1, "fail": 0, "invalid": 0, "error": 19}
    assert all(cause in reason for reason in (summary["stopped"], summary["calls"][-1]["reason"]))
    assert server.keys == {KEY}
    assert KEY not in stored_text(project)


def test_a_judges_refused_key_stops_the_run_too(project, server):
    models = {"judge": server.model("judge", Refusal(401))}
    suite = project.suite(
        None,
        scenario(metrics=[judge(), contains("hello")]),
        models=models,
        repeats=5,
        concurrency=1,
    )
    summary = project.run(suite)
    assert (summary["counts"]["error"], len(server.requests["judge"])) == (5, 1)
    assert summary["calls"][0]["metrics"]["says hello"]["status"] == "pass"


def test_a_key_that_comes_back_in_an_error_or_a_reply_is_hidden(project, server, monkeypatch):
    monkeypatch.setenv("SHOP_PASS", KEY)
    answers = (f"Hello {KEY}", Refusal(400, message=f"Bad header {KEY}"))
    call = project.call(
        model_agent(server.model("agent", *answers, api_key_env="SHOP_PASS")),
        caller=script("a", "b"),
    )
    assert "Bad header [hidden]" in call["reason"]
    assert KEY not in stored_text(project)


def test_requests_are_not_passed_to_the_litellm_loggers_of_other_code(server, monkeypatch):
    import litellm
    from litellm.integrations.custom_logger import CustomLogger

    logged = []

    class Logger(CustomLogger):
        async def async_log_success_event(self, kwargs, *args, **more):
            logged.append(kwargs["model"])

        async_log_failure_event = async_log_success_event

    # litellm copies its callbacks into several other lists, which must be restored too.
    for name, value in list(vars(litellm).items()):
        if name.endswith(("callback", "callbacks")) and isinstance(value, list):
            monkeypatch.setattr(litellm, name, [])
    litellm.callbacks.append(Logger())
    messages, meter = [{"role": "user", "content": "Hi"}], make_null_meter("agent")

    async def send_requests():
        other = server.model("other", "Hello") | {"messages": messages, "api_key": KEY}
        await litellm.acompletion(**other)
        chat = ModelPool().chat(LanguageModel(**server.model("ours", "a", "b", Refusal(400))))
        for on_text in (None, lambda text: None, None):
            with suppress(CallFaultError):
                await chat.reply(ChatRequest(messages), meter, on_text)
        speech = TextToSpeech(**server.model("speaker", encode_wav(tone(0.1))))
        await ModelPool().synthesiser(speech).speak("Hi", "echo", meter)
        await litellm.acompletion(**other)
        async with asyncio.timeout(20):
            while logged.count("other") < 2:  # litellm calls its loggers in the background.
                await asyncio.sleep(0.02)

    asyncio.run(send_requests())
    assert (logged, len(server.requests["ours"])) == (["other", "other"], 3)


def test_the_openai_key_is_not_sent_to_another_server(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert project.call(model_agent(server.model("agent", "Hello")))["outcome"] == "pass"
    assert KEY not in server.keys


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"model": "openai/x", "api_key_env": "UNSET_KEY"}, "UNSET_KEY is not set"),
        ({"model": "openai/x"}, "OPENAI_API_KEY is not set"),
        ({"model": "mystery"}, "openai/mystery"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_anything_runs(project, settings, advice):
    with pytest.raises(InputError, match=advice):
        project.call(model_agent(settings))
    assert not (project.folder / "runs").exists()


def test_a_server_needs_no_provider_before_its_models_name(project, server):
    settings = server.model("my-model", "Hello") | {"model": "my-model"}
    assert project.call(model_agent(settings))["outcome"] == "pass"


def test_a_server_that_is_not_running_is_named(project, server):
    settings = server.model("agent", "Hello", retries=0)
    server.shutdown()
    server.server_close()
    assert f"{server.url} could not be reached" in project.call(model_agent(settings))["reason"]


def test_cost_is_computed_where_the_price_is_known_and_otherwise_unknown(project, server):
    unknown = project.call(model_agent(server.model("agent", "Hello")))
    assert (unknown["cost_usd"], unknown["tokens"]) == (None, {"input": 100, "output": 10})
    known = project.call(model_agent(server.model("gpt-4o-mini", "Hello")))
    assert known["cost_usd"] == pytest.approx(100 * 0.15e-6 + 10 * 0.6e-6)


def test_a_model_agent_streams_and_is_given_its_context(project, server):
    agent = model_agent(server.model("agent", "Hello to you"), greeting="Good day.")
    call = project.call(agent, first_speaker="agent", agent_context={"branch": "Elm"})
    assert said(call) == ["Good day.", "Hello", "Hello to you"]
    assert sum(event.turn == 2 for event in project.events("text_arrived")) >= 3
    [request] = server.requests["agent"]
    assert "branch: Elm" in request["messages"][0]["content"]


def test_a_tool_can_hang_up_and_endless_tool_calls_are_stopped(project, server):
    agent = model_agent(server.model("agent", "Hello", tool_call("bye")))
    call = project.call(
        agent, caller=script("a", "b", "c"), tools=[{"name": "bye", "ends_call": True}]
    )
    assert (said(call), call["ended"]["by"]) == (["a", "Hello", "b"], "agent")
    call = project.call(model_agent(server.model("agent", tool_call("unheard_of"))))
    assert (call["outcome"], len(call["tool_calls"])) == ("fail", 10)
    assert "no tool called" in json.dumps(call["tool_calls"][0]["result"])


def test_litellm_models_can_speak_and_listen(project, server):
    models = {
        "tts": server.model("speaker", encode_wav(tone(0.4)), agent_voice="nova"),
        "stt": server.model("listener", "yellow", "you said yellow"),
    }
    [call] = project.run(project.suite(mode="voice", models=models))["calls"]
    assert [(turn["text"], turn["heard"]) for turn in call["turns"]] == [
        ("Hello", "yellow"),
        ("You said yellow", "you said yellow"),
    ]
    assert call["outcome"] == "fail"  # The agent acted on what it heard.
    assert [request["voice"] for request in server.requests["speaker"]] == ["echo", "nova"]
    [(_, asked)], [(answered, _)] = (
        bursts(project.last_run.path / track) for track in call["tracks"].values()
    )
    assert call["latencies_ms"] == [pytest.approx(1000 * (answered - asked), abs=6)]


def test_a_voice_that_comes_out_silent_is_not_the_agents_failure(project, server):
    models = {"tts": server.model("speaker", encode_wav(quiet(0.2))), "stt": None}
    [call] = project.run(project.suite(mode="voice", models=models))["calls"]
    assert (call["outcome"], "turn was silent" in call["reason"]) == ("error", True)


def test_two_streamed_calls_at_one_index_stay_two(project, server):
    def use(call_id, day):
        function = {"name": "book", "arguments": json.dumps({"day": day})}
        return {
            "tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]
        }

    agent = model_agent(
        server.model("agent", Stream([use("a", 1), use("b", 2)], "tool_calls"), "Hello")
    )
    call = project.call(agent, tools=[{"name": "book"}])
    assert [each["arguments"] for each in call["tool_calls"]] == [{"day": 1}, {"day": 2}]


@pytest.mark.parametrize(
    "ending",
    [
        Stream([{"content": "Hello"}], "error"),
        Stream([{"content": "Hello"}, 'event: error\ndata: {"error": {"message": "overloaded"}}']),
        Stream([{"content": "Hello"}, 'event: error\ndata: {"message": "overloaded"}']),
        Stream([{"content": "Hello"}, "event: error\ndata: overloaded"]),
        Stream([{"content": "Hello"}, 'data: {"object": "error", "message": "overloaded"}']),
    ],
)
@pytest.mark.parametrize("provider", ["openai", "hosted_vllm"])
def test_an_error_inside_a_models_stream_is_an_error(project, server, ending, provider):
    agent = model_agent(server.model("agent", ending), model=f"{provider}/agent")
    assert project.call(agent)["outcome"] == "error"


def test_the_timeout_applies_to_a_stream_that_trickles_in(project, server):
    endless = Stream([{"content": "a"}] * 10_000, pause=0.05)
    call = project.call(model_agent(server.model("agent", endless, timeout_s=0.5)))
    assert (call["outcome"], "timeout_s" in call["reason"]) == ("error", True)


@pytest.mark.parametrize(
    ("message", "expected_requests"),
    [("Rate limit reached on requests per day (RPD): Limit 200", 1), ("Slow down", 5)],
)
def test_a_quota_that_does_not_come_back_stops_the_run(project, server, message, expected_requests):
    agent = model_agent(server.model("agent", Refusal(429, "rate_limit", message), retries=0))
    summary = project.run(project.suite(agent, repeats=20, concurrency=1))
    assert (len(server.requests["agent"]), "quota" in summary["stopped"]) == (
        expected_requests,
        True,
    )
