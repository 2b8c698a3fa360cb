"""The base class of the metrics that are measured on the audio tracks of a voice call."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from voicelab_gui.analysis.timing import TimedSpan, explain_unreliable_timing
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    cut_short_score,
    error_score,
    not_applicable_score,
)
from voicelab_gui.util.text import format_duration


class TrackEvaluator(Evaluator):
    """The base class of the metrics that apply only to voice calls.

    A subclass implements `measure`, and sets the class variables that apply to it. In a text call
    the score is "not applicable" and `measure` does not run.

    Example:
        class ShortTurns(TrackEvaluator, title="Keeps turns short"):
            '''Passes if no turn of the agent's lasts longer than the limit.'''

            type: Literal["short_turns"]
            max_s: float = Field(20, gt=0, title="Limit (s)")

            def measure(self, record: CallRecord) -> Score:
                if not (turns := record.turns_by("agent")):
                    return not_applicable_score("The agent did not speak.")
                longest = max(turns, key=lambda turn: turn.end - turn.start)
                seconds = longest.end - longest.start
                lasted, limit = (format_duration(s, exact=True) for s in (seconds, self.max_s))
                reason = f"The longest turn lasted {lasted}; the limit is {limit}."
                return make_score(seconds <= self.max_s, seconds, reason, longest.number)
    """

    IS_TIMING: ClassVar[bool] = True
    """Whether the metric measures time, so that its score is an error if timing is unreliable."""
    NEEDS_OWN_VOICE: ClassVar[bool] = False
    """Whether the metric applies only to an agent that produces its own audio."""
    NEEDS_OVERLAPS: ClassVar[bool] = False
    """Whether the metric needs a recording that shows when both sides speak at once."""
    NEEDS_WHOLE_CALL: ClassVar[bool] = False
    """Whether a dropped call could cause a fail. A fail in a cut-short call is then an error."""

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["times", "overlaps"] if self.NEEDS_OVERLAPS else ["times"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        if record.start_event.mode != "voice":
            return not_applicable_score("This metric applies only to voice calls.")
        if self.NEEDS_OWN_VOICE and record.start_event.agent_is_spoken_for:
            return not_applicable_score(
                "This metric does not apply, because the agent has no voice of its own to "
                "measure. It replies in text, which Voice Lab reads aloud."
            )
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if self.IS_TIMING and (reason := explain_unreliable_timing(record)):
            return error_score(reason)
        score = self.measure(record)
        if self.NEEDS_WHOLE_CALL and record.is_cut_short and score.status == "fail":
            return cut_short_score()
        return score

    @abstractmethod
    def measure(self, record: CallRecord) -> Score:
        """Score a voice call.

        Args:
            record: A voice call that has the evidence that `evidence_needed` lists.

        Returns:
            The score, usually from `make_score` or `not_applicable_score`.
        """


def make_score(passes: bool, value: float, reason: str, *turns: int) -> Score:
    """Return a passing or failing score with the measured `value` and the `reason` for it.

    `turns` are the numbers of the turns that show the result.
    """
    return Score(status="pass" if passes else "fail", value=value, reason=reason, evidence=turns)


def score_longest_duration(spans: Sequence[TimedSpan], max_ms: float, template: str) -> Score:
    """Return a pass if the longest of the spans is within `max_ms`, or else a fail.

    `template` starts the reason, and has `{}` in place of the duration: "The pause lasted {}".
    """
    longest = max(spans, key=lambda span: span.duration_ms)
    seen = template.format(format_duration(longest.duration_ms / 1000, exact=True))
    reason = f"{seen}, {describe_duration_limit(longest.duration_ms, max_ms)}."
    passes = longest.duration_ms <= max_ms
    return make_score(passes, longest.duration_ms, reason, longest.turn.number)


def describe_duration_limit(duration_ms: float, max_ms: float) -> str:
    """Compare a duration with its limit: "within the limit of 2 s" or "over the limit of 2 s"."""
    side = "within" if duration_ms <= max_ms else "over"
    return f"{side} the limit of {format_duration(max_ms / 1000, exact=True)}"
