"""Condenses a run into a header, a summary of each agent and a row for each call."""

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
    choose_max_k,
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
from voicelab_gui.store.run_folder import RunFolder, summarise_run_problems
from voicelab_gui.store.run_info import PlannedCall

_SPEECH_TO_SPEECH_PROVIDERS = {"openai-realtime": "openai", "gemini-live": "gemini"}


class _Figures(BaseModel, frozen=True, defer_build=True):
    """The base class of a run's immutable summaries, which are cached so the run opens quickly."""


class RunHeader(_Figures, frozen=True):
    """The facts and totals of a run as a whole, for lists of runs and the headings of reports."""

    path: Path
    name: str
    started: datetime
    mode: CallMode
    counts: dict[Outcome, int]
    checks: MetricCoverage
    has_plan: bool
    is_finished: bool
    is_ours: bool
    """Whether Voice Lab made the run, rather than importing it, and so can repeat its calls."""
    problems: list[str]
    agents: list[str]
    metrics: list[str]
    tags: list[str]

    @property
    def worst_outcome(self) -> Outcome:
        """The worst outcome of any call in the run. From worst to best: fail, error, invalid, pass.

        If the run's list of planned calls is missing, some calls may never have been made. The
        result is then "error" even if every stored call passed.
        """
        worst_first: tuple[Outcome, ...] = ("fail", "error", "invalid")
        for outcome in worst_first:
            if self.counts[outcome]:
                return outcome
        return "pass" if self.has_plan else "error"

    @property
    def counts_text(self) -> str:
        return ", ".join(f"{count:,} {outcome}" for outcome, count in self.counts.items() if count)


class AgentSetup(_Figures, frozen=True):
    """An agent's name, AI model, providers and way of handling speech, for labelling reports."""

    agent: str
    model: str
    providers: list[str]
    pipeline: str
    """How the agent handles speech, such as "cascade", "speech to speech" or "text"."""


class RateEstimate(_Figures, frozen=True):
    """A pass rate or mean score from 0 to 1, with its 95% confidence interval."""

    value: float
    low: float
    high: float
    calls: int

    def __str__(self) -> str:
        return f"{self.value:.0%} ({self.low:.0%} to {self.high:.0%})"


class AgentSummary(_Figures, frozen=True):
    """The results of one agent in one run."""

    run: Path
    suite: str
    started: datetime
    system: AgentSetup
    counts: dict[Outcome, int]
    rate: RateEstimate | None
    k: int
    """The number of repeats that `pass_at_k` and `pass_power_k` are estimated for."""
    pass_at_k: float | None
    pass_power_k: float | None
    cost_usd: float | None
    """The mean cost per call of the agent's model, without the caller and the judge."""
    latency_ms: float | None
    """The median latency of the agent's replies."""
    sides: dict[str, dict[str, float]]
    """The "accuracy" and "experience" scores, each by aggregation, such as "mean" or "pass@1"."""
    metrics: dict[str, RateEstimate]
    scenarios: dict[str, Tally]
    unjudged: dict[str, int]
    """How many calls ended as `error` or `invalid`, for each scenario that had any."""
    checks_ran: int
    checks_total: int
    never_applied: list[UnappliedMetric]

    @property
    def coverage_text(self) -> str:
        """How many of the agent's metrics ran, as text for a table cell: "7 of 8"."""
        return f"{self.checks_ran:,} of {self.checks_total:,}"

    def pair_scenarios(self, other: "AgentSummary") -> list[ScenarioPair]:
        """Pair this agent's results with `other`'s in each scenario that both ran, to compare them.

        `other` is treated as the baseline.
        """
        other_counts = other._count_calls()
        return [
            ScenarioPair(name, self.system.agent, other_counts[name], counts)
            for name, counts in self._count_calls().items()
            if name in other_counts
        ]

    def _count_calls(self) -> dict[str, CallCounts]:
        counts = {name: CallCounts(unjudged=count) for name, count in self.unjudged.items()}
        for name, (passes, calls) in self.scenarios.items():
            counts[name] = CallCounts(passes, calls - passes, self.unjudged.get(name, 0))
        return counts

    @property
    def flaky_scenarios(self) -> list[str]:
        return [name for name, tally in self.scenarios.items() if tally.is_flaky]


