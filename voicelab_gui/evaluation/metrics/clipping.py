"""Checks that the agent's audio is not so loud that it distorts."""

from collections import Counter
from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import find_spoken_spans
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score

_CLIPPING_LEVEL = 0.96
"""A sample this loud counts as clipped. It is a little under the maximum that μ-law can carry."""


class Clipping(TrackEvaluator, title="No audio clipping"):
    """Fails if too much of the agent's speech is clipped, that is, so loud that it distorts."""

    CHECKS_AGENT_VOICE = True
    IS_TIMING = False
    NEEDS_OWN_VOICE = True

    type: Literal["clipping"]
    max_percent: float = Field(
        0.1,
        ge=0,
        le=100,
        title="Limit (%)",
        description="The highest percentage of the agent's audio samples that may be clipped.",
    )

    def measure(self, record: CallRecord) -> Score:
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.audio.tracks import read_track

        clipped: Counter[int] = Counter()
        sample_count = 0
        spans = find_spoken_spans(record, "agent") if "agent" in record.tracks else []
        for start, end, turn in spans:
            audio = read_track(
                record.tracks["agent"],
                round(start * SAMPLE_RATE),
                round((end - start) * SAMPLE_RATE),
            )
            clipped[turn.number] += int((abs(audio) >= _CLIPPING_LEVEL).sum())
            sample_count += len(audio)
        if not sample_count and record.turns_by("agent"):
            return error_score(
                "The recording has no separate track for the agent. Record a channel for each side."
            )
        if not sample_count:
            return not_applicable_score("The agent did not speak.")
        percent = round(100 * clipped.total() / sample_count, 3)
        reason = (
            f"{percent:g}% of the agent's speech is clipped; the limit is {self.max_percent:g}%."
        )
        worst_turns = [turn for turn, count in clipped.most_common(3) if count]
        return make_score(percent <= self.max_percent, percent, reason, *worst_turns)
