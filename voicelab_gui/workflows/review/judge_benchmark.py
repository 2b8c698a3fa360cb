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

_MAX_CONCURRENT_REQUESTS = 8
_KEY_ENTITY_CRITERION = (
    "Turn 1 is not a reply: it is what the agent's speech recogniser made of turn 0. "
    "It has this value right, in any form that means the same: {}"
)


@dataclass(frozen=True)
class JudgeMeasurement:
    """How well an AI judge agrees with people's ratings in one file of rated calls."""

    name: str
    records: int
    """The number of records that were judged."""
    of_records: int
    """The number of records in the whole set."""
    unanswered: int
    """The number of examples that the judge gave no rating. They count as wrong answers."""
    trouble: str
    """The error of the first unanswered example, or an empty string."""
    rating: Agreement
    """The agreement on exact ratings."""
    verdict: Agreement
    """The agreement after each rating is turned into pass or fail by the metric's threshold."""


def load_labelled_sets(
    paths: Sequence[Path], instructions: Path | None
) -> tuple[dict[str, list[list[LabelledExample]]], list[str]]:
    """Load labelled sets, which are files of calls that people rated, from files or folders.

    Returns each set's records by file name, and a reason for each file in a folder that was
    skipped. Raises InputError if a named file is not a labelled set, or if no set is found.
    """
    prompt = _load_instructions(instructions) if instructions else ""
    sets, skipped = {}, []
    for path in paths:
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            try:
                sets[str(file)] = read_labelled_set(file, prompt)
            except InputError as error:
                if file == path:
                    raise
                skipped.append(str(error))
    if not sets:
        raise InputError(
            "No file of human-rated calls was found to measure the judge against. Give the path "
            "of the judge_validation folder that comes with EVA, a voice agent benchmark."
        )
    return sets, skipped


async def measure_judge(
    sets: dict[str, list[list[LabelledExample]]],
    context: EvaluatorContext,
    limit: int | None,
    answers_file: Path | None,
    on_progress: Callable[[str, float | None], None],
) -> list[JudgeMeasurement]:
    """Have the AI judge rate calls that people have rated, and return how well they agree.

    `limit` is the number of calls to take from each of `sets`. The calls are always shuffled the
    same way, so a smaller limit gives a subset of a larger one. Raises RunFaultError if the judge
    cannot be used.
    """
    await run_in_thread(partial(context.pool.check, [context.models.judge]))
    await run_in_thread(partial(context.pool.load, [context.models.judge], []))
    cached_judge = _CachedJudge(answers_file, context)
    measurements = []
    for path, records in sets.items():
        name = Path(path).stem
        chosen = random.Random(0).sample(records, len(records))[:limit]
        examples = [example for record in chosen for example in record]
        scores = await _score_all(examples, cached_judge, partial(on_progress, name))
        ratings = [
            float(score.value) if isinstance(score.value, int | float) else None for score in scores
        ]
        pairs = [(example.label, rating) for example, rating in zip(examples, ratings, strict=True)]
        passes = scale.passes if (scale := _get_metric(examples[0]).scale) else bool
        verdicts = [
            (passes(label), None if rating is None else passes(rating)) for label, rating in pairs
        ]
        first_error = next((score.reason for score in scores if score.value is None), "")
        measurements.append(
            JudgeMeasurement(
                name=name,
                records=len(chosen),
                of_records=len(records),
                unanswered=ratings.count(None),
                trouble=first_error,
                rating=compute_agreement(pairs),
                verdict=compute_agreement(verdicts),
            )
        )
    return measurements


async def _score_all(
    examples: list[LabelledExample],
    cached_judge: "_CachedJudge",
    on_progress: Callable[[float], None],
) -> list[Score]:
    scores: dict[int, Score] = {}

    async def work(queue: Iterator[tuple[int, LabelledExample]]) -> None:
        for number, example in queue:
            scores[number] = await cached_judge.score(example)
            on_progress(len(scores) / len(examples))

    queue = enumerate(examples)
    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(
                1 if cached_judge.context.models.judge.is_embedded else _MAX_CONCURRENT_REQUESTS
            ):
                group.create_task(work(queue))
    except ExceptionGroup as errors:
        raise unwrap_exception_group(errors) from None
    return [scores[number] for number in range(len(examples))]


class _CachedJudge:
    """Asks the judge about examples, and keeps its answers in a file if one is named.

    The file lets a long measurement be stopped and continued later.
    """

    def __init__(self, file: Path | None, context: EvaluatorContext) -> None:
        self.context, self._file = context, file
        self._scores: dict[str, Score] = {}
        for line in file.read_bytes().splitlines() if file and file.is_file() else ():
            with suppress(ValueError, LookupError, TypeError):
                entry = json.loads(line)
                self._scores[entry["question"]] = Score.model_validate(entry["score"])

    async def score(self, example: LabelledExample) -> Score:
        judge = _get_metric(example)
        record, context = example.record, self.context
        reply = None if example.reply_turn is None else record.turns[example.reply_turn]
        request = [
            context.models.judge.model_dump(),
            judge.build_messages(record, reply, context.pool.prompts),
        ]
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()[:16]
        if key in self._scores:
            return self._scores[key]
        try:
            score = redact_model(await judge.score_by_vote(record, reply, context, []))
        except CallFaultError as error:
            return redact_model(Score(status="error", reason=describe_error(error)))
        if self._file:
            entry = {"question": key, "metric": judge.name, "label": example.label}
            with translate_write_errors(self._file), self._file.open("a", encoding="utf-8") as file:
                print(json.dumps(entry | {"score": score.model_dump(mode="json")}), file=file)
        return score


def _get_metric(example: LabelledExample) -> Judge:
    if example.key_entity:
        criterion = _KEY_ENTITY_CRITERION.format(json.dumps(example.key_entity, ensure_ascii=False))
        return Judge(name="Key entities", type="judge", criterion=criterion)
    return _load_library_metric(example.metric)


@cache
def _load_library_metric(name: str) -> Judge:
    return Judge.model_validate_json((LIBRARY_FOLDER / "metrics" / f"{name}.json").read_bytes())


def _load_instructions(path: Path) -> str:
    """Read an agent's instructions from a text file, or from a field of a data file."""
    if path.suffix.lower() not in (*DOCUMENT_SUFFIXES, *JSON_LINES_SUFFIXES):
        return read_text_and_encoding(path)[0]
    data = read_data_file(path).data
    if not isinstance(text := get_field(data, "instructions") or get_field(data, "prompt"), str):
        raise InputError(
            f'{path} has no "instructions" or "prompt" field. '
            "Give an agent's file, or a text file that contains the instructions."
        )
    return text
