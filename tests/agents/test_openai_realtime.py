import json
import threading
from contextlib import contextmanager, suppress

import pytest
from openai.types.realtime import RealtimeClientEvent
from pydantic import TypeAdapter
from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.support.project import said, voicelab

CLIENT_EVENT = TypeAdapter(RealtimeClientEvent)
USAGE = {"input_tokens": 30, "output_tokens": 5}


def done(*output, **more):
    response = {"status": "completed", "output": list(output), "usage": USAGE, **more}
    return {"type": "response.done", "response": response}


def words(text):
    return [{"type": "response.output_text.delta", "delta": text}, done()]


@contextmanager
def realtime(answer):
    """Serve a fake Realtime API that validates each message and replies with `answer(message)`."""
    received = []

    def converse(socket):
        received.append(socket.request)
        if "OpenAI-Beta" in socket.request.headers:
            return
        with suppress(ConnectionClosed):
            for message in map(json.loads, socket):
                CLIENT_EVENT.validate_python(message)
                received.append(message)
                is_set_up = message["type"] == "session.update"
                for event in [{"type": "session.updated"}] if is_set_up else answer(message):
                    socket.send(json.dumps(event))

    with serve(converse, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1", received
        server.shutdown()


def agent(address):
    return {
        "name": "rt",
        "type": "openai-realtime",
        "model": "m",
        "prompt": "Hi.",
        "api_base": address,
    }


def in_turn(*responses):
    left = list(responses)
    return lambda message: left.pop(0) if message["type"] == "response.create" else []


def test_a_text_call_runs_a_tool_and_sends_no_key_to_a_custom_server(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine-0123456789")
    use = {"type": "function_call", "name": "t", "call_id": "1", "arguments": '{"a": 1}'}
    with realtime(in_turn([{"type": "unknown"}, done(use)], words("hello"))) as (address, received):
        call = project.call(agent(address), tools=[{"name": "t", "mock": {"returns": "ok"}}])
    assert (call["outcome"], said(call), call["cost_usd"]) == ("pass", ["Hello", "hello"], None)
    assert call["tool_calls"][0]["arguments"] == {"a": 1}
    assert received[-2]["item"] == {"type": "function_call_output", "call_id": "1", "output": "ok"}
    assert "Authorization" not in received[0].headers


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([{"type": "error", "error": {"message": "Too long."}}], "Too long."),
        (
            [done(status="failed", status_details={"error": {"code": "insufficient_quota"}})],
            "quota",
        ),
        (["nonsense"], "not a Realtime event"),
    ],
)
def test_a_refusal_is_an_error_with_the_servers_reason(project, events, reason):
    with realtime(in_turn(events)) as (address, _):
        call = project.call(agent(address))
    assert call["outcome"] == "error"
    assert reason in call["reason"]


def test_a_fine_voicing_test_case_runs_as_it_stands(project, server, shared):
    original = shared / "data/fine-voicing/test-suites/test.example.json"

    def model(request):
        judges = "Reply with one JSON object" in request["messages"][-1]["content"]
        reply = {"reason": "Fine.", "score": 5, "verdict": "pass"}
        return json.dumps(reply) if judges else f"Question {len(request['messages'])}?"

    server.model("gpt-4o-mini", model)
    done = voicelab("run", original, cwd=project.folder)
    assert (done.returncode, "OPENAI_API_KEY is not set" in done.stderr) == (2, True)
    with realtime(in_turn(words("One."), words("Two."))) as (address, received):
        server.websocket_url = address
        variables = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-test-123456789"}
        done = voicelab("run", original, "--json", cwd=project.folder, **variables)
    [call] = json.loads(done.stdout)["calls"]
    assert (call["outcome"], len(call["turns"])) == ("pass", 4), call["reason"]
    assert received[0].headers["Authorization"] == "Bearer sk-test-123456789"
