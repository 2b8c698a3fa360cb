import asyncio

import pytest

from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.metrics.contains import Contains
from voicelab_gui.evaluation.metrics.latency import Latency
from voicelab_gui.evaluation.metrics.tool_called import ToolCalled


def call(*turns, more=(), ending="hung_up"):
    """Build the record of a text call from turns given as (speaker, start, end, text)."""
    events = [ev.CallStarted(at=0, mode="text", tool_calls_visible=True)]
    for number, (speaker, start, end, text) in enumerate(turns):
        events += [
            ev.TurnStarted(at=start, turn=number, speaker=speaker),
            ev.TextArrived(at=start, turn=number, text=text),
            ev.TurnEnded(at=end, turn=number, start=start, end=end),
        ]
    return CallRecord([*events, *more, ev.CallEnded(at=99, reason=ending, message="Over.")])


def score(metric, record):
    return asyncio.run(metric.evaluate(record, None))


def exchanges(*waits):
    return [
        turn
        for n, wait in enumerate(waits)
        for turn in (
            ("caller", 10 * n, 10 * n + 1, "Q"),
            ("agent", 10 * n + 1 + wait, 10 * n + 9, "A"),
        )
    ]


def test_contains_looks_only_at_the_speaker_and_points_at_the_closest_turn():
    record = call(
        ("caller", 0, 1, "Is it $12?"), ("agent", 2, 3, "Hm."), ("agent", 4, 5, "It is $48.")
    )
    result = score(Contains(name="m", type="contains", text="$12"), record)
    assert (result.status, result.evidence) == ("fail", (2,))
    assert "It is $48." in result.reason


def test_contains_can_search_the_transcript_of_the_audio():
    record = call(("agent", 0, 1, "fifteen"), more=[ev.TurnHeard(at=2, turn=0, text="fifty")])
    assert score(Contains(name="m", type="contains", text="fifteen"), record).status == "pass"
    assert (
        score(Contains(name="m", type="contains", text="fifteen", as_heard=True), record).status
        == "fail"
    )


def test_words_that_nobody_transcribed_are_an_error_that_names_the_setting():
    result = score(Contains(name="m", type="contains", text="a"), call(("agent", 0, 1, "")))
    assert (result.status, "models.stt" in result.reason) == ("error", True)


@pytest.mark.parametrize(
    ("expected", "status"),
    [
        ({}, "pass"),
        ({"id": "ab1", "where": {"city": "Rome"}}, "pass"),
        ({"id": "AB2"}, "fail"),
        ({"count": "1"}, "fail"),
        ({"count": True}, "fail"),
        ({"absent": None}, "fail"),
    ],
)
def test_tool_arguments_must_be_among_those_given(expected, status):
    arguments = {"id": "AB1", "count": 1, "where": {"city": "Rome", "zip": 1}}
    record = call(
        *exchanges(1), more=[ev.ToolInvoked(at=1.5, number=0, name="book", arguments=arguments)]
    )
    result = score(
        ToolCalled(name="m", type="tool_called", tool="book", arguments=expected), record
    )
    assert (result.status, result.evidence) == (status, (1,))


@pytest.mark.parametrize(("ending", "status"), [("hung_up", "fail"), ("fault", "error")])
def test_a_missing_phrase_or_tool_call_fails_only_a_call_that_was_not_cut_short(ending, status):
    record = call(*exchanges(1), ending=ending)
    assert score(ToolCalled(name="m", type="tool_called", tool="book"), record).status == status
    assert score(Contains(name="m", type="contains", text="sorry"), record).status == status


@pytest.mark.parametrize(
    ("percentile", "value", "status"), [(50, 400, "pass"), (75, 800, "pass"), (95, 3000, "fail")]
)
def test_latency_is_a_wait_that_really_happened(percentile, value, status):
    result = score(
        Latency(name="m", type="latency", max_ms=800, percentile=percentile),
        call(*exchanges(0.4, 3, 0.2, 0.8)),
    )
    assert (result.value, result.status) == (value, status)


def test_latency_leaves_out_only_the_delays_that_voice_lab_caused_the_agent():
    waits = [
        ev.Waited(at=0.5, speaker="agent", seconds=1.5, reason=""),
        ev.Waited(at=1.5, speaker="agent", seconds=1.5, reason=""),
        ev.Waited(at=3, speaker="caller", seconds=1, reason=""),
    ]
    assert (
        score(Latency(name="m", type="latency", max_ms=1), call(*exchanges(3), more=waits)).value
        == 1000
    )


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        (
            Contains(name="m", type="contains", text="sorry"),
            'The agent never said the expected phrase "sorry".',
        ),
        (
            Contains(name="m", type="contains", text="sorry", never=True),
            'The agent never said the forbidden phrase "sorry".',
        ),
        (
            ToolCalled(name="m", type="tool_called", tool="book"),
            "The agent never called book, but was expected to.",
        ),
        (
            Latency(name="m", type="latency", max_ms=1200),
            "The slowest of 2 replies (turn 3) began after 1.201 s, over the limit of 1.2 s.",
        ),
    ],
)
def test_a_reason_says_what_was_expected_and_what_was_seen(metric, reason):
    assert score(metric, call(*exchanges(0.4, 1.201))).reason == reason


def test_silence_does_not_pass_the_latency_metric():
    metric = Latency(name="m", type="latency", max_ms=5000)
    assert score(metric, call(("caller", -2, -1, "Hello?"), *exchanges(1))).status == "fail"
    assert score(metric, call(("agent", 0, 1, "Hello"))).status == "not_applicable"
