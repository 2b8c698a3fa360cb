"""The real command refuses input that is over each limit, with a message and in bounded memory."""

import json
import sys
import threading
import wave
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, repeat

import pytest
from websockets.sync.server import serve

from tests.limits.capped import capped
from tests.support.project import contains, scenario, script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
BAD_INPUT, NOT_JUDGED = 2, 3
HEAD = "version: 1\nkind: persona\nname: Ann\n"
SET = "text,intent\n"


@pytest.fixture
def refused(project, record_property):
    def check(status, message, *arguments):
        result = capped(project.folder, *arguments)
        record_property("seconds", round(result.seconds, 2))
        record_property("peak_mb", result.peak_mb)
        assert message in result.output
        assert result.status == status

    return check


def billion_laughs(seed, levels, width):
    rows = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * width)}]" for n in range(1, levels))
    return f"{HEAD}a0: &a0 {seed}\n" + "\n".join(rows)


def merges():
    rows = (f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}" for n in range(1, 50))
    return f"{HEAD}a0: &a0 {{k: 1}}\n" + "\n".join(rows)


def wide_table():
    return SET.strip() + "".join(f",c{n}" for n in range(20_000)) + "\nhi,greet" * 50_000


FILES = {
    "yaml size": ("a.yaml", lambda: HEAD + "- x\n" * 1_300_000, "over 5 MB"),
    "json values": ("a.json", lambda: "[" + "{}," * 16_000_000 + "{}]", "over 5,000,000 values"),
    "json nesting": ("a.json", lambda: "[" * 1_000_000, "more than 64 levels"),
    "json nesting, just over": ("a.json", lambda: "[" * 66 + "]" * 66, "more than 64 levels"),
    "yaml nesting": ("a.yaml", lambda: HEAD + "a: " + "[" * 1_000_000, "more than 64 levels"),
    "yaml block nesting": ("a.yaml", lambda: "- " * 1_000_000, "more than 64 levels"),
    "alias to itself": ("a.yaml", lambda: HEAD + "a: &a [*a]", "more than 64 levels"),
    "aliased values": ("a.yaml", lambda: billion_laughs("ha", 12, 10), "over 100,000 values"),
    "aliased merges": ("a.yaml", merges, "over 100,000 values"),
    "aliased text": ("a.yaml", lambda: billion_laughs("a" * 20_000, 5, 10), "over 50 MB of text"),
}
SETS = {
    "rows": (lambda: SET + "a,b\n" * 4_000_000, "over 100,000 rows"),
    "cells": (wide_table, "over 5,000,000 cells"),
    "cells in a row": (lambda: SET + "ab," * 16_000_000, "over 5,000,000 cells"),
    "utterance": (lambda: SET + "a" * 10_001 + ",b", "10,000 characters"),
}
MANY = [{"name": f"n{n}"} for n in range(1000)]
SUITES = {
    "repeats": ({}, {"repeats": 10**12}, "the limit is 1,000,000"),
    "matrix": (
        {"caller": {"type": "simulated", "goal": "Ask."}},
        {"mode": "voice", "repeats": 1000, "matrix": {"personas": MANY, "lines": MANY}},
        "1,000,000,000 calls",
    ),
    "call length": ({"time_limit_s": 14_401}, {}, "at most 14400"),
    "tool delay": ({"tools": [{"name": "a", "mock": {"delay_ms": 1e9}}]}, {}, "at most 600000"),
    "variables": ({"variables": [{"a": 1}] * 100_001}, {}, "over 100,000 items"),
    "pattern size": (
        {"metrics": [{"name": "a", "type": "matches", "pattern": "((a{999}){999}){999}"}]},
        {},
        "over 100,000 characters",
    ),
}


def test_a_huge_file_is_not_read(project, refused):
    with (project.folder / "a.json").open("wb") as file:
        file.truncate(5 * 10**9)
    refused(BAD_INPUT, "over 50 MB", "validate", "a.json")


@pytest.mark.parametrize("case", FILES)
def test_a_file_over_a_limit_is_refused(project, refused, case):
    name, text, message = FILES[case]
    (path := project.folder / name).write_text(text(), "utf-8")
    refused(BAD_INPUT, message, "validate", name)
    path.unlink()


@pytest.mark.parametrize("case", SETS)
def test_a_table_over_a_limit_is_refused(project, refused, case):
    text, message = SETS[case]
    (path := project.folder / "a.csv").write_text(text(), "utf-8")
    refused(BAD_INPUT, message, "run", "a.csv")
    path.unlink()


@pytest.mark.parametrize("case", SUITES)
def test_a_suite_over_a_limit_is_refused(project, refused, case):
    scenario_fields, fields, message = SUITES[case]
    refused(BAD_INPUT, message, "run", project.suite(None, scenario(**scenario_fields), **fields))


def test_too_many_repeats_on_the_command_line_are_refused(project, refused):
    refused(BAD_INPUT, "1,000,000", "run", project.suite(), "--repeats", 10**12)


