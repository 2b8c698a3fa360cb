"""EVA's score for how well the agent's turns are timed."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.latency import covered_seconds, find_agent_waits
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score

_EARLIEST_S, _BEST_FROM_S = -0.5, 0.5
_BEST_UNTIL_AND_LATEST_S = {False: (2, 3.5), True: (3, 5)}
"""By whether a tool was called."""
_WORST_OVERLAP_S = 2


@dataclass
class _Exchange:
    asked: list[Turn] = field(default_factory=list)
    answered: list[Turn] = field(default_factory=list)


class TurnTaking(TrackEvaluator, title="Turn taking (EVA)"):
    """From 0 to 1: replies come in good time, and the agent neither cuts in nor talks on."""

    VALUE_IS_SHARE = True
    NEEDS_WHOLE_CALL = True

    type: Literal["turn_taking"]
    threshold: float = Field(
        0.8, gt=0, le=1, title="Threshold", description="The least mean score."
    )

    def measure(self, record: CallRecord) -> Score:
        if record.end_event and record.end_event.reason == "no_reply":
            return make_score(False, 0, "The agent left the caller's last turn unanswered.")
        exchanges = _exchanges(record)
        ends = [*(each.asked[0].start for each in exchanges[1:]), float("inf")]
        scores = {
            now.answered[0].number: round(_score(record, before, now, until), 4)
            for before, now, until in zip(exchanges, exchanges[1:], ends[1:], strict=False)
            if now.answered
        }
        if not scores:
            return make_score(False, 0, "The agent answered no turn.")
        mean = round(fmean(scores.values()), 4)
        reason = f"{mean:g} over {len(scores)} replies; {self.threshold:g} passes."
        worst = sorted((turn for turn in scores if scores[turn] < 1), key=scores.__getitem__)
        details = tuple(f"Turn {turn}: {score:g}" for turn, score in scores.items())
        return make_score(mean >= self.threshold, mean, reason, *worst[:3]).model_copy(
            update={"details": details}
        )


def _exchanges(record: CallRecord) -> list[_Exchange]:
    """The first is the greeting, if there was one. The caller begins each of the others."""
    found = [_Exchange()]
    for turn in sorted(record.turns, key=lambda turn: turn.start):
        if turn.end <= turn.start or turn.manner in ("backchannel", "aside"):
            continue
        if turn.speaker == "caller" and (found[-1].answered or len(found) == 1):
            found.append(_Exchange())
        (found[-1].asked if turn.speaker == "caller" else found[-1].answered).append(turn)
    return found


def _score(record: CallRecord, before: _Exchange, now: _Exchange, until: float) -> float:
    start, end = now.asked[0].start, now.asked[-1].end
    used_tool = any(start <= call.at < until for call in record.tool_calls)

    def timeliness(reply: Turn) -> float:
        wait = reply.start - end - covered_seconds(find_agent_waits(record), end, reply.start)
        best_until, latest = _BEST_UNTIL_AND_LATEST_S[used_tool]
        rising = (wait - _EARLIEST_S) / (_BEST_FROM_S - _EARLIEST_S)
        return min(1, rising, (latest - wait) / (latest - best_until))

    parts = []
    overlaps = [
        seconds
        for turn in now.answered
        if (
            seconds := covered_seconds(
                [(each.start, each.end) for each in now.asked], turn.start, turn.end
            )
        )
        > 0.001
    ]
    if overlaps:
        parts += [0.5 * (1 - sum(overlaps) / _WORST_OVERLAP_S), 0.5 * (1 - (len(overlaps) - 1) / 2)]
        if not any(turn.start <= end < turn.end for turn in now.answered):
            parts += [timeliness(turn) for turn in now.answered if turn.start > end][:1]
    if before.answered and (went_on := before.answered[-1].end - start) > 0:
        parts.append(1 - went_on / _WORST_OVERLAP_S)
    return max(0.0, min(parts or [timeliness(now.answered[0])]))
