"""Summarises a call as one row of figures, for tables, charts and searching a run's calls."""

from statistics import fmean, median
from typing import Any

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import explain_unreliable_timing
from voicelab_gui.config.models.kind_bases import find_metric_class
from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.core.outcomes import Score
from voicelab_gui.evaluation.composite_scores import compute_composites, find_composite_name
from voicelab_gui.reports.call_cost import compute_call_cost
from voicelab_gui.reports.metric_coverage import get_scores_or_errors
from voicelab_gui.store.index import IndexCell, IndexRow
from voicelab_gui.store.run_folder import CallResult, RunFolder

_CAUSES_BY_END_REASON = {
    "no_reply": "The agent went silent",
    "time_limit": "The time limit was reached",
    "cancelled": "The run was stopped",
    "fault": "An error ended the call",
}


def build_call_row(run: RunFolder, result: CallResult) -> IndexRow:
    """Return the row that represents a call in tables and charts."""
    call, record, verdict = result.call, result.record, result.verdict
    scenario_name = call.axes.get("scenario", call.scenario)
    scenario = run.settings.scenario(scenario_name)
    metrics = run.settings.metrics(scenario_name)
    cells = {
        name: _build_cell(score, metrics.get(name, {})) for name, score in verdict.scores.items()
    }
    usage = collect_usage(record, verdict)
    was_made = bool(usage or record.events)
    is_timed = record.start_event.timed
    is_reliable = explain_unreliable_timing(record) is None
    latencies = [reply.latency_ms for reply in find_replies(record)] if is_reliable else []
    required = [
        score for score in get_scores_or_errors(run, call, verdict).values() if not score.advisory
    ]
    return IndexRow(
        id=call.id,
        scenario=call.scenario,
        agent=call.agent,
        repeat=call.repeat,
        outcome=verdict.outcome,
        reason=verdict.reason,
        cause=_describe_cause(result),
        tags=scenario.get("tags", []),
        persona=call.axes.get("persona")
        or (scenario.get("caller", {}).get("persona") or {}).get("name", ""),
        line=call.axes.get("line", ""),
        seconds=round(record.end_event.at, 1) if record.end_event and is_timed else None,
        latencies_ms=latencies,
        latency_ms=median(latencies) if latencies else None,
        is_timing_reliable=is_reliable,
        cost_usd=compute_call_cost(run, result) if was_made else None,
        costs={
            role: total_cost(request for request in usage if request.role == role)
            for role in {request.role for request in usage}
        },
        means=_compute_composite_means(cells, metrics),
        composites=compute_composites(verdict.scores),
        scores=cells,
        checks_ran=sum(score.status in ("pass", "fail") for score in required),
        checks_total=len(required),
    )


def build_search_text(result: CallResult) -> str:
    """Return the text that a call can be found by: its scenario, reason, turns and tool names."""
    texts = (
        text
        for turn in result.record.turns
        for text in dict.fromkeys((turn.text, turn.heard))
        if text
    )
    tools = (call.name for call in result.record.tool_calls)
    return "\n".join([result.call.scenario, result.verdict.reason, *texts, *tools])


def _build_cell(score: Score, metric: dict[str, Any]) -> IndexCell:
    """Return the table cell for a score, given the stored settings of its metric."""
    value = None
    if isinstance(score.value, int | float) and not isinstance(score.value, bool):
        value = float(score.value)
    share = score.share
    if share is None and score.status in ("pass", "fail"):
        share = float(score.status == "pass")
        if value is not None and (scale := metric.get("scale")):
            low, high = scale.get("min", 1), scale.get("max", 5)
            share = (value - low) / (high - low)
        elif find_metric_class(metric).VALUE_IS_SHARE:
            share = value
    return IndexCell(status=score.status, value=value, share=share, advisory=score.advisory)


def _compute_composite_means(
    cells: dict[str, IndexCell], metrics: dict[str, dict[str, Any]]
) -> dict[str, float]:
    """Average a call's metric scores into two figures from 0 to 1: accuracy and experience.

    Normally, timing metrics make up the experience figure, and all other metrics make up accuracy.
    A call that was scored with any of the six metrics of EVA, a voice agent benchmark, is treated
    differently: only those metrics count, and they are grouped as in EVA.
    """
    shares: dict[str, list[float]] = {}
    has_eva_metric = any(map(find_composite_name, cells))
    for name, cell in cells.items():
        metric_class = find_metric_class(metrics.get(name, {}))
        if cell.share is None or cell.advisory or metric_class.CHECKS_CALLER:
            continue
        if has_eva_metric:
            composite = find_composite_name(name)
        else:
            composite = "experience" if metric_class.IS_TIMING else "accuracy"
        if composite:
            shares.setdefault(composite, []).append(cell.share)
    return {composite: fmean(values) for composite, values in shares.items()}


def _describe_cause(result: CallResult) -> str:
    """Return a short label for why a call did not pass, or "" if it passed.

    Calls that went wrong in the same way get the same label, so that they can be grouped.
    """
    record, verdict, ending = result.record, result.verdict, result.record.end_event
    if verdict.outcome == "pass":
        return ""
    if verdict.outcome == "invalid":
        return "The simulated caller did not follow its instructions"
    if ending is None:
        return _read_cause_from_reason(result)
    # A failure that was seen before an error or a limit ended the call is the better explanation.
    failed_before_ending = verdict.outcome == "fail" and ending.reason != "no_reply"
    if ending.reason in _CAUSES_BY_END_REASON and not failed_before_ending:
        cause = _CAUSES_BY_END_REASON[ending.reason]
        return f"{cause}: {ending.cause.replace('_', ' ')}" if ending.cause else cause
    names = [
        name
        for name, score in verdict.scores.items()
        if score.status == verdict.outcome and not score.advisory
    ]
    if names:
        return f"{'Failed' if verdict.outcome == 'fail' else 'Could not check'}: {', '.join(names)}"
    if not verdict.scores:
        return _read_cause_from_reason(result)
    if verdict.outcome == "fail":
        return "The agent never said anything"
    if not record.turns:
        return "Nobody spoke"
    if record.script_lines_left:
        return "The caller's script did not finish"
    if any(score.advisory for score in verdict.scores.values()):
        return "Only advisory metrics applied"
    return "No metric applied"


def _read_cause_from_reason(result: CallResult) -> str:
    """Return a short label for why a call did not pass: the first sentence of its reason.

    This is the fallback for a stored call that has no scores or no record of how it ended.
    """
    verdict = result.verdict
    return (
        "The call's files are damaged"
        if result.is_damaged
        else verdict.reason.partition(". ")[0].rstrip(".")
    )
