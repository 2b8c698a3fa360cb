"""Prepares a call's transcript for the judge. All metrics that judge a transcript use this."""

import json
from datetime import date
from typing import Any

from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.evidence import (
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    WordsRequirement,
    has_hidden_tool_text,
)
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, ToolCall, Turn
from voicelab_gui.evaluation.evaluator import Evaluator, error_score
from voicelab_gui.util.secrets import redact


class TranscriptEvaluator(Evaluator):
    """The base class of metrics that have a language model (the judge) read the whole transcript.

    If the judge is a small model that runs on this machine, the scores are advisory: they are
    shown, but cannot fail the call.
    """

    NEEDS_WORDS = True

    def language_model(self, models: Models) -> LanguageModel:
        return models.judge

    def is_advisory(self, models: Models) -> bool:
        return self.advisory or models.judge.is_embedded

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", WordsRequirement("agent"), WordsRequirement("caller")]


def score_if_unreadable(record: CallRecord) -> Score | None:
    """Return an error score if the transcript is unfit to judge, as when the agent said nothing.

    Returns None if the transcript can be sent to the judge.
    """
    if not any(turn.text for turn in record.turns_by("agent")):
        return error_score("The agent said no words, so the judge has nothing to read.")
    if has_hidden_tool_text(record):
        return error_score(HIDDEN_TEXT_MESSAGE)
    return None


def describe_call_context(record: CallRecord) -> list[str]:
    """Return sentences that give the judge the call's date and the facts that the agent was given.

    The judge needs them to understand words such as "tomorrow".
    """
    start = record.start_event
    lines = []
    if start.date:
        lines.append(f"The call was made on {date.fromisoformat(start.date):%A} {start.date}.")
    if context := start.brief.agent_context:
        facts = json.dumps(redact(context), ensure_ascii=False)
        lines.append(
            f"The agent was given these facts. Any current date among them stands: {facts}"
        )
    return lines


def serialise_transcript_entry(entry: Turn | ToolCall) -> dict[str, Any]:
    """Return a turn or tool call as the JSON object that the judge sees in the transcript."""
    if isinstance(entry, Turn):
        return {"turn": entry.number, "speaker": entry.speaker, "text": entry.text}
    return {"agent_used_tool": entry.name, "arguments": entry.arguments, "result": entry.result}
