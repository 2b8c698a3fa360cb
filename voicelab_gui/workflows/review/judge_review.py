"""The judged calls of a project, gathered by rubric, with the user's labels."""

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
from voicelab_gui.store.run_folder import PlannedCall, RunFolder

MIN_LABELS = 20
GOOD_KAPPA = 0.6
_ENOUGH_TO_TUNE = 100


@dataclass
class JudgedCall:
    run: RunFolder
    call: PlannedCall
    score: Score
    label: ReviewLabel | None

    @property
    def folder(self) -> CallFolder:
        return self.run.call_folder(self.call.id)

    @property
    def key(self) -> str:
        return f"{self.run.path.name}/{self.call.id}"


@dataclass
class JudgeReview:
    """One wording of a judge metric, on one model. Figures of different ones are never pooled."""

    metric: Judge
    model: str
    calls: list[JudgedCall] = field(default_factory=list)

    def unlabelled_calls(self) -> list[JudgedCall]:
        """Shuffled, since the order of a run hints at its verdicts."""
        waiting = (each for each in self.calls if not each.label)
        return sorted(waiting, key=lambda each: hashlib.sha256(each.key.encode()).digest())

    def set_label(self, judged: JudgedCall, label: ReviewLabel | None) -> None:
        save_label(judged.folder, self.metric.name, label)
        judged.label = label

    def rating_to_status(self, rating: Rating) -> str:
        if isinstance(rating, str):
            return rating
        return "pass" if self.metric.scale and self.metric.scale.passes(rating) else "fail"

    def labelled_calls(self) -> list[tuple[JudgedCall, ReviewLabel]]:
        """Without the rubric's own examples, whose answers the judge was told."""
        told = {example.from_call for example in self.metric.examples}
        return [
            (each, each.label)
            for each in self.calls
            if each.label
            and each.key not in told
            and (self.metric.scale or isinstance(each.label.rating, str))
        ]

    def disagreements(self) -> list[tuple[JudgedCall, ReviewLabel]]:
        return [
            (each, label)
            for each, label in self.labelled_calls()
            if self.rating_to_status(label.rating) != each.score.status
        ]

    def agreement(self) -> Agreement | None:
        pairs = [
            (self.rating_to_status(label.rating), each.score.status)
            for each, label in self.labelled_calls()
        ]
        return compute_agreement(pairs) if pairs else None

    def advice(self) -> str:
        found = self.agreement()
        if found is None or found.labels < MIN_LABELS:
            return f"Label at least {MIN_LABELS} calls before you rely on this."
        if found.kappa is None or found.interval is None:
            return "Your labels are all alike. Run some calls that deserve the other verdict."
        if found.kappa >= GOOD_KAPPA:
            is_sure = found.interval[0] >= GOOD_KAPPA
            return (
                "The judge agrees with you."
                if is_sure
                else "The judge seems to agree with you. More labels would make sure."
            )
        if self.model.startswith(EMBEDDED_PREFIX):
            return (
                "Agreement is low. An embedded judge is too small: "
                "name a stronger one under the suite's models."
            )
        said: list[str] = [each.score.status for each, _ in self.disagreements()]
        leans = {"pass": " It is too lenient.", "fail": " It is too strict."}
        lean = "".join(
            text for status, text in leans.items() if said.count(status) >= 0.75 * len(said)
        )
        if not self.metric.examples:
            return f"Agreement is low.{lean} Add disagreements to the rubric as examples."
        if found.labels >= _ENOUGH_TO_TUNE:
            return f"Agreement is low, even with examples.{lean} Fine-tune a judge on your labels."
        return (
            f"Agreement is low, even with examples.{lean} Make the criterion plainer, or label "
            f"{_ENOUGH_TO_TUNE} calls and fine-tune a judge."
        )


def collect_judge_reviews(runs: Iterable[RunFolder]) -> tuple[list[JudgeReview], list[str]]:
    """In the order of the runs, with what could not be read."""
    rubrics: dict[tuple[str, str], JudgeReview] = {}
    troubles = []
    for run in runs:
        suite = run.info.scoring_suite()
        model = run.info.model_and_prompt("judge")[0] or DEFAULT_LANGUAGE_MODEL
        shared = list(_judges(suite, {}))
        judges = {
            each["name"]: [
                *_judges(each, limits := each.get("thresholds", {})),
                *(_judges(suite, limits) if limits else shared),
            ]
            for each in suite["scenarios"]
        }
        for call in run.info.calls:
            if not (own := judges.get(call.axes.get("scenario", call.scenario))):
                continue
            try:
                scores, labels = (
                    run.load_verdict(call.id).scores,
                    read_labels(run.call_folder(call.id)),
                )
            except InputError as error:
                troubles.append(str(error))
                continue
            for metric in own:
                if (score := scores.get(metric.name)) and score.status != "error" and score.usage:
                    key = metric.model_dump_json(exclude={"advisory"}), model
                    rubric = rubrics.setdefault(key, JudgeReview(metric, model))
                    rubric.calls.append(JudgedCall(run, call, score, labels.get(metric.name)))
    return list(rubrics.values()), troubles


def _judges(owner: dict[str, Any], thresholds: dict[str, float]) -> Iterator[Judge]:
    for data in (each for each in owner.get("metrics", []) if each.get("type") == "judge"):
        with suppress(ValidationError, ValueError):
            judge = Judge.model_validate(data)
            yield (
                judge.with_threshold(thresholds[judge.name]) if judge.name in thresholds else judge
            )
