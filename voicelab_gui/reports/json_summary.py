"""Builds the JSON document that `--json` prints for a run."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.latency import collect_reported_stages, find_replies
from voicelab_gui.analysis.timing_summary import summarise_replies, summarise_timing
from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Noted, PassedOver, Unobserved, Usage
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.composite_scores import compute_composites
from voicelab_gui.reports.agent_statistics import apply_pass_rate_gate, compute_agent_statistics
from voicelab_gui.reports.call_cost import compute_call_cost, is_usage_recorded
from voicelab_gui.reports.metric_coverage import MetricCoverageCounter
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import (
    CallResult,
    RunFolder,
    count_outcomes,
    summarise_run_problems,
)
from voicelab_gui.store.run_info import PlannedCall


def build_run_summary(run: RunFolder) -> dict[str, Any]:
    """Return a run's whole JSON summary, including the details of every call."""
    return RunSummary(run).totals | {"calls": list(iter_call_summaries(run))}


def iter_call_summaries(run: RunFolder) -> Iterator[dict[str, Any]]:
    """Yield the JSON summary of each call in a run, loading one call at a time."""
    return (_summarise_call(run, result) for result in run.load_results())


class RunSummary:
    """A run's totals. The details of calls are left out, so that a large run fits in memory."""

    def __init__(self, run: RunFolder) -> None:
        self.outcomes: list[CallResult] = []
        """The outcome and reason of each call, with an empty record and no scores."""
        self.cost_usd: float | None = 0
        self._missing_files: list[tuple[PlannedCall, list[str]]] = []
        self._retried_attempts = 0
        coverage = MetricCoverageCounter()
        empty_record = CallRecord([])
        make_verdict = cache(Verdict)  # Calls with the same outcome and reason share one object.
        for result in run.load_results():
            verdict = make_verdict(outcome=result.verdict.outcome, reason=result.verdict.reason)
            self.outcomes.append(CallResult(result.call, empty_record, verdict))
            self._add_attempts(run, result)
            coverage.add(run, result.call, result.verdict)
        self.metric_coverage = coverage.summary()
        self.totals = self._build_totals(run)

    def _add_attempts(self, run: RunFolder, result: CallResult) -> None:
        *earlier, last = run.attempts(result.call.id)
        self._retried_attempts += len(earlier)
        if missing := last.describe_missing_files(result.record):
            self._missing_files.append((result.call, missing))
        earlier_costs = (_summarise_attempt(run, folder)["cost_usd"] for folder in earlier)
        for cost in (compute_call_cost(run, result), *earlier_costs):
            self.cost_usd = None if cost is None or self.cost_usd is None else self.cost_usd + cost

    def _build_totals(self, run: RunFolder) -> dict[str, Any]:
        statistics = compute_agent_statistics(self.outcomes)
        return {
            "run": str(run.path),
            "name": run.info.name,
            "mode": run.info.mode,
            "seed": run.info.seed,
            "stopped": run.info.stopped,
            "unfinished": run.count_unfinished(),
            "has_plan": run.has_plan,
            "notes": run.info.notes,
            "problems": summarise_run_problems(run, self._missing_files),
            "counts": count_outcomes(result.verdict for result in self.outcomes),
            "checks": self.metric_coverage.model_dump(),
            "retried_attempts": self._retried_attempts,
            "statistics": statistics,
            "gate": apply_pass_rate_gate(statistics, run.info.scoring_suite().get("min_pass_rate")),
        }


def _summarise_call(run: RunFolder, result: CallResult) -> dict[str, Any]:
    record, verdict = result.record, result.verdict
    usage = collect_usage(record, verdict)
    timed = record.start_event.timed
    replies = find_replies(record)
    manners = Conversation(record).manners
    earlier_attempts = run.attempts(result.call.id)[:-1]
    ending = record.end_event.model_dump(exclude={"kind"}) if record.end_event else None
    return {
        **result.call.model_dump(),
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "earlier_attempts": [_summarise_attempt(run, folder) for folder in earlier_attempts],
        "ended": ending if timed or not ending else ending | {"at": None},
        "cost_usd": compute_call_cost(run, result),
        "tokens": _count_tokens(run, result, usage),
        "turns": [
            {
                "speaker": turn.speaker,
                "text": turn.text,
                "intended": turn.intended.strip() or None,
                "heard": turn.heard,
                "reasoning": turn.reasoning or None,
                "manner": manners[turn.number],
                "by_human": turn.by_human,
                "misheard": turn.is_misheard,
                "start": round(turn.start, 3) if timed else None,
                "end": round(turn.end, 3) if timed else None,
            }
            for turn in record.turns
        ],
        "tool_calls": [
            {"name": call.name, "arguments": call.arguments, "result": call.result}
            for call in record.tool_calls
        ],
        "state": record.reported_state,
        "notes": [event.text for event in record.events if isinstance(event, Noted)],
        "unobserved": [event.reason for event in record.events if isinstance(event, Unobserved)],
        "unused_events": [event.name for event in record.events if isinstance(event, PassedOver)],
        "tracks": {
            speaker: path.relative_to(run.path).as_posix()
            for speaker, path in record.tracks.items()
        },
        "latencies_ms": [reply.latency_ms for reply in replies],
        "replies": summarise_replies(record),
        "reported_stages_ms": [collect_reported_stages(record, reply) for reply in replies],
        "timing": summarise_timing(record),
        "composites": compute_composites(verdict.scores),
        "metrics": {
            name: score.model_dump(
                mode="json", exclude={"usage", "share", "about_caller", "by_absence"}
            )
            for name, score in verdict.scores.items()
        },
    }


def _summarise_attempt(run: RunFolder, folder: CallFolder) -> dict[str, Any]:
    verdict = run.load_folder_verdict(folder)
    cost = None
    with suppress(InputError):
        cost = total_cost(collect_usage(folder.load_record(), verdict))
    path = folder.path.relative_to(run.path).as_posix()
    return {"outcome": verdict.outcome, "reason": verdict.reason, "cost_usd": cost, "folder": path}


def _count_tokens(run: RunFolder, result: CallResult, usage: list[Usage]) -> dict[str, int] | None:
    """Return a call's input and output tokens, or None if another tool did not record them."""
    has_counts = any(request.input_tokens or request.output_tokens for request in usage)
    if not is_usage_recorded(run, result) or (run.info.is_imported and not has_counts):
        return None
    return {
        "input": sum(request.input_tokens or 0 for request in usage),
        "output": sum(request.output_tokens or 0 for request in usage),
    }
