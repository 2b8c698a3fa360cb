"""Improves an AI judge with the user's ratings of calls, and tests it on calls it has not seen."""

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
_MAX_EXAMPLE_LENGTH = 3000


def select_judge_examples(review: JudgeReview, used_keys: set[str]) -> list[dict[str, Any]]:
    """Choose a few calls that the judge got wrong, to add to its prompt as examples.

    The judge got a call wrong if the user's rating disagrees with the judge's. The examples
    alternate between calls that the user passed and calls that the user failed. The rated calls
    that are not chosen remain available for measuring the judge.
    """
    by_verdict: dict[str, list[dict[str, Any]]] = {}
    for judged, label in review.disagreements():
        examples = by_verdict.setdefault(review.rating_to_status(label.rating), [])
        if len(examples) < MAX_EXAMPLES and judged.key not in used_keys:
            example = {
                "text": _format_transcript(judged.folder.load_record()),
                "rating": label.rating_text,
                "why": label.why,
            }
            # Double braces are split, so that quoted speech is not mistaken for a variable.
            examples.append(
                {key: text.replace("{{", "{ {") for key, text in example.items() if text}
                | {"from_call": judged.key}
            )
    ranked = [
        (rank, example) for examples in by_verdict.values() for rank, example in enumerate(examples)
    ]
    return [example for _, example in sorted(ranked, key=lambda pair: pair[0])[:MAX_EXAMPLES]]


def _format_transcript(record: CallRecord) -> str:
    """Return a call's turns and tool calls as text, with the middle cut out if it is long."""
    text = "\n".join(
        f"{entry.speaker}: {entry.text}"
        if isinstance(entry, Turn)
        else (
            f"tool {entry.name}: "
            f"{json.dumps([entry.arguments, entry.result], ensure_ascii=False)[:300]}"
        )
        for entry in record.turns_and_tool_calls
    )
    half = _MAX_EXAMPLE_LENGTH // 2
    return text if len(text) <= _MAX_EXAMPLE_LENGTH else f"{text[:half]}\n…\n{text[-half:]}"


def write_training_set(reviews: list[JudgeReview], path: Path) -> int:
    """Write the labelled calls as a chat JSONL file for fine-tuning, and return their number.

    Raises InputError if no label can be used, and WriteError if the file cannot be written.
    """
    lines = [
        json.dumps(example, ensure_ascii=False)
        for review in reviews
        for example in _build_training_examples(review)
    ]
    if not lines:
        raise InputError(
            "There are no labels (your own ratings of calls) to train the judge on. Label calls "
            "on a metric that judges the whole call: labels on a metric that judges each reply "
            "cannot be used, because they do not say which reply they refer to."
        )
    write_atomically(path, "\n".join(lines) + "\n")
    return len(lines)


def _build_training_examples(review: JudgeReview) -> Iterator[dict[str, Any]]:
    metric = review.metric
    if metric.each_reply:
        return
    for judged, label in review.labelled_calls():
        # A label is unusable if it is a verdict and the metric has a scale, or the reverse.
        if bool(metric.scale) == isinstance(label.rating, str):
            continue
        agrees = label.rating in (judged.score.status, judged.score.value)
        answer = {
            "reason": label.why or (metric.extract_reason(judged.score) if agrees else ""),
            "evidence": list(judged.score.evidence) if agrees else [],
            "score" if metric.scale else "verdict": label.rating,
        }
        prompts = PromptRenderer(judged.run.info.scoring_suite().get("prompts"))
        messages = metric.build_messages(judged.folder.load_record(), None, prompts)
        yield {
            "messages": [
                *messages,
                {"role": "assistant", "content": json.dumps(answer, ensure_ascii=False)},
            ]
        }


async def evaluate_revised_judge(
    pool: ModelPool, old: JudgeReview, metric: Judge, models: Models
) -> tuple[Agreement, Agreement]:
    """Return how well the judge agrees with the user's labels, before and after a metric's edit.

    `old` holds the earlier scores, and `metric` is the edited metric. Both figures come from the
    same calls, and no score is stored. Raises InputError if the judge fails, or if every labelled
    call is already an example in the judge's prompt.
    """
    before, after = JudgeReview(metric, old.model), JudgeReview(metric, models.judge.model)
    for judged, label in JudgeReview(metric, old.model, old.calls).labelled_calls():
        score = await score_call(pool, metric, judged.folder.path, models)
        if score.status == "error":
            raise InputError(score.reason)
        before.calls.append(judged)
        after.calls.append(JudgedCall(judged.run, judged.call, score, label))
    if not (old_agreement := before.agreement()) or not (new_agreement := after.agreement()):
        raise InputError(
            "Cannot test the judge, because every call that you have labelled is already an "
            "example in its prompt. Label more calls."
        )
    return old_agreement, new_agreement
