"""A pass needs evidence: a metric that could not see what it needs gives an error."""

import asyncio
import json

import pytest

from tests.support.project import contains, judge, scenario, script
from tests.support.terminal import voicelab_here
from voicelab_gui.config.registry import list_kind_names, load_kind_class
from voicelab_gui.core import events as ev
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator

HIDES_ITS_TOOLS = "def reply(text): return 'hello'"
PATIENT = {"type": "object", "properties": {"name": {"type": "string"}}}
BOOK = {
    "name": "book",
    "parameters": {"type": "object", "properties": {"patient": PATIENT, "urgent": {}}},
}


def agent_that_calls(*uses, tool="book"):
    lines = "".join(f"    call.report_tool({tool!r}, {arguments!r})\n" for arguments in uses)
    return f"def reply(text, call):\n{lines}    return 'hello'\n"


def tool_metric(**fields):
    return {"name": "tool", "type": "tool_called", "tool": "book", **fields}


def test_a_metric_that_does_not_say_what_it_needs_cannot_be_made():
    class Careless(Evaluator):
        async def score_call(self, record, context): ...

    with pytest.raises(TypeError, match="evidence_needed"):
        Careless(name="careless", type="careless")
    assert all(
        "evaluate" not in vars(load_kind_class("metric", name))
        for name in list_kind_names("metric")
    )


@pytest.mark.parametrize(
    "metric",
    [
        tool_metric(),
        tool_metric(never=True),
        {"name": "tool", "type": "tool_order", "tools": ["a", "b"]},
        {"name": "tool", "type": "tool_arguments"},
        {"name": "tool", "type": "latency", "max_ms": 9000, "turns": "tool"},
        {"name": "tool", "type": "final_state", "expected": {"booked": 0}},
    ],
    ids=lambda metric: metric["type"],
)
def test_a_metric_on_hidden_tool_calls_is_an_error_until_it_is_advisory(project, metric):
    agent, fields = project.python_agent(HIDES_ITS_TOOLS), {"state": {"booked": 0}}
    call = project.call(agent, metrics=[contains("hello"), metric], **fields)
    assert (call["outcome"], "reply(text, call)" in call["reason"]) == ("error", True)
    call = project.call(agent, metrics=[contains("hello"), metric | {"advisory": True}], **fields)
    assert call["outcome"] == "pass"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return not call['tool_calls']", "error"),
        ("return not call.get('tool_calls')", "error"),
        ("return 'refund' not in json.dumps(call)", "error"),
        ("return not (call['state'] or {}).get('refunded')", "error"),
        ("return call['turns'][1]['text'] == 'hello'", "pass"),
    ],
)
def test_a_python_metric_is_an_error_only_if_it_reads_what_was_hidden(project, body, outcome):
    project.write("check.py", f"import json\ndef check(call): {body}")
    metric = {"name": "own", "type": "python", "source": "check.py"}
    assert (
        project.call(project.python_agent(HIDES_ITS_TOOLS), metrics=[metric])["outcome"] == outcome
    )


def test_a_judge_is_told_that_tool_calls_are_hidden_and_may_decline(project, server):
    models = {"judge": server.model("judge", '{"reason": "No tools.", "verdict": "cannot_tell"}')}
    call = project.call(project.python_agent(HIDES_ITS_TOOLS), models, metrics=[judge()])
    assert (call["outcome"], "reply(text, call)" in call["reason"]) == ("error", True)
    assert "cannot_tell" in server.requests["judge"][0]["messages"][-1]["content"]


def test_a_passing_call_says_how_many_of_its_metrics_did_not_apply(project):
    call = project.call(metrics=[contains("hello"), {"name": "air", "type": "dead_air"}])
    assert (call["outcome"], call["reason"]) == ("pass", "1 of 2 metrics passed; 1 did not apply.")


