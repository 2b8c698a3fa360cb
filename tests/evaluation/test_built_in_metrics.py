import json

import pytest

from tests.support.project import contains, judge, model_agent, scenario, script
from voicelab_gui.core.errors import FileError

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
TOOLS = [{"name": "verify"}, {"name": "pay", "parameters": SCHEMA}]
TWICE = script("One", "Two")


def status(project, metric, says="Hi", calls=(), **fields):
    code = (
        "def reply(text, call):\n    [call.tool(n, **a) for n, a in "
        f"{list(calls)!r}]\n    return {says!r}\n"
    )
    agent = project.python_agent(code, f"bot{len(list(project.folder.iterdir()))}")
    return project.call(agent, metrics=[metric | {"name": "m"}], tools=TOOLS, **fields)["metrics"][
        "m"
    ]["status"]


@pytest.mark.parametrize(
    ("wanted", "said", "expected"),
    [
        ("$12", "That is twelve dollars.", "pass"),
        ("twelve dollars", "That is $12.", "pass"),
        ("$12.50", "Twelve dollars and fifty cents.", "pass"),
        ("4417", "It is four four one seven.", "pass"),
        ("$12", "A hundred and twelve dollars", "fail"),
        ("$12", "One hundred twelve dollars", "fail"),
        ("$12", "Twelve dollars and fifty cents.", "fail"),
        ("$20", "Twenty-five dollars.", "fail"),
    ],
)
def test_numbers_match_however_they_are_spoken(project, wanted, said, expected):
    assert status(project, contains(wanted), said) == expected


def test_a_forbidden_pattern_matches_spoken_digits_and_must_be_valid(project):
    card = {"type": "matches", "pattern": r"\b\d{4}\b", "never": True}
    assert [
        status(project, card, said) for said in ("Ends in 44.", "It is one two three four.")
    ] == ["pass", "fail"]
    with pytest.raises(FileError, match="not a valid regular expression"):
        status(project, card | {"pattern": "("})


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("verify other pay", "pass"),
        ("pay verify pay", "fail"),
        ("verify", "fail"),
        ("verify verify pay verify", "pass"),
    ],
)
def test_tools_must_be_called_in_the_listed_order(project, names, expected):
    calls = [(name, {}) for name in names.split()]
    assert (
        status(project, {"type": "tool_order", "tools": ["verify", "pay"]}, calls=calls) == expected
    )


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([("pay", {"n": 1})], "pass"),
        ([("pay", {"n": "1"})], "fail"),
        ([("made_up", {})], "fail"),
        ([], "not_applicable"),
    ],
)
def test_tool_calls_must_fit_a_known_tools_schema(project, calls, expected):
    assert status(project, {"type": "tool_arguments"}, calls=calls) == expected


def test_turn_count_and_ended_by_decide_and_a_scenario_can_override_a_threshold(project):
    turns = {"type": "turn_count", "max_turns": 3}
    assert status(project, turns, caller=TWICE) == "fail"
    assert status(project, turns, caller=TWICE, thresholds={"m": 4}) == "pass"
    assert [
        status(project, {"type": "ended_by", "speaker": who}) for who in ("caller", "agent")
    ] == ["pass", "fail"]
    for thresholds, words in (
        ({"n": 1}, 'has a metric called "n"'),
        ({"m": 0}, "cannot use this threshold"),
    ):
        with pytest.raises(FileError, match=words):
            status(project, turns, thresholds=thresholds)


def test_the_agents_cost_is_limited_and_an_unknown_cost_is_an_error(project, server):
    limit = {"name": "m", "type": "cost", "max_usd": 0.000001}
    outcomes = [
        project.call(model_agent(server.model(name, "Hi")), metrics=[limit])["metrics"]["m"][
            "status"
        ]
        for name in ("gpt-4o", "unlisted")
    ]
    assert outcomes == ["fail", "error"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return call['turns'][1]['text'] == word", "pass"),
        ("return False, 'No.'", "fail"),
        ("assert not call['turns']", "fail"),
        ("return 'fail'", "error"),
        ("1 / 0", "error"),
    ],
)
def test_a_python_function_decides_by_what_it_returns_or_raises(project, body, expected):
    project.write("checks.py", f"def check(call, word):\n    {body}\n")
    assert (
        status(project, {"type": "python", "source": "checks.py", "options": {"word": "Hi"}})
        == expected
    )


def judged(project, server, metric, *answers, **fields):
    models = {"judge": server.model("judge", *map(json.dumps, answers))}
    call = project.run(project.suite(None, scenario(metrics=[metric], **fields), models=models))[
        "calls"
    ][0]
    return call["metrics"][metric["name"]]


@pytest.mark.parametrize(
    ("votes", "expected", "words"),
    [
        ("pass fail pass", "pass", "2 pass, 1 fail"),
        ("pass fail", "error", "no majority"),
        ("pass ? ?", "error", "2 error"),
    ],
)
def test_votes_go_by_majority_and_show_disagreement(project, server, votes, expected, words):
    answers = [{"verdict": vote, "reason": "R."} for vote in votes.split()]
    score = judged(project, server, judge(votes=len(answers)), *answers)
    assert (score["status"], words in score["reason"], len(score["details"])) == (
        expected,
        True,
        len(answers),
    )


def test_each_reply_is_scored_without_what_followed_it_and_with_the_examples(project, server):
    example = {"text": "Go away.", "rating": 1}
    metric = judge(each_reply=True, scale={"threshold": 4}, examples=[example])
    score = judged(project, server, metric, {"score": 5}, {"score": 2}, caller=TWICE)
    assert (score["status"], score["value"], score["evidence"]) == ("fail", 3.5, [3])
    first, second = (str(request) for request in server.requests["judge"])
    assert ("Two" in first, "Two" in second, "Go away." in first) == (False, True, True)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ({"n": "Twelve dollars"}, "pass"),
        ({"n": "$13"}, "fail"),
        ({"n": None}, "fail"),
        ({}, "error"),
    ],
)
def test_values_are_read_by_a_model_that_is_not_told_them(project, server, found, expected):
    metric = {"name": "m", "type": "extract", "values": [{"name": "n", "expected": "$12"}]}
    assert (
        judged(project, server, metric, {"values": found, "evidence": [1, 99]})["status"]
        == expected
    )
    assert "$12" not in str(server.requests["judge"])
