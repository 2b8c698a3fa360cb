"""Counts how many metrics gave a result in a run, and finds any that applied to no call.

Only a score of `pass` or `fail` counts as a result. Advisory metrics, which do not affect a call's
outcome, are counted separately.
"""

import json
from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel

from voicelab_gui.core.outcomes import Score, ScoreStatus, Verdict
from voicelab_gui.core.problems import Severity
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.util.text import format_count, quote_names

_MAX_NAMED_SCENARIOS = 3


class UnappliedMetric(BaseModel, frozen=True, defer_build=True):
    """A metric that did not apply to any of one agent's calls."""

    name: str
    agent: str
    scenarios: list[str]
    advisory: bool
    reason: str
    """The reason that the metric gave the first time that it did not apply."""

    def severity(self, *, strict: bool) -> Severity:
        return "error" if strict and not self.advisory else "warning"

    def message(self, *, strict: bool = False) -> str:
        return f"{self.severity(strict=strict).capitalize()}: {self}"

    def __str__(self) -> str:
        kind = "advisory metric" if self.advisory else "metric"
        is_few = len(self.scenarios) <= _MAX_NAMED_SCENARIOS
        where = (
            quote_names(self.scenarios) if is_few else format_count(len(self.scenarios), "scenario")
        )
        return (
            f'The {kind} "{self.name}" did not apply to any call to "{self.agent}" in {where}. '
            f"{self.reason}"
        )


class MetricCoverage(BaseModel, frozen=True, defer_build=True):
    """Counts of how many metrics gave a pass or fail, to show how much a run really tested.

    A metric counts once for each call that it was used on.
    """

    total: int
    ran: int
    not_applicable: int
    errors: int
    advisory_total: int
    advisory_ran: int
    never_applied: list[UnappliedMetric]

    @property
    def strict_errors(self) -> list[UnappliedMetric]:
        """The metrics that never applied to a call, which count as errors with `--strict`."""
        return [metric for metric in self.never_applied if not metric.advisory]

    def __str__(self) -> str:
        return " ".join(self.sentences())

    def sentences(self) -> list[str]:
        sentences = [f"{self.ran:,} of {format_count(self.total, 'metric')} ran."]
        if self.not_applicable:
            sentences.append(f"{self.not_applicable:,} did not apply.")
        if self.errors:
            sentences.append(f"{self.errors:,} could not run.")
        if self.advisory_total:
            advisory = format_count(self.advisory_total, "advisory metric")
            sentences.append(f"{self.advisory_ran:,} of {advisory} ran.")
        return sentences


@dataclass
class _MetricHistory:
    """The statuses that one metric gave over all of one agent's calls."""

    name: str
    agent: str
    advisory: bool
    statuses: Counter[ScoreStatus] = field(default_factory=Counter)
    scenarios: dict[str, None] = field(default_factory=dict)
    reason: str = ""


class MetricCoverageCounter:
    """Counts how many metrics ran, one call at a time, so that a large run fits in memory.

    Metrics in different scenarios count as the same metric if their names and settings are equal.
    Each agent is counted separately, because a metric can apply to one agent and not to another.
    """

    def __init__(self) -> None:
        self._histories: dict[tuple[object, ...], _MetricHistory] = {}

    def add_run(self, run: RunFolder, agent: str | None = None) -> None:
        """Add every call of a run, or only the calls to `agent` if it is given."""
        for call in run.info.calls:
            if agent in (None, call.agent):
                self.add(run, call, run.load_verdict(call.id))

    def add(self, run: RunFolder, call: PlannedCall, verdict: Verdict) -> None:
        scenario = call.axes.get("scenario", call.scenario)
        settings = run.settings.metrics(scenario)
        for name, score in get_scores_or_errors(run, call, verdict).items():
            definition = json.dumps(settings.get(name), sort_keys=True, default=str)
            key = (run.info.name, call.agent, name, definition, score.advisory)
            history = self._histories.setdefault(
                key, _MetricHistory(name, call.agent, score.advisory)
            )
            history.statuses[score.status] += 1
            history.scenarios[scenario] = None
            if score.status == "not_applicable" and not history.reason:
                history.reason = score.reason

    def summary(self) -> MetricCoverage:
        required, advisory = Counter[ScoreStatus](), Counter[ScoreStatus]()
        for history in self._histories.values():
            (advisory if history.advisory else required).update(history.statuses)
        never_applied = [
            UnappliedMetric(
                name=history.name,
                agent=history.agent,
                scenarios=list(history.scenarios),
                advisory=history.advisory,
                reason=history.reason,
            )
            for history in self._histories.values()
            if history.statuses["not_applicable"] and not _count_ran(history.statuses)
        ]
        return MetricCoverage(
            total=required.total(),
            ran=_count_ran(required),
            not_applicable=required["not_applicable"],
            errors=required["error"],
            advisory_total=advisory.total(),
            advisory_ran=_count_ran(advisory),
            never_applied=sorted(never_applied, key=lambda metric: metric.advisory),
        )


def summarise_metric_coverage(run: RunFolder, agent: str | None = None) -> MetricCoverage:
    """Count how many metrics ran in a run, or only in the calls to `agent` if it is given."""
    counter = MetricCoverageCounter()
    counter.add_run(run, agent)
    return counter.summary()


def get_scores_or_errors(run: RunFolder, call: PlannedCall, verdict: Verdict) -> dict[str, Score]:
    """Return a call's scores. A call that was never scored gets an error for every metric."""
    if verdict.scores or verdict.outcome != "error":
        return verdict.scores
    settings = run.settings.metrics(call.axes.get("scenario", call.scenario))
    return {
        name: Score(status="error", reason=verdict.reason, advisory=bool(metric.get("advisory")))
        for name, metric in settings.items()
    }


def _count_ran(statuses: Counter[ScoreStatus]) -> int:
    return statuses["pass"] + statuses["fail"]