def digest_run(
    run: RunFolder, on_progress: Callable[[float], None] = lambda share: None
) -> tuple[RunHeader, list[AgentSummary], list[tuple[IndexRow, str]]]:
    """Read every call of a run once, and summarise the run.

    Returns the run's header, a summary of each agent, and each call's row with its search text.
    """
    info = run.info
    rows, search_texts, missing_files = [], [], []
    coverage = MetricCoverageCounter()
    for result in run.load_results():
        coverage.add(run, result.call, result.verdict)
        rows.append(build_call_row(run, result))
        search_texts.append(build_search_text(result))
        folder = run.call_folder(result.call.id)
        missing_files.append((result.call, folder.describe_missing_files(result.record)))
        on_progress(len(rows) / len(info.calls))
    call_by_agent = {call.agent: call for call in info.calls}
    stopped = [f"Stopped early: {info.stopped}"] if info.stopped else []
    head = RunHeader(
        path=run.path,
        name=info.name,
        started=info.started,
        mode=info.mode,
        counts=_count_outcomes(rows),
        checks=coverage.summary(),
        has_plan=run.has_plan,
        is_finished=info.counts is not None or run.is_read_only,
        is_ours="imported" not in info.versions,
        problems=[*stopped, *info.notes, *summarise_run_problems(run, missing_files)],
        agents=list(call_by_agent),
        metrics=[
            name for name, _ in Counter(name for row in rows for name in row.scores).most_common()
        ],
        tags=sorted({tag for row in rows for tag in row.tags}),
    )
    setups = {agent: _describe_setup(run, call) for agent, call in call_by_agent.items()}
    entries = summarise_agents(rows, setups, head)
    flaky = {(entry.system.agent, name) for entry in entries for name in entry.flaky_scenarios}
    marked = [
        (row.model_copy(update={"flaky": (row.agent, row.scenario) in flaky}), text)
        for row, text in zip(rows, search_texts, strict=True)
    ]
    return head, entries, marked


