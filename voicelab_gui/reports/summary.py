"""A run as the JSON document that `--json` prints."""

from typing import Any

from voicelab_gui.analysis.replies import replies
from voicelab_gui.core.events import Usage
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
    usage = all_usage(record, verdict)
    return {
        **result.call.model_dump(),
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "ended": record.ending and record.ending.model_dump(exclude={"kind"}),
        "cost_usd": total_cost(usage),
        "tokens": _tokens(usage),
        "turns": [
            {
                "speaker": turn.speaker,
                "text": turn.text,
                "heard": turn.heard,
                "misheard": turn.misheard,
                "start": round(turn.start, 3),
                "end": round(turn.end, 3),
            }
            for turn in record.turns
        ],
        "tool_calls": [
            {"name": call.name, "arguments": call.arguments, "result": call.result}
            for call in record.tool_calls
        ],
        "tracks": {
            who: path.relative_to(run.path).as_posix() for who, path in record.tracks.items()
        },
        "latencies_ms": [reply.latency_ms for reply in replies(record)],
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
