"""A run boiled down: a head, an entry for each agent, and a row for each call."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean, median

from pydantic import BaseModel

from voicelab_gui.config.models.providers import DEFAULT_LANGUAGE_MODEL
from voicelab_gui.core.events import CallMode
from voicelab_gui.core.outcomes import OUTCOMES, Outcome
from voicelab_gui.evaluation.statistics.pass_rates import (
    Tally,
    estimate_pass_at_k,
    estimate_pass_power_k,
    estimate_pass_rate,
)
from voicelab_gui.evaluation.statistics.rate_comparison import CallCounts, ScenarioPair
from voicelab_gui.reports.call_rows import build_call_row, build_search_text
from voicelab_gui.reports.metric_coverage import (
    MetricCoverage,
    MetricCoverageCounter,
    UnappliedMetric,
)
from voicelab_gui.store.index import IndexRow
from voicelab_gui.store.run_folder import PlannedCall, RunFolder, summarise_run_problems

_SPEECH_TO_SPEECH = {"openai-realtime": "openai", "gemini-live": "gemini"}
_HIGHEST_K = 10


class _Figures(BaseModel, frozen=True, defer_build=True):
    pass


class RunHeader(_Figures, frozen=True):
    path: Path
    name: str
    started: datetime
    mode: CallMode
    counts: dict[Outcome, int]
    checks: MetricCoverage
    has_plan: bool
    is_finished: bool
    is_ours: bool
    """Whether Voice Lab made it, and so can make its calls again."""
    problems: list[str]
    agents: list[str]
    metrics: list[str]
    tags: list[str]

    @property
    def worst_outcome(self) -> Outcome:
        bad: tuple[Outcome, ...] = ("fail", "error", "invalid")
        return next(
            (each for each in bad if self.counts[each]), "pass" if self.has_plan else "error"
        )

    @property
    def counts_text(self) -> str:
        return ", ".join(f"{count:,} {outcome}" for outcome, count in self.counts.items() if count)


class AgentSetup(_Figures, frozen=True):
    agent: str
    model: str
    providers: list[str]
    pipeline: str


class RateEstimate(_Figures, frozen=True):
    """A share, with its 95% interval."""

    value: float
    low: float
    high: float
    calls: int

    def __str__(self) -> str:
        return f"{self.value:.0%} ({self.low:.0%} to {self.high:.0%})"


class AgentSummary(_Figures, frozen=True):
    """How one agent did in one run."""

    run: Path
    suite: str
    started: datetime
    system: AgentSetup
    counts: dict[Outcome, int]
    rate: RateEstimate | None
    k: int
    pass_at_k: float | None
    pass_power_k: float | None
    cost_usd: float | None
    """The agent's own model, for each call."""
    latency_ms: float | None
    sides: dict[str, dict[str, float]]
    """Accuracy and experience, in each way of counting them."""
    metrics: dict[str, RateEstimate]
    scenarios: dict[str, Tally]
    unjudged: dict[str, int]
    """How many calls ended as `error` or `invalid`, for each scenario that had any."""
    checks_ran: int
    checks_total: int
    never_applied: list[UnappliedMetric]

    @property
    def coverage_text(self) -> str:
        """How many of its checks ran, for a table's cell."""
        return f"{self.checks_ran:,} of {self.checks_total:,}"

    def pair_scenarios(self, other: "AgentSummary") -> list[ScenarioPair]:
        """Return the scenarios that both agents took, with this agent's calls as the later."""
        theirs = other._call_counts()
        return [
            ScenarioPair(name, self.system.agent, theirs[name], own)
            for name, own in self._call_counts().items()
            if name in theirs
        ]

    def _call_counts(self) -> dict[str, CallCounts]:
        counts = {name: CallCounts(unjudged=count) for name, count in self.unjudged.items()}
        for name, (passes, calls) in self.scenarios.items():
            counts[name] = CallCounts(passes, calls - passes, self.unjudged.get(name, 0))
        return counts

    @property
    def flaky_scenarios(self) -> list[str]:
        return [name for name, each in self.scenarios.items() if 0 < each.passes < each.calls]


def digest_run(
    run: RunFolder, on_progress: Callable[[float], None] = lambda share: None
) -> tuple[RunHeader, list[AgentSummary], list[tuple[IndexRow, str]]]:
    info, found, missing = run.info, [], []
    checks = MetricCoverageCounter()
    for result in run.load_results():
        checks.add(run, result.call, result.verdict)
        found.append((build_call_row(run, result), build_search_text(result)))
        missing.append(
            (result.call, run.call_folder(result.call.id).describe_missing_files(result.record))
        )
        on_progress(len(found) / len(info.calls))
    rows = [row for row, _ in found]
    systems = {call.agent: call for call in info.calls}
    head = RunHeader(
        path=run.path,
        name=info.name,
        started=info.started,
        mode=info.mode,
        counts=_counts(rows),
        checks=checks.summary(),
        has_plan=run.has_plan,
        is_finished=info.counts is not None or run.is_read_only,
        is_ours="imported" not in info.versions,
        problems=[f"Stopped early: {info.stopped}"] * bool(info.stopped)
        + info.notes
        + summarise_run_problems(run, missing),
        agents=list(systems),
        metrics=[
            name for name, _ in Counter(name for row in rows for name in row.scores).most_common()
        ],
        tags=sorted({tag for row in rows for tag in row.tags}),
    )
    entries = summarise_agents(
        rows, {name: _system(run, call) for name, call in systems.items()}, head
    )
    flaky = {(entry.system.agent, name) for entry in entries for name in entry.flaky_scenarios}
    marked = [
        (row.model_copy(update={"flaky": (row.agent, row.scenario) in flaky}), words)
        for row, words in found
    ]
    return head, entries, marked


