"""Converts the results that EVA stored for a call into Voice Lab scores."""

import json
from collections.abc import Iterator
from typing import Any

from voicelab_gui.core.outcomes import Score, ScoreStatus
from voicelab_gui.importers.eva.recorded_call import EvaRecordedCall
from voicelab_gui.importers.eva.run_files import get_nested_dict

# These are the pass marks that EVA's composite metrics use. Any other metric is advisory.
_PASS_MARKS = {
    "task_completion": 1,
    "faithfulness": 0.5,
    "agent_speech_fidelity": 0.95,
    "conversation_progression": 0.5,
    "conciseness": 0.5,
    "turn_taking": 0.8,
    "user_behavioral_fidelity": 1,
}
_TOLERANCE = 1e-9
_MAX_DETAIL_LENGTH = 600


def read_eva_scores(record: EvaRecordedCall) -> dict[str, Score]:
    """Return the scores that the EVA benchmark gave a call in metrics.json, by metric name."""
    agent_turns = {
        turn.exchange: number for number, turn in enumerate(record.turns) if turn.speaker == "agent"
    }
    results = get_nested_dict(record.metrics, "metrics")
    return {
        name: _build_score(name, get_nested_dict(results, name), agent_turns) for name in results
    }


def _build_score(name: str, result: dict[str, Any], agent_turns: dict[str, int]) -> Score:
    """Convert the result of one EVA metric into a Voice Lab score.

    EVA numbers each exchange between the caller and the agent. `agent_turns` maps those numbers to
    Voice Lab's numbers for the agent's turns.
    """
    details = get_nested_dict(result, "details")
    pass_mark = _PASS_MARKS.get(name)
    value = _get_number(result.get("score"))
    normalised = _get_number(result.get("normalized_score"))
    explanations = (details.get(key) for key in ("explanation", "message", "reason"))
    explanation = next((text for text in explanations if isinstance(text, str)), "")
    status: ScoreStatus = "not_applicable"
    if result.get("error"):
        status = "error"
        reason = str(result["error"])
    elif result.get("skipped") or value is None:
        reason = explanation or "EVA skipped this metric."
    elif pass_mark is None:
        reason = f"EVA scored this {value:g}, and has no pass mark for it. {explanation}"
    else:
        level = value if normalised is None else normalised
        status = "pass" if level >= pass_mark - _TOLERANCE else "fail"
        reason = f"EVA scored this {level:g}, and the pass mark is {pass_mark:g}. {explanation}"
    scores_by_exchange = get_nested_dict(details, "per_turn_score") or get_nested_dict(
        details, "per_turn_normalized"
    )
    imperfect_turns = {
        agent_turns[exchange]: score
        for exchange, score in scores_by_exchange.items()
        if exchange in agent_turns and _get_number(score) is not None and score < 1
    }
    return Score(
        status=status,
        reason=reason.strip(),
        value=value,
        share=normalised if status != "error" else None,
        evidence=tuple(sorted(imperfect_turns, key=imperfect_turns.__getitem__)),
        details=tuple(line[:_MAX_DETAIL_LENGTH] for line in _iter_details(result, agent_turns)),
        advisory=pass_mark is None,
        about_caller=name == "user_behavioral_fidelity",
    )


def _iter_details(result: dict[str, Any], agent_turns: dict[str, int]) -> Iterator[str]:
    for key, value in get_nested_dict(result, "details").items():
        if key.startswith("per_turn") and isinstance(value, dict):
            measure = key.removeprefix("per_turn_")
            for exchange, item in value.items():
                if exchange in agent_turns and measure != "wer":
                    location = f"Turn {agent_turns[exchange]}"
                else:
                    location = f"Exchange {exchange}"
                yield f"{location}, {measure}: {_format_value(item)}"
        elif value not in (None, [], {}) and "prompt" not in key:
            yield f"{key}: {_format_value(value)}"
    for key in (sub_metrics := get_nested_dict(result, "sub_metrics")):
        yield f"{key}: {_format_value(get_nested_dict(sub_metrics, key).get('score'))}"


def _get_number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) else None


def _format_value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
