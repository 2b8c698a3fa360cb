import asyncio

import pytest

from tests.support.sound import RATE, quiet
from voicelab_gui.recordings.analysis import SpeakerSegment
from voicelab_gui.recordings.transcription import transcribe_segments


class Silence:
    def read(self, start, length):
        return quiet(length / RATE)


class StopsEarly:
    async def transcribe_with_timestamps(self, speech, meter):
        return [(" Where", 0.1, 0.6), (" to?", 0.6, 1.2)]


@pytest.mark.parametrize(("seconds", "words"), [(1.3, 2), (0.4, 0)])
def test_speech_that_the_model_stopped_short_of_is_transcribed_again(seconds, words):
    segments = [
        SpeakerSegment(speaker="A", start=1, end=2.3),
        SpeakerSegment(speaker="A", start=3, end=3 + seconds),
    ]
    done = asyncio.run(transcribe_segments(segments, {"A": Silence()}, StopsEarly(), None, print))
    assert [len(segment.words) for segment in done] == [2, words]
