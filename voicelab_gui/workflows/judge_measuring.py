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

from voicelab_gui.config.datafile import read_text
from voicelab_gui.config.syntax import DOCUMENT_SUFFIXES, LINES_SUFFIXES, read_data
from voicelab_gui.core.errors import CallFaultError, InputError, describe, first_cause
from voicelab_gui.core.files import writing
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.secrets import scrubbed
from voicelab_gui.core.threads import in_thread
from voicelab_gui.evaluation.agreement import Agreement, agreement
from voicelab_gui.evaluation.evaluator import Bench
from voicelab_gui.evaluation.judge import Judge
from voicelab_gui.importers.eva_labelled import Question, read_labelled
from voicelab_gui.importers.shapes import field_of
from voicelab_gui.workflows.library import LIBRARY

_AT_ONCE = 8
_KEY_ENTITY = (
    "Turn 1 is not a reply: it is what the agent's speech recogniser made of turn 0. "
    "It has this value right, in any form that means the same: {}"
)


@dataclass(frozen=True)
class Measurement:
    name: str
    records: int
    of_records: int
    unanswered: int
    """These count as wrong answers."""
    trouble: str
    rating: Agreement
    verdict: Agreement
    """With both ratings taken as pass or fail, by the metric's threshold."""


def labelled_sets(
    paths: Sequence[Path], instructions: Path | None
) -> tuple[dict[str, list[list[Question]]], list[str]]:
    """By file, and why others in a folder were passed over. Raises InputError."""
    sets, skipped, prompt = {}, [], _instructions(instructions) if instructions else ""
    for path in paths:
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            try:
                sets[str(file)] = read_labelled(file, prompt)
            except InputError as error:
                if file == path:
                    raise
                skipped.append(str(error))
    if not sets:
        raise InputError("There is no labelled set here. Give EVA's judge_validation folder.")
    return sets, skipped


async def measure_judge(
    sets: dict[str, list[list[Question]]],
    bench: Bench,
    limit: int | None,
    answers_file: Path | None,
    on_progress: Callable[[str, float | None], None],
) -> list[Measurement]:
    """A smaller `limit` takes the first records of the same shuffle. Raises RunFaultError."""
    await in_thread(partial(bench.pool.check, [bench.models.judge]))
    await in_thread(partial(bench.pool.load, [bench.models.judge], []))
    answers, found = _Answers(answers_file, bench), []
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
            Measurement(
                name,
                len(chosen),
                len(records),
                ratings.count(None),
                trouble,
                agreement(pairs),
                agreement(verdicts),
            )
        )
    return found


async def _ask_all(
    questions: list[Question], answers: "_Answers", on_progress: Callable[[float], None]
) -> list[Score]:
    scores: dict[int, Score] = {}

    async def work(queue: Iterator[tuple[int, Question]]) -> None:
        for number, question in queue:
            scores[number] = await answers.to(question)
            on_progress(len(scores) / len(questions))

    queue = enumerate(questions)
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(1 if answers.bench.models.judge.embedded else _AT_ONCE):
                group.create_task(work(queue))
    except ExceptionGroup as errors:
        raise first_cause(errors) from None
    return [scores[number] for number in range(len(questions))]


class _Answers:
    """Kept in a file if one is named, so that a long measurement can be stopped and taken up."""

    def __init__(self, file: Path | None, bench: Bench) -> None:
        self.bench, self._file = bench, file
        self._known: dict[str, Score] = {}
        for line in file.read_bytes().splitlines() if file and file.is_file() else ():
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                self._known[entry["question"]] = Score.model_validate(entry["score"])

    async def to(self, question: Question) -> Score:
        judge, record, bench = _judge(question), question.record, self.bench
        reply = None if question.reply is None else record.turns[question.reply]
        asked = [bench.models.judge.model_dump(), judge.messages(record, reply, bench.pool.prompts)]
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]
        if key in self._known:
            return self._known[key]
        try:
            score = scrubbed(await judge.vote(record, reply, bench, []))
        except CallFaultError as error:
            return scrubbed(Score(status="error", reason=describe(error)))
        if self._file:
            entry = {"question": key, "metric": judge.name, "label": question.label}
            with writing(self._file), self._file.open("a", encoding="utf-8") as file:
                print(json.dumps(entry | {"score": score.model_dump(mode="json")}), file=file)
        return score


def _judge(question: Question) -> Judge:
    if question.value:
        criterion = _KEY_ENTITY.format(json.dumps(question.value, ensure_ascii=False))
        return Judge(name="Key entities", type="judge", criterion=criterion)
    return _from_library(question.metric)


@cache
def _from_library(name: str) -> Judge:
    return Judge.model_validate_json((LIBRARY / "metrics" / f"{name}.json").read_bytes())


def _instructions(path: Path) -> str:
    if path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *LINES_SUFFIXES):
        return read_text(path)[0]
    data = read_data(path).data
    if not isinstance(text := field_of(data, "instructions") or field_of(data, "prompt"), str):
        raise InputError(
            f'{path} has no "instructions" or "prompt". Give an agent, or a text file.'
        )
    return text
