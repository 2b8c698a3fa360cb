"""One call as a row of figures."""

from statistics import fmean, median
from typing import Any

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import explain_unreliable_timing
from voicelab_gui.config.models.kind_bases import find_metric_class
from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.core.outcomes import Score
from voicelab_gui.evaluation.composite_scores import compute_composites, find_composite_name
from voicelab_gui.reports.metric_coverage import get_scores_or_errors
from voicelab_gui.store.index import IndexCell, IndexRow
from voicelab_gui.store.run_folder import CallResult, RunFolder

_ENDINGS = {
    "no_reply": "The agent went silent",
    "time_limit": "The time limit was reached",
    "cancelled": "The run was stopped",
    "fault": "The line broke",
}


def build_call_row(run: RunFolder, result: CallResult) -> IndexRow:
    call, record, verdict = result.call, result.record, result.verdict
    name = call.axes.get("scenario", call.scenario)
    scenario, metrics = run.settings.scenario(name), run.settings.metrics(name)
    cells = {key: _cell(score, metrics.get(key, {})) for key, score in verdict.scores.items()}
    usage, timed = collect_usage(record, verdict), record.start_event.timed
    is_priced = bool(usage) or (timed and bool(record.events) and not run.is_read_only)
    waits = (
        []
        if explain_unreliable_timing(record)
        else [reply.latency_ms for reply in find_replies(record)]
    )
    required = [
        each for each in get_scores_or_errors(run, call, verdict).values() if not each.advisory
    ]
    return IndexRow(
        id=call.id,
        scenario=call.scenario,
        agent=call.agent,
        repeat=call.repeat,
        outcome=verdict.outcome,
        reason=verdict.reason,
        cause=_cause(result),
        tags=scenario.get("tags", []),
        persona=call.axes.get("persona")
        or (scenario.get("caller", {}).get("persona") or {}).get("name", ""),
        line=call.axes.get("line", ""),
        seconds=round(record.end_event.at, 1) if record.end_event and timed else None,
        latencies_ms=waits,
        latency_ms=median(waits) if waits else None,
        cost_usd=total_cost(usage) if is_priced else None,
        costs={
            role: total_cost(each for each in usage if each.role == role)
            for role in {each.role for each in usage}
        },
        means=_means(cells, metrics),
        composites=compute_composites(verdict.scores),
        scores=cells,
        checks_ran=sum(score.status in ("pass", "fail") for score in required),
        checks_total=len(required),
    )


def build_search_text(result: CallResult) -> str:
    """What a search looks through."""
    texts = (
        text
        for turn in result.record.turns
        for text in dict.fromkeys((turn.text, turn.heard))
        if text
    )
    tools = (call.name for call in result.record.tool_calls)
    return "\n".join([result.call.scenario, result.verdict.reason, *texts, *tools])


def _cell(score: Score, metric: dict[str, Any]) -> IndexCell:
    is_number = isinstance(score.value, int | float) and not isinstance(score.value, bool)
    value, share = float(score.value) if is_number else None, score.share  # type: ignore[arg-type]
    if share is None and score.status in ("pass", "fail"):
        share = float(score.status == "pass")
        if value is not None and (scale := metric.get("scale")):
            low, high = scale.get("min", 1), scale.get("max", 5)
            share = (value - low) / (high - low)
        elif find_metric_class(metric).VALUE_IS_SHARE:
            share = value
    return IndexCell(status=score.status, value=value, share=share, advisory=score.advisory)


def _means(cells: dict[str, IndexCell], metrics: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Of EVA's six where a call has any. Otherwise timing is experience, and the rest accuracy."""
    parts: dict[str, list[float]] = {}
    has_evas = any(map(find_composite_name, cells))
    for name, cell in cells.items():
        kind = find_metric_class(metrics.get(name, {}))
        side = (
            find_composite_name(name)
            if has_evas
            else "experience"
            if kind.IS_TIMING
            else "accuracy"
        )
        if side and cell.share is not None and not cell.advisory and not kind.CHECKS_CALLER:
            parts.setdefault(side, []).append(cell.share)
    return {side: fmean(shares) for side, shares in parts.items()}


def _cause(result: CallResult) -> str:
    """Calls that went wrong in the same way have the same one."""
    verdict, ending = result.verdict, result.record.end_event
    if verdict.outcome in ("pass", "invalid"):
        return "The simulated caller broke its brief" * (verdict.outcome == "invalid")
    names = [
        name
        for name, score in verdict.scores.items()
        if score.status == verdict.outcome and not score.advisory
    ]
    is_explained = verdict.outcome == "fail" and ending and ending.reason != "no_reply"
    if ending and ending.reason in _ENDINGS and not is_explained:
        return _ENDINGS[ending.reason] + (
            f": {ending.cause.replace('_', ' ')}" if ending.cause else ""
        )
    if names and ending:
        return f"{'Failed' if verdict.outcome == 'fail' else 'Could not check'}: {', '.join(names)}"
    return (
        "Its files are damaged"
        if "damaged" in verdict.reason
        else verdict.reason.partition(". ")[0].rstrip(".")
    )
