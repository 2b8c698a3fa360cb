"""Measures how long the caller waited for each of the agent's replies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from voicelab_gui.analysis.conversation import (
    MAX_SENTENCE_PAUSE_S,
    MIN_IGNORED_S,
    Conversation,
    Exchange,
    awaits_reply,
)
from voicelab_gui.analysis.fillers import find_answer_start, find_character_arrivals
from voicelab_gui.analysis.phrases import find_sentence_end
from voicelab_gui.analysis.timing import explain_unreliable_timing
from voicelab_gui.analysis.utterances import Utterance
from voicelab_gui.core.events import TurnEnded, TurnHeard
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.text import format_duration

_T = TypeVar("_T")


@dataclass(frozen=True)
class AgentReply:
    """The agent's reply to one caller turn, and how long the caller waited for the reply.

    Waits are measured from the end of the caller's turn. They leave out delays that Voice Lab
    caused, such as making the agent wait for a model's rate limit.
    """

    conversation: Conversation
    exchange: Exchange
    utterances: Sequence[Utterance]
    """Everything that the agent said, from its first word until the caller's next turn."""

    @property
    def caller_turn(self) -> Turn:
        return self.exchange.caller[-1].turn

    @property
    def turn(self) -> Turn:
        """The turn in which the reply begins."""
        return self.utterances[0].turn

    @property
    def asked_at(self) -> float:
        return self.exchange.caller_end

    @cached_property
    def latency_ms(self) -> int:
        """The wait for the reply's first word."""
        return self.conversation.agent_ms_between(self.asked_at, self.utterances[0].start)

    @cached_property
    def answer_ms(self) -> int | None:
        """The wait for the answer after any filler, or None if only a filler came."""
        start = find_answer_start(self.conversation.record, self.utterances, self.exchange)
        return None if start is None else self.conversation.agent_ms_between(self.asked_at, start)

    @cached_property
    def used_tool(self) -> bool:
        end = self.utterances[-1].end
        return any(self.asked_at <= call.at <= end for call in self.conversation.record.tool_calls)

    @cached_property
    def voice_lab_ms(self) -> int | None:
        """The part of `latency_ms` that Voice Lab spent converting speech to text and back.

        This applies only to a text-based agent in a voice call, and is otherwise None. The rest of
        the latency is the time that the agent took to write its first sentence.
        """
        record = self.conversation.record
        if record.start_event.mode != "voice" or not record.start_event.agent_is_spoken_for:
            return None
        heard_at = max(
            (
                event.at
                for event in record.events
                if isinstance(event, TurnEnded | TurnHeard)
                and event.turn == self.caller_turn.number
            ),
            default=None,
        )
        arrivals = find_character_arrivals(record, self.turn)
        if heard_at is None or not arrivals:
            return None
        written_at = arrivals[(find_sentence_end(self.turn.intended) or 0) - 1]
        agent_ms = self.conversation.agent_ms_between(heard_at, written_at)
        return self.latency_ms - min(self.latency_ms, max(0, agent_ms))

    def describe_latency(self) -> str:
        """Return the latency as every view shows it, such as "latency 400 ms"."""
        text = f"latency {format_duration(self.latency_ms / 1000)}"
        return text if self.conversation.is_timing_reliable else f"{text} (unreliable)"

    def explain_waits(self) -> list[str]:
        """Return notes on how much latency Voice Lab added, and on any opening filler."""
        sentences = []
        if self.voice_lab_ms is not None:
            sentences.append(
                f"Of the latency, {format_duration(self.voice_lab_ms / 1000)} was Voice Lab's own "
                "speech-to-text and text-to-speech."
            )
        if self.answer_ms is None:
            sentences.append("This reply is only a filler, and no answer has followed it.")
        elif self.answer_ms != self.latency_ms:
            wait = format_duration(self.answer_ms / 1000)
            sentences.append(f"This reply opens with a filler. The answer came after {wait}.")
        return sentences