def summarise_agents(
    rows: Iterable[IndexRow], systems: dict[str, AgentSetup], head: RunHeader
) -> list[AgentSummary]:
    """Summarise each agent that appears in `rows`. `systems` gives each agent's setup by name."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.agent].append(row)
    return [_summarise_agent(calls, systems[agent], head) for agent, calls in groups.items()]


def _tally_by_scenario(shares: Iterable[tuple[IndexRow, float | None]]) -> dict[str, Tally]:
    """Return each scenario's sum of scores and number of calls, for estimating a pass rate.

    `shares` pairs each call with a score from 0 to 1, where 0.5 counts as half a pass. A call whose
    score is None is skipped.
    """
    tallies: dict[str, Tally] = {}
    for row, share in shares:
        if share is not None:
            passes, calls = tallies.get(row.scenario, (0, 0))
            tallies[row.scenario] = Tally(passes + share, calls + 1)  # type: ignore[arg-type]
    return tallies


def estimate_rate(shares: Iterable[tuple[IndexRow, float | None]]) -> RateEstimate | None:
    """Return the mean of calls' scores (0 to 1) with its confidence interval, or None if empty.

    The interval is computed as for a pass rate. It is wide enough, because scores between 0 and 1
    cannot vary more than scores that are exactly 0 or 1.
    """
    if not (tallies := list(_tally_by_scenario(shares).values())):
        return None
    value, (low, high) = estimate_pass_rate(tallies)
    return RateEstimate(
        value=value,
        low=min(low, value),
        high=max(high, value),
        calls=sum(tally.calls for tally in tallies),
    )


def get_pass_values(rows: Iterable[IndexRow]) -> list[tuple[IndexRow, float | None]]:
    """Pair each call that passed or failed with a score of 1 or 0, for `estimate_rate`."""
    return [(row, row.outcome == "pass") for row in rows if row.outcome in ("pass", "fail")]


def _summarise_agent(rows: Sequence[IndexRow], system: AgentSetup, head: RunHeader) -> AgentSummary:
    judged = [row for row in rows if row.outcome in ("pass", "fail")]
    scenarios = _tally_by_scenario(get_pass_values(judged))
    shares = defaultdict(list)
    for row in (row for row in rows if row.outcome != "invalid"):
        for name, cell in row.scores.items():
            shares[name].append((row, cell.share))
    tallies = list(scenarios.values())
    k = choose_max_k(tallies)
    costs = [row.costs.get("agent") for row in judged]
    latencies = [latency for row in judged for latency in row.latencies_ms]
    return AgentSummary(
        run=head.path,
        suite=head.name,
        started=head.started,
        system=system,
        counts=_count_outcomes(rows),
        rate=estimate_rate(get_pass_values(judged)),
        k=k,
        pass_at_k=estimate_pass_at_k(k, tallies) if k else None,
        pass_power_k=estimate_pass_power_k(k, tallies) if k else None,
        cost_usd=fmean(cost or 0 for cost in costs) if costs and None not in costs else None,
        latency_ms=median(latencies) if latencies else None,
        sides={
            composite: _aggregate_composite(judged, composite)
            for composite in ("accuracy", "experience")
        },
        metrics={name: mean for name, scores in shares.items() if (mean := estimate_rate(scores))},
        scenarios=scenarios,
        unjudged=Counter(row.scenario for row in rows if row.outcome in ("invalid", "error")),
        checks_ran=sum(row.checks_ran for row in rows),
        checks_total=sum(row.checks_total for row in rows),
        never_applied=[
            metric for metric in head.checks.never_applied if metric.agent == system.agent
        ],
    )


def _aggregate_composite(rows: Sequence[IndexRow], composite: str) -> dict[str, float]:
    """Summarise an agent's scores in one group of metrics, "accuracy" or "experience".

    The figures are the mean score, and the chances of passing one call (pass@1), at least one of k
    repeats (pass@k) and all k repeats (pass^k). A figure is left out if no call has the scores that
    it needs.
    """
    means = [row.means[composite] for row in rows if composite in row.means]
    figures = {"mean": fmean(means)} if means else {}
    if tallies := list(
        _tally_by_scenario((row, row.composites[composite]) for row in rows).values()
    ):
        k = max(tally.calls for tally in tallies)
        figures |= {
            "pass@1": estimate_pass_at_k(1, tallies),
            "pass@k": estimate_pass_at_k(k, tallies),
            "pass^k": estimate_pass_power_k(k, tallies),
        }
    return figures


def _count_outcomes(rows: Sequence[IndexRow]) -> dict[Outcome, int]:
    counts = Counter(row.outcome for row in rows)
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _describe_setup(run: RunFolder, call: PlannedCall) -> AgentSetup:
    agent = run.settings.agent(call.agent, call.axes)
    kind = agent.get("type", "unknown")
    model = agent.get("model") or (DEFAULT_LANGUAGE_MODEL if kind == "model" else "")
    provider = _SPEECH_TO_SPEECH_PROVIDERS.get(kind, kind)
    pipeline = "speech to speech" if kind in _SPEECH_TO_SPEECH_PROVIDERS else "deployed"
    if kind in ("model", "python"):
        provider = model.partition("/")[0] if "/" in model else ""
        pipeline = "cascade" if run.info.mode == "voice" else "text"
    return AgentSetup(
        agent=call.agent,
        model=model,
        providers=agent.get("providers", [provider] if provider else []),
        pipeline=agent.get("pipeline", pipeline),
    )
