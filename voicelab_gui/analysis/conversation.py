"""Works out whose turn it was at each moment of a call, from the speech and any known words.

Live calls, human calls and recordings all go through this module, so each timing metric means the
same on all of them. Times come only from the audio. See docs/timing.md.
"""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from voicelab_gui.analysis import phrases
from voicelab_gui.analysis.spans import covered_seconds
from voicelab_gui.analysis.timing import (
    MIN_OVERLAP_S,
    MIN_STOP_GAP_S,
    TimedSpan,
    explain_unreliable_timing,
    find_agent_waits,
)
from voicelab_gui.analysis.utterances import Utterance, find_utterances
from voicelab_gui.core.events import TurnManner
from voicelab_gui.core.record import CallRecord, Turn

MAX_BACKCHANNEL_S = 0.7
"""Speech over the agent up to this long is a backchannel, unless its words object."""
BACKCHANNEL_WINDOW_S = 0.7
"""If the agent stops within this time after a backchannel, it may have stopped because of it."""
MAX_SENTENCE_PAUSE_S = 1.0
"""The longest pause that a speaker makes between sentences without having stopped."""
WAIT_LONGER_HINT = 'To make the caller wait longer, raise the agent\'s "max_pause_s".'
_REACTION_S = 0.7
"""A caller who speaks again this soon after the agent starts has not yet reacted to it."""
_MAX_HESITATION_S = 2.5
_SAME_MOMENT_S = 0.3
"""Two speakers who start within this time of each other could not have known of each other."""
MIN_IGNORED_S = 5
"""A speaker who goes on after a silence this long had been waiting for the other to speak."""
_PATIENT_WAIT_S = 10
"""A caller who has waited this long for a promised answer has not spoken too early."""
_CALL_END_MARGIN_S = 0.15


def sounds_like_backchannel(text: str, seconds: float) -> bool:
    """Return whether speech over the other speaker is only an acknowledgement, such as "mm-hm".

    Speech-to-text often mishears short sounds, so any very short speech counts as one, unless its
    words are clearly meant to interrupt, as "Wait" is.
    """
    if phrases.is_backchannel(text):
        return True
    return seconds <= MAX_BACKCHANNEL_S and not phrases.claims_floor(text)


@dataclass(eq=False)
class Exchange:
    """One caller turn, and everything that the agent said until the caller's next turn."""

    caller: list[Utterance]
    """The caller's turn. It is empty in a call's first exchange, which holds any greeting."""
    earlier: Utterance | None = None
    """The agent's last utterance in the previous exchange, which may overlap this one."""
    agent: list[Utterance] = field(default_factory=list)
    spoke_early: Literal["yes", "maybe", "no"] = "no"
    """Whether the caller began while the agent's previous reply was still unfinished."""

    next_caller_text: str = ""
    """The words with which the caller's next turn begins."""

    @property
    def is_followed_by_check_in(self) -> bool:
        """Whether the caller's next turn asks if the agent is still there."""
        return phrases.is_check_in(self.next_caller_text)

    @property
    def start(self) -> float:
        return self.caller[0].start if self.caller else 0

    @property
    def caller_end(self) -> float:
        return self.caller[-1].end if self.caller else 0


@dataclass(frozen=True)
class Interjection:
    """Something that the caller began to say while the agent was speaking."""

    utterance: Utterance
    over: Utterance
    """The agent's last utterance before it stopped."""
    resumed: Utterance | None
    """What the agent said next, if it spoke again before the caller took another turn."""
    is_cut_by_call_end: bool
    """Whether the call ended while the agent was speaking, so that it was never seen to stop."""

    @property
    def time_to_stop(self) -> TimedSpan:
        """How long the agent kept speaking after the caller began."""
        start = self.utterance.start
        return TimedSpan(self.utterance.turn, start, round(1000 * max(0, self.over.end - start)))


