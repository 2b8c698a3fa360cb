"""The `tone` metric, in which an AI model listens to a call and judges how it sounds."""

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
from voicelab_gui.providers.judge_reply import describe_unreadable_reply, find_answer

_CLIP_S = 240
"""A long call is judged in clips of this many seconds, and gets the score of its worst clip."""
_VERDICTS = '"pass" if it is met, "fail" if it is not, or "not_applicable" if this cannot show it'


class Tone(Evaluator, title="Tone judged by an audio model"):
    """An audio model listens to the recording and decides whether the call meets the criterion."""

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
        if record.start_event.mode != "voice":
            return not_applicable_score("This metric applies only to voice calls.")
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.audio.media_files import read_mix
        from voicelab_gui.providers.audio_judge import AudioJudge

        tracks = [record.mixed_track] if record.mixed_track else list(record.tracks.values())
        if not (tracks and record.turns_by("agent")):
            return error_score(
                "The call has no recording of the agent, so its tone cannot be judged."
            )
        if not context.models.audio_judge:
            return error_score(
                "No AI model is set to listen to the recording and judge its tone. "
                'Set "models.audio_judge" in the suite.'
            )
        usage: list[Usage] = []
        meter = context.make_judge_meter(usage)
        judge = AudioJudge(context.models.audio_judge, context.pool, meter)
        scores = []
        for start in range(0, int(max(turn.end for turn in record.turns)) + 1, _CLIP_S):
            turns = [
                turn for turn in record.turns if turn.end > start and turn.start < start + _CLIP_S
            ]
            if not (agent_turns := [turn for turn in turns if turn.speaker == "agent"]):
                continue
            first_heard_s = max(0.0, agent_turns[0].start - start)
            question = (
                f"The voice that is first heard at {first_heard_s:.1f} s is "
                f"the agent. The criterion: {self.criterion}"
            )
            clip = read_mix(tracks, start * SAMPLE_RATE, _CLIP_S * SAMPLE_RATE)
            reply = await judge.judge(clip, question, _VERDICTS)
            scores.append(_parse_reply(reply, agent_turns[0].number))
        order = ("fail", "error", "pass", "not_applicable")
        worst = min(scores, key=lambda score: order.index(score.status), default=cut_short_score())
        return worst.model_copy(update={"usage": tuple(usage)})


def _parse_reply(reply: str, turn: int) -> Score:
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
