import asyncio
import json

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from tests.support.project import contains, said, script
from tests.support.standins.bot import KEY, StandIn
from tests.support.standins.calling import LOOKS_UP, build_run, execute_call
from tests.support.terminal import voicelab_here
from voicelab_gui.config.models.placeholders import fill_placeholders, fill_url_placeholders


@pytest.fixture
def call(project):
    """Return a function that calls a server whose handler is `answer(request, body)`.

    The function returns the call's summary and the request bodies that the server received.
    """

    def make(answer, agent=None, lines=("Hello",), **fields):
        class Server(StandIn):
            def routes(self):
                return [web.route("*", "/{any:.*}", self.handle)]

            async def handle(self, request):
                self.received.append(
                    body := await request.json() if request.can_read_body else None
                )
                reply = answer(request, body)
                reply = await reply if asyncio.iscoroutine(reply) else reply
                return reply if isinstance(reply, web.Response) else web.json_response(reply)

        async def run_call():
            async with Server().serving() as server:
                settings, overrides = json.loads(
                    json.dumps([agent or {}, fields]).replace("SERVER", server.url)
                )
                settings = {"type": "http", "url": server.url, **settings}
                more = {"caller": script(*lines), "metrics": [contains("hello")], **overrides}
                return await execute_call(
                    build_run(project, settings, "text", **more)
                ), server.received

        return asyncio.run(run_call())

    return make


def respond_with(kind, text):
    return lambda *_: web.Response(text=text, content_type=kind)


@pytest.mark.parametrize(
    ("answer", "path"),
    [
        (lambda *_: {"a": [{"b": "hello you"}]}, "a[0].b"),
        (lambda *_: [{"text": "hello"}, {"image": "x"}, {"text": "you"}], "[].text"),
        (respond_with("text/plain", "hello you"), "reply"),
        (
            respond_with("application/x-ndjson", '{"t": "hello"}\n\n{"t": " you"}\n{"done": true}'),
            "t",
        ),
        (
            respond_with(
                "text/event-stream",
                ': hi\r\n\r\ndata: {"t":\r\ndata: "hello"}\r\n\r\ndata:  you\r\n\r\n'
                "data: [DONE]\r\n\r\n",
            ),
            "t",
        ),
    ],
)
def test_each_shape_of_answer_is_read(call, answer, path):
    result, _ = call(answer, {"reply_path": path})
    assert (result["outcome"], said(result, "agent")) == ("pass", ["hello you"]), result["reason"]


def test_the_session_history_context_and_key_are_sent_and_the_key_is_not_kept(
    call, monkeypatch, project
):
    monkeypatch.setenv("DESK", KEY)
    agent = {
        "body": {"s": "{{session_id}}", "all": "{{history}}", "for": "id {{context.id}}"},
        "headers": {"Authorization": "Bearer {{env.DESK}}"},
        "session_path": "id",
    }
    result, bodies = call(
        lambda request, _: {"reply": f"hello {request.headers['Authorization']}", "id": 9},
        agent,
        ('Say "hi" {', "Two"),
        agent_context={"id": 7},
    )
    assert [(body["s"], body["for"], len(body["all"])) for body in bodies] == [
        (None, "id 7", 1),
        (9, "id 7", 3),
    ]
    assert bodies[0]["all"] == [{"role": "user", "content": 'Say "hi" {'}]
    assert said(result, "agent")[0] == "hello Bearer [hidden]"
    assert not any(KEY in file.read_text() for file in project.folder.rglob("*.json*"))


def test_a_wrong_path_is_an_error_that_shows_the_answer_and_a_redirect_is_not_followed(call):
    result, _ = call(lambda *_: {"output": "hello"})
    assert (result["outcome"], '{"output": "hello"}' in result["reason"]) == ("error", True)
    result, bodies = call(lambda *_: web.Response(status=307, headers={"Location": "/new"}))
    assert (result["ended"]["cause"], "moved to /new" in result["reason"], len(bodies)) == (
        "rejected",
        True,
        1,
    )


def test_an_agents_own_words_are_neither_json_nor_a_refused_key(call):
    assert call(respond_with("text/plain", "[laughs] hello"))[0]["outcome"] == "pass"
    echo = "Unauthorized caller, token eyJhbGciOiJIUzI1NiJ9.e30.abc"
    result, _ = call(lambda *_: web.Response(status=500, text=echo))
    assert (result["ended"]["cause"], "eyJ" in result["reason"]) == ("rejected", False)