class Conversation:
    """A call's exchanges, interruptions, backchannels and talk-overs."""

    def __init__(self, record: CallRecord) -> None:
        self.record = record
        self.utterances = find_utterances(record)
        self._agent = [part for part in self.utterances if part.speaker == "agent"]
        self._agent_starts = [part.start for part in self._agent]
        self._is_voice_call = record.start_event.mode == "voice"
        self._waits = find_agent_waits(record)
        self.backchannel_utterances = self._find_backchannel_utterances()
        self.exchanges = self._group_into_exchanges()
        self._exchange_starts = [exchange.start for exchange in self.exchanges]
        if self._is_voice_call:
            for exchange in self.exchanges[1:]:
                exchange.spoke_early = self._judge_early_start(exchange)

    def agent_ms_between(self, start: float, end: float) -> int:
        """Return the milliseconds from `start` to `end`, minus delays that Voice Lab caused.

        An example of such a delay is making the agent wait for a model's rate limit.
        """
        return round(1000 * (end - start - covered_seconds(self._waits, start, end)))

    @cached_property
    def is_timing_reliable(self) -> bool:
        return explain_unreliable_timing(self.record) is None

    def is_automated(self, turn: Turn) -> bool:
        """Return whether the automated caller, and not a person, chose when this turn began."""
        return self.record.start_event.speech_detector is not None and not turn.by_human

    def is_out_of_step(self, exchange: Exchange) -> bool:
        """Return whether the automated caller spoke before the agent's last reply had finished."""
        return exchange.spoke_early != "no" and self.is_automated(exchange.caller[0].turn)

    def promises_more(self, utterance: Utterance, until: float) -> bool:
        """Return whether the agent was expected to say more after `utterance`.

        That is so if the utterance asked the caller to wait, or if one of the agent's tools was
        still running at the time `until`.
        """
        if self.record.start_event.agent_is_spoken_for:
            return False  # A text agent's reply is whole when it arrives.
        if phrases.judge_completion(utterance.text) == "finished":
            return False
        exchange_start = self.find_exchange(utterance.start).start
        return phrases.asks_to_wait(utterance.text) or any(
            exchange_start <= call.at < until <= (call.returned_at or 0)
            for call in self.record.tool_calls
        )

    @cached_property
    def interruptions(self) -> list[Interjection]:
        """Each time that the caller tried to take the turn while the agent was speaking."""
        return [
            interjection
            for exchange in self.exchanges
            for utterance in exchange.caller
            if utterance.turn.manner not in ("aside", "keys") and not self.is_out_of_step(exchange)
            if (interjection := self._build_interjection(utterance))
        ]

    @cached_property
    def backchannels(self) -> list[Interjection]:
        """Each acknowledgement, such as "mm-hm", that the caller made while the agent spoke."""
        in_order = sorted(self.backchannel_utterances, key=lambda utterance: utterance.start)
        return list(filter(None, map(self._build_interjection, in_order)))

    def find_talk_overs(self, *, doubtful: bool = False) -> list[TimedSpan]:
        """Return each overlap in which the agent started speaking during the caller's turn.

        A pause inside the caller's turn counts as part of that turn. If `doubtful` is true, only
        the uncertain overlaps are returned: those in which the agent may just have been continuing
        its previous reply.
        """
        return [
            TimedSpan(utterance.turn, utterance.start, round(1000 * seconds))
            for exchange in self.exchanges[1:]
            if exchange.caller[0].turn.manner != "aside"
            for index, utterance in enumerate(exchange.agent)
            if (exchange.spoke_early if index == 0 else "no") == ("maybe" if doubtful else "no")
            if utterance.is_measured and not phrases.is_hum(utterance.text)
            if utterance.start > exchange.start
            and (seconds := min(utterance.end, exchange.caller_end) - utterance.start)
            >= MIN_OVERLAP_S
        ]

    @cached_property
    def manners(self) -> dict[int, TurnManner]:
        """The type of each turn, such as "interruption" or "backchannel", keyed by turn number."""
        manners = {turn.number: turn.manner for turn in self.record.turns}
        speaking = {part.turn.number for exchange in self.exchanges for part in exchange.caller}
        interrupting = {
            item.utterance.turn.number
            for item in self.interruptions
            if item.utterance.start == item.utterance.turn.start
        }
        for turn in (part.turn for part in self.utterances if part.speaker == "caller"):
            if turn.number not in speaking:
                manners[turn.number] = "backchannel"
            elif turn.manner not in ("aside", "keys"):
                manners[turn.number] = "interruption" if turn.number in interrupting else "turn"
        return manners

    def find_exchange(self, at: float) -> Exchange:
        """Return the exchange (a caller turn and its reply) in progress at the time `at`."""
        return self.exchanges[max(0, bisect_right(self._exchange_starts, at) - 1)]

    def _find_agent_before(self, at: float) -> Utterance | None:
        """Return the agent's last utterance that started before a time, or None."""
        index = bisect_left(self._agent_starts, at)
        return self._agent[index - 1] if index else None

    def is_scripted(self, turn: Turn) -> bool:
        """Return whether a caller turn came from a script or a model, rather than from a person.

        The type of such a turn, such as "interruption", is known and need not be guessed.
        """
        return self.is_automated(turn) or (bool(turn.intended) and not turn.by_human)

    def _find_backchannel_utterances(self) -> set[Utterance]:
        """Return the caller's acknowledgements, such as "mm-hm", that do not start a new turn."""
        backchannels: set[Utterance] = set()
        next_turn_start = math.inf
        for utterance in reversed(self.utterances):
            if utterance.speaker == "agent":
                continue
            if self.is_scripted(utterance.turn) or not self._is_voice_call:
                is_backchannel = utterance.turn.manner == "backchannel"
            else:
                # In "Okay... what about Monday?", the first word begins the caller's turn.
                leads_in = next_turn_start - utterance.end < MAX_SENTENCE_PAUSE_S
                is_backchannel = not leads_in and self._only_acknowledges(utterance)
            if is_backchannel:
                backchannels.add(utterance)
            else:
                next_turn_start = utterance.start
        return backchannels

    def _only_acknowledges(self, utterance: Utterance) -> bool:
        agent = self._find_agent_before(utterance.start)
        if agent is None or not sounds_like_backchannel(utterance.text, utterance.seconds):
            return False
        if utterance.has_sibilant_start and not phrases.is_backchannel(utterance.text):
            # A phone's echo suppressor can cut "sorry" down to a fragment as short as "mm-hm".
            return False
        if utterance.start >= agent.end:
            return phrases.asks_to_wait(agent.text)
        # A "yes" that overlaps the end of a question or a request is its answer.
        is_at_end = agent.end <= utterance.end + BACKCHANNEL_WINDOW_S
        return not (is_at_end and phrases.judge_completion(get_audible_text(agent)) == "finished")

    def _group_into_exchanges(self) -> list[Exchange]:
        exchanges = [Exchange([])]
        for utterance in self.utterances:
            current = exchanges[-1]
            if utterance.speaker == "agent":
                current.agent.append(utterance)
            elif utterance in self.backchannel_utterances:
                continue
            elif self._continues_turn(current, utterance):
                current.caller.append(utterance)
            else:
                current.next_caller_text = utterance.text
                exchanges.append(Exchange([utterance], next(reversed(current.agent), None)))
        return exchanges

    def _continues_turn(self, exchange: Exchange, utterance: Utterance) -> bool:
        """Return whether the caller had only paused before `utterance`, and not finished."""
        if not exchange.caller:
            return False
        last = exchange.caller[-1]
        if self.is_scripted(utterance.turn) or not self._is_voice_call:
            return last.turn is utterance.turn
        since_agent_began = [utterance.start - part.start for part in exchange.agent]
        return (
            utterance.start - last.end <= _MAX_HESITATION_S
            and not phrases.is_question(last.text)
            and all(seconds <= _REACTION_S for seconds in since_agent_began)
        )

    def _judge_early_start(self, exchange: Exchange) -> Literal["yes", "maybe", "no"]:
        """Return whether the caller began this exchange before the previous reply was over."""
        first, earlier = exchange.caller[0], exchange.earlier
        if earlier is None or first.turn.manner == "interruption":
            return "no"
        silence_s = first.start - earlier.end
        if 0 <= silence_s < _PATIENT_WAIT_S and self.promises_more(earlier, first.start):
            return "yes"
        if not self.is_automated(first.turn) or self.record.start_event.agent_is_spoken_for:
            return "no"
        if silence_s < 0:
            return "yes"
        resumed_at = exchange.agent[0].start if exchange.agent else math.inf
        if resumed_at - first.start <= _SAME_MOMENT_S:
            return "yes"
        # No agent answers speech that has only just begun and has had no pause.
        is_too_soon = resumed_at < min(first.spans[0][1], first.start + MAX_SENTENCE_PAUSE_S)
        may_continue = phrases.judge_completion(earlier.text) != "finished"
        return "maybe" if is_too_soon and may_continue else "no"

    def _build_interjection(self, utterance: Utterance) -> Interjection | None:
        """Return when the agent stopped and resumed after the caller began to talk over it.

        Returns None if the agent was not speaking when the caller's `utterance` began.
        """
        index = bisect_left(self._agent_starts, utterance.start) - 1
        if index < 0 or not (utterance.is_measured and self._agent[index].is_measured):
            return None
        over = self._agent[index]
        # An agent that drops its queued audio in a gap between two words has been interrupted too.
        if utterance.start >= over.end + (MIN_STOP_GAP_S if over.turn.cut_off else 0):
            return None
        following = iter(self._agent[index + 1 : index + 100])
        resumed = next(following, None)
        # An agent that goes on over the caller after a brief pause has not stopped.
        while resumed and resumed.start < min(utterance.end, over.end + MAX_SENTENCE_PAUSE_S):
            if utterance in self.backchannel_utterances:
                break
            over, resumed = resumed, next(following, None)
        if resumed and self.find_exchange(resumed.start).start > utterance.start:
            resumed = None
        ending = self.record.end_event
        is_cut = bool(ending and ending.by != "agent" and over.end > ending.at - _CALL_END_MARGIN_S)
        return Interjection(utterance, over, resumed, is_cut)