def summarise_agents(
    rows: Iterable[IndexRow], systems: dict[str, AgentSetup], head: RunHeader
) -> list[AgentSummary]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.agent].append(row)
    return [_entry(its, systems[agent], head) for agent, its in groups.items()]


def tally_by_scenario(shares: Iterable[tuple[IndexRow, float | None]]) -> dict[str, Tally]:
    found: dict[str, Tally] = {}
    for row, share in shares:
        if share is not None:
            passes, calls = found.get(row.scenario, (0, 0))
            found[row.scenario] = Tally(passes + share, calls + 1)  # type: ignore[arg-type]
    return found


def estimate_rate(shares: Iterable[tuple[IndexRow, float | None]]) -> RateEstimate | None:
    """A score from 0 to 1 varies no more than a pass or fail does, so the same interval is safe."""
    if not (tallies := list(tally_by_scenario(shares).values())):
        return None
    value, (low, high) = estimate_pass_rate(tallies)
    return RateEstimate(
        value=value,
        low=min(low, value),
        high=max(high, value),
        calls=sum(each.calls for each in tallies),
    )


def get_pass_values(rows: Iterable[IndexRow]) -> list[tuple[IndexRow, float | None]]:
    return [(row, row.outcome == "pass") for row in rows if row.outcome in ("pass", "fail")]


def _entry(rows: Sequence[IndexRow], system: AgentSetup, head: RunHeader) -> AgentSummary:
    judged = [row for row in rows if row.outcome in ("pass", "fail")]
    scenarios, shares = tally_by_scenario(get_pass_values(judged)), defaultdict(list)
    for row in (row for row in rows if row.outcome != "invalid"):
        for name, cell in row.scores.items():
            shares[name].append((row, cell.share))
    tallies = list(scenarios.values())
    k = min(_HIGHEST_K, max((each.calls for each in tallies), default=0))
    costs = [row.costs.get("agent") for row in judged]
    waits = [wait for row in judged for wait in row.latencies_ms]
    return AgentSummary(
        run=head.path,
        suite=head.name,
        started=head.started,
        system=system,
        counts=_counts(rows),
        rate=estimate_rate(get_pass_values(judged)),
        k=k,
        pass_at_k=estimate_pass_at_k(k, tallies) if k else None,
        pass_power_k=estimate_pass_power_k(k, tallies) if k else None,
        cost_usd=fmean(cost or 0 for cost in costs) if costs and None not in costs else None,
        latency_ms=median(waits) if waits else None,
        sides={side: _side(judged, side) for side in ("accuracy", "experience")},
        metrics={name: found for name, each in shares.items() if (found := estimate_rate(each))},
        scenarios=scenarios,
        unjudged=Counter(row.scenario for row in rows if row.outcome in ("invalid", "error")),
        checks_ran=sum(row.checks_ran for row in rows),
        checks_total=sum(row.checks_total for row in rows),
        never_applied=[each for each in head.checks.never_applied if each.agent == system.agent],
    )


def _side(rows: Sequence[IndexRow], side: str) -> dict[str, float]:
    means = [row.means[side] for row in rows if side in row.means]
    figures = {"mean": fmean(means)} if means else {}
    if tallies := list(tally_by_scenario((row, row.composites[side]) for row in rows).values()):
        k = max(each.calls for each in tallies)
        figures |= {
            "pass@1": estimate_pass_at_k(1, tallies),
            "pass@k": estimate_pass_at_k(k, tallies),
            "pass^k": estimate_pass_power_k(k, tallies),
        }
    return figures


def _counts(rows: Sequence[IndexRow]) -> dict[Outcome, int]:
    counts = Counter(row.outcome for row in rows)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _system(run: RunFolder, call: PlannedCall) -> AgentSetup:
    agent = run.settings.agent(call.agent, call.axes)
    kind = agent.get("type", "unknown")
    model = agent.get("model") or (DEFAULT_LANGUAGE_MODEL if kind == "model" else "")
    provider, pipeline = (
        _SPEECH_TO_SPEECH.get(kind, kind),
        "speech to speech" if kind in _SPEECH_TO_SPEECH else "deployed",
    )
    if kind in ("model", "python"):
        provider = model.partition("/")[0] if "/" in model else ""
        pipeline = "cascade" if run.info.mode == "voice" else "text"
    return AgentSetup(
        agent=call.agent,
        model=model,
        providers=agent.get("providers", [provider] * bool(provider)),
        pipeline=agent.get("pipeline", pipeline),
    )
