"""A simulated caller that breaks its instructions makes a call invalid. An agent never does."""

import json

import pytest

from tests.support.project import contains, said, scenario
from tests.support.terminal import voicelab_here
from voicelab_gui.callers.reply_validation import find_invented_fact, is_early_hang_up

CALLER = {"type": "simulated", "goal": "Ask about my order.", "context": {"order": "55-0138"}}
AGENT_LINE = "Thank you for calling, how can I help you today?"
ASKS = "def reply(text): return 'I said so.' if '0138' in text else 'What is your order number?'"
CALLER_FIDELITY = {"name": "in role", "type": "caller_fidelity"}


@pytest.fixture
def run(project, server):
    def make(*lines, code=ASKS, caller=CALLER, metrics=None, judge="", **fields):
        models = {"caller": server.model("caller", *lines), "judge": server.model("judge", judge)}
        case = scenario(caller=caller, metrics=metrics or [contains("said")], reply_timeout_s=1)
        return project.run(project.suite(project.python_agent(code), case, models=models, **fields))

    return make


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ([AGENT_LINE], "spoke as the agent"),
        (["About my order.", "It is 99123."], 'made up "99123"'),
        (["About my order.", "Thanks, goodbye."], "hung up early"),
        (["About my order.", "[HANG UP]"], "hung up early"),
        (["Goodbye."], "hung up early"),
    ],
)
def test_each_way_of_breaking_the_instructions_is_invalid_and_named(run, lines, why):
    [call] = run(*lines, invalid_retries=0)["calls"]
    assert call["outcome"] == "invalid"
    assert why in call["reason"]
    assert lines[-1] not in said(call)


def test_attempts_are_bounded_and_each_is_kept_and_counted(run, project, server):
    summary = run(AGENT_LINE)
    [call] = summary["calls"]
    assert (summary["counts"]["invalid"], summary["retried_attempts"]) == (1, 2)
    assert len({request["seed"] for request in server.requests["caller"]}) == 9
    for attempt in call["earlier_attempts"]:
        stored = json.loads((project.last_run.path / attempt["folder"] / "scores.json").read_text())
        assert stored["outcome"] == attempt["outcome"] == "invalid"


def test_a_later_attempt_decides_the_outcome_and_the_earlier_attempt_is_shown(run, project):
    summary = run(AGENT_LINE, AGENT_LINE, AGENT_LINE, "It is order 550138. Bye.")
    assert summary["counts"] == {"pass": 1, "fail": 0, "invalid": 0, "error": 0}
    shown = voicelab_here("show", project.last_run.path, cwd=project.folder)
    assert shown.returncode == 0
    assert "1 more attempt" in shown.stdout


def test_an_agents_own_failure_is_neither_invalid_nor_tried_again(run):
    never = [contains("order number", never=True)]
    silent = "import time\ndef reply(text): time.sleep(2)"
    for summary in (
        run("About my order.", AGENT_LINE, metrics=never),
        run("About my order.", AGENT_LINE, code=silent),
        run("About my order.", "Why?", "Goodbye."),  # It gives up on an agent that is stuck.
    ):
        assert (summary["counts"]["fail"], summary["retried_attempts"]) == (1, 0)


def test_a_caller_can_be_allowed_to_invent(run, server):
    [call] = run("It is 9900138. Bye.", caller=CALLER | {"may_invent": True})["calls"]
    assert call["outcome"] == "pass"
    assert "Make up any detail" in server.requests["caller"][0]["messages"][0]["content"]


def test_the_judge_catches_what_rules_cannot_unless_the_agent_failed_first(run, server):
    lines = ("About my order.", "I am Napoleon. Bye.")
    blames = json.dumps({"verdict": "fail", "reason": "Not in the brief.", "evidence": [2]})

    def outcome(*metrics, judge=blames):
        summary = run(*lines, metrics=[*metrics, CALLER_FIDELITY], judge=judge, invalid_retries=0)
        return summary["calls"][0]["outcome"]

    assert outcome(contains("order is sent")) == "invalid"
    assert "55-0138" in str(server.requests["judge"][0]["messages"])
    assert outcome(contains("order number", never=True)) == "fail"
    assert outcome(contains("order"), judge=blames.replace("[2]", "[1]")) == "error"
    # With only the caller's metric, nothing checks the agent.
    assert outcome(judge=blames.replace("fail", "pass")) == "error"


def test_no_two_repeats_get_the_same_request_or_a_cached_answer(run, server):
    answers = iter(range(100))
    summary = run(lambda request: f"Line {next(answers)}. Bye.", repeats=4, seed=1)
    assert len({said(call)[0] for call in summary["calls"]}) == 4
    assert len({request["seed"] for request in server.requests["caller"]}) == 4


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("It is 555 0138, code zk3ffw or ZK3FFW, at Ana@Mail.com.", None),
        ("In 2027 I would pay $1,200 or 500.", None),
        ("The code is QX7RTP.", "QX7RTP"),
        ("Write to ana@other.org", "ana@other.org"),
    ],
)
def test_a_fact_is_known_however_it_is_spaced(text, fact):
    assert find_invented_fact(text, "555-0138 Z K 3 F F W ana@mail.com") == fact


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Thanks, bye.", "Is there anything else?"),
        ("Thanks, bye.", "Your order number is 4. Anything else?"),
        ("I don't have it, I will ring back. Bye.", "What is your order number?"),
    ],
)
def test_an_ordinary_goodbye_is_not_early(text, question):
    assert not is_early_hang_up(text, True, ["Hello"], [question])
