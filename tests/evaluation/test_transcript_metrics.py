import asyncio

import pytest

from voicelab_gui.config.loading.loader import get_type_adapter
from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord


def score(metric, *turns, spoken_for=True, language="en", tool_at=None):
    """Score a voice call of (speaker, text, transcript) turns that last 2 s and are 1 s apart."""
    events = [
        ev.CallStarted(
            at=0,
            mode="voice",
            agent_is_spoken_for=spoken_for,
            language=language,
            tool_calls_visible=True,
        )
    ]
    for number, (speaker, text, heard) in enumerate(turns):
        at = 3.0 * number
        events += [
            ev.TurnStarted(at=at, turn=number, speaker=speaker),
            ev.TextArrived(at=at, turn=number, text=text),
            ev.TurnEnded(at=at + 2, turn=number, start=at, end=at + 2),
            ev.TurnHeard(at=at + 2, turn=number, text=heard),
        ]
    events += [ev.ToolInvoked(at=tool_at, number=0, name="t", arguments={})] if tool_at else []
    events += [ev.CallEnded(at=3.0 * len(turns), reason="hung_up", message="")]
    evaluator = get_type_adapter("metric").validate_python({"name": "m", **metric})
    return asyncio.run(evaluator.evaluate(CallRecord(events), None))


@pytest.mark.parametrize(
    ("said", "heard", "status"),
    [
        ("It is 4417, for Dana Reyes.", "it is four four one seven for dana reyes", "pass"),
        ("On March 25th at ten.", "On March twenty-fifth at 10.", "pass"),
        ("It costs $12.", "It costs twelve dollars.", "pass"),
        ("Come at ten a.m.", "Come at 10:00 AM.", "pass"),
        ("It is KX47B.", "It is K X four seven B.", "pass"),
        ("It is $12.50.", "It is $1,250.", "fail"),
        ("It is 4417.", "It is 4,470.", "fail"),
        ("I'm Dana Reyes.", "I'm Dana Rays.", "fail"),
        ("Come on Tuesday.", "Come on Thursday.", "fail"),
        ("Yes please.", "No.", "not_applicable"),
    ],
)
def test_a_misheard_name_number_or_date_fails(said, heard, status):
    assert score({"type": "heard_right"}, ("caller", said, heard)).status == status


def test_an_agent_with_its_own_speech_to_text_is_not_failed_for_our_transcript():
    asked = ("caller", "It is 4417.", "It is 9.")
    for answer, status in (("So 4417.", "pass"), ("Fine.", "error")):
        assert (
            score({"type": "heard_right"}, asked, ("agent", "", answer), spoken_for=False).status
            == status
        )
    assert score({"type": "word_error_rate"}, asked, spoken_for=False).status == "error"


def test_word_error_rate_counts_words_not_spellings_of_numbers():
    turn = ("caller", "Quero vinte e dois bolos grandes", "quero 22 rolos grandes")
    result = score({"type": "word_error_rate"}, turn, language="pt")
    assert (result.status, result.value, result.evidence) == ("fail", 25, (0,))


def test_speaking_rate_is_words_over_the_length_of_the_turns():
    result = score(
        {"type": "speaking_rate"},
        ("agent", "", "one two three four five six seven eight"),
        spoken_for=False,
    )
    assert (result.status, result.value) == ("fail", 240)


def test_replies_that_use_a_tool_are_timed_apart():
    turns = [("caller", "a", "a"), ("agent", "b", "b")] * 2
    for which, turn in (("plain", 1), ("tool", 3)):
        assert score(
            {"type": "latency", "max_ms": 2000, "turns": which}, *turns, tool_at=8.5
        ).evidence == (turn,)


@pytest.mark.parametrize(
    ("metric", "speaker"),
    [("heard_right", "caller"), ("word_error_rate", "caller"), ("speech_fidelity", "agent")],
)
def test_transcript_metrics_compare_values_and_not_spellings(metric, speaker):
    assert score({"type": metric}, (speaker, "At ten a.m.", "At 10:00 AM")).status == "pass"
    assert score({"type": metric}, (speaker, "It is $12.50", "It is $1,250")).status == "fail"
