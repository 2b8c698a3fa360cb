"""An embedded caller speaks while its model is still writing, but only checked sentences."""

import asyncio

import pytest

from voicelab_gui.callers.reply_validation import find_role_violation
from voicelab_gui.callers.streaming_reply import StreamingReply

FIRST = "My parcel came broken on Monday."


def stream_of(text, seconds_per_word=0.01):
    now = 0
    stream = StreamingReply(
        lambda words: not find_role_violation(words, answers_phone=False), lambda: now
    )
    for number, word in enumerate(text.split(" ")):
        now = number * seconds_per_word
        stream.add(f" {word}")
    return stream


@pytest.mark.parametrize(
    ("written", "released"),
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
def test_only_whole_sentences_that_stay_in_role_are_released(written, released):
    assert stream_of(written).committed_text == released


def test_the_pieces_add_up_to_the_turn():
    async def pieces():
        return [piece async for piece in stream.pieces()]

    stream = stream_of(text := f"{FIRST} It was a vase. Send another.")
    stream.finish(text)
    assert asyncio.run(pieces()) == [f"{FIRST} ", "It was a vase. ", "Send another."]


def test_speech_does_not_start_if_the_model_is_too_slow_to_keep_up():
    assert stream_of(f"{FIRST} I").ready_to_speak.is_set()
    assert not stream_of(f"{FIRST} I", seconds_per_word=1).ready_to_speak.is_set()
