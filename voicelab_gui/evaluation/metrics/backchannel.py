"""Checks that the agent does not mistake a backchannel, such as "mm-hm", for an interruption."""

import math
from typing import Literal

from voicelab_gui.analysis.timing import find_backchannels, find_spoken_spans
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import format_count, format_duration

# Speech ended abruptly if its last 30 ms are still over 40% as loud as the turn as a whole.
_TAIL_S = 0.03
_ABRUPT_TAIL_LOUDNESS = 0.4


class Backchannel(TrackEvaluator, title='Keeps talking through "mm-hm"'):
    """Fails if the agent stops talking when the caller only says something like "mm-hm"."""

    NEEDS_OWN_VOICE = True
    NEEDS_WHOLE_CALL = True
    NEEDS_OVERLAPS = True

    type: Literal["backchannel"]

    def measure(self, record: CallRecord) -> Score:
        backchannels = find_backchannels(record)
        for backchannel, agent_turn, stop in backchannels:
            if stop is not None and _stopped_early(record, backchannel, agent_turn, stop):
                delay = format_duration(stop - backchannel.start)
                reason = (
                    f"The agent stopped talking {delay} after the caller's backchannel (such as "
                    f'"mm-hm") in turn {backchannel.number}. It should have kept talking.'
                )
                return make_score(False, False, reason, backchannel.number, agent_turn.number)
        if ignored := [turn.number for turn, _, stop in backchannels if stop is None]:
            count = format_count(len(ignored), "backchannel")
            reason = f'The agent kept talking through {count} (such as "mm-hm"), as expected.'
            return make_score(True, True, reason, *ignored)
        if backchannels:
            return error_score(
                "It is unclear whether the agent stopped because of a backchannel (such as "
                '"mm-hm") or had simply finished. To make the caller say it earlier, lower '
                '"after_s" on that line of the script.'
            )
        return not_applicable_score(
            'The caller made no backchannel (such as "mm-hm") while the agent was speaking.'
        )


def _stopped_early(record: CallRecord, backchannel: Turn, agent_turn: Turn, stop: float) -> bool:
    """Return whether the agent broke off its turn at time `stop`, rather than finishing it.

    It broke off if it discarded audio that it had sent, resumed unprompted, or ended abruptly.
    """
    later = (turn for turn in record.turns_by("caller") if turn.start > backchannel.start)
    next_caller_start = min(
        (turn.start for turn in later if turn.manner != "backchannel"), default=math.inf
    )
    if agent_turn.cut_off or any(
        stop < start < next_caller_start for start, _, _ in find_spoken_spans(record, "agent")
    ):
        return True
    if "agent" not in record.tracks:
        return False
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track

    start, end = round(agent_turn.start * SAMPLE_RATE), round(stop * SAMPLE_RATE)
    audio = read_track(record.tracks["agent"], start, end - start)
    tail = audio[-round(_TAIL_S * SAMPLE_RATE) :]
    return bool(tail.std() > _ABRUPT_TAIL_LOUDNESS * audio.std())
