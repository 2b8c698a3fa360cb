"""A run as the JSON document that `--json` prints."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from voicelab_gui.analysis.latency import collect_reported_stages, find_replies
from voicelab_gui.analysis.timing_summary import summarise_timing
from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Noted, PassedOver, Unobserved, Usage
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.composite_scores import compute_composites
from voicelab_gui.reports.agent_statistics import apply_pass_rate_gate, compute_agent_statistics
from voicelab_gui.reports.metric_coverage import MetricCoverageCounter
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import (
    CallResult,
    PlannedCall,
    RunFolder,
    count_outcomes,
    summarise_run_problems,
)


def build_run_summary(run: RunFolder) -> dict[str, Any]:
    return RunSummary(run).totals | {"calls": list(iter_call_summaries(run))}


def iter_call_summaries(run: RunFolder) -> Iterator[dict[str, Any]]:
    return (_call_summary(run, each) for each in run.load_results())


class RunSummary:
    """All but the calls' details, of which a large run has too many to hold at once."""

    def __init__(self, run: RunFolder) -> None:
        self.outcomes: list[CallResult] = []
        """Without their records and scores."""
        self.cost_usd: float | None = 0
        self._missing: list[tuple[PlannedCall, list[str]]] = []
        self._retried = 0
        checks = MetricCoverageCounter()
        no_record, brief = CallRecord([]), cache(Verdict)
        for result in run.load_results():
            verdict = brief(outcome=result.verdict.outcome, reason=result.verdict.reason)
            self.outcomes.append(CallResult(result.call, no_record, verdict))
            self._count(run, result)
            checks.add(run, result.call, result.verdict)
        self.metric_coverage = checks.summary()
        self.totals = self._totals(run)

    def _count(self, run: RunFolder, result: CallResult) -> None:
        *earlier, last = run.attempts(result.call.id)
        self._retried += len(earlier)
        if missing := last.describe_missing_files(result.record):
            self._missing.append((result.call, missing))
        for cost in (_cost(run, result), *(_attempt(run, each)["cost_usd"] for each in earlier)):
            self.cost_usd = None if cost is None or self.cost_usd is None else self.cost_usd + cost

    def _totals(self, run: RunFolder) -> dict[str, Any]:
        figures = compute_agent_statistics(self.outcomes)
        return {
            "run": str(run.path),
            "name": run.info.name,
            "mode": run.info.mode,
            "seed": run.info.seed,
            "stopped": run.info.stopped,
            "unfinished": run.count_unfinished(),
            "has_plan": run.has_plan,
            "notes": run.info.notes,
            "problems": summarise_run_problems(run, self._missing),
            "counts": count_outcomes(result.verdict for result in self.outcomes),
            "checks": self.metric_coverage.model_dump(),
            "retried_attempts": self._retried,
            "statistics": figures,
            "gate": apply_pass_rate_gate(figures, run.info.scoring_suite().get("min_pass_rate")),
        }


def _cost(run: RunFolder, result: CallResult) -> float | None:
    usage = collect_usage(result.record, result.verdict)
    return total_cost(usage) if _is_priced(run, result.record, usage) else None


def _is_priced(run: RunFolder, record: CallRecord, usage: list[Usage]) -> bool:
    return bool(usage) or (record.start_event.timed and not run.is_read_only)


def _call_summary(run: RunFolder, result: CallResult) -> dict[str, Any]:
    record, verdict = result.record, result.verdict
    usage, timed = collect_usage(record, verdict), record.start_event.timed
    ending = record.end_event.model_dump(exclude={"kind"}) if record.end_event else None
    return {
        **result.call.model_dump(),
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "earlier_attempts": [_attempt(run, each) for each in run.attempts(result.call.id)[:-1]],
        "ended": ending if timed or not ending else ending | {"at": None},
        "cost_usd": _cost(run, result),
        "tokens": _tokens(usage) if _is_priced(run, record, usage) else None,
        "turns": [
            {
                "speaker": turn.speaker,
                "text": turn.text,
                "intended": turn.intended.strip() or None,
                "heard": turn.heard,
                "reasoning": turn.reasoning or None,
                "manner": turn.manner,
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
            who: path.relative_to(run.path).as_posix() for who, path in record.tracks.items()
        },
        "latencies_ms": [reply.latency_ms for reply in find_replies(record)],
        "reported_stages_ms": [
            collect_reported_stages(record, reply) for reply in find_replies(record)
        ],
        "timing": summarise_timing(record),
        "composites": compute_composites(verdict.scores),
        "metrics": {
            name: score.model_dump(
                mode="json", exclude={"usage", "share", "about_caller", "by_absence"}
            )
            for name, score in verdict.scores.items()
        },
    }


def _attempt(run: RunFolder, folder: CallFolder) -> dict[str, Any]:
    verdict, cost = run.load_folder_verdict(folder), None
    with suppress(InputError):
        cost = total_cost(collect_usage(folder.load_record(), verdict))
    place = folder.path.relative_to(run.path).as_posix()
    return {"outcome": verdict.outcome, "reason": verdict.reason, "cost_usd": cost, "folder": place}


def _tokens(usage: list[Usage]) -> dict[str, int]:
    return {
        "input": sum(used.input_tokens or 0 for used in usage),
        "output": sum(used.output_tokens or 0 for used in usage),
    }