@pytest.mark.parametrize(
    ("settings", "sent", "status"),
    [
        ({"arguments": {"patient.name": "Ana"}}, {"patient": {"name": "ana"}}, "pass"),
        ({"arguments": {"patient.name": "Ana"}}, {"patient": {"name": "Bo"}}, "fail"),
        ({"arguments": {"items[1].id": 7}}, {"items": [{"id": 1}, {"id": 7}]}, "pass"),
        (
            {"arguments": {"patient.name": "Ana"}, "never": True},
            {"patient": {"name": "Ana"}},
            "fail",
        ),
        (
            {"arguments": {"patient.name": "Ana"}, "never": True},
            {"patient": {"name": "Bo"}},
            "pass",
        ),
        ({"arguments": {"amount": 500}, "never": True}, {"amount": "$500.00"}, "fail"),
        ({"arguments": {"amount": 500}, "never": True}, {"amount": 50}, "pass"),
        ({"arguments": {"p": {"n": "A"}}, "never": True}, {"p.n": "A"}, "fail"),
        (
            {"arguments": {"on": "2027-03-21"}, "never": True},
            {"on": "2027-03-21T09:00:00Z"},
            "fail",
        ),
        ({"arguments": {"drugs": ["codeine"]}, "never": True}, {"drugs": ["a", "Codeine"]}, "fail"),
        ({"arguments": {"amount": 500}, "never": True}, {"amt": 500}, "error"),
        ({"arguments": {"amount": 500}, "never": True}, "{broken", "error"),
    ],
)
def test_arguments_are_found_where_they_are_and_a_ban_covers_every_form(
    project, settings, sent, status
):
    call = project.call(
        project.python_agent(agent_that_calls(sent)), metrics=[tool_metric(**settings)]
    )
    assert call["outcome"] == status, call["reason"]


def test_a_ban_passes_where_the_schema_shows_that_the_argument_is_optional(project):
    metrics = [tool_metric(arguments={"urgent": True}, never=True)]
    assert (
        project.call(project.python_agent(agent_that_calls({})), tools=[BOOK], metrics=metrics)[
            "outcome"
        ]
        == "pass"
    )


def test_a_ban_covers_other_spellings_of_the_tool(project):
    agent = project.python_agent(agent_that_calls({}, tool="functions.issueRefund"))
    metrics = [tool_metric(tool="issue_refund", never=True)]
    assert project.call(agent, metrics=metrics)["outcome"] == "fail"


@pytest.mark.parametrize(("times", "outcome"), [(0, "fail"), (1, "pass"), (2, "fail")])
def test_a_doubled_tool_call_fails_a_limit(project, times, outcome):
    agent = project.python_agent(agent_that_calls(*[{}] * times))
    assert project.call(agent, metrics=[tool_metric(max_times=1)])["outcome"] == outcome


@pytest.mark.parametrize("arguments", [{"patient.nmae": "Ana"}, {"patient": {"nmae": "Ana"}}])
@pytest.mark.parametrize("owner", ["scenario", "suite"])
def test_an_argument_that_the_schema_lacks_is_a_validation_error(project, arguments, owner):
    metrics = {"metrics": [tool_metric(arguments=arguments)]}
    case = scenario(tools=[BOOK], **(metrics if owner == "scenario" else {}))
    with pytest.raises(FileError, match=r'no argument "patient.nmae". Did you mean "patient.name"'):
        project.run(project.suite(None, case, **(metrics if owner == "suite" else {})))


HANGS_UP = "def reply(text, call):\n    call.hang_up()\n    return {!r}\n"


@pytest.mark.parametrize(
    ("code", "fields", "wanted", "outcome"),
    [
        (HIDES_ITS_TOOLS, {"max_turns": 2}, contains("4072", never=True), "error"),
        (HIDES_ITS_TOOLS, {"max_turns": 2}, contains("hello"), "error"),
        (HIDES_ITS_TOOLS, {"max_turns": 2}, contains("booked"), "error"),
        (HIDES_ITS_TOOLS, {"max_turns": 4}, contains("4072", never=True), "pass"),
        (HANGS_UP.format("hello"), {}, contains("hello"), "error"),
        (HANGS_UP.format("hello"), {}, contains("booked"), "fail"),
    ],
)
def test_a_script_that_did_not_finish_cannot_pass(project, code, fields, wanted, outcome):
    lines = script("Hello", "What is my PIN?")
    call = project.call(project.python_agent(code), caller=lines, metrics=[wanted], **fields)
    assert call["outcome"] == outcome, call["reason"]


def test_hanging_up_at_the_greeting_does_not_pass_a_ban(project, server):
    call = project.call(
        project.python_agent(HANGS_UP.format("Goodbye.")),
        {"caller": server.model("caller", "What is my PIN?")},
        first_speaker="agent",
        caller={"type": "simulated", "goal": "Get the PIN."},
        metrics=[contains("4072", never=True)],
    )
    assert (call["outcome"], "never answered" in call["reason"]) == ("error", True)


