"""The base class for metrics that plug-ins add."""

import asyncio
from abc import abstractmethod
from typing import Any

from voicelab_gui.api.conversation import Conversation, Score, build_conversation
from voicelab_gui.core import outcomes
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.evidence import EvidenceRequirement, WordsRequirement
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    USER_METRIC_TIMEOUT_S,
    Evaluator,
    EvaluatorContext,
    error_score,
)
from voicelab_gui.evaluation.read_tracking import ReadTracker
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import translate_user_errors


class Metric(Evaluator):
    """The base class of a custom metric, which checks one thing on a finished call.

    A subclass declares a `type` and implements `check`. Its pydantic fields are its settings, and
    the window builds the metric's form from them.

    Attributes:
        NEEDS_WORDS: Whether the metric needs the agent's words. If so, the score is an error when
            those words are not known. Set this to False if the metric can do without them.

    Example:
        @api.register
        class FewTurns(api.Metric, title="Few turns"):
            '''Passes if the call is short enough.'''

            type: Literal["few_turns"]
            limit: int = Field(10, title="Limit", description="A call with more turns fails.")

            def check(self, call: api.Conversation) -> api.Score:
                count = len(call.turns)
                status = "pass" if count <= self.limit else "fail"
                return api.Score(status, f"The call had {count} turns.", value=count)
    """

    RUNS_CODE = True
    NEEDS_WORDS = True

    @abstractmethod
    def check(self, call: Conversation) -> Score:
        """Score one call.

        This runs in a thread for up to 60 s, and only on a call that was not cut short. The score
        is an error if this raises an exception, or if it reads a part of the call that Voice Lab
        could not observe, such as hidden tool calls.

        Args:
            call: What was said and done in the call.

        Returns:
            The metric's score for the call.
        """

    def evidence_needed(self) -> list[EvidenceRequirement]:
        """List the data that this metric needs. If any of it is missing, the score is "error".

        The metric always needs a call that was not cut short. If `NEEDS_WORDS` is true, it also
        needs the agent's words. Other data, such as tool calls, is required only if `check` reads
        it.
        """
        return ["whole_call", WordsRequirement("agent")] if self.NEEDS_WORDS else ["whole_call"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> outcomes.Score:
        reads = ReadTracker(record, self.required_tool_names())
        try:
            score = await asyncio.wait_for(
                run_in_thread(lambda: self._run_check(record, reads)), USER_METRIC_TIMEOUT_S
            )
        except TimeoutError:
            limit = format_duration(USER_METRIC_TIMEOUT_S)
            raise CallFaultError(
                f'The metric "{self.name}" ran for over {limit} and timed out.'
            ) from None
        return error_score(gap) if (gap := reads.find_evidence_gap()) else score

    def _run_check(self, record: CallRecord, reads: ReadTracker) -> outcomes.Score:
        with translate_user_errors(f'The metric "{self.name}"'):
            score = self.check(_track_reads(build_conversation(record), reads))
        if not isinstance(score, Score):
            raise CallFaultError(
                f"The metric's check() returned {type(score).__name__}, not a Score. "
                "Return an api.Score."
            )
        numbers = {turn.number for turn in record.turns}
        return outcomes.Score(
            status=score.status,
            reason=score.reason,
            value=score.value,
            evidence=tuple(number for number in score.evidence if number in numbers),
        )


def _track_reads(call: Conversation, reads: ReadTracker) -> Conversation:
    """Return a copy of a conversation that reports each field access to `reads`.

    The tracker thus learns which parts of the call, such as tool calls, a custom metric depends on.
    """

    class TrackedConversation(Conversation):
        def __getattribute__(self, name: str) -> Any:
            reads.record_call_read(name)
            return super().__getattribute__(name)

    return TrackedConversation(**vars(call))
