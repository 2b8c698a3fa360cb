"""Rates the timing of the agent's replies, using the formula of EVA, a voice agent benchmark."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.spans import covered_seconds
from voicelab_gui.analysis.timing import find_agent_waits
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score

# A reply's score rises from 0 at the earliest wait to 1 at the start of the ideal range. It then
# falls from the end of that range to 0 at the latest wait. A reply with a tool call gets longer.
_EARLIEST_WAIT_S = -0.5
_IDEAL_WAIT_START_S = 0.5
_IDEAL_END_AND_LATEST_WAIT_S = (2, 3.5)
_IDEAL_END_AND_LATEST_WAIT_WITH_TOOL_S = (3, 5)
_ZERO_SCORE_OVERLAP_S = 2


@dataclass
class _Exchange:
    """One round of a conversation: one or more caller turns, and the agent's turns in reply."""

    caller_turns: list[Turn] = field(default_factory=list)
    agent_turns: list[Turn] = field(default_factory=list)


class TurnTaking(TrackEvaluator, title="Turn taking (EVA)"):
    """Scores from 0 to 1 whether the agent replies promptly and avoids talking over the caller."""

    VALUE_IS_SHARE = True
    NEEDS_WHOLE_CALL = True

    type: Literal["turn_taking"]
    threshold: float = Field(
        0.8,
        gt=0,
        le=1,
        title="Threshold",
        description=(
            "The timing of each turn is rated from 0 to 1. The metric fails if the mean rating is "
            "below this value."
        ),
    )

    def measure(self, record: CallRecord) -> Score:
        if record.end_event and record.end_event.reason == "no_reply":
            return make_score(False, 0, "The agent left the caller's last turn unanswered.")
        exchanges = _split_into_exchanges(record)
        ends = [*(exchange.caller_turns[0].start for exchange in exchanges[2:]), float("inf")]
        scores = {
            current.agent_turns[0].number: round(_score_exchange(record, previous, current, end), 4)
            for previous, current, end in zip(exchanges, exchanges[1:], ends, strict=False)
            if current.agent_turns
        }
        if not scores:
            return make_score(False, 0, "The agent replied to none of the caller's turns.")
        mean = round(fmean(scores.values()), 4)
        replies = "1 reply" if len(scores) == 1 else f"{len(scores)} replies"
        reason = (
            f"The mean turn-taking score over {replies} is {mean:g}; "
            f"at least {self.threshold:g} is needed."
        )
        worst = sorted((turn for turn in scores if scores[turn] < 1), key=scores.__getitem__)
        details = tuple(f"Turn {turn}: {score:g}" for turn, score in scores.items())
        return make_score(mean >= self.threshold, mean, reason, *worst[:3]).model_copy(
            update={"details": details}
        )


def _split_into_exchanges(record: CallRecord) -> list[_Exchange]:
    """Group a call's turns into exchanges: the caller's turns and the agent's reply to them.

    The first exchange holds only the agent's greeting, if any.
    """
    manners = Conversation(record).manners
    exchanges = [_Exchange()]
    for turn in sorted(record.turns, key=lambda turn: turn.start):
        if turn.end <= turn.start or manners[turn.number] in ("backchannel", "aside"):
            continue
        if turn.speaker == "agent":
            exchanges[-1].agent_turns.append(turn)
            continue
        if exchanges[-1].agent_turns or len(exchanges) == 1:
            exchanges.append(_Exchange())
        exchanges[-1].caller_turns.append(turn)
    return exchanges


def _score_exchange(
    record: CallRecord, previous: _Exchange, current: _Exchange, exchange_end: float
) -> float:
    """Score from 0 to 1 how well the agent timed its reply to one stretch of the caller's speech.

    The score is the worst of these that apply: talking over the caller, being slow to stop when
    interrupted, and replying too early or too late.
    """
    start, end = current.caller_turns[0].start, current.caller_turns[-1].end
    used_tool = any(start <= call.at < exchange_end for call in record.tool_calls)
    ideal_end, latest = (
        _IDEAL_END_AND_LATEST_WAIT_WITH_TOOL_S if used_tool else _IDEAL_END_AND_LATEST_WAIT_S
    )

    def score_wait(reply: Turn) -> float:
        wait = reply.start - end - covered_seconds(find_agent_waits(record), end, reply.start)
        rising = (wait - _EARLIEST_WAIT_S) / (_IDEAL_WAIT_START_S - _EARLIEST_WAIT_S)
        return min(1, rising, (latest - wait) / (latest - ideal_end))

    caller_spans = [(turn.start, turn.end) for turn in current.caller_turns]
    overlaps = [
        seconds
        for turn in current.agent_turns
        if (seconds := covered_seconds(caller_spans, turn.start, turn.end)) > 0.001
    ]
    scores = []
    if overlaps:
        scores.append(0.5 * (1 - sum(overlaps) / _ZERO_SCORE_OVERLAP_S))
        scores.append(0.5 * (1 - (len(overlaps) - 1) / 2))
        if not any(turn.start <= end < turn.end for turn in current.agent_turns):
            scores += [score_wait(turn) for turn in current.agent_turns if turn.start > end][:1]
    if previous.agent_turns and (overrun := previous.agent_turns[-1].end - start) > 0:
        scores.append(1 - overrun / _ZERO_SCORE_OVERLAP_S)
    return max(0.0, min(scores or [score_wait(current.agent_turns[0])]))
