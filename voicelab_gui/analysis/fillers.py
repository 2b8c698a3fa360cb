"""Finds where the answer begins in a reply that opens with a filler, such as "One moment"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voicelab_gui.analysis import phrases
from voicelab_gui.analysis.conversation import MAX_SENTENCE_PAUSE_S, Exchange
from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.analysis.utterances import Utterance
from voicelab_gui.core.events import TextArrived
from voicelab_gui.core.record import CallRecord, Turn

_MAX_WORDLESS_FILLER_S = 2.5
"""Speech up to this long that is followed by a long pause is a filler, if its words are unknown."""
_MAX_LEAD_IN_CHARACTERS = 160
"""A reply that says more than this before it asks the caller to wait has begun its answer."""
_MAX_LEAD_IN_S = 8
_MIN_HINTED_WAIT_S = 1.5
_MAX_SNAP_S = 0.7


@dataclass(frozen=True)
class _Sentence:
    """A sentence of a reply, with its times. Untranscribed speech counts as one sentence."""

    text: str
    start: float
    end: float


def find_answer_start(
    record: CallRecord, reply: Sequence[Utterance], exchange: Exchange
) -> float | None:
    """Return when the answer in a reply begins, or None if the reply is only a filler.

    `reply` is everything that the agent said in `exchange` after the caller had finished.
    """
    asked_at = exchange.caller_end
    sentences = [sentence for utterance in reply for sentence in _time_sentences(record, utterance)]
    is_filler = [_is_filler(sentence.text) for sentence in sentences]
    answers = [index for index, filler in enumerate(is_filler) if not filler]
    lead_in = _count_lead_in(sentences)
    asks_to_wait = [phrases.asks_to_wait(sentence.text) for sentence in sentences[:lead_in]]
    last = sentences[-1].text
    seems_unfinished = len(answers) <= 1 and (is_filler[-1] or phrases.hints_at_action(last))
    if seems_unfinished and exchange.is_followed_by_check_in:
        return None
    if not answers:
        return None if any(asks_to_wait) else reply[0].start
    # Everything up to a request to wait, or up to a pause for a tool, only fills the time.
    requests = [index for index, asks in enumerate(asks_to_wait) if asks and index < answers[-1]]
    for index in answers:
        if requests:
            if index > requests[-1]:
                return sentences[index].start
        elif 0 < index <= lead_in and _ends_wait(record, sentences, index, asked_at):
            return sentences[index].start
    return reply[0].start


def _is_filler(text: str) -> bool:
    return bool(text.strip()) and (phrases.asks_to_wait(text) or phrases.is_courtesy(text))


def _count_lead_in(sentences: Sequence[_Sentence]) -> int:
    """Return how many sentences at the start of a reply could be a preamble to the answer.

    Counting stops once the sentences that are not fillers add up to too much text or time.
    """
    characters = seconds = 0.0
    for count, sentence in enumerate(sentences):
        if not _is_filler(sentence.text):
            characters += len(sentence.text)
            seconds += sentence.end - sentence.start
        if characters > _MAX_LEAD_IN_CHARACTERS or seconds > _MAX_LEAD_IN_S:
            return count
    return len(sentences)


def _ends_wait(
    record: CallRecord, sentences: Sequence[_Sentence], index: int, asked_at: float
) -> bool:
    """Return whether the sentence at `index` is the answer, after a filler and a pause."""
    before, sentence = sentences[index - 1], sentences[index]
    pause_s = sentence.start - before.end
    if (pause_s >= MIN_STOP_GAP_S or record.start_event.mode == "text") and any(
        call.at >= asked_at and before.start < (call.returned_at or 0) <= sentence.start
        for call in record.tool_calls
    ):
        return True
    if pause_s < MAX_SENTENCE_PAUSE_S:
        return False
    lead_in = sentences[:index]
    if not (before.text and record.start_event.language in phrases.KNOWN_LANGUAGES):
        return all(part.end - part.start <= _MAX_WORDLESS_FILLER_S for part in lead_in)
    if all(_is_filler(part.text) for part in lead_in):
        return True
    # No list has every filler. What hints at an action counts, unless only a prompt follows it.
    is_prompt = phrases.judge_completion(sentence.text) == "finished"
    return pause_s >= _MIN_HINTED_WAIT_S and phrases.hints_at_action(before.text) and not is_prompt


def _time_sentences(record: CallRecord, utterance: Utterance) -> Iterator[_Sentence]:
    """Yield an utterance's sentences, with the times at which each starts and ends."""
    text = utterance.text
    if record.start_event.mode == "text":
        yield from _time_written_sentences(record, utterance.turn)
        return
    start = utterance.start
    done = 0
    for sentence in phrases.split_sentences(text)[:-1]:
        done += len(sentence)
        # With no times for the words, the pace is taken to be even, and a nearby pause decides.
        estimate = utterance.start + utterance.seconds * done / len(text)
        next_start = min((at for at, _ in utterance.spans), key=lambda at: abs(at - estimate))
        if next_start <= start or abs(next_start - estimate) > _MAX_SNAP_S:
            next_start = max(start, estimate)
        yield _Sentence(sentence, start, next_start)
        start = next_start
    yield _Sentence(text[done:], start, utterance.end)


def _time_written_sentences(record: CallRecord, turn: Turn) -> Iterator[_Sentence]:
    """Yield a text turn's sentences, with the times at which each began and finished arriving."""
    arrivals = find_character_arrivals(record, turn)
    done = 0
    for sentence in phrases.split_sentences(turn.intended):
        if words := sentence.strip():
            first = done + sentence.index(words)
            # A turn's start is exact, but its first text may be logged late, to hide a secret.
            start = arrivals[first] if done else turn.start
            yield _Sentence(sentence, start, arrivals[first + len(words) - 1])
        done += len(sentence)
    if not turn.intended:
        yield _Sentence(turn.text, turn.start, turn.end)


def find_character_arrivals(record: CallRecord, turn: Turn) -> list[float]:
    """Return the time at which each character of a turn's text was received from its speaker."""
    arrivals: list[float] = []
    for event in record.text_events.get(turn.number, ()):
        if isinstance(event, TextArrived):
            arrivals += [event.at] * len(event.text)
        elif event.replaces_text:
            arrivals = []
    return arrivals