def awaits_reply(utterance: Utterance) -> bool:
    """Return whether the caller's words call for a reply from the agent.

    An unfinished sentence, "Hold on" and "mm-hm" do not.
    """
    text = utterance.text
    is_unfinished = phrases.caller_asks_to_wait(text) or phrases.is_broken_off(text)
    return bool(text) and not is_unfinished and not phrases.is_backchannel(text)


def get_audible_text(utterance: Utterance) -> str:
    """Return text that shows the last words really heard in an utterance, or "" if none does.

    The text comes from a transcript. The text that the agent sent is not used, because it may
    include words that were never played.
    """
    turn = utterance.turn
    if not turn.intended:
        return utterance.text
    return (turn.heard or "") if utterance.end >= turn.end else ""


def describe_early_starts(record: CallRecord) -> list[str]:
    """Return a note for each time that the automated caller spoke before a reply had finished."""
    conversation = Conversation(record)
    return [
        f"The call is out of step from turn {exchange.caller[0].turn.number}: the caller "
        f"{'spoke' if exchange.spoke_early == 'yes' else 'may have spoken'} before the agent had "
        "finished its reply. This is not counted against the agent, and its next reply is not "
        f"timed. {WAIT_LONGER_HINT}"
        for exchange in conversation.exchanges
        if conversation.is_out_of_step(exchange)
    ]
