"""Decides the outcome of a call from its scores, and the exit status of a run from its outcomes."""

from collections.abc import Mapping
from operator import not_
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from voicelab_gui.core.errors import ExitStatus
from voicelab_gui.core.events import Usage
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.text import format_count

ScoreStatus = Literal["pass", "fail", "error", "not_applicable"]
Outcome = Literal["pass", "fail", "invalid", "error"]
"""The result of a call.

"invalid" means that the simulated caller did not follow its instructions. "error" means that the
call could not be made or scored.
"""
OUTCOMES: tuple[Outcome, ...] = ("pass", "fail", "invalid", "error")


class Score(BaseModel, frozen=True, defer_build=True):
    """The result of one metric on one call."""

    status: ScoreStatus
    reason: str
    value: JsonValue = None
    share: float | None = None
    """The rating that another testing tool gave, from 0 for the worst to 1 for the best."""
    evidence: tuple[int, ...] = ()
    """The numbers of the turns that the score is based on."""
    details: tuple[str, ...] = ()
    """Further lines that support the reason, such as one for each difference, vote or turn."""
    advisory: bool = False
    """Whether the score is only informative, and has no effect on the call's outcome."""
    about_caller: bool = False
    """Whether the metric checks the caller rather than the agent.

    Such a score cannot make the call pass. If it fails, the call is invalid.
    """
    by_absence: bool = False
    """Whether the metric failed because something did not happen, possibly due to the caller."""
    raw_reply: str | None = None
    """The judge's reply, if it could not be parsed."""
    usage: tuple[Usage, ...] = ()
    awaited: bool = Field(default=False, exclude_if=not_)
    """Whether the score is still pending, until the judge's batch ends or the run is resumed."""


class Verdict(BaseModel, frozen=True, defer_build=True):
    """The outcome of a call, with its reason and the scores by metric name."""

    version: Literal[1] = 1
    outcome: Outcome
    reason: str
    scores: dict[str, Score] = {}

    @property
    def is_awaited(self) -> bool:
        """Whether any score is still waiting for a model's answer, such as from a batch request."""
        return any(score.awaited for score in self.scores.values())


def decide_verdict(record: CallRecord, scores: Mapping[str, Score]) -> Verdict:
    """Decide whether a call passed, failed, was invalid or had an error, and give the reason.

    The decision depends on how the call ended and on its metrics' scores.
    """
    outcome, reason = _decide_outcome(record, scores)
    return Verdict(outcome=outcome, reason=reason, scores=dict(scores))


def _decide_outcome(record: CallRecord, scores: Mapping[str, Score]) -> tuple[Outcome, str]:
    """Return the outcome of a call and the reason for it."""
    ending = record.end_event
    if ending is None:
        return "error", "The call did not finish."
    failures = _select_deciding_scores(scores, "fail")
    if ending.reason == "broke_brief":
        # The caller's faulty turn never reached the agent, so it did not cause these failures.
        return ("fail", _join_reasons(failures)) if failures else ("invalid", ending.message)
    if ending.reason == "no_reply":
        return "fail", ending.message
    was_aborted = ending.reason in ("fault", "cancelled")
    if all(turn.is_empty for turn in record.turns_by("agent")) and not was_aborted:
        had_chance_to_speak = bool(record.turns) or ending.by == "agent"
        if had_chance_to_speak:
            return "fail", f"The agent never said anything. {ending.message}"
        return "error", f"Nobody spoke. {ending.message}"
    if caller_failure := _explain_caller_failure(scores):
        return "invalid", caller_failure
    if failures:
        return "fail", _join_reasons(failures)
    if record.script_lines_left and ending.reason in ("hung_up", "max_turns"):
        lines = format_count(record.script_lines_left, "line")
        return "error", f"{ending.message} The script had {lines} left unanswered."
    if record.is_cut_short:
        return "error", ending.message
    if errors := _select_deciding_scores(scores, "error"):
        return "error", _join_distinct_reasons(errors)
    skipped = _select_deciding_scores(scores, "not_applicable")
    if passes := _select_deciding_scores(scores, "pass"):
        return "pass", _describe_passes(len(passes), len(skipped))
    return "error", _explain_nothing_checked(record, scores, skipped)


def _select_deciding_scores(scores: Mapping[str, Score], status: ScoreStatus) -> dict[str, Score]:
    """Return the scores that have the given status and count towards the call's outcome.

    Advisory scores are always left out. Scores that rate the simulated caller say nothing about the
    agent, so they are included only when `status` is "error".
    """
    return {
        name: score
        for name, score in scores.items()
        if score.status == status
        and not score.advisory
        and (status == "error" or not score.about_caller)
    }


def _join_reasons(scores: Mapping[str, Score]) -> str:
    return " ".join(f"{name}: {score.reason}" for name, score in scores.items())


def _join_distinct_reasons(scores: Mapping[str, Score]) -> str:
    """Join the scores' reasons into one message, leaving out any reason that is a duplicate."""
    first_names: dict[str, str] = {}
    for name, score in scores.items():
        first_names.setdefault(score.reason, name)
    return _join_reasons({name: scores[name] for name in first_names.values()})


def _describe_passes(passed: int, skipped: int) -> str:
    if skipped:
        return f"{passed} of {passed + skipped} metrics passed; {skipped} did not apply."
    return "The only metric passed." if passed == 1 else f"All {passed} metrics passed."


def _explain_nothing_checked(
    record: CallRecord, scores: Mapping[str, Score], skipped: Mapping[str, Score]
) -> str:
    """Return a message that explains why no metric passed or failed this call."""
    if any(score.advisory for score in scores.values()):
        return (
            "Only advisory metrics applied, and they cannot pass or fail a call. "
            'Add a metric that needs no judge, or name a judge model under "models.judge".'
        )
    if skipped:
        return f"Nothing was checked: no metric applied. {_join_distinct_reasons(skipped)}"
    if any(turn.by_human for turn in record.turns):
        return "This call with a human caller has no metrics yet. Save it as a test to add some."
    return "Nothing was checked: no metric applied to this call. Add a metric to the scenario."


def _explain_caller_failure(scores: Mapping[str, Score]) -> str | None:
    """Return why the simulated caller's own mistake makes the call an invalid test, or None.

    The reason comes from a failed metric that rates the caller. Returns None if no such metric
    failed, or if the agent had already failed by the turn of the caller's mistake.
    """
    failed = {
        name: score
        for name, score in scores.items()
        if score.status == "fail" and not score.advisory
    }
    agent_failure_turns = [
        max(score.evidence)
        for score in failed.values()
        if score.evidence and not score.about_caller and not score.by_absence
    ]
    for name, score in failed.items():
        first_turn = min(score.evidence, default=0)
        if score.about_caller and all(turn > first_turn for turn in agent_failure_turns):
            return _join_reasons({name: score})
    return None


def decide_exit_status(counts: Mapping[Outcome, int]) -> ExitStatus:
    """Return the exit status of a run, given how many of its calls had each outcome."""
    if counts["fail"]:
        return ExitStatus.FAILED
    if counts["invalid"] or counts["error"] or not counts["pass"]:
        return ExitStatus.NOT_JUDGED
    return ExitStatus.PASSED
