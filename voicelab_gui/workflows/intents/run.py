"""Runs a set of test sentences through an intent classifier, and stores the results.

They are added to the evidence log, the file that keeps every intent run's results.
"""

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
    """A request to test an intent classifier: the test set, the classifier and the results file."""

    path: Path
    test_set: IntentSet
    classifier: Classifier
    log: Path
    note: str | None = None
    speech: IntentAudioSettings | None = None
    models: Models = field(default_factory=Models)


@dataclass(frozen=True)
class IntentRun:
    """One test of an intent classifier: its results, overall score and stored history entry."""

    entry: EvidenceEntry
    results: list[UtteranceResult]
    score: RobustnessScore
    warnings: list[str]


async def run_intent_set(pool: ModelPool, request: IntentRunRequest) -> IntentRun:
    """Classify the intent of each sentence in a test set, then score and store the results.

    They are added to the evidence log, the file that keeps every intent run's results, unless the
    run is cancelled. Raises InputError if the run cannot start, and WriteError if the log cannot be
    written.
    """
    if request.log.suffix.lower() == ".csv":
        raise InputError(
            f"{request.log} is a CSV export, so results cannot be added to it. Use a .jsonl log."
        )
    register_secrets()
    unload_user_modules()
    test_set, classifier, speech = request.test_set, request.classifier, request.speech
    evidence = EvidenceLog(request.log)
    run_id = new_run_id()
    pending = create_pending_results(test_set)
    version = classifier.fingerprint()
    name = test_set.name
    if isinstance(classifier, ModelClassifier):
        classifier = classifier.with_model()
        if model := classifier.model:
            version = f"{model.model} {classifier.fingerprint()}"
    if speech and speech.limit and speech.limit < len(pending):
        chosen = Random(speech.seed).sample(range(len(pending)), speech.limit)
        pending = [pending[index] for index in sorted(chosen)]
    warnings = _find_warnings(test_set, classifier)
    intents = [intent for intent in test_set.intents() if not is_out_of_scope(intent)]
    async with classifier.start(intents, pool) as classify:
        classifier_runner = ClassifierRunner(classify, classifier.CONCURRENCY)
        results = await classifier_runner.classify_all(
            pending, partial(pool.on_progress, "Classifying")
        )
        if speech and any(result.outcome != "error" for result in results):
            utterances = zip(test_set.ids(), test_set.utterances, strict=True)
            recordings = {
                key: request.path.parent / utterance.audio
                for key, utterance in utterances
                if utterance.audio
            }
            audio_runner = IntentAudioRunner(
                speech, request.models, pool, evidence.audio_folder / run_id
            )
            results += await audio_runner.speak_and_classify(
                results, recordings, classifier_runner, request.log
            )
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
    if first := next((result for result in results if result.outcome == "error"), None):
        warnings.append(
            f"{format_count(entry.errors, 'utterance')} could not be classified. {first.details}"
        )
    return IntentRun(entry, results, score, warnings)


def _find_warnings(test_set: IntentSet, classifier: Classifier) -> list[str]:
    """Return the flaws in a test set or classifier that would make the results misleading."""
    problems = (problem for problem in test_set.review() if problem.severity == "warning")
    warnings = [f"{problem.message} {problem.fix}" for problem in islice(problems, _MAX_WARNINGS)]
    known_intents = None
    if isinstance(classifier, RuleClassifier):
        known_intents = [rule.name for rule in classifier.rules]
    elif isinstance(classifier, LocalClassifier):
        examples = load_set(classifier.examples, for_examples=True)
        known_intents = examples.intents()
        example_texts = {tuple(split_words(example.text)) for example in examples.utterances}
        test_texts = (tuple(split_words(utterance.text)) for utterance in test_set.utterances)
        if overlap := sum(text in example_texts for text in test_texts):
            warnings.append(
                f"The test set shares {format_count(overlap, 'utterance')} with the examples that "
                "the classifier learns from, so the score may be too high."
            )
    if not known_intents:
        return warnings
    known = {intent.casefold() for intent in known_intents}
    unknown = [
        intent
        for intent in test_set.intents()
        if intent.casefold() not in known and not is_out_of_scope(intent)
    ]
    if unknown:
        more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
        warnings.append(
            f"The classifier {classifier.name} has no rules or examples for "
            f"{', '.join(unknown[:3])}{more}, so utterances with those intents cannot pass."
        )
    return warnings


async def run_intent_set_job(
    pool: ModelPool, request: IntentRunRequest
) -> tuple[EvidenceEntry, list[str]]:
    """Run an intent test set in the window's subprocess, and return a summary and warnings.

    The full results are not returned. The window reads them from the evidence log, the file that
    keeps every intent run's results.
    """
    run = await run_intent_set(pool, request)
    return run.entry, run.warnings


async def transcribe_utterance(pool: ModelPool, models: Models, audio: "Samples") -> str:
    """Return the transcript of a recorded utterance.

    Raises InputError if speech-to-text is turned off.
    """
    if not models.stt:
        raise InputError(
            "Cannot transcribe the recording. Speech to text is turned off in Settings."
        )
    pool.check([models.stt])
    return await pool.transcriber(models.stt).transcribe(audio, make_null_meter("stt"))
