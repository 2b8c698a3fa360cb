"""Runs a test set through a classifier, and logs it."""

from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.classifiers.base import Classifier
from voicelab_gui.intents.classifiers.llm import ModelClassifier
from voicelab_gui.intents.classifiers.local import LocalClassifier
from voicelab_gui.intents.classifiers.rule import RuleClassifier
from voicelab_gui.intents.evidence_log import EvidenceEntry, EvidenceLog, new_run_id
from voicelab_gui.intents.results import (
    ClassifierRunner,
    UtteranceResult,
    create_pending_results,
    is_out_of_scope,
)
from voicelab_gui.intents.score import RobustnessScore, compute_robustness_score
from voicelab_gui.intents.set_files import load_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.providers.base import make_null_meter
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.secrets import register_secrets
from voicelab_gui.util.text import format_count
from voicelab_gui.util.user_code import unload_user_modules
from voicelab_gui.util.words import split_words
from voicelab_gui.workflows.intents.audio_run import IntentAudioRunner, IntentAudioSettings

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_MAX_WARNINGS = 5


@dataclass(frozen=True)
class IntentRunRequest:
    path: Path
    test_set: IntentSet
    classifier: Classifier
    log: Path
    note: str | None = None
    speech: IntentAudioSettings | None = None
    models: Models = field(default_factory=Models)


@dataclass(frozen=True)
class IntentRun:
    entry: EvidenceEntry
    results: list[UtteranceResult]
    score: RobustnessScore
    warnings: list[str]


async def run_intent_set(pool: ModelPool, request: IntentRunRequest) -> IntentRun:
    """Raises InputError and WriteError. If it is cancelled, nothing is logged."""
    if request.log.suffix.lower() == ".csv":
        raise InputError(f"{request.log} is an export, and cannot be added to. Name a .jsonl log.")
    register_secrets()
    unload_user_modules()
    test_set, classifier, speech = request.test_set, request.classifier, request.speech
    evidence, run_id, asked = (
        EvidenceLog(request.log),
        new_run_id(),
        create_pending_results(test_set),
    )
    version, name = classifier.fingerprint(), test_set.name
    if isinstance(classifier, ModelClassifier) and (
        model := (classifier := classifier.with_model()).model
    ):
        version = f"{model.model} {classifier.fingerprint()}"
    if speech and speech.limit and speech.limit < len(asked):
        asked = [
            asked[n] for n in sorted(Random(speech.seed).sample(range(len(asked)), speech.limit))
        ]
    warnings = _doubts(test_set, classifier)
    intents = [each for each in test_set.intents() if not is_out_of_scope(each)]
    async with classifier.start(intents, pool) as classify:
        asker = ClassifierRunner(classify, classifier.CONCURRENCY)
        results = await asker.classify_all(asked, partial(pool.on_progress, "Classifying"))
        if speech and any(each.outcome != "error" for each in results):
            own = zip(test_set.ids(), test_set.utterances, strict=True)
            recordings = {key: request.path.parent / each.audio for key, each in own if each.audio}
            speaker = IntentAudioRunner(
                speech, request.models, pool, evidence.audio_folder / run_id
            )
            results += await speaker.speak_and_classify(results, recordings, asker, request.log)
            name += " (spoken)"
    score = compute_robustness_score(results)
    entry = evidence.append(
        results,
        test_set_id=name,
        note=f"classifier={classifier.name}" if request.note is None else request.note,
        classifier=classifier.name,
        classifier_version=version,
        score=score.value,
        run_id=run_id,
    )
    if first := next((each for each in results if each.outcome == "error"), None):
        warnings.append(
            f"{format_count(entry.errors, 'utterance')} could not be classified. {first.details}"
        )
    return IntentRun(entry, results, score, warnings)


def _doubts(test_set: IntentSet, classifier: Classifier) -> list[str]:
    """Reasons why the figures would say less than they seem to."""
    warnings = (each for each in test_set.review() if each.severity == "warning")
    found, known = [f"{each.message} {each.fix}" for each in islice(warnings, _MAX_WARNINGS)], None
    if isinstance(classifier, RuleClassifier):
        known = [rule.name for rule in classifier.rules]
    elif isinstance(classifier, LocalClassifier):
        examples = load_set(classifier.examples, for_examples=True)
        known, taught = (
            examples.intents(),
            {tuple(split_words(each.text)) for each in examples.utterances},
        )
        if seen := sum(tuple(split_words(each.text)) in taught for each in test_set.utterances):
            found.append(
                f"The examples hold {format_count(seen, 'test utterance')}, which flatters it."
            )
    names = {each.casefold() for each in known or ()}
    unknown = [
        e
        for e in test_set.intents()
        if known and e.casefold() not in names and not is_out_of_scope(e)
    ]
    if unknown:
        some = ", ".join(unknown[:3]) + f" and {len(unknown) - 3:,} more" * (len(unknown) > 3)
        found.append(
            f"The classifier {classifier.name} does not know {some}, so those cannot pass."
        )
    return found


async def run_intent_set_job(
    pool: ModelPool, request: IntentRunRequest
) -> tuple[EvidenceEntry, list[str]]:
    """For the window, which reads the results from the log."""
    run = await run_intent_set(pool, request)
    return run.entry, run.warnings


async def transcribe_utterance(pool: ModelPool, models: Models, sound: "Samples") -> str:
    if not models.stt:
        raise InputError("Speech to text is turned off in Settings.")
    pool.check([models.stt])
    return await pool.transcriber(models.stt).transcribe(sound, make_null_meter("stt"))
