"""Tells whether the agent broke off in mid-speech, or had finished what it was saying."""

from voicelab_gui.analysis import phrases
from voicelab_gui.analysis.conversation import get_audible_text
from voicelab_gui.analysis.utterances import Utterance
from voicelab_gui.core.record import CallRecord

# Speech ended abruptly if its last 30 ms are still over 40% as loud as the utterance as a whole.
_TAIL_S = 0.03
_ABRUPT_TAIL_LOUDNESS = 0.4


def was_broken_off(record: CallRecord, utterance: Utterance) -> bool:
    """Return whether there is evidence that the agent stopped before finishing an utterance.

    Any one of these is evidence: the agent cancelled audio that it had already sent, its words end
    in mid-sentence, or its audio ends abruptly without fading.
    """
    turn = utterance.turn
    if turn.cut_off or phrases.is_broken_off(get_audible_text(utterance)):
        return True
    if "agent" not in record.tracks:
        return False
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track

    start, end = round(utterance.start * SAMPLE_RATE), round(utterance.end * SAMPLE_RATE)
    audio = read_track(record.tracks["agent"], start, end - start)
    tail = audio[-round(_TAIL_S * SAMPLE_RATE) :]
    return bool(tail.std() > _ABRUPT_TAIL_LOUDNESS * audio.std())
