"""Imports caller personas from TinyTroupe, a library that simulates people.

It reads TinyTroupe's agent files, saved agents and fragments (partial descriptions of a person).
"""

from typing import Any

from voicelab_gui.core.problems import KeyPath
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.models import (
    find_key,
    get_field,
    get_normalised_keys,
    iter_records,
    normalise_key,
)
from voicelab_gui.util.text import quote_names

_PERSONA_KEYS = ("persona", "_persona", "_configuration")
_FACT_KEYS = ("age", "gender", "nationality", "residence", "country_of_residence", "education")
_IDENTIFYING_KEYS = {*_FACT_KEYS, "occupation", "personality", "personality_traits"}
# These keys fill specific fields of the persona. Any other key goes into its background.
_MAPPED_KEYS = {
    *_FACT_KEYS,
    "name",
    "style",
    "occupation",
    "occupation_description",
    "personality_traits",
}


class TinyTroupeImporter:
    """Imports caller personas from the files of TinyTroupe, a library that simulates people.

    Each agent (a simulated person) or fragment (a partial description) becomes one persona.
    """

    def recognises(self, data: Any) -> bool:
        return any(map(_is_agent, data[:20] if isinstance(data, list) else [data]))

    def convert(self, source: ImportSource) -> None:
        for place, record in iter_records(source.data):
            _convert_agent(source, place, record)


def _get_record_type(record: Any) -> str:
    name = get_field(record, "type") or get_field(record, "json_serializable_class_name")
    return str(name).strip().lower()


def _find_persona_key(record: Any) -> str:
    """Return the key that holds the description of a person in an imported record.

    The key is returned with the spelling that the record uses.
    """
    keys = get_normalised_keys(record)
    return find_key(record, next((key for key in _PERSONA_KEYS if key in keys), "persona"))


def _is_agent(record: Any) -> bool:
    keys = get_normalised_keys(get_field(record, _find_persona_key(record)))
    has_agent_type = _get_record_type(record) in ("tinyperson", "fragment")
    return has_agent_type or len(keys & _IDENTIFYING_KEYS) >= 2


def _convert_agent(source: ImportSource, place: KeyPath, record: Any) -> None:
    persona_key = _find_persona_key(record)
    raw_person = get_field(record, persona_key)
    if not isinstance(raw_person, dict) or not raw_person:
        message = 'This agent has no "persona" object.'
        source.fail((*place, persona_key), message, 'Describe the person under "persona".')
        return
    person = {normalise_key(key): value for key, value in raw_person.items()}
    name = _format_value(person.get("name") or get_field(record, "name"))
    if not name and _get_record_type(record) != "fragment":
        source.fail((*place, persona_key, "name"), '"name" is missing.', "Give the person a name.")
        return
    job = person.get("occupation")
    personality = person.get("personality")
    traits = get_field(personality, "traits") or person.get("personality_traits") or []
    if isinstance(personality, dict):
        person["personality"] = {
            key: value for key, value in personality.items() if normalise_key(key) != "traits"
        }
    facts = {key: person.get(key) for key in (*_FACT_KEYS, "occupation", "occupation_description")}
    # Keys that begin with "current" say what the agent was doing when saved, not who it is.
    background = {
        key: value
        for key, value in person.items()
        if key not in _MAPPED_KEYS and not key.startswith("current")
    }
    source.add_document(
        place,
        "persona",
        name or source.path.name.partition(".")[0].strip() or "Fragment",
        description=_format_fields(facts),
        role=_format_value(get_field(job, "title") if isinstance(job, dict) else job),
        traits=[text for _, trait in iter_records(traits) if (text := _format_trait(trait))],
        style=_format_value(person.get("style")),
        background=_format_fields(background),
    )
    if memory_keys := sorted(
        key for key in get_normalised_keys(record) if key.endswith(("memory", "faculties"))
    ):
        names = quote_names(memory_keys)
        source.warn(place, f"A persona cannot store these fields, so they were skipped: {names}.")


def _format_trait(trait: Any) -> str:
    return _format_value(get_field(trait, "trait") or trait)


def _format_fields(fields: dict[str, Any]) -> str:
    """Return one line of the form "Label: text" for each field that is not empty."""
    texts = {
        key.replace("_", " ").capitalize(): _format_value(value) for key, value in fields.items()
    }
    return "\n".join(f"{label}: {text}" for label, text in texts.items() if text)


def _format_value(value: Any) -> str:
    """Return any JSON value as prose, with nested items separated by semicolons."""
    if isinstance(value, dict):
        parts = {key.replace("_", " "): _format_value(item) for key, item in value.items()}
        return "; ".join(f"{key}: {text.rstrip('.')}" for key, text in parts.items() if text)
    if isinstance(value, list):
        return "; ".join(text.rstrip(".") for text in map(_format_value, value) if text)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
