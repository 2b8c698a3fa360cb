"""Finds dead air: the silences in a voice call that the agent is responsible for."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from voicelab_gui.analysis import phrases
from voicelab_gui.analysis.conversation import Conversation, Exchange
from voicelab_gui.analysis.spans import find_gaps
from voicelab_gui.analysis.timing import TimedSpan
from voicelab_gui.analysis.utterances import Utterance
from voicelab_gui.core.events import Waited
from voicelab_gui.core.record import CallRecord

_MIN_REPROMPT_S = 5
"""An agent that speaks again after this long may be prompting a caller who stayed silent."""
_Blame = Literal["agent", "unclear", "nobody"]


@dataclass(frozen=True)
class Silence(TimedSpan):
    """A period in which the caller waited for the agent and heard no speech."""

    is_unclear: bool = False
    """Whether the agent may instead have been waiting for the caller. Only the words can tell."""
    is_cut_short: bool = False
    """Whether Voice Lab's caller ended the silence too early, so its full length is unknown."""


def find_dead_air(record: CallRecord) -> list[Silence]:
    """Return the silences before the agent's replies, inside them, and in place of them."""
    conversation = Conversation(record)
    speech = [
        utterance
        for utterance in conversation.utterances
        if utterance.is_measured and utterance not in conversation.backchannel_utterances
    ]
    if not speech:
        return []
    early = {
        exchange.caller[0]: exchange
        for exchange in conversation.exchanges
        if conversation.is_out_of_step(exchange)
    }
    silences = []

    def add(utterance: Utterance, start: float, end: float, **doubts: bool) -> None:
        if end > start:
            duration_ms = conversation.agent_ms_between(start, end)
            silences.append(Silence(utterance.turn, start, duration_ms, **doubts))

    if speech[0].speaker == "agent":
        add(speech[0], 0, speech[0].start)
    for before, after in find_gaps(speech):
        if after in early:
            add(before, before.end, after.start, **_find_doubts(early[after]))
        elif (blame := _assign_blame(conversation, before, after, after.start)) != "nobody":
            cited = after if after.speaker == "agent" else before
            add(cited, before.end, after.start, is_unclear=blame == "unclear")
    last = max(speech, key=lambda utterance: utterance.end)
    ending = record.end_event
    if (
        ending
        and not record.is_cut_short
        and _assign_blame(conversation, last, None, ending.at) == "agent"
    ):
        add(last, last.end, ending.at)
    for utterance in speech:
        if utterance.speaker == "agent":
            for (_, end), (start, _) in pairwise(utterance.spans):
                add(utterance, end, start)
    return sorted(silences, key=lambda silence: silence.start)


def _find_doubts(exchange: Exchange) -> dict[str, bool]:
    """Return what is unknown about a silence that Voice Lab's caller ended too early."""
    return {"is_cut_short": True, "is_unclear": exchange.spoke_early == "maybe"}


def _assign_blame(
    conversation: Conversation, before: Utterance, after: Utterance | None, end: float
) -> _Blame:
    """Return who is responsible for the silence between two utterances.

    `after` is None if the call ended instead, and `end` is when the silence ended.
    """
    agent_speaks_next = after is not None and after.speaker == "agent"
    if before.speaker == "caller":
        if before.turn.manner == "aside":
            return "nobody"
        if agent_speaks_next:
            return "nobody" if phrases.asks_to_wait(before.text) else "agent"
        if after and after.turn is before.turn and conversation.is_automated(before.turn):
            return "nobody"  # The script asked for this pause.
        is_ignored = phrases.is_question(before.text) or (after and phrases.is_check_in(after.text))
        return "agent" if is_ignored else "nobody"
    if conversation.promises_more(before, before.end) and not phrases.is_question(before.text):
        return "agent"
    if after is None or not agent_speaks_next:
        return "nobody"
    record = conversation.record
    if record.start_event.agent_is_spoken_for:
        return "agent" if after.turn is before.turn else "nobody"
    if (
        phrases.judge_completion(before.text) == "finished"
        or phrases.is_check_in(after.text)
        or _caller_stayed_silent(record, before.end, end)
    ):
        return "nobody"
    if end - before.end < _MIN_REPROMPT_S:
        return "agent"
    if not (before.text and after.text):
        return "unclear"
    is_prompt = phrases.judge_completion(phrases.split_sentences(after.text)[0]) == "finished"
    return "nobody" if is_prompt else "agent"


def _caller_stayed_silent(record: CallRecord, start: float, end: float) -> bool:
    """Return whether the caller let its turn pass on purpose, between two times."""
    return any(
        isinstance(event, Waited) and event.is_deliberate and start <= event.at < end
        for event in record.events
    )
