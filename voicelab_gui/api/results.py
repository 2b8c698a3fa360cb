"""Stored runs, and whether one is better than another."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.api.conversation import Conversation, Score, build_conversation
from voicelab_gui.core.errors import ExitStatus, InputError
from voicelab_gui.reports.comparison import DEFAULT_MARGIN, compare_runs
from voicelab_gui.reports.exit_status import get_run_exit_status
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.reports.metric_coverage import summarise_metric_coverage
from voicelab_gui.reports.report import Report
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.workflows.results.loader import open_run
from voicelab_gui.workflows.results.report_files import collect_report_paths, write_reports

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Call:
    """One call of a run, and its verdict."""

    id: str
    scenario: str
    agent: str
    repeat: int
    outcome: Literal["pass", "fail", "invalid", "error"]
    reason: str
    scores: Mapping[str, Score]
    """By the metric's name."""
    cost_usd: float | None
    """None if a price is unknown."""
    conversation: Conversation = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Results:
    """A stored run."""

    path: Path
    name: str
    counts: Mapping[str, int]
    """Of the calls with each of the four outcomes."""
    outcome: Literal["pass", "fail", "error"]
    """What `voicelab run` says by exiting 0, 1 or 3. The suite's `min_pass_rate` applies."""
    stopped: str | None
    """Why it ended early, if it did."""
    calls: tuple[Call, ...] = field(repr=False)

    @property
    def checks(self) -> Mapping[str, Any]:
        """How many checks ran, and which applied in no call, as `checks` in `--json`."""
        return summarise_metric_coverage(open_run(self.path)).model_dump()

    def as_json(self) -> dict[str, Any]:
        """What `voicelab show --json` prints: pass rates, timing, tokens and the rest."""
        return build_run_summary(open_run(self.path))

    def write_reports(
        self,
        *,
        html: AnyPath | None = None,
        junit: AnyPath | None = None,
        csv: AnyPath | None = None,
        markdown: AnyPath | None = None,
    ) -> None:
        """Raises WriteError."""
        named = {"html": html, "junit": junit, "csv": csv, "markdown": markdown}
        files = collect_report_paths(**{form: Path(path) for form, path in named.items() if path})
        write_reports(Report([open_run(self.path)]), files)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How a later run stands against an earlier."""

    verdict: Literal["better", "worse", "same", "inconclusive"]
    difference: float
    """In pass rate, from -1 to 1."""
    interval: tuple[float, float]
    more_calls_needed: int | None
    warnings: tuple[str, ...]
    _regressed: tuple[str, ...] = field(default=(), repr=False)
    _unjudged: int = field(default=0, repr=False)

    @property
    def regressed(self) -> tuple[str, ...]:
        """The scenarios that got worse by more than chance explains."""
        return self._regressed

    @property
    def unjudged(self) -> int:
        """How many calls of the two runs ended as `error` or `invalid`."""
        return self._unjudged


def read_run(path: AnyPath) -> Results:
    """A run's folder, Voice Lab's or EVA's. Raises InputError."""
    return build_results(open_run(Path(path)))


def compare(
    before: Results | AnyPath, after: Results | AnyPath, *, margin: float = DEFAULT_MARGIN
) -> Comparison:
    """As `voicelab compare`. Raises InputError if they have no scenario in common."""
    if not 0 < margin <= 1:
        raise InputError(f"The margin is {margin}. Give a share up to 1: 0.1 is 10 points.")
    a, b = (
        open_run(run.path if isinstance(run, Results) else Path(run)) for run in (before, after)
    )
    found = compare_runs(a, b, margin)
    low, high = found["interval"]
    return Comparison(
        verdict=found["verdict"],
        difference=found["difference"],
        interval=(low, high),
        more_calls_needed=found["more_calls_needed"],
        warnings=tuple(found["warnings"]),
        _regressed=tuple(dict.fromkeys(each["scenario"] for each in found["regressed"])),
        _unjudged=sum(found["unjudged"]),
    )


def build_results(run: RunFolder) -> Results:
    summary = build_run_summary(run)
    costs = {call["id"]: call["cost_usd"] for call in summary["calls"]}
    calls = tuple(
        Call(
            id=each.call.id,
            scenario=each.call.scenario,
            agent=each.call.agent,
            repeat=each.call.repeat,
            outcome=each.verdict.outcome,
            reason=each.verdict.reason,
            scores={
                name: Score(its.status, its.reason, its.value, its.evidence, its.advisory)
                for name, its in each.verdict.scores.items()
            },
            cost_usd=costs[each.call.id],
            conversation=build_conversation(each.record),
        )
        for each in run.load_results()
    )
    status = get_run_exit_status(summary)
    return Results(
        path=run.path,
        name=summary["name"],
        counts=summary["counts"],
        outcome="fail" if status == ExitStatus.FAILED else "error" if status else "pass",
        stopped=summary["stopped"],
        calls=calls,
    )
