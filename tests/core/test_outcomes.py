import pytest

from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, decide_exit_status, decide_verdict
from voicelab_gui.core.record import CallRecord


def record(ending, speakers=("caller", "agent")):
    turns = [ev.TurnStarted(at=n, turn=n, speaker=who) for n, who in enumerate(speakers)]
    return CallRecord([*turns, ev.CallEnded(at=9, reason=ending, message="It ended.")])


def scores(*statuses):
    """A status that ends in ? is advisory."""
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
def test_outcome(ending, statuses, outcome):
    assert decide_verdict(record(ending), scores(*statuses)).outcome == outcome


def test_an_agent_that_never_speaks_fails_unless_the_line_broke():
    assert decide_verdict(record("hung_up", ["caller"]), scores("pass")).outcome == "fail"
    assert decide_verdict(record("fault", ["caller"]), scores("pass")).outcome == "error"


@pytest.mark.parametrize(
    ("counts", "status"),
    [((2, 0, 0, 0), 0), ((1, 1, 1, 1), 1), ((5, 0, 1, 0), 3), ((5, 0, 0, 1), 3), ((0, 0, 0, 0), 3)],
)
def test_exit_status(counts, status):
    assert (
        decide_exit_status(dict(zip(("pass", "fail", "invalid", "error"), counts, strict=True)))
        == status
    )
