"""Checks that the agent does not mistake a backchannel, such as "mm-hm", for an interruption."""

from typing import Literal

from voicelab_gui.analysis.conversation import (
    BACKCHANNEL_WINDOW_S,
    MAX_SENTENCE_PAUSE_S,
    Conversation,
    Interjection,
    get_audible_text,
)
from voicelab_gui.analysis.speech_endings import was_broken_off
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import format_count, format_duration
from voicelab_gui.util.words import split_words

_RESTART_WORDS = 3
"""An agent that resumes with this many words that it has already said is starting again."""


class Backchannel(TrackEvaluator, title='Keeps talking through "mm-hm"'):
    """Fails if the agent stops talking when the caller only says something like "mm-hm"."""

    NEEDS_OWN_VOICE = True
    NEEDS_WHOLE_CALL = True
    NEEDS_OVERLAPS = True

    type: Literal["backchannel"]

    def measure(self, record: CallRecord) -> Score:
        backchannels = Conversation(record).backchannels
        ignored = []
        for backchannel in backchannels:
            turn = backchannel.utterance.turn
            match _judge_reaction(record, backchannel):
                case "stopped":
                    delay = format_duration(backchannel.time_to_stop.duration_ms / 1000)
                    reason = (
                        f"The agent stopped talking {delay} after the caller's backchannel (such "
                        f'as "mm-hm") in turn {turn.number}. It should have kept talking.'
                    )
                    agent_turn = backchannel.over.turn
                    return make_score(False, False, reason, turn.number, agent_turn.number)
                case "kept_talking":
                    ignored.append(turn.number)
        if ignored:
            count = format_count(len(ignored), "backchannel")
            reason = f'The agent kept talking through {count} (such as "mm-hm"), as expected.'
            return make_score(True, True, reason, *dict.fromkeys(ignored))
        if backchannels:
            return error_score(
                "It is unclear whether the agent stopped because of a backchannel (such as "
                '"mm-hm") or had simply finished. If the caller is scripted, lower "after_s" on '
                "the backchannel's line, so that the caller says it earlier."
            )
        return not_applicable_score(
            'The caller made no backchannel (such as "mm-hm") while the agent was speaking.'
        )


def _judge_reaction(
    record: CallRecord, backchannel: Interjection
) -> Literal["stopped", "kept_talking", "unclear"]:
    """Return what the agent did when the caller made a backchannel."""
    speech = backchannel.over
    if speech.end > backchannel.utterance.end + BACKCHANNEL_WINDOW_S:
        return "kept_talking"
    if backchannel.is_cut_by_call_end:
        return "unclear"
    if was_broken_off(record, speech):
        return "stopped"
    if backchannel.resumed is None:
        return "unclear"
    if backchannel.resumed.start - speech.end < MAX_SENTENCE_PAUSE_S:
        return "kept_talking"
    # After a whole sentence, the agent may have finished and then answered the caller's "okay".
    is_whole = get_audible_text(speech).endswith((".", "!", "。"))
    opening = split_words(backchannel.resumed.text)[:_RESTART_WORDS]
    restarts = len(opening) == _RESTART_WORDS and " ".join(opening) in " ".join(
        split_words(speech.text)
    )
    return "unclear" if is_whole and not restarts else "stopped"
