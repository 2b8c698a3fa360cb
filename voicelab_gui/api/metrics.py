"""The base of a metric that somebody else adds."""

import asyncio
from abc import abstractmethod
from typing import Any

from voicelab_gui.api.conversation import Conversation, Score, build_conversation
from voicelab_gui.core import outcomes
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.evidence import EvidenceRequirement, WordsRequirement
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, error_score
from voicelab_gui.evaluation.read_tracking import ReadTracker
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import translate_user_errors

_LONGEST_S = 60


class Metric(Evaluator):
    """A check on a finished call. Its pydantic fields are its settings, and make its form."""

    RUNS_CODE = NEEDS_WORDS = True

    @abstractmethod
    def check(self, call: Conversation) -> Score:
        """Runs in a thread, for up to 60 s, and only on a call that ran its course."""

    def evidence_needed(self) -> list[EvidenceRequirement]:
        """The rest is known only once `check` has read the call."""
        return ["whole_call", WordsRequirement("agent")] if self.NEEDS_WORDS else ["whole_call"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> outcomes.Score:
        reads = ReadTracker(record, self.required_tool_names())
        try:
            score = await asyncio.wait_for(
                run_in_thread(lambda: self._score(record, reads)), _LONGEST_S
            )
        except TimeoutError:
            raise CallFaultError(f'The metric "{self.name}" ran for over {_LONGEST_S} s.') from None
        return error_score(gap) if (gap := reads.find_evidence_gap()) else score

    def _score(self, record: CallRecord, reads: ReadTracker) -> outcomes.Score:
        with translate_user_errors(f'The metric "{self.name}"'):
            score = self.check(_watched(build_conversation(record), reads))
        if not isinstance(score, Score):
            raise CallFaultError(f"check() gave {type(score).__name__}, not a Score.")
        numbers = {turn.number for turn in record.turns}
        return outcomes.Score(
            status=score.status,
            reason=score.reason,
            value=score.value,
            evidence=tuple(number for number in score.evidence if number in numbers),
        )


def _watched(call: Conversation, reads: ReadTracker) -> Conversation:
    """A copy of a conversation that reports each field that is read."""

    class Watched(Conversation):
        def __getattribute__(self, name: str) -> Any:
            reads.record_call_read(name)
            return super().__getattribute__(name)

    return Watched(**vars(call))
