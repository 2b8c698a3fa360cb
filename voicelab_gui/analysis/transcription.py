"""Compares what was heard with what was said."""

import regex

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util import values

# A capital that does not begin a sentence: names, and in English days and months.
_CAPITALISED = regex.compile(r"(?<![.!?¿¡:]\s*|^\s*)\b\p{Lu}[\p{Ll}\p{M}'’-]+")


def find_comparable_turns(record: CallRecord, speaker: Speaker) -> list[Turn]:
    """The turns for which both the speaker's own words and a transcription are known."""
    ours_counts = speaker == "agent" or record.start_event.agent_is_spoken_for
    return [
        turn
        for turn in record.turns_by(speaker)
        if (ours_counts or turn.heard_by_agent)
        and turn.intended
        and turn.text
        and turn.heard is not None
        and turn.manner not in ("backchannel", "keys")
    ]


def check_key_values_heard(said: str, heard: list[str], language: str) -> dict[str, bool]:
    """Find the values and names in `said`, and whether each is in any of the `heard` texts."""
    source = values.parse_text(said, language)
    readings = [values.parse_text(text, language) for text in heard]
    found: dict[str, bool] = {}
    for term in source.values:
        found[source.quote(term)] = any(
            values.contains_term(each, source, term) for each in readings
        )
    # German gives every noun a capital.
    for name in [] if language.startswith("de") else _CAPITALISED.findall(said):
        is_in_value = any(name in value for value in found)
        if not is_in_value and name[:2] not in ("I'", "I’"):
            found[name] = any(values.find_phrase(text, name, language) for text in heard)
    return found
