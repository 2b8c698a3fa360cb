"""Compares the AI judge's scores in a project with the user's own ratings, metric by metric."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from voicelab_gui.config.models.providers import DEFAULT_LANGUAGE_MODEL, EMBEDDED_PREFIX
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import Score
from voicelab_gui.evaluation.metrics.judge import Judge
from voicelab_gui.evaluation.statistics.agreement import Agreement, compute_agreement
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.labels import Rating, ReviewLabel, read_labels, save_label
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall

MIN_LABELS = 20
GOOD_KAPPA = 0.6
_MIN_LABELS_TO_FINE_TUNE = 100


@dataclass
class JudgedCall:
    """One call, with the judge's score for one metric and the user's label, if any."""

    run: RunFolder
    call: PlannedCall
    score: Score
    label: ReviewLabel | None

    @property
    def folder(self) -> CallFolder:
        return self.run.call_folder(self.call.id)

    @property
    def key(self) -> str:
        """A unique id for this call within the project, in the form "RUN_FOLDER/CALL_ID"."""
        return f"{self.run.path.name}/{self.call.id}"


@dataclass
class JudgeReview:
    """The calls that one AI judge scored on one metric, to compare with the user's ratings.

    Each judge model, and each version of the metric, gets a separate review.
    """

    metric: Judge
    model: str
    calls: list[JudgedCall] = field(default_factory=list)

    def unlabelled_calls(self) -> list[JudgedCall]:
        """Return the calls the user has not rated, shuffled to hide how the judge scored them."""
        unlabelled = (judged for judged in self.calls if not judged.label)
        return sorted(unlabelled, key=lambda judged: hashlib.sha256(judged.key.encode()).digest())

    def set_label(self, judged: JudgedCall, label: ReviewLabel | None) -> None:
        save_label(judged.folder, self.metric.name, label)
        judged.label = label

    def rating_to_status(self, rating: Rating) -> str:
        """Convert the rating that a user gave a call to "pass" or "fail".

        A numeric rating is compared with the metric's pass threshold.
        """
        if isinstance(rating, str):
            return rating
        return "pass" if self.metric.scale and self.metric.scale.passes(rating) else "fail"

    def labelled_calls(self) -> list[tuple[JudgedCall, ReviewLabel]]:
        """Return the calls that the user has rated, each with its rating, to measure the judge on.

        Calls that appear as examples in the judge's prompt are left out, because the judge was told
        their answers.
        """
        example_keys = {example.from_call for example in self.metric.examples}
        return [
            (judged, judged.label)
            for judged in self.calls
            if judged.label
            and judged.key not in example_keys
            and (self.metric.scale or isinstance(judged.label.rating, str))
        ]

    def disagreements(self) -> list[tuple[JudgedCall, ReviewLabel]]:
        return [
            (judged, label)
            for judged, label in self.labelled_calls()
            if self.rating_to_status(label.rating) != judged.score.status
        ]

    def agreement(self) -> Agreement | None:
        pairs = [
            (self.rating_to_status(label.rating), judged.score.status)
            for judged, label in self.labelled_calls()
        ]
        return compute_agreement(pairs) if pairs else None

    def advice(self) -> str:
        """Return a message that tells the user how far to trust the judge, and what to do next."""
        agreement = self.agreement()
        if agreement is None or agreement.labels < MIN_LABELS:
            return f"Label at least {MIN_LABELS} calls before you rely on this."
        if agreement.kappa is None or agreement.interval is None:
            return (
                "All your labels are the same, so agreement cannot be measured. Label both calls "
                "that should pass and calls that should fail."
            )
        if agreement.kappa >= GOOD_KAPPA:
            is_certain = agreement.interval[0] >= GOOD_KAPPA
            return (
                "The judge agrees with you."
                if is_certain
                else "The judge seems to agree with you. Label more calls to be sure."
            )
        if self.model.startswith(EMBEDDED_PREFIX):
            return (
                "Agreement is low. An embedded model is too small to be a good judge. "
                "Choose a stronger judge in the suite's models."
            )
        statuses: list[str] = [judged.score.status for judged, _ in self.disagreements()]
        biases = {"pass": " The judge is too lenient.", "fail": " The judge is too strict."}
        bias = "".join(
            text
            for status, text in biases.items()
            if statuses.count(status) >= 0.75 * len(statuses)
        )
        if not self.metric.examples:
            return (
                f"Agreement is low.{bias} Add some calls that the judge got wrong to the metric as "
                "examples."
            )
        if agreement.labels >= _MIN_LABELS_TO_FINE_TUNE:
            return f"Agreement is low, even with examples.{bias} Fine-tune a judge on your labels."
        return (
            f"Agreement is low, even with examples.{bias} Make the criterion clearer, or label "
            f"{_MIN_LABELS_TO_FINE_TUNE} calls and fine-tune a judge."
        )


def collect_judge_reviews(runs: Iterable[RunFolder]) -> tuple[list[JudgeReview], list[str]]:
    """Return a review for each judge metric and model in the runs, in the order of the runs.

    Also returns an error message for each call whose scores or labels could not be read.
    """
    reviews: dict[tuple[str, str], JudgeReview] = {}
    errors = []
    for run in runs:
        suite = run.info.scoring_suite()
        model = run.info.model_and_prompt("judge")[0] or DEFAULT_LANGUAGE_MODEL
        suite_judges = list(_parse_judge_metrics(suite, {}))
        judges = {
            scenario["name"]: [
                *_parse_judge_metrics(scenario, thresholds := scenario.get("thresholds", {})),
                *(_parse_judge_metrics(suite, thresholds) if thresholds else suite_judges),
            ]
            for scenario in suite["scenarios"]
        }
        for call in run.info.calls:
            if not (metrics := judges.get(call.axes.get("scenario", call.scenario))):
                continue
            try:
                scores = run.load_verdict(call.id).scores
                labels = read_labels(run.call_folder(call.id))
            except InputError as error:
                errors.append(str(error))
                continue
            for metric in metrics:
                if (score := scores.get(metric.name)) and score.status != "error" and score.usage:
                    key = metric.model_dump_json(exclude={"advisory"}), model
                    review = reviews.setdefault(key, JudgeReview(metric, model))
                    review.calls.append(JudgedCall(run, call, score, labels.get(metric.name)))
    return list(reviews.values()), errors


def _parse_judge_metrics(owner: dict[str, Any], thresholds: dict[str, float]) -> Iterator[Judge]:
    """Yield the valid judge metrics in `owner`, the JSON of a stored suite or scenario.

    `thresholds` maps metric names to pass thresholds that override the stored thresholds.
    """
    for data in (metric for metric in owner.get("metrics", []) if metric.get("type") == "judge"):
        with suppress(ValidationError, ValueError):
            judge = Judge.model_validate(data)
            yield (
                judge.with_threshold(thresholds[judge.name]) if judge.name in thresholds else judge
            )
