import pytest

from tests.support.project import contains, said, scenario, script


@pytest.mark.parametrize(
    "code",
    [
        "def reply(text): return 'Hello there'",
        "async def reply(text): return 'Hello there'",
        "def reply(text):\n    yield 'Hello'\n    yield ' there'",
        "async def reply(text):\n    yield 'Hello'\n    yield ' there'",
        "class reply:\n    async def reply(self, text, call): return 'Hello there'",
    ],
)
def test_every_shape_of_agent_can_answer(project, code):
    assert said(project.call(project.python_agent(code))) == ["Hello", "Hello there"]


def test_a_class_starts_afresh_for_each_call_and_can_import_its_neighbours(project):
    project.write("counter_words.py", "WORD = 'count'")
    code = """
        from counter_words import WORD
        class Counter:
            def __init__(self, step): self.total, self.step = 0, step
            def reply(self, text):
                self.total += self.step
                return f"{WORD} {self.total}"
    """
    agent = project.python_agent(code, callable="Counter", options={"step": 5})
    summary = project.run(project.suite(agent, scenario(caller=script("a", "b")), repeats=3))
    assert [said(call, "agent") for call in summary["calls"]] == [["count 5", "count 10"]] * 3


def test_mocked_and_reported_tool_calls_are_recorded(project):
    code = """
        async def reply(text, call):
            found = [await call.atool("find", name=name) for name in ("ANA", "Bo")]
            call.report_tool("own", {(1, 2): {1}}, float("nan"))
            call.hang_up()
            return f"Hello {found}"
    """
    mock = {"cases": [{"when": {"name": "Ana"}, "returns": 1}], "returns": 0}
    call = project.call(
        project.python_agent(code), caller=script("a", "b"), tools=[{"name": "find", "mock": mock}]
    )
    assert said(call) == ["a", "Hello [1, 0]"]
    assert [(tool["name"], tool["result"]) for tool in call["tool_calls"]] == [
        ("find", 1),
        ("find", 0),
        ("own", "NaN"),
    ]
    assert call["ended"]["by"] == "agent"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def reply(text):\n    return {}['price']", "KeyError: 'price' (bot.py, line 2)"),
        ("import not_installed\ndef reply(text): ...", "No module named 'not_installed'"),
        ("import sys\ndef reply(text): sys.exit(1)", "SystemExit"),
        ("import sys\nasync def reply(text): sys.exit(1)", "SystemExit"),
        ("def reply(call, text): ...", "should take (text) or (text, call)"),
        ("def reply(text): return {'text': 'Hello'}", "replied with a value of type dict"),
        ("def reply(text):\n    while True: yield 'x' * 999", "100,000 characters"),
    ],
)
def test_an_agent_that_breaks_is_an_error_that_says_where(project, code, cause):
    call = project.call(project.python_agent(code))
    assert call["outcome"] == "error"
    assert cause in call["reason"]


def test_a_silent_agent_fails_with_a_full_explanation(project):
    code = """
        import time
        def reply(text):
            time.sleep(0 if text == "a" else 60)
            return "Hello"
    """
    call = project.call(
        project.python_agent(code), name="Stall", caller=script("a", "b"), reply_timeout_s=1
    )
    assert (call["outcome"], said(call)) == ("fail", ["a", "Hello", "b"])
    assert all(
        part in call["reason"] for part in ("Stall", "reply to turn 2", "1 s", "reply_timeout_s")
    )


def test_an_agent_that_says_nothing_fails_whatever_the_metrics_say(project):
    call = project.call(
        project.python_agent("def reply(text): ..."), metrics=[contains("hello", speaker="caller")]
    )
    assert call["outcome"] == "fail"
    assert "never said anything" in call["reason"]


def test_the_time_limit_ends_an_endless_reply_with_an_error(project):
    code = """
        import time
        def reply(text):
            while True:
                time.sleep(0.02)
                yield "la "
    """
    call = project.call(project.python_agent(code), time_limit_s=1)
    assert (call["ended"]["reason"], call["outcome"]) == ("time_limit", "error")
    assert "time_limit_s" in call["reason"]


def test_two_versions_of_an_agent_each_get_their_own_helpers(project):
    agents = []
    for version, word in (("v1", "Hello"), ("v2", "Broken")):
        project.write(f"{version}/phrases.py", f"WORD = {word!r}")
        project.write(f"{version}/agent.py", "import phrases\ndef reply(text): return phrases.WORD")
        agents.append({"name": version, "type": "python", "source": f"{version}/agent.py"})
    calls = project.run(project.suite(agents=agents, repeats=2))["calls"]
    assert [call["outcome"] for call in calls] == ["pass", "pass", "fail", "fail"]


def test_an_agent_that_stalls_in_mid_reply_does_not_pass(project):
    agent = project.python_agent(
        "import time\ndef reply(text):\n    yield 'Hello'\n    time.sleep(60)"
    )
    assert project.call(agent, reply_timeout_s=0.5)["outcome"] == "fail"
    assert project.call(agent, time_limit_s=0.5)["outcome"] == "error"


@pytest.mark.parametrize("last", [None, "..."])
def test_a_last_line_with_no_answer_fails_a_latency_metric(project, last):
    agent = project.python_agent(f"def reply(text): return 'Hello' if text == 'a' else {last!r}")
    quick = {"name": "quick", "type": "latency", "max_ms": 9000}
    call = project.call(agent, caller=script("a", "b"), metrics=[quick])
    assert call["reason"] == "quick: The agent never replied to turn 2."


def test_a_key_is_hidden_even_in_pieces_but_an_ordinary_word_is_not(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "tok-0123456789")
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    agent = project.python_agent(
        "def reply(text): yield from ('password tok-01', '23456789', ' to')"
    )
    assert said(project.call(agent), "agent") == ["password [hidden] to"]


def test_a_key_that_the_agent_loads_itself_is_hidden(project):
    code = "import os\nos.environ['OWN_KEY'] = KEY = 'own-0123456789'\ndef reply(text): return KEY"
    assert said(project.call(project.python_agent(code)), "agent") == ["[hidden]"]


@pytest.mark.parametrize("use", ["call.tool('look')", "call.report_tool('look', {})"])
@pytest.mark.parametrize("kind", ["def", "async def"])
def test_an_endless_loop_of_tool_calls_is_stopped_even_if_it_catches_errors(project, use, kind):
    use = f"await {use.replace('tool', 'atool')}" if kind != "def" and ".tool" in use else use
    agent = project.python_agent(f"""
        {kind} reply(text, call):
            while True:
                try:
                    {use}
                except Exception:
                    pass
    """)
    call = project.call(agent, tools=[{"name": "look"}])
    assert (call["outcome"], len(call["tool_calls"])) == ("error", 1000), call["reason"]


@pytest.mark.parametrize("error", ["asyncio.CancelledError", "GeneratorExit"])
def test_a_base_exception_in_the_agent_is_an_error_too(project, error):
    agent = project.python_agent(f"import asyncio\ndef reply(text): raise {error}")
    call = project.call(agent, reply_timeout_s=5)
    assert (call["outcome"], error.removeprefix("asyncio.") in call["reason"]) == ("error", True)
