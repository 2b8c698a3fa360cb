"""Tests that a verdict's reason is shown unless the scores below it say the same thing."""

import pytest

from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.live.verdict_pane import is_explained_by_scores

SCORES = [
    {"status": "pass"},
    {"status": "fail"},
    {"status": "error"},
    {"status": "not_applicable"},
    {"status": "fail", "advisory": True},
    {"status": "fail", "about_caller": True},
]
END_REASONS = ["hung_up", "max_turns", "time_limit", "no_reply", "broke_brief", "fault", None]


def make_record(end_reason, agent_text, lines_left):
    events = [ev.CallStarted(at=0, mode="text")]
    for turn, (speaker, text) in enumerate([("caller", "Hello"), ("agent", agent_text)]):
        if text:
            events += [
                ev.TurnStarted(at=turn, turn=turn, speaker=speaker),
                ev.TextArrived(at=turn, turn=turn, text=text),
                ev.TurnEnded(at=turn, turn=turn, start=turn, end=turn),
            ]
    if end_reason:
        events.append(ev.CallEnded(at=2, reason=end_reason, message="Over.", lines_left=lines_left))
    return CallRecord(events)


@pytest.mark.parametrize("end_reason", END_REASONS)
def test_a_reason_is_hidden_only_when_it_repeats_a_score(end_reason):
    for agent_text, lines_left in (("Hi", 0), ("Hi", 1), ("", 0)):
        record = make_record(end_reason, agent_text, lines_left)
        for fields in SCORES:
            verdict = decide_verdict(record, {"polite": Score(reason="Because.", **fields)})
            is_repeated = verdict.reason == "polite: Because."
            if is_explained_by_scores(verdict, record):
                assert is_repeated, verdict
            elif agent_text and end_reason == "hung_up":
                assert not is_repeated, verdict
