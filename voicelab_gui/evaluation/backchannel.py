"""Checks that the agent does not take "mm-hm" for an interruption."""

import math
from typing import Literal

from voicelab_gui.analysis.timing import backchannels, spoken
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.evaluator import cannot_tell, not_applicable
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, scored

_LAST_MOMENT_S = 0.03
_STILL_LOUD = 0.4


class Backchannel(TrackEvaluator, title='Talks through "mm-hm"'):
    """Fails if the agent breaks off when the caller only shows that they are listening."""

    NEEDS_OWN_VOICE = NEEDS_WHOLE_CALL = True

    NEEDS_OVERLAPS = True

    type: Literal["backchannel"]

    def measure(self, record: CallRecord) -> Score:
        found = backchannels(record)
        for murmur, agents, stop in found:
            if stop is not None and _broke_off(record, murmur, agents, stop):
                ms = round(1000 * (stop - murmur.start))
                reason = (
                    f"The agent broke off {ms:,} ms after the backchannel in turn {murmur.number}."
                )
                return scored(False, False, reason, murmur.number, agents.number)
        if kept := [murmur.number for murmur, _, stop in found if stop is None]:
            return scored(True, True, "The agent went on through each backchannel.", *kept)
        if found:
            return cannot_tell(
                'The agent stopped, but may simply have finished. Lower the line\'s "after_s".'
            )
        return not_applicable("The caller made no backchannel while the agent spoke.")


def _broke_off(record: CallRecord, murmur: Turn, agents: Turn, stop: float) -> bool:
    """As against finishing: it dropped sound that it had sent, began again, or stopped dead."""
    later = (turn for turn in record.turns_by("caller") if turn.start > murmur.start)
    next_asked = min(
        (turn.start for turn in later if turn.manner != "backchannel"), default=math.inf
    )
    if agents.cut_off or any(stop < start < next_asked for start, _, _ in spoken(record, "agent")):
        return True
    if "agent" not in record.tracks:
        return False
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track

    start, end = round(agents.start * SAMPLE_RATE), round(stop * SAMPLE_RATE)
    sound = read_track(record.tracks["agent"], start, end - start)
    return bool(sound[-round(_LAST_MOMENT_S * SAMPLE_RATE) :].std() > _STILL_LOUD * sound.std())
