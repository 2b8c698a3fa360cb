"""An embedded caller speaks while it still writes. Nothing unchecked may get out that way."""

import asyncio

import pytest

from voicelab_gui.callers.reply_validation import find_role_violation
from voicelab_gui.callers.streaming_reply import StreamingReply

FIRST = "My parcel came broken on Monday."


def draft_of(text, seconds_a_word=0.01):
    now = 0
    draft = StreamingReply(
        lambda words: not find_role_violation(words, answers_phone=False), lambda: now
    )
    for number, word in enumerate(text.split(" ")):
        now = number * seconds_a_word
        draft.add(f" {word}")
    return draft


@pytest.mark.parametrize(
    ("written", "passed"),
    [
        (f"Customer: {FIRST} I would", FIRST),
        (f"{FIRST} How can I help you? I", FIRST),
        (f"Thank you for calling us. {FIRST} I", ""),
        (f"<think>I should be brief here. Yes.</think> {FIRST} I", ""),
        ("Okay, thank you, goodbye. Now", ""),
        ("Hi. My", ""),
        ("I am here to see Dr. Lee about", ""),
    ],
)
def test_only_whole_sentences_that_keep_to_the_part_are_passed_on(written, passed):
    assert draft_of(written).committed_text == passed


def test_the_pieces_add_up_to_the_turn():
    async def pieces():
        return [piece async for piece in draft.pieces()]

    draft = draft_of(text := f"{FIRST} It was a vase. Send another.")
    draft.finish(text)
    assert asyncio.run(pieces()) == [f"{FIRST} ", "It was a vase. ", "Send another."]


def test_a_slow_writer_does_not_begin_what_it_could_not_keep_up():
    assert draft_of(f"{FIRST} I").ready_to_speak.is_set()
    assert not draft_of(f"{FIRST} I", seconds_a_word=1).ready_to_speak.is_set()
