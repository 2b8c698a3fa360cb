"""The base class of every metric, and functions that build the common kinds of score."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import final

from voicelab_gui.config.models.kind_bases import Metric
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.variables import iter_variable_uses
from voicelab_gui.core.events import Usage
from voicelab_gui.core.evidence import (
    CUT_SHORT_MESSAGE,
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    explain_missing_evidence,
    has_hidden_text,
)
from voicelab_gui.core.outcomes import Score, ScoreStatus
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.providers.base import BatchReplyFunction, UsageMeter
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.threads import run_in_thread

USER_METRIC_TIMEOUT_S = 60
"""The longest time that a metric written by the user may take to score one call."""
_MAX_CHARACTERS_ON_LOOP = 1000
"""A longer transcript is searched in a thread, so that it does not delay other running calls."""


@dataclass(frozen=True)
class EvaluatorContext:
    """The models and callbacks that a metric may use while it scores a call."""

    models: Models
    pool: ModelPool
    on_wait: Callable[[str], None] = lambda reason: None
    """This is called with the reason whenever a request to a model is delayed."""
    batch: BatchReplyFunction | None = None
    """If the run uses a provider's batch API, this function answers the judge's requests."""

    def make_judge_meter(self, usage: list[Usage]) -> UsageMeter:
        """Return callbacks that append the tokens and cost of each judge request to `usage`."""
        return UsageMeter(
            "judge", usage.append, lambda waited_s, remaining_s, reason: self.on_wait(reason)
        )


class Evaluator(Metric):
    """The base class of every metric: it turns the record of a call into a score.

    A subclass's pydantic fields are its settings. Its `title` and docstring are shown to users in
    the form. It implements `evidence_needed` and `score_call`. If the record lacks the evidence,
    the score is an error and `score_call` does not run, so a metric cannot pass on what it could
    not see.

    Example:
        class NoApology(Evaluator, title="Does not apologise"):
            '''Fails if the agent says "sorry".'''

            NEEDS_WORDS = True

            type: Literal["no_apology"]

            def evidence_needed(self) -> list[EvidenceRequirement]:
                return ["whole_call", WordsRequirement("agent")]

            async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
                for turn in record.turns_by("agent"):
                    if "sorry" in turn.text.lower():
                        reason = f'The agent said "sorry" in turn {turn.number}.'
                        return score_found(reason, (turn.number,), forbidden=True)
                return score_forbidden_absent(self, record, 'The agent never said "sorry".')
    """

    @abstractmethod
    def evidence_needed(self) -> Sequence[EvidenceRequirement]:
        """List what must have been observable in a call for `score_call` to be trusted.

        Returns:
            Requirements from `core.evidence`, such as "whole_call" or `WordsRequirement("agent")`.
        """

    @abstractmethod
    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        """Score a call whose record has all the evidence that `evidence_needed` lists.

        Args:
            record: The call's turns, tool calls, events and audio tracks.
            context: The run's models, for a metric that asks the judge.

        Returns:
            The score. Its reason should say what was expected and what was seen, and its evidence
            should hold the numbers of the turns that show it.

        Raises:
            CallFaultError: The call could not be scored. This metric's score becomes an error.
            RunFaultError: No call can be scored, as when a key is refused. The run stops.
        """

    def score_without_needs(self, record: CallRecord) -> Score | None:
        """Return a score if the result is certain even with incomplete data on the call, or None.

        Override this where the call's mode rules the metric out, or where what was seen already
        decides the score, as a forbidden word does. It may run in a thread.

        Args:
            record: The call, which may lack evidence that `evidence_needed` lists.

        Returns:
            The final score, or None to go on to the evidence check and `score_call`.
        """
        return None

    @final
    async def evaluate(self, record: CallRecord, context: EvaluatorContext) -> Score:
        """Score a call with this metric, first checking that the data it needs was captured.

        If data such as tool calls is missing, the score is an error that says how to provide it.
        """
        # API keys are redacted in a stored run's metric settings too, which changes their meaning.
        if has_hidden_text(record, self.model_dump(exclude={"name"})):
            return error_score(HIDDEN_TEXT_MESSAGE)
        if sum(len(turn.text) for turn in record.turns) > _MAX_CHARACTERS_ON_LOOP:
            score = await run_in_thread(partial(self.score_without_needs, record))
        else:
            score = self.score_without_needs(record)
        if score:
            return score
        if gap := explain_missing_evidence(record, self.evidence_needed()):
            return error_score(gap)
        return await self.score_call(record, context)


def find_tool_call_turn(call: ToolCall, record: CallRecord) -> tuple[int, ...]:
    """Return the number of the agent's turn in which a tool was called, as a one-item tuple.

    A score uses the tuple to point to that turn. It is empty if the agent did not speak during or
    after the tool call.
    """
    return tuple(turn.number for turn in record.turns_by("agent") if turn.end >= call.at)[:1]


def error_score(reason: str) -> Score:
    """Return an error score, for when the metric could not see or understand what it needs."""
    return Score(status="error", reason=reason)


def not_applicable_score(reason: str) -> Score:
    """Return a "not applicable" score, for a call in which the metric has nothing to measure."""
    return Score(status="not_applicable", reason=reason)


def cut_short_score() -> Score:
    """Return the error score for a call that ended too early for the metric to be decided."""
    return error_score(CUT_SHORT_MESSAGE)


def score_found(reason: str, evidence: tuple[int, ...], *, forbidden: bool) -> Score:
    """Score something that happened in the call: a fail if it is forbidden, or else a pass."""
    status: ScoreStatus = "fail" if forbidden else "pass"
    return Score(status=status, value=not forbidden, reason=reason, evidence=evidence)


def score_forbidden_absent(metric: Metric, record: CallRecord, reason: str) -> Score:
    """Score a call in which something forbidden, such as a banned phrase, did not happen.

    Normally the score is a pass, with `reason` as its explanation. The score is an error if the
    agent was not fully tested, for example because the caller's script did not finish.
    """
    for _, name, _ in iter_variable_uses(metric):
        return error_score(
            f'The variable "{name}" in this metric has no value, so the metric could not look for '
            "what it forbids. Give the variable a value."
        )
    if record.script_lines_left:
        return error_score("The caller's script did not finish, so the agent was not fully tested.")
    if _agent_never_answered(record):
        return error_score("The agent never answered the caller, so there was nothing to check.")
    return Score(status="pass", value=True, reason=reason)


def score_required_absent(reason: str, evidence: tuple[int, ...] = ()) -> Score:
    """Return a failing score for a call in which something required did not happen."""
    return Score(status="fail", value=False, reason=reason, evidence=evidence, by_absence=True)


def _agent_never_answered(record: CallRecord) -> bool:
    """Return whether the agent neither spoke nor used a tool after the caller first spoke to it."""
    addressed = [
        turn for turn in record.turns_by("caller") if turn.manner not in ("aside", "backchannel")
    ]
    if not addressed:
        return bool(record.end_event and record.end_event.by == "agent")
    return not record.was_answered(addressed[0])
