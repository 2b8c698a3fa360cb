"""Listens again for words that the embedded speech-to-text did not find.

A small Whisper model on a phone line often misspells names, drugs and codes. Their absence from
its transcript therefore proves little. Told what to listen for, it usually recovers them, but it
can also hear a similar code as the expected one. So a second hearing settles nothing by itself:
where the two disagree, the check is an error.
"""

from functools import partial

from voicelab_gui.config.models import EMBEDDED_LISTENERS, SpeechToText
from voicelab_gui.core import values
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.secrets import shortened
from voicelab_gui.core.threads import in_thread
from voicelab_gui.evaluation.evaluator import Bench, cannot_tell
from voicelab_gui.providers.base import unmetered
from voicelab_gui.providers.pool import INSTALL_LOCAL, local_extra_installed

_MARGIN_S = 0.25


async def doubt_about(
    phrase: str, record: CallRecord, speaker: Speaker, bench: Bench
) -> Score | None:
    """The error to give if a phrase that is not in the transcript may have been said after all."""
    models = [used.model for used in record.usage if used.model in EMBEDDED_LISTENERS]
    turns = [turn for turn in record.turns_by(speaker) if turn.heard and not turn.intended]
    if not (models and turns and (track := record.tracks.get(speaker) or record.mixed)):
        return None
    if not local_extra_installed():
        return cannot_tell(f"This needs the embedded speech-to-text again. {INSTALL_LOCAL}.")
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track
    from voicelab_gui.providers.local.listen import LocalTranscriber

    settings = SpeechToText(model=models[0], language=record.opening.language)
    listener = await in_thread(partial(LocalTranscriber, settings, bench.pool.on_progress))
    meter = unmetered("stt")
    for turn in turns:
        start, end = (
            round(SAMPLE_RATE * at) for at in (max(0, turn.start - _MARGIN_S), turn.end + _MARGIN_S)
        )
        again = await listener.transcribe_expecting(
            read_track(track, start, end - start), meter, phrase
        )
        if values.find(again, phrase, record.language):
            reason = (
                f'The {speaker} may have said "{phrase}" in turn {turn.number}. Speech-to-text '
                f'heard "{shortened(turn.text, 200)}", but found it when told to listen for it. '
                'Listen to the turn, or name a stronger model under "models.stt".'
            )
            return Score(status="error", reason=reason, evidence=(turn.number,))
    return None
