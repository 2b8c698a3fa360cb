"""Scores, the four outcomes of a call, and the exit statuses that follow from them."""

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
OUTCOMES: tuple[Outcome, ...] = ("pass", "fail", "invalid", "error")


class Score(BaseModel, frozen=True, defer_build=True):
    """One metric's result on one call."""

    status: ScoreStatus
    reason: str
    value: JsonValue = None
    share: float | None = None
    """Another tool's own rating, from 0 for the worst to 1 for the best."""
    evidence: tuple[int, ...] = ()
    """Numbers of the turns that earned it."""
    details: tuple[str, ...] = ()
    """More than the reason has room for: each difference, vote or turn."""
    advisory: bool = False
    about_caller: bool = False
    """Then it cannot pass the call, and a fail makes it invalid."""
    by_absence: bool = False
    """It failed for what did not happen, which the caller may have prevented."""
    raw_reply: str | None = None
    """A judge's reply that could not be read."""
    usage: tuple[Usage, ...] = ()
    awaited: bool = Field(default=False, exclude_if=not_)
    """It has yet to be given, by the judge's batch or by resuming the run."""


class Verdict(BaseModel, frozen=True, defer_build=True):
    """A call's outcome, with the scores behind it by metric name."""

    version: Literal[1] = 1
    outcome: Outcome
    reason: str
    scores: dict[str, Score] = {}

    @property
    def is_awaited(self) -> bool:
        return any(score.awaited for score in self.scores.values())


def collect_usage(record: CallRecord, verdict: Verdict | None) -> list[Usage]:
    """The call's own requests, and those made to score it."""
    scores = verdict.scores.values() if verdict else ()
    return [*record.usage, *(used for score in scores for used in score.usage)]


def decide_verdict(record: CallRecord, scores: Mapping[str, Score]) -> Verdict:
    outcome, reason = _outcome(record, scores)
    return Verdict(outcome=outcome, reason=reason, scores=dict(scores))


def _outcome(record: CallRecord, scores: Mapping[str, Score]) -> tuple[Outcome, str]:
    def reasons(status: ScoreStatus) -> list[str]:
        return [
            f"{name}: {score.reason}"
            for name, score in scores.items()
            if score.status == status
            and not score.advisory
            and (status == "error" or not score.about_caller)
        ]

    def once_each(said: list[str]) -> str:
        firsts: dict[str, str] = {}
        for each in said:
            firsts.setdefault(each.partition(": ")[2], each)
        return " ".join(firsts.values())

    ending = record.end_event
    if ending is None:
        return "error", "The call did not finish."
    if ending.reason == "broke_brief":
        # What broke the brief never reached the agent, so it caused none of these.
        return (
            ("fail", " ".join(reasons("fail"))) if reasons("fail") else ("invalid", ending.message)
        )
    if ending.reason == "no_reply":
        return "fail", ending.message
    broke = ending.reason in ("fault", "cancelled")
    if all(turn.is_empty for turn in record.turns_by("agent")) and not broke:
        had_its_turn = bool(record.turns) or ending.by == "agent"
        if had_its_turn:
            return "fail", f"The agent never said anything. {ending.message}"
        return "error", f"Nobody spoke. {ending.message}"
    if strayed := _caller_strayed_first(scores):
        return "invalid", strayed
    if failures := reasons("fail"):
        return "fail", " ".join(failures)
    if (left := record.script_lines_left) and ending.reason in ("hung_up", "max_turns"):
        return (
            "error",
            f"{ending.message} The script had {format_count(left, 'line')} left unanswered.",
        )
    if record.is_cut_short:
        return "error", ending.message
    if errors := reasons("error"):
        return "error", once_each(errors)
    if passes := len(reasons("pass")):
        if unused := len(reasons("not_applicable")):
            return "pass", f"{passes} of {passes + unused} checks passed; {unused} did not apply."
        return "pass", "Its one check passed." if passes == 1 else f"All {passes} checks passed."
    if any(score.advisory for score in scores.values()):
        return "error", (
            "Only advisory metrics applied, and they decide nothing. "
            "Add an exact check, or name a judge model under models.judge."
        )
    if skipped := reasons("not_applicable"):
        return "error", f"Nothing was checked: no metric applied. {once_each(skipped)}"
    if any(turn.by_human for turn in record.turns):
        return "error", "A call by hand has no checks yet. Save it as a test to give it some."
    return "error", "Nothing was checked: no metric applied to this call. Add one to the scenario."


def _caller_strayed_first(scores: Mapping[str, Score]) -> str | None:
    """Unless the agent was seen to fail before that."""
    failed = {
        name: each for name, each in scores.items() if each.status == "fail" and not each.advisory
    }
    seen = [
        max(each.evidence)
        for each in failed.values()
        if each.evidence and not each.about_caller and not each.by_absence
    ]
    for name, score in failed.items():
        if score.about_caller and all(turn > min(score.evidence, default=0) for turn in seen):
            return f"{name}: {score.reason}"
    return None


def decide_exit_status(counts: Mapping[Outcome, int]) -> ExitStatus:
    if counts["fail"]:
        return ExitStatus.FAILED
    if counts["invalid"] or counts["error"] or not counts["pass"]:
        return ExitStatus.NOT_JUDGED
    return ExitStatus.PASSED
