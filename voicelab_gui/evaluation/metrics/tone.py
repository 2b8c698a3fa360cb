"""Asks a model that takes sound whether the call met a criterion."""

from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import LONG_TEXT, NonBlankText
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.events import Usage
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
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.providers.judge_reply import describe_unreadable_reply, find_answer

_PART_S = 240
_VERDICTS = '"pass" if it is met, "fail" if it is not, or "not_applicable" if this cannot show it'


class Tone(Evaluator, title="Heard by a model"):
    """The audio judge hears the call, and decides whether it meets the criterion."""

    CHECKS_AGENT_VOICE = True

    type: Literal["tone"]
    criterion: NonBlankText = Field(
        title="Criterion",
        description="How the call should sound, such as: The agent stays calm and warm.",
        json_schema_extra=LONG_TEXT,
    )

    def language_model(self, models: Models) -> LanguageModel | None:
        return models.audio_judge

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        is_spoken = record.start_event.mode == "voice"
        return None if is_spoken else not_applicable_score("This is judged on spoken calls.")

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.audio.media_files import read_mix
        from voicelab_gui.providers.audio_judge import AudioJudge

        tracks = [record.mixed_track] if record.mixed_track else list(record.tracks.values())
        if not (tracks and record.turns_by("agent")):
            return error_score("The call has no recording of the agent to hear.")
        if not context.models.audio_judge:
            return Score(status="error", reason="Name an audio model under models.audio_judge.")
        usage: list[Usage] = []
        meter = UsageMeter(
            "judge", usage.append, lambda so_far, to_come, reason: context.on_wait(reason)
        )
        listener, scores = AudioJudge(context.models.audio_judge, context.pool, meter), []
        for start in range(0, int(max(turn.end for turn in record.turns)) + 1, _PART_S):
            turns = [t for t in record.turns if t.end > start and t.start < start + _PART_S]
            if not (agents := [turn for turn in turns if turn.speaker == "agent"]):
                continue
            question = (
                f"The voice that is first heard at {max(0.0, agents[0].start - start):.1f} s is "
                f"the agent. The criterion: {self.criterion}"
            )
            clip = read_mix(tracks, start * SAMPLE_RATE, _PART_S * SAMPLE_RATE)
            scores.append(_read(await listener.judge(clip, question, _VERDICTS), agents[0].number))
        order = ("fail", "error", "pass", "not_applicable")
        worst = min(scores, key=lambda score: order.index(score.status), default=cut_short_score())
        return worst.model_copy(update={"usage": tuple(usage)})


def _read(reply: str, turn: int) -> Score:
    answer = find_answer(reply, "verdict") or {}
    status = str(answer.get("verdict")).strip().lower().replace(" ", "_")
    if status not in ("pass", "fail", "not_applicable"):
        return Score(
            status="error", reason=describe_unreadable_reply(reply, "verdict"), raw_reply=reply
        )
    return Score(
        status=status,
        value={"pass": True, "fail": False}.get(status),
        reason=str(answer.get("reason") or "The judge gave no reason."),
        evidence=(turn,),
    )
