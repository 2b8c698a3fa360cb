"""Makes a better judge from the user's labels, and tries it on the calls that it was not shown."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.metrics.judge import Judge
from voicelab_gui.evaluation.statistics.agreement import Agreement
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.providers.prompts import PromptRenderer
from voicelab_gui.util.files import write_atomically
from voicelab_gui.workflows.component_trials import score_call
from voicelab_gui.workflows.review.judge_review import JudgedCall, JudgeReview

MAX_EXAMPLES = 4
_LONGEST_EXAMPLE = 3000


def select_judge_examples(rubric: JudgeReview, used_keys: set[str]) -> list[dict[str, Any]]:
    """A few disagreements, of each verdict in turn. The rest are left to measure it by."""
    by_verdict: dict[str, list[dict[str, Any]]] = {}
    for judged, label in rubric.disagreements():
        alike = by_verdict.setdefault(rubric.rating_to_status(label.rating), [])
        if len(alike) < MAX_EXAMPLES and judged.key not in used_keys:
            example = {
                "text": _excerpt(judged.folder.load_record()),
                "rating": label.rating_text,
                "why": label.why,
            }
            # A variable would be filled in, and these are somebody's words.
            alike.append(
                {key: text.replace("{{", "{ {") for key, text in example.items() if text}
                | {"from_call": judged.key}
            )
    ranked = [(rank, each) for alike in by_verdict.values() for rank, each in enumerate(alike)]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])[:MAX_EXAMPLES]]


def _excerpt(record: CallRecord) -> str:
    text = "\n".join(
        f"{entry.speaker}: {entry.text}"
        if isinstance(entry, Turn)
        else (
            f"tool {entry.name}: "
            f"{json.dumps([entry.arguments, entry.result], ensure_ascii=False)[:300]}"
        )
        for entry in record.turns_and_tool_calls
    )
    half = _LONGEST_EXAMPLE // 2
    return text if len(text) <= _LONGEST_EXAMPLE else f"{text[:half]}\n…\n{text[-half:]}"


def write_training_set(rubrics: list[JudgeReview], path: Path) -> int:
    """As the chat JSONL that providers fine-tune on. Raises InputError and WriteError."""
    lines = [
        json.dumps(each, ensure_ascii=False) for rubric in rubrics for each in _lessons(rubric)
    ]
    if not lines:
        raise InputError(
            "There is no label to train on. "
            "Those of a metric for each reply do not say which reply was meant."
        )
    write_atomically(path, "\n".join(lines) + "\n")
    return len(lines)


def _lessons(rubric: JudgeReview) -> Iterator[dict[str, Any]]:
    metric = rubric.metric
    for judged, label in [] if metric.each_reply else rubric.labelled_calls():
        if bool(metric.scale) == isinstance(label.rating, str):
            continue
        agrees = label.rating in (judged.score.status, judged.score.value)
        answer = {
            "reason": label.why or (metric.extract_reason(judged.score) if agrees else ""),
            "evidence": list(judged.score.evidence) if agrees else [],
            "score" if metric.scale else "verdict": label.rating,
        }
        prompts = PromptRenderer(judged.run.info.scoring_suite().get("prompts"))
        asked = metric.build_messages(judged.folder.load_record(), None, prompts)
        yield {
            "messages": [
                *asked,
                {"role": "assistant", "content": json.dumps(answer, ensure_ascii=False)},
            ]
        }


async def evaluate_revised_judge(
    pool: ModelPool, old: JudgeReview, metric: Judge, models: Models
) -> tuple[Agreement, Agreement]:
    """Before and after, on the same calls. Nothing is stored. Raises InputError."""
    before, after = JudgeReview(metric, old.model), JudgeReview(metric, models.judge.model)
    for judged, label in JudgeReview(metric, old.model, old.calls).labelled_calls():
        score = await score_call(pool, metric, judged.folder.path, models)
        if score.status == "error":
            raise InputError(score.reason)
        before.calls.append(judged)
        after.calls.append(JudgedCall(judged.run, judged.call, score, label))
    if not (was := before.agreement()) or not (now := after.agreement()):
        raise InputError("Every labelled call is one of its examples. Label some more.")
    return was, now
