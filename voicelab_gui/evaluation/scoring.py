"""Scores a call with all its metrics. A metric that raises an exception gets an error score."""

from collections.abc import Iterable, Mapping

from voicelab_gui.config.models.kind_bases import Metric
from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.core.outcomes import Score, Verdict, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext
from voicelab_gui.providers.base import BatchPendingError
from voicelab_gui.util.secrets import redact_model


class Scorecard:
    """The scores of one call, collected one by one so that they are kept if the run stops early."""

    def __init__(
        self,
        record: CallRecord,
        metrics: Iterable[Metric],
        context: EvaluatorContext,
        existing_scores: Mapping[str, Score] | None = None,
    ) -> None:
        """Prepare to score the call `record` with `metrics`.

        `existing_scores` holds scores from an interrupted run. Those metrics are not run again,
        which avoids paying twice for their language model requests.
        """
        self._record = record
        self._metrics = list(metrics)
        self._context = context
        self._scores = {
            name: score for name, score in (existing_scores or {}).items() if not score.awaited
        }

    async def run_metrics(self) -> None:
        """Run each metric that has no score yet.

        Metrics that use no language model run first, so that a slow or failed model request cannot
        hold them up. Raises RunFaultError if the whole run must stop, as when the judge's key is
        refused.
        """
        models = self._context.models
        pending = (metric for metric in self._metrics if metric.name not in self._scores)
        for metric in sorted(pending, key=lambda metric: metric.language_model(models) is not None):
            try:
                assert isinstance(metric, Evaluator), f"the {metric.type} metric cannot evaluate"
                self._scores[metric.name] = await metric.evaluate(self._record, self._context)
            except Exception as error:
                awaited = isinstance(error, RunFaultError | BatchPendingError)
                self._scores[metric.name] = Score(
                    status="error", reason=describe_error(error), awaited=awaited
                )
                if isinstance(error, RunFaultError):
                    raise

    def verdict(self) -> Verdict:
        """Return the call's verdict, in which any metric that has not run counts as an error."""
        unscored = Score(
            status="error", reason="The run stopped before this metric was scored.", awaited=True
        )
        scores = {
            metric.name: self._scores.get(metric.name, unscored).model_copy(
                update={"advisory": metric.is_advisory(self._context.models)}
            )
            for metric in self._metrics
        }
        return redact_model(decide_verdict(self._record, scores))
