"""Stores a voice turn that has ended but has not yet been passed to the listening party."""

from dataclasses import dataclass
from typing import get_args

from voicelab_gui.analysis import phrases
from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.audio.sibilance import starts_with_sibilant
from voicelab_gui.call.speech_output import SpokenUtterance
from voicelab_gui.call.turn_detector import SpeechSegment


@dataclass(eq=False)
class FinishedTurn:
    """A turn whose audio has ended. Its transcript, or text from its speaker, may arrive later."""

    utterance: SpokenUtterance
    speech: SpeechSegment | None
    own_text: str = ""
    """The speaker's own words, without any that were cut off before they played."""
    transcript: str | None = None
    completion: phrases.Completion = "unknown"
    """Whether the words so far show that the speaker has finished, or has more to say."""

    def __post_init__(self) -> None:
        if self.speech:
            self.add_own_text(self.utterance.played_text)

    @property
    def text(self) -> str:
        """The words to pass to the listener: the transcript, or else the speaker's own text."""
        return self.own_text.strip() if self.transcript is None else self.transcript

    def add_own_text(self, text: str) -> None:
        self.own_text += text
        self._judge_completion()

    def set_transcript(self, transcript: str) -> None:
        self.transcript = transcript
        self._judge_completion()

    def _judge_completion(self) -> None:
        if self.speech is None or self.utterance.was_voiced:
            return
        seconds = self.speech.spans[-1][1] - self.speech.spans[0][0]
        texts = [self.transcript or ""]
        # An agent may send the text of its whole reply before it has said all of it.
        if phrases.can_be_said_in(self.own_text, seconds):
            texts.append(self.own_text)
        strongest_first = get_args(phrases.Completion)
        self.completion = min(map(phrases.judge_completion, texts), key=strongest_first.index)


def find_sibilant_starts(speech: SpeechSegment) -> list[float]:
    """Return the start time of each brief sound in a turn that begins with a hiss, such as "s"."""

    def to_index(at: float) -> int:
        return round(at * SAMPLE_RATE) - speech.offset

    return [
        start
        for start, end in speech.spans
        if starts_with_sibilant(speech.clean[to_index(start) : to_index(end)])
    ]