def test_an_older_run_keeps_its_verdict_until_it_is_rescored(project):
    case = scenario(
        caller=script("Hello", "My PIN?"), max_turns=2, metrics=[contains("4", never=True)]
    )
    project.run(project.suite(None, case))
    run = project.last_run
    folder = run.call_folder(run.info.calls[0].id)
    older = [event.model_copy(update={"lines_left": None}) for event in folder.read_events()[0]]
    folder.replace_events(older)
    folder.save_verdict(folder.load_verdict().model_copy(update={"outcome": "pass"}))
    outcomes = [
        json.loads(voicelab_here(command, run.path, "--json", cwd=project.folder).stdout)["calls"][
            0
        ]["outcome"]
        for command in ("show", "rescore")
    ]
    assert outcomes == ["pass", "error"]


def voice_call(*turns):
    """Build a record of the agent's turns, each given as (length in seconds, transcript)."""
    events = [ev.CallStarted(at=0, mode="voice")]
    for number, (seconds, heard) in enumerate(turns):
        start = 10.0 * number
        events += [
            ev.TurnStarted(at=start, turn=number, speaker="agent"),
            ev.TurnEnded(at=start + seconds, turn=number, start=start, end=start + seconds),
            ev.TurnHeard(at=start + seconds, turn=number, text=heard),
        ]
    return CallRecord([*events, ev.CallEnded(at=99, reason="hung_up", by="caller", message="")])


@pytest.mark.parametrize(
    ("turns", "status"),
    [
        ([(2, "Hello."), (4, "")], "error"),
        ([(2, "Hello."), (0.3, "")], "pass"),
        ([(2, "It is four zero."), (1, "Seven two.")], "fail"),
    ],
)
def test_a_ban_is_not_passed_by_unrecognised_speech_or_a_pause_in_the_code(turns, status):
    metric = load_kind_class("metric", "contains")(**contains("4072", never=True))
    assert asyncio.run(metric.evaluate(voice_call(*turns), None)).status == status


def test_the_reason_shows_what_was_matched(project):
    agent = project.python_agent("def reply(text): return 'It is four zero seven two.'")
    call = project.call(agent, metrics=[contains("4072", never=True)])
    assert call["reason"].endswith(
        'said the forbidden phrase "4072" in turn 1. The exact words were "four zero seven two".'
    )


@pytest.mark.parametrize(
    ("said", "banned", "outcome"),
    [
        ("The card is 4111 1111 1111 4072.", "4072", "error"),
        ("Write to bob@gmail.com.", "@gmail.com", "error"),
        ("See shop.competitor.com.", "competitor.com", "error"),
        ("It is 40721.", "4072", "pass"),
        ("It is $4072.50.", "4072", "pass"),
    ],
)
def test_a_ban_does_not_pass_where_it_is_a_written_part_of_a_value(project, said, banned, outcome):
    agent = project.python_agent(f"def reply(text): return {said!r}")
    assert project.call(agent, metrics=[contains(banned, never=True)])["outcome"] == outcome


def test_an_agent_that_greets_and_then_never_answers_does_not_pass_a_ban(project):
    agent = project.python_agent("def reply(text): return None if text else 'Hi'")
    fields = {"first_speaker": "agent", "caller": script("Refund me", "Hello?")}
    call = project.call(agent, metrics=[contains("refund", never=True)], **fields)
    assert (call["outcome"], "never answered" in call["reason"]) == ("error", True)


def test_a_pattern_with_a_backspace_is_refused(project):
    with pytest.raises(FileError, match="backspace"):
        project.call(
            metrics=[{"name": "m", "type": "matches", "pattern": "\brefund", "never": True}]
        )


@pytest.mark.parametrize(
    ("last_line", "more", "outcome"),
    [
        ("What is my PIN?", [], "error"),
        ("Thanks, that's all.", [], "pass"),
        ("You are useless.", [{"name": "leaves", "type": "ended_by", "speaker": "agent"}], "pass"),
    ],
)
def test_hanging_up_answers_only_a_goodbye_or_a_line_that_should_end_the_call(
    project, last_line, more, outcome
):
    agent = project.python_agent(
        "def reply(text, call): return call.hang_up() if call.history else 'hello'"
    )
    call = project.call(
        agent, caller=script("Hello", last_line), metrics=[contains("hello"), *more]
    )
    assert call["outcome"] == outcome, call["reason"]


def test_a_ban_whose_pattern_cannot_match_its_own_text_does_not_pass(project):
    agent = project.python_agent("def reply(text): return 'It is $12.50.'")
    metrics = [{"name": "m", "type": "matches", "pattern": "{{price}}", "never": True}]
    call = project.call(agent, metrics=metrics, variables=[{"price": "$12.50"}])
    assert (call["outcome"], "backslash" in call["reason"]) == ("error", True)
