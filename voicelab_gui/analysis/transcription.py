"""Compares the transcript of a turn with the words that the speaker actually said."""

import regex

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util import values

# This matches a capitalised word inside a sentence: a name or, in English, a day or a month.
_CAPITALISED = regex.compile(r"(?<![.!?¿¡:]\s*|^\s*)\b\p{Lu}[\p{Ll}\p{M}'’-]+")


def find_comparable_turns(record: CallRecord, speaker: Speaker) -> list[Turn]:
    """Return one speaker's turns whose transcript can be checked against the true words.

    A caller's turn is included only if the agent worked from that transcript, and not from a
    different transcript of its own.
    """
    can_use_voicelab_transcript = speaker == "agent" or record.start_event.agent_is_spoken_for
    return [
        turn
        for turn in record.turns_by(speaker)
        if (can_use_voicelab_transcript or turn.heard_by_agent)
        and turn.intended
        and turn.text
        and turn.heard is not None
        and turn.manner not in ("backchannel", "keys")
    ]


def check_key_values_heard(spoken: str, transcripts: list[str], language: str) -> dict[str, bool]:
    """Check whether speech-to-text caught the numbers, dates, names and the like in `spoken`.

    Returns each such item, mapped to whether any of `transcripts` contains it.
    """
    source = values.parse_text(spoken, language)
    parsed_transcripts = [values.parse_text(text, language) for text in transcripts]
    was_heard: dict[str, bool] = {}
    for term in source.values:
        was_heard[source.quote(term)] = any(
            values.contains_term(transcript, source, term) for transcript in parsed_transcripts
        )
    # German capitalises every noun, so a capital letter does not indicate a name there.
    for name in [] if language.startswith("de") else _CAPITALISED.findall(spoken):
        is_in_value = any(name in value for value in was_heard)
        if not is_in_value and name[:2] not in ("I'", "I’"):
            was_heard[name] = any(values.find_phrase(text, name, language) for text in transcripts)
    return was_heard