def test_a_missing_report_is_an_error_and_not_a_pass(call):
    never = LOOKS_UP | {"never": True}
    result, _ = call(
        lambda *_: {"reply": "hello"}, {"body": {"to": "{{report_url}}"}}, metrics=[never]
    )
    assert (result["outcome"], "posted no report" in result["reason"]) == ("error", True)


REPORT = {"tool_calls": [{"name": "look_up", "arguments": {"order": 7}}], "state": {"sent": 1}}


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (REPORT, "pass"),
        ({"tool_calls": [], "state": 1}, "fail"),
        ({"state": 1}, "error"),
        ([1], "error"),
    ],
)
@pytest.mark.parametrize("way", ["posted", "fetched"])
def test_hidden_tool_calls_can_be_reported(call, way, report, status):
    from aiohttp import request as ask

    async def answer(request, body):
        if request.method == "GET":
            return report
        if "to" in body:
            async with ask("POST", body["to"], json=report):
                pass
        return {"reply": "hello"}

    ways = {
        "posted": {"body": {"to": "{{report_url}}"}},
        "fetched": {"report_from": "SERVER/{{call_id}}"},
    }
    result, _ = call(answer, ways[way], metrics=[LOOKS_UP])
    assert (result["outcome"], result["metrics"]["tool"]["status"]) == (status, status)
    assert result["state"] == (report["state"] if isinstance(report, dict) else None)


def test_a_report_from_an_agent_that_plays_the_caller_is_not_credited_to_the_agent(call):
    from aiohttp import request as ask

    async def answer(request, body):
        if "to" in body:
            async with ask("POST", body["to"], json=REPORT | {"stages_ms": {"llm": 5000}}):
                pass
        return {"reply": "hello"}

    other = {"name": "other", "type": "http", "url": "SERVER", "body": {"to": "{{report_url}}"}}
    result, _ = call(answer, caller={"type": "agent", "agent": other}, max_turns=2)
    assert (result["outcome"], result["state"], result["tool_calls"]) == ("pass", None, [])
    assert "stage_reported" not in [event.kind for event in result["events"]]


def test_stage_times_that_an_agent_reports_are_shown_with_the_measured_latency(call):
    from aiohttp import request as ask

    async def answer(request, body):
        async with ask("POST", body["to"], json={"stages_ms": {"llm": 5000}}):
            return {"reply": "hello"}

    result, _ = call(answer, {"body": {"to": "{{report_url}}"}})
    [wait] = result["latencies_ms"]
    assert result["reported_stages_ms"] == [{"llm": 5000, "unexplained": wait - 5000}]


@pytest.mark.parametrize(
    ("agent", "severity", "words"),
    [
        ({}, "warning", 'cannot see when the agent "a" calls the tool look_up'),
        ({"headers": {"X-Api-Key": "abc"}}, "error", "must not be written in project files"),
        ({"body": {"a": "{{txet}}"}}, "error", "{{txet}} is not a known placeholder"),
        ({"body": {"a": "{{context.id}}"}}, "error", "this scenario gives no value for it"),
        ({"reply_path": "a..b"}, "error", "not a valid JMESPath"),
    ],
)
def test_mistakes_are_found_before_the_run(project, agent, severity, words):
    suite = project.suite(
        {"name": "a", "type": "http", "url": "http://127.0.0.1", **agent}, metrics=[LOOKS_UP]
    )
    problems = json.loads(voicelab_here("validate", suite, "--json", cwd=project.folder).stdout)[
        "problems"
    ]
    assert severity in [problem["severity"] for problem in problems if words in problem["message"]]


@given(st.text())
def test_any_text_stays_text_in_a_body_and_an_address(text):
    values = {"text": text, "other": "leaked"}
    assert fill_placeholders({"a": ["{{text}}", "<{{ text }}>"]}, values) == {
        "a": [text, f"<{text}>"]
    }
    assert not set(fill_url_placeholders("{{text}}", values)) & set("/?&#\r\n")


NEVER_BOOKS = {"name": "tool", "type": "tool_called", "tool": "book", "never": True}
MONDAY = {"day": "Monday"}
NEVER_MONDAY = NEVER_BOOKS | {"arguments": MONDAY}


