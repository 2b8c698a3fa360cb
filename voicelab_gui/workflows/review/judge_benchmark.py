"""Measures a judge model against calls that people have rated."""

import asyncio
import hashlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.config.parsing.formats import (
    DOCUMENT_SUFFIXES,
    JSON_LINES_SUFFIXES,
    read_data_file,
)
from voicelab_gui.core.errors import (
    CallFaultError,
    InputError,
    describe_error,
    unwrap_exception_group,
)
from voicelab_gui.core.outcomes import Score
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.metrics.judge import Judge
from voicelab_gui.evaluation.statistics.agreement import Agreement, compute_agreement
from voicelab_gui.importers.common.models import get_field
from voicelab_gui.importers.eva.labelled_sets import LabelledExample, read_labelled_set
from voicelab_gui.util.files import translate_write_errors
from voicelab_gui.util.secrets import redact_model
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.library import LIBRARY_FOLDER

_AT_ONCE = 8
_KEY_ENTITY = (
    "Turn 1 is not a reply: it is what the agent's speech recogniser made of turn 0. "
    "It has this value right, in any form that means the same: {}"
)


@dataclass(frozen=True)
class JudgeMeasurement:
    name: str
    records: int
    of_records: int
    unanswered: int
    """These count as wrong answers."""
    trouble: str
    rating: Agreement
    verdict: Agreement
    """With both ratings taken as pass or fail, by the metric's threshold."""


def load_labelled_sets(
    paths: Sequence[Path], instructions: Path | None
) -> tuple[dict[str, list[list[LabelledExample]]], list[str]]:
    """By file, and why others in a folder were passed over. Raises InputError."""
    sets, skipped, prompt = {}, [], _instructions(instructions) if instructions else ""
    for path in paths:
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            try:
                sets[str(file)] = read_labelled_set(file, prompt)
            except InputError as error:
                if file == path:
                    raise
                skipped.append(str(error))
    if not sets:
        raise InputError("There is no labelled set here. Give EVA's judge_validation folder.")
    return sets, skipped


async def measure_judge(
    sets: dict[str, list[list[LabelledExample]]],
    context: EvaluatorContext,
    limit: int | None,
    answers_file: Path | None,
    on_progress: Callable[[str, float | None], None],
) -> list[JudgeMeasurement]:
    """A smaller `limit` takes the first records of the same shuffle. Raises RunFaultError."""
    await run_in_thread(partial(context.pool.check, [context.models.judge]))
    await run_in_thread(partial(context.pool.load, [context.models.judge], []))
    answers, found = _Answers(answers_file, context), []
    for path, records in sets.items():
        name = Path(path).stem
        chosen = random.Random(0).sample(records, len(records))[:limit]
        questions = [question for record in chosen for question in record]
        scores = await _ask_all(questions, answers, partial(on_progress, name))
        ratings = [
            float(each.value) if isinstance(each.value, int | float) else None for each in scores
        ]
        pairs = [
            (question.label, rating) for question, rating in zip(questions, ratings, strict=True)
        ]
        passes = scale.passes if (scale := _judge(questions[0]).scale) else bool
        verdicts = [(passes(label), None if got is None else passes(got)) for label, got in pairs]
        trouble = next((each.reason for each in scores if each.value is None), "")
        found.append(
            JudgeMeasurement(
                name,
                len(chosen),
                len(records),
                ratings.count(None),
                trouble,
                compute_agreement(pairs),
                compute_agreement(verdicts),
            )
        )
    return found


async def _ask_all(
    questions: list[LabelledExample], answers: "_Answers", on_progress: Callable[[float], None]
) -> list[Score]:
    scores: dict[int, Score] = {}

    async def work(queue: Iterator[tuple[int, LabelledExample]]) -> None:
        for number, question in queue:
            scores[number] = await answers.to(question)
            on_progress(len(scores) / len(questions))

    queue = enumerate(questions)
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(1 if answers.bench.models.judge.is_embedded else _AT_ONCE):
                group.create_task(work(queue))
    except ExceptionGroup as errors:
        raise unwrap_exception_group(errors) from None
    return [scores[number] for number in range(len(questions))]


class _Answers:
    """Kept in a file if one is named, so that a long measurement can be stopped and taken up."""

    def __init__(self, file: Path | None, bench: EvaluatorContext) -> None:
        self.bench, self._file = bench, file
        self._known: dict[str, Score] = {}
        for line in file.read_bytes().splitlines() if file and file.is_file() else ():
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                self._known[entry["question"]] = Score.model_validate(entry["score"])

    async def to(self, question: LabelledExample) -> Score:
        judge, record, bench = _judge(question), question.record, self.bench
        reply = None if question.reply_turn is None else record.turns[question.reply_turn]
        asked = [
            bench.models.judge.model_dump(),
            judge.build_messages(record, reply, bench.pool.prompts),
        ]
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]
        if key in self._known:
            return self._known[key]
        try:
            score = redact_model(await judge.score_by_vote(record, reply, bench, []))
        except CallFaultError as error:
            return redact_model(Score(status="error", reason=describe_error(error)))
        if self._file:
            entry = {"question": key, "metric": judge.name, "label": question.label}
            with translate_write_errors(self._file), self._file.open("a", encoding="utf-8") as file:
                print(json.dumps(entry | {"score": score.model_dump(mode="json")}), file=file)
        return score


def _judge(question: LabelledExample) -> Judge:
    if question.key_entity:
        criterion = _KEY_ENTITY.format(json.dumps(question.key_entity, ensure_ascii=False))
        return Judge(name="Key entities", type="judge", criterion=criterion)
    return _from_library(question.metric)


@cache
def _from_library(name: str) -> Judge:
    return Judge.model_validate_json((LIBRARY_FOLDER / "metrics" / f"{name}.json").read_bytes())


def _instructions(path: Path) -> str:
    if path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *JSON_LINES_SUFFIXES):
        return read_text_and_encoding(path)[0]
    data = read_data_file(path).data
    if not isinstance(text := get_field(data, "instructions") or get_field(data, "prompt"), str):
        raise InputError(
            f'{path} has no "instructions" or "prompt". Give an agent, or a text file.'
        )
    return text
