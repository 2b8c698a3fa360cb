"""Applies every metric to a call. A metric that breaks is an error, never a pass or a fail."""

from collections.abc import Iterable, Mapping

from voicelab_gui.config.models.kind_bases import Metric
from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.core.outcomes import Score, Verdict, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext
from voicelab_gui.providers.base import BatchPendingError
from voicelab_gui.util.secrets import redact_model


class Scorecard:
    """Fills in as metrics finish, so that a run which stops early keeps the scores it has."""

    def __init__(
        self,
        record: CallRecord,
        metrics: Iterable[Metric],
        context: EvaluatorContext,
        existing_scores: Mapping[str, Score] | None = None,
    ) -> None:
        """Scores that were `given` before the run was interrupted are not paid for twice."""
        self._record = record
        self._metrics = list(metrics)
        self._bench = context
        self._scores = {
            name: score for name, score in (existing_scores or {}).items() if not score.awaited
        }

    async def run_metrics(self) -> None:
        """Raises RunFaultError. Exact checks go first, since nothing can hold them up."""
        models = self._bench.models
        wanted = (metric for metric in self._metrics if metric.name not in self._scores)
        for metric in sorted(wanted, key=lambda m: m.language_model(models) is not None):
            try:
                assert isinstance(metric, Evaluator), f"the {metric.type} metric cannot evaluate"
                self._scores[metric.name] = await metric.evaluate(self._record, self._bench)
            except Exception as error:
                awaited = isinstance(error, RunFaultError | BatchPendingError)
                self._scores[metric.name] = Score(
                    status="error", reason=describe_error(error), awaited=awaited
                )
                if isinstance(error, RunFaultError):
                    raise

    def verdict(self) -> Verdict:
        unscored = Score(
            status="error", reason="The run stopped before this was checked.", awaited=True
        )
        scores = {
            metric.name: self._scores.get(metric.name, unscored).model_copy(
                update={"advisory": metric.is_advisory(self._bench.models)}
            )
            for metric in self._metrics
        }
        return redact_model(decide_verdict(self._record, scores))
