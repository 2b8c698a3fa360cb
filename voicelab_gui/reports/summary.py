"""A run as the JSON document that `--json` prints."""

from contextlib import suppress
from typing import Any

from voicelab_gui.analysis.figures import timing_summary
from voicelab_gui.analysis.replies import replies, reported_stages
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Noted, Usage
from voicelab_gui.core.outcomes import all_usage
from voicelab_gui.core.record import total_cost
from voicelab_gui.evaluation.composites import composites
from voicelab_gui.reports.statistics import agent_statistics, gate
from voicelab_gui.store.calls import CallFolder
from voicelab_gui.store.runs import CallResult, RunFolder, gathered_problems, tally


def run_summary(run: RunFolder) -> dict[str, Any]:
    results = list(run.results())
    figures, calls = agent_statistics(results), [_call_summary(run, each) for each in results]
    return {
        "run": str(run.path),
        "name": run.info.name,
        "mode": run.info.mode,
        "seed": run.info.seed,
        "stopped": run.info.stopped,
        "problems": gathered_problems(
            run, [(each.call, run.call(each.call.id).missing(each.record)) for each in results]
        ),
        "counts": tally(result.verdict for result in results),
        "retried_attempts": sum(len(call["earlier_attempts"]) for call in calls),
        "statistics": figures,
        "gate": gate(figures, run.info.scoring_suite().get("min_pass_rate")),
        "calls": calls,
    }


def _call_summary(run: RunFolder, result: CallResult) -> dict[str, Any]:
    record, verdict = result.record, result.verdict
    usage, timed = all_usage(record, verdict), record.opening.timed
    is_priced = bool(usage) or (timed and not run.is_read_only)
    ending = record.ending.model_dump(exclude={"kind"}) if record.ending else None
    return {
        **result.call.model_dump(),
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "earlier_attempts": [_attempt(run, each) for each in run.attempts(result.call.id)[:-1]],
        "ended": ending if timed or not ending else ending | {"at": None},
        "cost_usd": total_cost(usage) if is_priced else None,
        "tokens": _tokens(usage) if is_priced else None,
        "turns": [
            {
                "speaker": turn.speaker,
                "text": turn.text,
                "intended": turn.intended.strip() or None,
                "heard": turn.heard,
                "manner": turn.manner,
                "by_human": turn.by_human,
                "misheard": turn.misheard,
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
        "tracks": {
            who: path.relative_to(run.path).as_posix() for who, path in record.tracks.items()
        },
        "latencies_ms": [reply.latency_ms for reply in replies(record)],
        "reported_stages_ms": [reported_stages(record, reply) for reply in replies(record)],
        "timing": timing_summary(record),
        "composites": composites(verdict.scores),
        "metrics": {
            name: score.model_dump(
                mode="json", exclude={"usage", "share", "about_caller", "by_absence"}
            )
            for name, score in verdict.scores.items()
        },
    }


def _attempt(run: RunFolder, folder: CallFolder) -> dict[str, Any]:
    verdict, cost = run.verdict_in(folder), None
    with suppress(InputError):
        cost = total_cost(all_usage(folder.record(), verdict))
    place = folder.path.relative_to(run.path).as_posix()
    return {"outcome": verdict.outcome, "reason": verdict.reason, "cost_usd": cost, "folder": place}


def _tokens(usage: list[Usage]) -> dict[str, int]:
    return {
        "input": sum(used.input_tokens or 0 for used in usage),
        "output": sum(used.output_tokens or 0 for used in usage),
    }