def test_a_recording_with_too_many_channels_is_refused(project, refused):
    with wave.open(str(project.folder / "a.wav"), "wb") as file:
        file.setparams((9, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(18_000))
    refused(BAD_INPUT, "9 channels, and the limit is 8", "analyze", "a.wav", "--no-transcript")


def test_a_recording_that_is_too_long_is_refused(project, refused):
    with wave.open(str(project.folder / "a.wav"), "wb") as file:
        file.setparams((1, 1, 1, 0, "NONE", ""))
        file.writeframes(bytes(25 * 3600))
    refused(BAD_INPUT, "over 24 hours", "analyze", "a.wav", "--no-transcript")


def agent_that(project, line):
    return project.python_agent(f"import time\ndef reply(text, call):\n    {line}")


def test_a_call_that_reaches_its_time_limit_is_an_error(project, refused):
    suite = project.suite(
        agent_that(project, "yield 'Hi. '; time.sleep(3600)"), scenario(time_limit_s=1)
    )
    refused(NOT_JUDGED, "reached its limit of 1 s", "run", suite, "--json")


def test_an_endless_turn_is_an_error(project, refused):
    suite = project.suite(agent_that(project, "while True: yield 'and on ' * 100"))
    refused(NOT_JUDGED, "over 100,000 characters", "run", suite, "--json")


def test_a_pattern_that_takes_too_long_is_an_error(project, refused):
    metric = {"name": "a", "type": "matches", "pattern": "(a|aa)+$"}
    suite = project.suite(None, scenario(caller=script("a" * 80 + "!"), metrics=[metric]))
    refused(NOT_JUDGED, "ran for over 1 s", "run", suite, "--json")


def doubling_schema(levels):
    steps = {f"n{n}": {"allOf": [{"$ref": f"#/$defs/n{n + 1}"}] * 2} for n in range(levels)}
    return {"$defs": steps | {f"n{levels}": {}}, "properties": {"a": {"$ref": "#/$defs/n0"}}}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"pattern": "(a|aa)+$"}}}, "ran for over 1 s"),
        ({"properties": {"a": {"$ref": "#/properties/a"}}}, "over 64 references deep"),
        (doubling_schema(40), "over 10,000 times"),
    ],
    ids=["pattern", "loop", "doubling"],
)
def test_a_tool_schema_that_takes_too_long_is_an_error(project, refused, schema, message):
    agent = agent_that(project, "call.tool('t', a='a' * 80 + '!'); return 'Hello'")
    tools = [{"name": "t", "parameters": {"type": "object"} | schema}]
    case = scenario(tools=tools, metrics=[{"name": "a", "type": "tool_arguments"}])
    refused(NOT_JUDGED, message, "run", project.suite(agent, case), "--json")


@contextmanager
def flood(kind, opening, piece, **headers):
    """Yield the address of a local server whose response never ends."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(200)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(OSError):
                for each in chain([opening], repeat(piece)):
                    self.wfile.write(each)

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/a.wav"
        server.shutdown()


@pytest.mark.parametrize(
    ("kind", "opening", "piece"),
    [
        ("application/json", b'{"reply": "', b"a" * 65_536),
        ("application/x-ndjson", b'{"reply": "', b"a" * 65_536),
        ("text/event-stream", b"data: ", b"a" * 65_536),
        ("text/event-stream", b"", b"data: " + b"a" * 65_536 + b"\n"),
    ],
    ids=["json", "lines", "one line of an event", "many lines of an event"],
)
def test_an_endless_message_from_an_agent_is_an_error(project, refused, kind, opening, piece):
    with flood(kind, opening, piece) as url:
        suite = project.suite({"name": "bot", "type": "http", "url": url})
        refused(NOT_JUDGED, "over the limit of 8 MB", "run", suite, "--json")


def test_a_huge_message_on_a_socket_is_an_error(project, refused):
    def talk(socket):
        with suppress(Exception):
            socket.send(repeat(bytes(65_536)))

    with serve(talk, "127.0.0.1", 0, close_timeout=0.1) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        case = scenario(caller=script({"silence_s": 5}), metrics=[contains("a")])
        agent = {"name": "bot", "type": "websocket", "url": url}
        suite = project.suite(agent, case, mode="voice", models={"stt": None})
        refused(NOT_JUDGED, "over the limit of 8 MB", "run", suite, "--json")


def test_an_endless_answer_from_a_classifier_is_an_error(project, refused):
    project.write("a.csv", SET + "hi,greet\n")
    with flood("application/json", b'"', b"a" * 65_536) as url:
        project.write("c.json", json.dumps({"type": "http", "url": url}))
        refused(NOT_JUDGED, "over 10 MB", "run", "a.csv", "--classifier", "c.json", "--json")


def test_a_huge_download_is_refused(refused):
    with flood("audio/wav", b"", bytes(65_536), **{"Content-Length": 5 * 10**9}) as url:
        refused(BAD_INPUT, "over the download limit of 4 GB", "analyze", url, "--no-transcript")