def find_replies(record: CallRecord) -> list[AgentReply]:
    """Return the agent's reply to each of the caller's turns.

    A greeting is not a reply, and neither is speech that starts before the caller has finished. If
    the automated caller spoke before a reply had finished, the agent's next speech is left out too,
    because it could be answering either the old turn or the new one.
    """
    if not record.start_event.timed:
        return []
    conversation = Conversation(record)
    return [
        AgentReply(conversation, exchange, utterances)
        for exchange in conversation.exchanges[1:]
        if exchange.caller[-1].turn.manner != "aside" and not conversation.is_out_of_step(exchange)
        if (utterances := _select_reply(exchange))
    ]


def _select_reply(exchange: Exchange) -> list[Utterance]:
    """Return the agent's utterances that reply to the caller, after the caller has finished."""
    reply: list[Utterance] = []
    earlier = exchange.earlier
    # An agent that talked through an interruption first has to finish what it was saying.
    talked_until = earlier.end if earlier and earlier.end > exchange.caller_end else -math.inf
    for utterance in exchange.agent:
        if utterance.start < exchange.caller_end < utterance.end:
            return []  # The agent answered before the caller had finished.
        if not reply and utterance.start - talked_until < MAX_SENTENCE_PAUSE_S:
            talked_until = utterance.end
        elif utterance.start >= exchange.caller_end:
            reply.append(utterance)
    return reply


def explain_latency_caveat(record: CallRecord) -> str | None:
    """Return a warning to show with a call's latencies, such as unreliable timing, or None."""
    if reason := explain_unreliable_timing(record):
        return reason
    if record.start_event.mode == "voice" and record.start_event.agent_is_spoken_for:
        return (
            "This agent works in text, so its latency includes Voice Lab's speech-to-text and "
            "text-to-speech. Each reply in the transcript shows how long those took."
        )
    return None


def value_at_percentile(ranked: Sequence[_T], percentile: float) -> _T:
    """Return the item at a percentile (up to 100) of items that are sorted from low to high.

    The nearest-rank method is used, so the result is always a value that really occurred.
    """
    return ranked[math.ceil(percentile * len(ranked) / 100) - 1]


def collect_reported_stages(record: CallRecord, reply: AgentReply) -> dict[str, int]:
    """Return the milliseconds that the agent reported for each step of a reply, such as TTS.

    The entry "unexplained" is the reply's latency that those steps do not account for. The result
    is empty if the agent reported no steps.
    """
    stages: dict[str, int] = {}
    for event in record.stage_reports:
        if reply.asked_at <= event.at <= reply.turn.end:
            # Later sentences of the reply are reported too, but the caller did not wait for them.
            stages.setdefault(event.name, round(event.ms))
    return stages | {"unexplained": reply.latency_ms - sum(stages.values())} if stages else {}


def find_unanswered_turns(record: CallRecord) -> list[Turn]:
    """Return the caller turns that the agent had a chance to answer but did not."""
    conversation = Conversation(record)
    exchanges = conversation.exchanges[1:]
    unanswered = []
    for exchange, following in zip(exchanges, [*exchanges[1:], None], strict=False):
        last = exchange.caller[-1]
        turn = last.turn
        if turn.manner == "aside" or turn.cut_off or conversation.is_out_of_step(exchange):
            continue
        if following is None:
            had_chance = _is_last_reply_expected(record) and not turn.by_human
        elif conversation.is_scripted(turn):
            had_chance = not following.caller[0].turn.by_human
        else:
            # A person may go on without waiting, so only a long wait for an answer counts.
            is_waiting = awaits_reply(last) or exchange.is_followed_by_check_in
            had_chance = is_waiting and following.start - last.end >= MIN_IGNORED_S
        spoken = filter(None, (exchange.earlier, *exchange.agent))
        has_reply = any(part.end >= last.end for part in spoken)
        if had_chance and not has_reply:
            unanswered.append(turn)
    return unanswered


def _is_last_reply_expected(record: CallRecord) -> bool:
    """Return whether the agent should have replied to the caller's last turn."""
    ending = record.end_event
    if ending is None or record.is_cut_short:
        return False
    is_end_of_recording = ending.reason == "hung_up" and not ending.by
    # When the agent hangs up, that counts as its reply.
    return not is_end_of_recording and ending.by != "agent"
