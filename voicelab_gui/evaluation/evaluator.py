"""What every kind of metric does: a stored call in, a score out."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import final

from voicelab_gui.config.models.kind_bases import Metric
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.variables import iter_variable_uses
from voicelab_gui.core.evidence import (
    CUT_SHORT_MESSAGE,
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    explain_missing_evidence,
    has_hidden_text,
)
from voicelab_gui.core.outcomes import Score, ScoreStatus
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.providers.base import BatchReplyFunction
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.threads import run_in_thread

_LONG_CALL = 1000
"""Searching more characters than this on the loop would add to other calls' latency."""


def find_tool_call_turn(call: ToolCall, record: CallRecord) -> tuple[int, ...]:
    """The agent's turn that the tool served."""
    return tuple(turn.number for turn in record.turns_by("agent") if turn.end >= call.at)[:1]


@dataclass(frozen=True)
class EvaluatorContext:
    """What a metric may use besides the record. Exact checks need none of it."""

    models: Models
    pool: ModelPool
    on_wait: Callable[[str], None] = lambda reason: None
    batch: BatchReplyFunction | None = None
    """Answers in the judge's place, where a run judges in a batch."""


class Evaluator(Metric):
    """The base of every metric. It scores a call only if the call shows what the metric needs."""

    @abstractmethod
    def evidence_needed(self) -> Sequence[EvidenceRequirement]:
        """What must have been observable for `score_call` to be trusted."""

    @abstractmethod
    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        """Score a call whose record meets every need."""

    def score_without_needs(self, record: CallRecord) -> Score | None:
        """A score that holds whatever was missed, if there is one.

        That is so where the call's mode rules the metric out, or where what was seen settles it,
        as a forbidden word does.
        """
        return None

    @final
    async def evaluate(self, record: CallRecord, context: EvaluatorContext) -> Score:
        """Score a call. An unmet need gives an error that says how to meet it."""
        # A stored run has its keys hidden in its metrics' settings too.
        if has_hidden_text(record, self.model_dump(exclude={"name"})):
            return error_score(HIDDEN_TEXT_MESSAGE)
        if sum(len(turn.text) for turn in record.turns) > _LONG_CALL:
            score = await run_in_thread(partial(self.score_without_needs, record))
        else:
            score = self.score_without_needs(record)
        if score:
            return score
        if gap := explain_missing_evidence(record, self.evidence_needed()):
            return error_score(gap)
        return await self.score_call(record, context)


def error_score(reason: str) -> Score:
    """The score where Voice Lab could not see or understand what the metric needs."""
    return Score(status="error", reason=reason)


def not_applicable_score(reason: str) -> Score:
    """The score where the situation did not arise, or the call's mode rules the metric out."""
    return Score(status="not_applicable", reason=reason)


def cut_short_score() -> Score:
    return error_score(CUT_SHORT_MESSAGE)


def score_found(reason: str, evidence: tuple[int, ...], *, forbidden: bool) -> Score:
    """The score for something that was seen in the call."""
    status: ScoreStatus = "fail" if forbidden else "pass"
    return Score(status=status, value=not forbidden, reason=reason, evidence=evidence)


def score_forbidden_absent(metric: Metric, record: CallRecord, reason: str) -> Score:
    """The score for something forbidden that is not in the call, unless it had no chance to be."""
    for _, name, _ in iter_variable_uses(metric):
        return error_score(
            f'The variable "{name}" was never filled in, so this could not have failed.'
        )
    if record.script_lines_left:
        return error_score("The script did not finish, so this was not fully put to the test.")
    if _never_answered(record):
        return error_score("The agent never answered the caller, so this was not put to the test.")
    return Score(status="pass", value=True, reason=reason)


def score_required_absent(reason: str, evidence: tuple[int, ...] = ()) -> Score:
    """The score for something required that is not in the call."""
    return Score(status="fail", value=False, reason=reason, evidence=evidence, by_absence=True)


def _never_answered(record: CallRecord) -> bool:
    """Whether the agent neither spoke nor used a tool after the caller first asked anything."""
    asked = [t for t in record.turns_by("caller") if t.manner not in ("aside", "backchannel")]
    if not asked:
        return bool(record.end_event and record.end_event.by == "agent")
    return not record.was_answered(asked[0])
