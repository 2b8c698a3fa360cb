import pytest

from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, decide_exit_status, decide_verdict
from voicelab_gui.core.record import CallRecord


def make_record(ending, speakers=("caller", "agent")):
    turns = [ev.TurnStarted(at=n, turn=n, speaker=speaker) for n, speaker in enumerate(speakers)]
    return CallRecord([*turns, ev.CallEnded(at=9, reason=ending, message="It ended.")])


def make_scores(*statuses):
    """Return a score for each status. A status that ends in "?" gives an advisory score."""
    return {
        f"m{n}": Score(status=status.rstrip("?"), reason="because", advisory=status.endswith("?"))
        for n, status in enumerate(statuses)
    }


@pytest.mark.parametrize(
    ("ending", "statuses", "outcome"),
    [
        ("hung_up", ["pass", "not_applicable"], "pass"),
        ("max_turns", ["pass", "fail?", "error?"], "pass"),
        ("hung_up", ["pass", "fail", "error"], "fail"),
        ("fault", ["fail"], "fail"),
        ("no_reply", ["pass"], "fail"),
        ("broke_brief", ["pass", "error"], "invalid"),
        ("broke_brief", ["fail"], "fail"),
        ("hung_up", ["pass", "error"], "error"),
        ("fault", ["pass"], "error"),
        ("cancelled", ["pass"], "error"),
        ("hung_up", [], "error"),
        ("hung_up", ["not_applicable"], "error"),
        ("hung_up", ["pass?"], "error"),
        ("hung_up", ["fail?"], "error"),
    ],
)
def test_the_outcome_follows_from_the_ending_and_the_scores(ending, statuses, outcome):
    assert decide_verdict(make_record(ending), make_scores(*statuses)).outcome == outcome


def test_a_reason_that_several_metrics_share_is_given_once():
    unheard = Score(status="error", reason="No transcript.")
    scores = {"Step: one": unheard, "Step: two": unheard, **make_scores("error")}
    reason = decide_verdict(make_record("hung_up"), scores).reason
    assert reason == "Step: one: No transcript. m0: because"


def test_an_agent_that_never_speaks_fails_unless_the_connection_failed():
    assert decide_verdict(make_record("hung_up", ["caller"]), make_scores("pass")).outcome == "fail"
    assert decide_verdict(make_record("fault", ["caller"]), make_scores("pass")).outcome == "error"


@pytest.mark.parametrize(
    ("counts", "status"),
    [((2, 0, 0, 0), 0), ((1, 1, 1, 1), 1), ((5, 0, 1, 0), 3), ((5, 0, 0, 1), 3), ((0, 0, 0, 0), 3)],
)
def test_the_exit_status_follows_from_the_outcome_counts(counts, status):
    assert (
        decide_exit_status(dict(zip(("pass", "fail", "invalid", "error"), counts, strict=True)))
        == status
    )
