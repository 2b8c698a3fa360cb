"""The scores that EVA gave a record, by the pass marks of its composites."""

import json
from collections.abc import Iterator
from typing import Any

from voicelab_gui.core.outcomes import Score, ScoreStatus
from voicelab_gui.importers.eva.recorded_call import EvaRecordedCall
from voicelab_gui.importers.eva.run_files import get_nested_dict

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
_LONGEST_DETAIL = 600


def read_eva_scores(record: EvaRecordedCall) -> dict[str, Score]:
    agents = {sound.exchange: n for n, sound in enumerate(record.turns) if sound.speaker == "agent"}
    given = get_nested_dict(record.metrics, "metrics")
    return {name: _score(name, get_nested_dict(given, name), agents) for name in given}


def _score(name: str, given: dict[str, Any], agents: dict[str, int]) -> Score:
    details, mark = get_nested_dict(given, "details"), _PASS_MARKS.get(name)
    value, share = _number(given.get("score")), _number(given.get("normalized_score"))
    words = (details.get(key) for key in ("explanation", "message", "reason"))
    why = next((each for each in words if isinstance(each, str)), "")
    status: ScoreStatus = "not_applicable"
    if given.get("error"):
        status, reason = "error", str(given["error"])
    elif given.get("skipped") or value is None:
        reason = why or "EVA skipped it."
    elif mark is None:
        reason = f"{value:g}; EVA gives this no pass mark. {why}"
    else:
        level = value if share is None else share
        status = "pass" if level >= mark - _TOLERANCE else "fail"
        reason = f"{level:g}, with a pass mark of {mark:g}. {why}"
    by_turn = get_nested_dict(details, "per_turn_score") or get_nested_dict(
        details, "per_turn_normalized"
    )
    low = {
        agents[turn]: each
        for turn, each in by_turn.items()
        if turn in agents and _number(each) is not None and each < 1
    }
    return Score(
        status=status,
        reason=reason.strip(),
        value=value,
        share=share if status != "error" else None,
        evidence=tuple(sorted(low, key=low.__getitem__)),
        details=tuple(line[:_LONGEST_DETAIL] for line in _details(given, agents)),
        advisory=mark is None,
        about_caller=name == "user_behavioral_fidelity",
    )


def _details(given: dict[str, Any], agents: dict[str, int]) -> Iterator[str]:
    for key, value in get_nested_dict(given, "details").items():
        if key.startswith("per_turn") and isinstance(value, dict):
            what = key.removeprefix("per_turn_")
            for turn, each in value.items():
                where = (
                    f"Turn {agents[turn]}"
                    if turn in agents and what != "wer"
                    else f"Exchange {turn}"
                )
                yield f"{where}, {what}: {_text(each)}"
        elif value not in (None, [], {}) and "prompt" not in key:
            yield f"{key}: {_text(value)}"
    for key in (parts := get_nested_dict(given, "sub_metrics")):
        yield f"{key}: {_text(get_nested_dict(parts, key).get('score'))}"


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) else None


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