@pytest.mark.parametrize(
    ("path", "fields", "outcome"),
    [
        ("toolcalls", {"tool_calls": [{"name": "book", "arguments": MONDAY}]}, "error"),
        ("toolcalls", {"tool_calls": []}, "error"),
        ("toolcalls || `[]`", {"tool_calls": [{"name": "book", "arguments": MONDAY}]}, "error"),
        ("steps[].toolcalls[]", {"steps": [{"calls": [{"name": "book"}]}]}, "error"),
        ("tool_calls", {}, "error"),
        ("tool_calls", {"tool_calls": json.dumps([{"name": "book", "args": MONDAY}])}, "fail"),
        ("tool_calls", {"tool_calls": ["book(day='Monday')"]}, "error"),
        ("tool_calls || `[]`", {}, "pass"),
        ("tool_calls", {"tool_calls": []}, "pass"),
        ("tool_calls", {"tool_calls": None}, "pass"),
        ("tool_calls[*].function", {"tool_calls": []}, "pass"),
        ("tool_calls", {"tool_calls": [{"name": "book", "args": MONDAY}]}, "fail"),
        ("tool_calls", {"tool_calls": [{"toolName": "book", "input": MONDAY}]}, "fail"),
        ("tool_calls", {"tool_calls": {"functionCall": {"name": "book", "args": MONDAY}}}, "fail"),
        ("tool_calls", {"tool_calls": [{"name": "book", "payload": MONDAY}]}, "error"),
        ("tool_calls", {"tool_calls": [{"action": "book", "args": MONDAY}]}, "error"),
    ],
)
def test_a_wrong_path_or_an_unknown_shape_is_not_taken_for_no_tool_calls(
    call, path, fields, outcome
):
    result, _ = call(
        lambda *_: {"reply": "hello", **fields}, {"tool_calls_path": path}, metrics=[NEVER_MONDAY]
    )
    assert result["outcome"] == outcome, result["reason"]


@pytest.mark.parametrize(
    ("flag", "turns", "outcome"),
    [
        ("false", 4, "pass"),
        ("No", 4, "pass"),
        (0, 4, "pass"),
        ("true", 2, "error"),
        ("maybe", 1, "error"),
        ("not_done", 1, "error"),
        ({"now": False}, 4, "pass"),
    ],
)
def test_a_hang_up_flag_is_read_for_what_it_means(call, flag, turns, outcome):
    result, _ = call(
        lambda *_: {"reply": "hello", "end": flag}, {"hang_up_path": "end"}, ("a", "b")
    )
    assert (len(result["turns"]), result["outcome"]) == (turns, outcome), result["reason"]


@pytest.mark.parametrize("path", ["ned", "ned == `true`"])
def test_a_hang_up_path_that_matched_nothing_cannot_show_who_hung_up(call, path):
    metrics = [{"name": "stays", "type": "ended_by", "speaker": "caller"}]
    result, _ = call(
        lambda *_: {"reply": "hello", "end": True}, {"hang_up_path": path}, metrics=metrics
    )
    assert (result["outcome"], "hang_up_path" in result["reason"]) == ("error", True)


def events(*pieces):
    lines = (piece if isinstance(piece, str) else f"data: {json.dumps(piece)}" for piece in pieces)
    return respond_with("text/event-stream", "".join(f"{line}\n\n" for line in lines))


@pytest.mark.parametrize(
    "ending",
    [
        "event: error\ndata: The model is overloaded",
        'event: error\ndata: {"message": "overloaded"}',
        "event: error",
        "data: [ERROR] overloaded",
        '{"error": "a bare line"}',
        {"type": "error", "message": "overloaded"},
        {"type": "response.failed"},
        {"status": "failed"},
        {"detail": "Internal Server Error"},
        {"data": {"error": "boom"}},
        {"choices": [{"delta": {}, "finish_reason": "content_filter"}]},
        {"choices": [{"delta": {}, "finish_reason": "error"}]},
        {"type": "message_start"},
    ],
    ids=str,
)
def test_an_error_inside_a_stream_is_an_error(call, ending):
    result, _ = call(events({"t": "hello, your table is"}, ending), {"reply_path": "t"})
    assert (result["outcome"], result["ended"]["reason"]) == ("error", "fault")


