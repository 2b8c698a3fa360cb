"""Reads the results of stored runs, and compares two runs."""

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
    """One test call in a run, with its outcome, scores and conversation.

    Attributes:
        id: The call's identifier, which is the same in every run of the suite.
        scenario: The scenario's name.
        agent: The agent's name.
        repeat: Which repeat of the scenario this call is, counted from 1.
        outcome: "pass" or "fail"; "invalid" if the simulated caller did not follow its
            instructions; or "error" if the call could not be run or scored.
        reason: An explanation of the outcome.
        scores: Each metric's score, keyed by the metric's name.
        cost_usd: The cost of the call's model requests in US dollars, or None if a price is
            unknown.
        conversation: What was said and done in the call.

    Example:
        for call in results.calls:
            if call.outcome == "fail":
                print(call.scenario, call.reason)
    """

    id: str
    scenario: str
    agent: str
    repeat: int
    outcome: Literal["pass", "fail", "invalid", "error"]
    reason: str
    scores: Mapping[str, Score]
    cost_usd: float | None
    conversation: Conversation = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Results:
    """The results of a stored run.

    Attributes:
        path: The run's folder.
        name: The run's name.
        counts: The number of calls with each outcome: "pass", "fail", "invalid" and "error".
        outcome: The outcome of the whole run, allowing for the suite's `min_pass_rate`. "pass",
            "fail" and "error" match the exit statuses 0, 1 and 3 of `voicelab run`.
        stopped: The reason why the run ended early, or None if it finished.
        calls: Every call of the run.

    Example:
        results = api.run("suites/pharmacy.json")
        assert results.outcome == "pass", results.counts
    """

    path: Path
    name: str
    counts: Mapping[str, int]
    outcome: Literal["pass", "fail", "error"]
    stopped: str | None
    calls: tuple[Call, ...] = field(repr=False)

    @property
    def checks(self) -> Mapping[str, Any]:
        """How many metrics ran on the run's calls, and which metrics never applied to a call.

        This is the same as the `checks` object that `voicelab show --json` prints.
        """
        return summarise_metric_coverage(open_run(self.path)).model_dump()

    def as_json(self) -> dict[str, Any]:
        """Return the summary that `voicelab show --json` prints.

        Returns:
            The run's pass rates, timing, token counts, calls and other details, as JSON data.
        """
        return build_run_summary(open_run(self.path))

    def write_reports(
        self,
        *,
        html: AnyPath | None = None,
        junit: AnyPath | None = None,
        csv: AnyPath | None = None,
        markdown: AnyPath | None = None,
    ) -> None:
        """Write a report of this run in each format that is given a path.

        Args:
            html: The path for an HTML report.
            junit: The path for a JUnit XML report.
            csv: The path for a CSV report.
            markdown: The path for a Markdown report.

        Raises:
            WriteError: A report could not be written.

        Example:
            results.write_reports(html="report.html", junit="junit.xml")
        """
        paths = {"html": html, "junit": junit, "csv": csv, "markdown": markdown}
        files = collect_report_paths(
            **{report_format: Path(path) for report_format, path in paths.items() if path}
        )
        write_reports(Report([open_run(self.path)]), files)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How a later run compares with an earlier run.

    Attributes:
        verdict: Whether the later run is "better", "worse" or the "same". It is "inconclusive" if
            the calls are not enough to tell.
        difference: The later run's pass rate minus the earlier run's pass rate, from -1 to 1.
        interval: The 95% confidence interval of `difference`.
        more_calls_needed: An estimate of how many more calls would settle an inconclusive
            comparison, or None if there is no estimate.
        warnings: Reasons why the two runs may not be comparable, such as different judges.

    Example:
        comparison = api.compare("runs/before", "runs/after")
        assert comparison.verdict != "worse", comparison.regressed
    """

    verdict: Literal["better", "worse", "same", "inconclusive"]
    difference: float
    interval: tuple[float, float]
    more_calls_needed: int | None
    warnings: tuple[str, ...]
    _regressed: tuple[str, ...] = field(default=(), repr=False)
    _unjudged: int = field(default=0, repr=False)

    @property
    def regressed(self) -> tuple[str, ...]:
        """The names of the scenarios that got worse by more than chance can explain."""
        return self._regressed

    @property
    def unjudged(self) -> int:
        """The number of calls in the two runs that neither passed nor failed.

        These are the calls with the outcome "error" or "invalid".
        """
        return self._unjudged


def read_run(path: AnyPath) -> Results:
    """Read the results of a stored run.

    Args:
        path: The folder of a run made by Voice Lab, or by EVA, another voice agent testing tool.

    Returns:
        The run's results.

    Raises:
        InputError: The folder does not hold a run that can be read.

    Example:
        print(api.read_run("runs/before").counts)
    """
    return build_results(open_run(Path(path)))


def compare(
    before: Results | AnyPath, after: Results | AnyPath, *, margin: float = DEFAULT_MARGIN
) -> Comparison:
    """Compare the pass rates of two runs, as `voicelab compare` does.

    Args:
        before: The earlier run, or the path of its folder.
        after: The later run, or the path of its folder.
        margin: The largest difference in pass rate that still counts as the same. For example, 0.1
            means 10 percentage points.

    Returns:
        The verdict, and the figures that it is based on.

    Raises:
        InputError: A run cannot be read, the runs have no scenario in common, or `margin` is not
            above 0 and at most 1.

    Example:
        print(api.compare("runs/before", "runs/after", margin=0.05).verdict)
    """
    if not 0 < margin <= 1:
        raise InputError(
            f"margin must be above 0 and at most 1, not {margin}. For example, 0.1 means 10 "
            "percentage points."
        )
    earlier, later = (
        open_run(run.path if isinstance(run, Results) else Path(run)) for run in (before, after)
    )
    comparison = compare_runs(earlier, later, margin)
    low, high = comparison["interval"]
    return Comparison(
        verdict=comparison["verdict"],
        difference=comparison["difference"],
        interval=(low, high),
        more_calls_needed=comparison["more_calls_needed"],
        warnings=tuple(comparison["warnings"]),
        _regressed=tuple(
            dict.fromkeys(regression["scenario"] for regression in comparison["regressed"])
        ),
        _unjudged=sum(comparison["unjudged"]),
    )


def build_results(run: RunFolder) -> Results:
    """Convert a stored run to the public `Results` type."""
    summary = build_run_summary(run)
    costs = {call["id"]: call["cost_usd"] for call in summary["calls"]}
    calls = tuple(
        Call(
            id=result.call.id,
            scenario=result.call.scenario,
            agent=result.call.agent,
            repeat=result.call.repeat,
            outcome=result.verdict.outcome,
            reason=result.verdict.reason,
            scores={
                name: Score(score.status, score.reason, score.value, score.evidence, score.advisory)
                for name, score in result.verdict.scores.items()
            },
            cost_usd=costs[result.call.id],
            conversation=build_conversation(result.record),
        )
        for result in run.load_results()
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
