"""Asks the judge whether the simulated caller followed its instructions."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import EvaluatorContext, not_applicable_score
from voicelab_gui.evaluation.judge_input import TranscriptEvaluator
from voicelab_gui.evaluation.metrics.judge import Judge

_CRITERION = """This is about the caller, not the agent. Their whole brief was: {brief}
Answer "fail" only if the caller spoke as the agent would, stated a fact about themselves that is \
not in the brief, or left while the agent was still working towards their goal. Cite only the \
caller's turns where that happened. Giving up on an agent that is wrong, stuck or silent is \
no fault."""


class CallerFidelity(TranscriptEvaluator, title="Caller follows its instructions"):
    """Marks the call invalid if the judge finds the simulated caller ignored its instructions."""

    CHECKS_CALLER = True

    type: Literal["caller_fidelity"]
    votes: int = Field(
        1,
        ge=1,
        le=9,
        title="Votes",
        description=(
            "The judge is asked this many times, and the majority answer is used. A tie gives an "
            "error score."
        ),
        json_schema_extra=ADVANCED,
    )

    def estimate_request_count(self, replies: int) -> int:
        return self.votes

    def score_without_needs(self, record: CallRecord) -> Score | None:
        turns = record.turns_by("caller")
        has_human_turn = any(turn.by_human for turn in turns)
        if not record.start_event.brief.caller_goal or not turns or has_human_turn:
            return not_applicable_score(
                "This metric applies only when a language model takes all the caller's turns."
            )
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        criterion = _CRITERION.format(brief=record.start_event.brief.caller_notes)
        judge = Judge(name=self.name, type="judge", criterion=criterion, votes=self.votes)
        # This score cannot wait for a batch, because it decides whether the call is made again.
        score = await judge.evaluate(record, replace(context, batch=None))
        turns = record.turns_by("caller")
        cited = tuple(turn.number for turn in turns if turn.number in score.evidence)
        if score.status == "fail" and not cited:
            reason = (
                "The judge said that the caller ignored its instructions, but cited none of the "
                f"caller's turns: {score.reason}"
            )
            return Score(status="error", reason=reason, usage=score.usage)
        return score.model_copy(update={"about_caller": True, "evidence": cited})
