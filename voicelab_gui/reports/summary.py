"""A run as the JSON document that `--json` prints."""

from typing import Any

from voicelab_gui.analysis.figures import timing_summary
from voicelab_gui.analysis.replies import replies
from voicelab_gui.core.events import Noted, Usage
from voicelab_gui.core.outcomes import all_usage
from voicelab_gui.core.record import total_cost
from voicelab_gui.store.runs import CallResult, RunFolder, tally


def run_summary(run: RunFolder) -> dict[str, Any]:
    results = list(run.results())
    return {
        "run": str(run.path),
        "name": run.info.name,
        "mode": run.info.mode,
        "seed": run.info.seed,
        "stopped": run.info.stopped,
        "counts": tally(result.verdict for result in results),
        "calls": [_call_summary(run, result) for result in results],
    }


def _call_summary(run: RunFolder, result: CallResult) -> dict[str, Any]:
    record, verdict = result.record, result.verdict
    usage, timed = all_usage(record, verdict), record.opening.timed
    ending = record.ending.model_dump(exclude={"kind"}) if record.ending else None
    return {
        **result.call.model_dump(),
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "ended": ending if timed or not ending else ending | {"at": None},
        "cost_usd": total_cost(usage) if timed else None,
        "tokens": _tokens(usage) if timed else None,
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
        "timing": timing_summary(record),
        "metrics": {
            name: score.model_dump(mode="json", exclude={"usage"})
            for name, score in verdict.scores.items()
        },
    }


def _tokens(usage: list[Usage]) -> dict[str, int]:
    return {
        "input": sum(used.input_tokens or 0 for used in usage),
        "output": sum(used.output_tokens or 0 for used in usage),
    }
