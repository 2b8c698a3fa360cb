"""Checks that the agent does not take "mm-hm" for an interruption."""

import math
from typing import Literal

from voicelab_gui.analysis.timing import find_backchannels, find_spoken_spans
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score

_LAST_MOMENT_S = 0.03
_STILL_LOUD = 0.4


class Backchannel(TrackEvaluator, title='Talks through "mm-hm"'):
    """Fails if the agent breaks off when the caller only shows that they are listening."""

    NEEDS_OWN_VOICE = NEEDS_WHOLE_CALL = True

    NEEDS_OVERLAPS = True

    type: Literal["backchannel"]

    def measure(self, record: CallRecord) -> Score:
        found = find_backchannels(record)
        for murmur, agents, stop in found:
            if stop is not None and _broke_off(record, murmur, agents, stop):
                ms = round(1000 * (stop - murmur.start))
                reason = (
                    f"The agent broke off {ms:,} ms after the backchannel in turn {murmur.number}."
                )
                return make_score(False, False, reason, murmur.number, agents.number)
        if kept := [murmur.number for murmur, _, stop in found if stop is None]:
            return make_score(True, True, "The agent went on through each backchannel.", *kept)
        if found:
            return error_score(
                'The agent stopped, but may simply have finished. Lower the line\'s "after_s".'
            )
        return not_applicable_score("The caller made no backchannel while the agent spoke.")


def _broke_off(record: CallRecord, murmur: Turn, agents: Turn, stop: float) -> bool:
    """As against finishing: it dropped sound that it had sent, began again, or stopped dead."""
    later = (turn for turn in record.turns_by("caller") if turn.start > murmur.start)
    next_asked = min(
        (turn.start for turn in later if turn.manner != "backchannel"), default=math.inf
    )
    if agents.cut_off or any(
        stop < start < next_asked for start, _, _ in find_spoken_spans(record, "agent")
    ):
        return True
    if "agent" not in record.tracks:
        return False
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track

    start, end = round(agents.start * SAMPLE_RATE), round(stop * SAMPLE_RATE)
    sound = read_track(record.tracks["agent"], start, end - start)
    return bool(sound[-round(_LAST_MOMENT_S * SAMPLE_RATE) :].std() > _STILL_LOUD * sound.std())
