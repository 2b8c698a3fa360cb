"""Finds dead air: the silences in a voice call that the agent is responsible for."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from voicelab_gui.analysis import phrases
from voicelab_gui.analysis.conversation import MIN_IGNORED_S, Conversation, Exchange, awaits_reply
from voicelab_gui.analysis.spans import find_gaps
from voicelab_gui.analysis.timing import TimedSpan
from voicelab_gui.analysis.utterances import Utterance
from voicelab_gui.core.events import Waited
from voicelab_gui.core.record import CallRecord

_Blame = Literal["agent", "unclear", "nobody"]


@dataclass(frozen=True)
class Silence(TimedSpan):
    """A period in which the caller waited for the agent and heard no speech."""

    is_unclear: bool = False
    """Whether the agent may instead have been waiting for the caller. Only the words can tell."""
    is_cut_short: bool = False
    """Whether Voice Lab's caller ended the silence too early, so its full length is unknown."""


def find_dead_air(record: CallRecord) -> list[Silence]:
    """Return the silences before a reply, in the middle of a reply, or where no reply came."""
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
            is_unclear = early[after].spoke_early == "maybe"
            add(before, before.end, after.start, is_cut_short=True, is_unclear=is_unclear)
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


def _assign_blame(
    conversation: Conversation, before: Utterance, after: Utterance | None, end: float
) -> _Blame:
    """Return who is responsible for the silence between two utterances.

    `after` is None if the call ended instead, and `end` is when the silence ended.
    """
    if before.speaker == "caller":
        return _blame_after_caller(conversation, before, after, end)
    if conversation.promises_more(before, before.end):
        return "agent"
    if phrases.judge_completion(before.text) == "finished":
        return _blame_for_text_agent(conversation, before, after)
    if after and after.speaker == "agent":
        return _blame_between_agent_utterances(conversation, before, after)
    exchange = conversation.find_exchange(before.start)
    if not exchange.caller or conversation.is_scripted(exchange.caller[-1].turn):
        return "nobody"  # Voice Lab's caller chose how long this silence was.
    is_put_off = _is_only_courtesy(exchange, before) and phrases.is_question(
        exchange.caller[-1].text
    )
    return "agent" if is_put_off or exchange.is_followed_by_check_in else "nobody"


def _blame_after_caller(
    conversation: Conversation, before: Utterance, after: Utterance | None, end: float
) -> _Blame:
    if before.turn.manner == "aside" or phrases.caller_asks_to_wait(before.text):
        return "nobody"
    if after is None:
        return "agent" if phrases.is_question(before.text) else "nobody"
    if after.speaker == "agent":
        return "agent"
    if after.turn is before.turn and conversation.is_scripted(before.turn):
        return "nobody"  # The script asked for this pause.
    if phrases.is_question(before.text) or phrases.is_check_in(after.text):
        return "agent"
    if end - before.end < MIN_IGNORED_S:
        return "nobody"
    if not before.text:
        return "unclear"
    return "agent" if awaits_reply(before) else "nobody"


def _blame_for_text_agent(
    conversation: Conversation, before: Utterance, after: Utterance | None
) -> _Blame:
    """Return "agent" if a silence is inside one turn of a text-based agent, or else "nobody"."""
    is_spoken_for = conversation.record.start_event.agent_is_spoken_for
    return "agent" if is_spoken_for and after and after.turn is before.turn else "nobody"


def _blame_between_agent_utterances(
    conversation: Conversation, before: Utterance, after: Utterance
) -> _Blame:
    record = conversation.record
    if record.start_event.agent_is_spoken_for:
        return _blame_for_text_agent(conversation, before, after)
    if phrases.is_check_in(after.text) or _caller_stayed_silent(record, before.end, after.start):
        return "nobody"
    exchange = conversation.find_exchange(before.start)
    if _is_only_courtesy(exchange, before):
        return "nobody" if phrases.caller_asks_to_wait(exchange.caller[-1].text) else "agent"
    is_hint = phrases.hints_at_action(before.text)
    if phrases.is_closing_prompt(after.text):
        return "unclear" if is_hint else "nobody"
    if after.start - before.end < MIN_IGNORED_S or is_hint:
        return "agent"
    if not (before.text and after.text):
        return "unclear"
    is_prompt = phrases.judge_completion(phrases.split_sentences(after.text)[0]) == "finished"
    return "nobody" if is_prompt else "agent"


def _is_only_courtesy(exchange: Exchange, utterance: Utterance) -> bool:
    """Return whether a reply has so far been nothing but a courtesy, such as "Okay."."""
    is_first = bool(exchange.caller) and exchange.agent[:1] == [utterance]
    return is_first and bool(utterance.text) and phrases.is_courtesy(utterance.text)


def _caller_stayed_silent(record: CallRecord, start: float, end: float) -> bool:
    """Return whether the caller deliberately stayed silent for a turn between `start` and `end`."""
    return any(
        isinstance(event, Waited) and event.is_deliberate and start <= event.at < end
        for event in record.events
    )
