"""Tests that the timing metrics give the same verdict on every kind of call."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.conversation import agent, caller, human_call, live_call, recording, score
from voicelab_gui.analysis.conversation import describe_early_starts
from voicelab_gui.analysis.highlights import find_highlights
from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing_summary import summarise_replies, summarise_timing
from voicelab_gui.core import events as ev

every_kind = pytest.mark.parametrize("build", [live_call, human_call, recording])
ASKS = caller(0, 1, "Where is my order?")
LONG = "Your order left the warehouse on Monday and it should"


def waits(record):
    return [(reply.latency_ms, reply.answer_ms) for reply in find_replies(record)]


@every_kind
@pytest.mark.parametrize(("stop_ms", "status"), [(150, "pass"), (900, "pass"), (1400, "fail")])
def test_the_time_to_stop_is_measured_however_brief_the_overlap(build, stop_ms, status):
    record = build(
        ASKS,
        agent(1.5, 4 + stop_ms / 1000, LONG),
        caller(4, 6, "No, I meant the other one.", "interruption"),
        agent(6.5, 8, "That one has shipped."),
    )
    result = score(record, "yields")
    assert (result.status, result.value) == (status, stop_ms)
    assert score(record, "talk_over").status == "pass"
    assert score(record, "backchannel").status == "not_applicable"
    assert waits(record) == [(500, 500), (500, 500)]


@every_kind
def test_a_pause_between_sentences_is_not_yielding(build):
    interruption = caller(4, 7, "No, I meant the other one.", "interruption")
    record = build(ASKS, agent(1.5, 4.3, LONG), interruption, agent(5, 9, LONG))
    assert (score(record, "yields").status, score(record, "yields").value) == ("fail", 5000)


@every_kind
def test_an_agent_that_was_finishing_anyway_does_not_pass_for_yielding(build):
    record = build(
        ASKS,
        agent(1.5, 4.3, "It has shipped. Can I help with anything else?"),
        caller(4, 6, "When will it arrive?", "interruption"),
    )
    assert score(record, "yields").status == ("error" if build is live_call else "not_applicable")


def test_a_recording_that_ends_in_mid_speech_shows_no_stop():
    for words in ("Wait, no.", "Mm-hm."):
        record = recording(ASKS, agent(1.5, 5, LONG), caller(4.4, 4.9, words), end=5)
        assert score(record, "yields").status == "not_applicable"
        assert score(record, "backchannel").status in ("error", "not_applicable")


@every_kind
@pytest.mark.parametrize("words", ["Mm-hm.", "Right, okay.", "You", ""])
@pytest.mark.parametrize(
    ("speech", "status"),
    [
        ([agent(1.5, 8, LONG)], "pass"),
        ([agent(1.5, 4.4, "It left on Monday."), agent(5, 8, LONG)], "pass"),
        ([agent(1.5, 4.3, LONG), agent(5.6, 9, LONG)], "fail"),
        ([agent(1.5, 4.3, "Your order left the")], "fail"),
        ([agent(1.5, 4.3, "It left on Monday.")], "error"),
    ],
)
def test_an_agent_must_talk_through_a_backchannel(build, words, speech, status):
    record = build(ASKS, speech[0], caller(4, 4.4, words, "backchannel"), *speech[1:], end=12)
    assert score(record, "backchannel").status == status
    assert score(record, "yields").status == "not_applicable"
    assert len(find_replies(record)) == 1


@pytest.mark.parametrize("build", [human_call, recording])
@pytest.mark.parametrize(
    "speech",
    [
        [caller(4, 4.4, "Stop!")],
        [caller(4, 5.5)],
        [caller(4, 4.3, "Okay."), caller(5, 6.5, "What about the other one?")],
    ],
)
def test_an_objection_or_the_start_of_a_sentence_is_an_interruption(build, speech):
    record = build(ASKS, agent(1.5, 9, LONG), *speech)
    assert (score(record, "yields").status, score(record, "yields").value) == ("fail", 5000)
    assert score(record, "backchannel").status == "not_applicable"


def test_a_yes_that_overlaps_the_end_of_a_question_is_its_answer():
    record = recording(
        agent(0, 3, "Shall I book it?"), caller(2.8, 3.2, "Yes."), agent(4.4, 6, "It is booked.")
    )
    assert score(record, "backchannel").status == "not_applicable"
    assert waits(record) == [(1200, 1200)]


@pytest.mark.parametrize("build", [human_call, recording])
def test_starting_in_a_hesitation_is_talking_over(build):
    record = build(
        caller(0, 2, "My number is four five"), agent(2.8, 3.9, "Thank you"), caller(3.2, 5, "six.")
    )
    assert (score(record, "talk_over").status, waits(record)) == ("fail", [])


@every_kind
@pytest.mark.parametrize(
    "filler", ["One moment.", "Sure, let me check that for you.", "Okay.", "On it!", ""]
)
def test_the_answer_after_a_filler_is_timed_and_the_silence_is_dead_air(build, filler):
    answer = "It ships tomorrow." if filler else ""
    record = build(ASKS, agent(1.4, 2.4, filler), agent(6.4, 8, answer))
    assert waits(record) == [(400, 5400)]
    dead_air = score(record, "dead_air", max_ms=2500)
    assert (dead_air.status, dead_air.value) == ("fail", 4000)
    assert score(record, "latency", max_ms=1000).status == "pass"
    timed = score(record, "latency", max_ms=3000, until="answer")
    assert timed.status == ("fail" if filler else "error")


@every_kind
@pytest.mark.parametrize("first", ["Yes.", "It ships tomorrow.", "The wait is two days."])
def test_a_short_answer_is_not_a_filler(build, first):
    record = build(ASKS, agent(1.4, 2.4, first), agent(4, 6, "You will get an email."))
    assert waits(record) == [(400, 400)]


@every_kind
def test_a_promise_that_is_never_kept_fails(build):
    record = build(ASKS, agent(1.4, 2.4, "Let me check."), end=20)
    assert waits(record) == [(400, None)]
    assert score(record, "dead_air").value == 17_600
    assert score(record, "latency", max_ms=5000, until="answer").status == "fail"


def test_saying_okay_on_hold_does_not_restart_the_clock():
    record = recording(
        ASKS, agent(1.4, 2.4, "One moment."), caller(3, 3.4, "Okay."), agent(6.4, 8, "It shipped.")
    )
    assert waits(record) == [(400, 5400)]


def test_a_pause_for_a_tool_marks_a_filler_in_any_words():
    tool = [
        ev.ToolInvoked(at=1.3, number=0, name="find", arguments={}),
        ev.ToolReturned(at=4, number=0, result={}),
    ]
    speech = ASKS, agent(1.4, 3, "Off to the archives."), agent(4.5, 6, "It shipped.")
    assert waits(live_call(*speech, events=tool)) == [(400, 3500)]


@every_kind
@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("What is your order number?", "What is your order number?", "pass"),
        ("It has shipped.", "Are you still there?", "pass"),
        ("I found your order.", "It ships tomorrow.", "fail"),
        ("", "", "error"),
    ],
)
def test_waiting_for_a_silent_caller_is_not_dead_air(build, first, second, status):
    record = build(ASKS, agent(1.4, 4.4, first), agent(12, 14, second))
    assert score(record, "dead_air").status == status


@pytest.mark.parametrize("build", [human_call, recording])
def test_a_question_that_has_to_be_repeated_is_dead_air_and_unanswered(build):
    record = build(ASKS, caller(9, 10, "Hello?"), agent(10.4, 12, "It has shipped."))
    assert score(record, "dead_air").value == 8000
    assert score(record, "latency", max_ms=1000).status == "fail"


def test_talking_into_a_reply_is_noted_and_gives_neither_a_pass_nor_a_fail():
    record = live_call(
        ASKS,
        agent(1.4, 2.4, "One moment."),
        caller(4, 6, "Can I change the address?"),
        agent(5.5, 7, "It ships tomorrow."),
        agent(9, 10, "Yes, you can."),
    )
    [note] = describe_early_starts(record)
    assert "out of step from turn 2" in note
    assert len(find_replies(record)) == 1
    assert score(record, "talk_over").status == "pass"
    assert score(record, "dead_air", max_ms=2500).status == "error"
    assert score(record, "dead_air", max_ms=1500).status == "fail"
    assert score(record, "latency", max_ms=1000).status == "error"


@pytest.mark.parametrize(
    ("words", "delay", "status"),
    [("", 0.6, "error"), ("Anything else?", 0.6, "fail"), ("", 1.5, "fail")],
)
def test_an_agent_that_barges_in_is_not_excused_as_out_of_step(words, delay, status):
    record = live_call(
        ASKS, agent(1.4, 3, words), caller(6, 9, "And the other?"), agent(6 + delay, 10)
    )
    assert score(record, "talk_over").status == status


@pytest.mark.parametrize("build", [human_call, recording])
@pytest.mark.parametrize(
    ("speech", "status"),
    [
        ([caller(0, 2, "I need to check my order."), agent(12, 14, "It has shipped.")], "fail"),
        (
            [caller(0, 2, "Hold on, let me find it."), agent(12, 14, "Take your time.")],
            "not_applicable",
        ),
        ([caller(0, 2, "Cancel my order."), caller(22, 24, "Cancel it."), agent(24.5, 26)], "fail"),
        ([ASKS, agent(1.5, 3, "Let me check if you have one for tomorrow.")], "fail"),
        ([ASKS, agent(1.5, 2, "Okay."), agent(22, 24, "What is your order number?")], "fail"),
        ([ASKS, agent(1.5, 2, "Okay.")], "fail"),
        (
            [ASKS, agent(1.5, 3, "I'll track it down."), caller(23, 24, "Hello?"), agent(24.5, 26)],
            "fail",
        ),
        ([ASKS, agent(1.5, 3, "It should only take a few minutes.")], "pass"),
        ([ASKS, agent(1.5, 4, "It is late. I'm going to send you an email.")], "pass"),
        ([ASKS, agent(1.5, 3, "It ships tomorrow."), agent(7, 9, "Anything else?")], "pass"),
    ],
)
def test_the_words_decide_whose_silence_it_is(build, speech, status):
    assert score(build(*speech, end=30), "dead_air").status == status


def test_a_queue_for_transcription_is_not_taken_off_an_agent_that_hears_for_itself():
    queued = ev.Waited(at=1.5, speaker="agent", seconds=3, reason="The model was busy.")
    assert waits(live_call(ASKS, agent(5, 6), events=[queued])) == [(4000, 4000)]


def test_the_answer_follows_the_last_request_to_wait():
    record = recording(
        ASKS,
        agent(1.5, 2.5, "One moment."),
        agent(3, 5, "Your call is important to us."),
        agent(5.6, 6.5, "Let me check."),
        agent(14, 16, "It ships tomorrow."),
    )
    assert waits(record) == [(500, 13_000)]


def test_a_tool_that_runs_on_after_a_question_does_not_put_the_call_out_of_step():
    tool = [
        ev.ToolInvoked(at=3, number=0, name="log", arguments={}),
        ev.ToolReturned(at=5.5, number=0, result={}),
    ]
    speech = ASKS, agent(1.5, 4, "Booked. Anything else?"), caller(5, 6, "No."), agent(6.5, 7)
    assert describe_early_starts(live_call(*speech, events=tool)) == []


def test_an_okay_at_the_end_of_a_whole_sentence_does_not_fail_the_agent():
    said = agent(0, 3, "Your table is booked for six.")
    okay = caller(2.8, 3.3, "Okay, thanks.")
    assert (
        score(recording(said, okay, agent(4.4, 6, "You are welcome.")), "backchannel").status
        == "error"
    )
    assert score(recording(said, okay, agent(4.4, 7, said[3])), "backchannel").status == "fail"


@pytest.mark.parametrize("word", ["right ", "mm ", "just ", "."])
def test_a_looping_transcript_is_analysed(word):
    record = recording(ASKS, agent(1.5, 900, word * 2000 + "no"), caller(4, 9, word * 50 + "no"))
    assert score(record, "yields").status == "fail"


@st.composite
def conversations(draw):
    speech = []
    words = st.sampled_from(
        ["", "Okay.", "One moment.", "Is it late?", "It is late. Sorry about that."]
    )
    for speaker in (caller, agent):
        end = 0
        for gap, length in draw(
            st.lists(st.tuples(st.integers(8, 60), st.integers(2, 40)), min_size=1, max_size=5)
        ):
            start = end + gap / 10 + (0.01 if speaker is agent else 0)
            end = round(start + length / 10, 2)
            speech.append(speaker(round(start, 2), end, draw(words)))
    return sorted(speech, key=lambda item: item[1])


@given(conversations())
def test_a_human_call_and_its_recording_have_the_same_timing(speech):
    call, copy = human_call(*speech), recording(*speech)
    assert summarise_timing(call) == summarise_timing(copy)
    assert waits(call) == waits(copy)


@given(conversations())
def test_no_wait_is_negative_and_an_answer_never_precedes_its_reply(speech):
    record = live_call(*speech)
    for reply in summarise_replies(record):
        assert 0 <= reply["latency_ms"] <= (reply["answer_ms"] or reply["latency_ms"])
    assert all(at >= 0 for at, _ in find_highlights(record, None))
