"""Checks that the agent's sound is not so loud that it distorts."""

from collections import Counter
from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import find_spoken_spans
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score

_FULL_SCALE = 0.96
"""A little under the loudest that μ-law can carry."""


class Clipping(TrackEvaluator, title="No clipping"):
    """Fails if too much of the agent's speech is at full scale."""

    CHECKS_AGENT_VOICE = True
    IS_TIMING = False
    NEEDS_OWN_VOICE = True

    type: Literal["clipping"]
    max_percent: float = Field(
        0.1, ge=0, le=100, title="At most (%)", description="Of its samples."
    )

    def measure(self, record: CallRecord) -> Score:
        from voicelab_gui.audio.frames import SAMPLE_RATE
        from voicelab_gui.audio.tracks import read_track

        clipped: Counter[int] = Counter()
        samples = 0
        for start, end, turn in (
            find_spoken_spans(record, "agent") if "agent" in record.tracks else ()
        ):
            sound = read_track(
                record.tracks["agent"],
                round(start * SAMPLE_RATE),
                round((end - start) * SAMPLE_RATE),
            )
            clipped[turn.number] += int((abs(sound) >= _FULL_SCALE).sum())
            samples += len(sound)
        if not samples and record.turns_by("agent"):
            return error_score("The agent has no track of its own. Record a channel for each side.")
        if not samples:
            return not_applicable_score("There is no sound of the agent's.")
        share = round(100 * clipped.total() / samples, 3)
        reason = f"{share:g}% of the agent's speech is clipped; the limit is {self.max_percent:g}%."
        return make_score(
            share <= self.max_percent,
            share,
            reason,
            *(turn for turn, _ in (+clipped).most_common(3)),
        )