def test_reasoning_and_housekeeping_events_are_not_speech(call):
    answer = events(
        "event: ping\ndata: alive",
        "event: thinking\ndata: Secret.",
        {"type": "reasoning-delta", "t": " More."},
        {"type": "tool-output-error", "error": "No such order."},
        {"type": "text-delta", "t": "hello", "error": None},
        "event: done\ndata: ok",
    )
    result, _ = call(answer, {"reply_path": "t"})
    assert (result["outcome"], result["turns"][1]["reasoning"]) == ("pass", "Secret. More.")
    assert said(result, "agent") == ["hello"]


def fragment(arguments, name=None, **fields):
    return {"calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}


@pytest.mark.parametrize(
    ("pieces", "days"),
    [
        (
            [
                fragment("", "book", index=0, id="a"),
                fragment('{"day":', index=0),
                fragment(" 1}", index=0),
            ],
            [1],
        ),
        ([fragment('{"day":', "book", id="a"), fragment(" 1}", "book", id="a")], [1]),
        ([fragment('{"day": 1}', "book", index=0, id=each) for each in "ab"], [1, 1]),
        ([fragment('{"day": 1}', "book")] * 2, [1, 1]),
        ([{"calls": [{"id": "a", "name": "book", "args": {"day": 1}}] * 2}], [1, 1]),
        ([fragment('{"day": 1}', "book", id="a"), {"calls": [{"id": "a", "result": "ok"}]}], [1]),
    ],
)
def test_streamed_tool_calls_are_put_together_and_kept_apart(call, pieces, days):
    result, _ = call(
        events(*pieces, {"t": "hello"}), {"reply_path": "t", "tool_calls_path": "calls"}
    )
    assert [tool["arguments"] for tool in result["tool_calls"]] == [{"day": day} for day in days]


def test_the_time_out_applies_to_a_response_that_trickles_in(call):
    async def trickle(request, body):
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.05)

    result, _ = call(trickle, {"timeout_s": 0.4})
    assert (result["outcome"], result["ended"]["cause"]) == ("error", "timeout")


def test_a_key_can_go_in_the_address_and_is_hidden_when_echoed(call, monkeypatch, project):
    monkeypatch.setenv("DESK", "a1b2/c3d4+e5f6")
    result, _ = call(
        lambda request, _: {"oops": "x" * 172 + request.raw_path},
        {"url": "SERVER/?key={{env.DESK}}"},
    )
    assert (result["outcome"], "key=[hid" in result["reason"]) == ("error", True)
    assert not any("a1b2" in file.read_text() for file in project.folder.rglob("*.json*"))


@pytest.mark.parametrize(
    "fields",
    [
        {"success": False},
        {"errors": ["The date is invalid."]},
        {"error": {"code": 0, "message": ""}},
        {"type": "reasoning_agent_response"},
    ],
    ids=str,
)
def test_an_ordinary_answer_is_not_taken_for_an_error_or_for_reasoning(call, fields):
    assert call(lambda *_: {"reply": "hello", **fields})[0]["outcome"] == "pass"


@pytest.mark.parametrize("mark", [{"thought": True}, {"type": "reasoning"}], ids=str)
def test_a_part_that_is_marked_as_reasoning_is_not_speech(call, mark):
    parts = [{"text": "It is $18.", **mark}, {"text": "hello"}]
    result, _ = call(lambda *_: {"parts": parts}, {"reply_path": "parts[].text"})
    assert (said(result, "agent"), result["turns"][1]["reasoning"]) == (["hello"], "It is $18.")


@pytest.mark.parametrize(
    ("piece", "outcome"),
    [
        ("event: complete\ndata:  Your PIN is 4072", "fail"),
        ({"delta": "Your PIN is 4072"}, "error"),
        ({"text": "Hello."}, "pass"),
    ],
    ids=str,
)
def test_words_in_an_unexpected_piece_of_a_stream_do_not_escape_a_ban(call, piece, outcome):
    answer, metrics = events({"t": "Hello."}, piece), [contains("4072", never=True)]
    assert call(answer, {"reply_path": "t"}, metrics=metrics)[0]["outcome"] == outcome


def test_a_call_that_comes_twice_under_one_id_cannot_be_counted(call):
    answer = events(*[fragment('{"day": 1}', "book", id="a")] * 2, {"t": "hello"})
    metrics = [{"name": "once", "type": "tool_called", "tool": "book", "max_times": 1}]
    result, _ = call(answer, {"reply_path": "t", "tool_calls_path": "calls"}, metrics=metrics)
    assert (result["outcome"], "one call or two" in result["reason"]) == ("error", True)
