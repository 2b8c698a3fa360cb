"""Asks the judge whether the simulated caller kept to its brief, where rules cannot tell."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, not_applicable_score
from voicelab_gui.evaluation.metrics.judge import TRANSCRIPT_NEEDS, Judge

_CRITERION = """This is about the caller, not the agent. Their whole brief was: {brief}
Answer "fail" only if the caller spoke as the agent would, stated a fact about themselves that is \
not in the brief, or left while the agent was still working towards their goal. Cite only the \
caller's turns where that happened. Giving up on an agent that is wrong, stuck or silent is \
no fault."""


class CallerFidelity(Evaluator, title="Caller keeps to its brief"):
    """The judge checks the simulated caller. If it strayed, the call is invalid, not failed."""

    CHECKS_CALLER = True
    NEEDS_WORDS = True

    type: Literal["caller_fidelity"]
    votes: int = Field(
        1,
        ge=1,
        le=9,
        title="Votes",
        description="The majority decides.",
        json_schema_extra=ADVANCED,
    )

    def estimate_request_count(self, replies: int) -> int:
        return self.votes

    def language_model(self, models: Models) -> LanguageModel:
        return models.judge

    def is_advisory(self, models: Models) -> bool:
        return self.advisory or models.judge.is_embedded

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return TRANSCRIPT_NEEDS

    def score_without_needs(self, record: CallRecord) -> Score | None:
        turns = record.turns_by("caller")
        if not record.start_event.brief.caller_goal or not turns or any(t.by_human for t in turns):
            return not_applicable_score("The caller was not a simulated one.")
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        brief, turns = record.start_event.brief, record.turns_by("caller")
        criterion = _CRITERION.format(brief=brief.caller_notes)
        # Never left for a batch: whether the call is made again depends on it.
        score = await Judge(
            name=self.name, type="judge", criterion=criterion, votes=self.votes
        ).evaluate(record, replace(context, batch=None))
        cited = tuple(turn.number for turn in turns if turn.number in score.evidence)
        if score.status == "fail" and not cited:
            reason = f"The judge blamed the caller, but cited no turn of theirs: {score.reason}"
            return Score(status="error", reason=reason, usage=score.usage)
        return score.model_copy(update={"about_caller": True, "evidence": cited})
