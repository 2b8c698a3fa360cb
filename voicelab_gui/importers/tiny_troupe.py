"""Reads TinyTroupe's agent files, fragments and saved agents as personas."""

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

_HOLDERS = ("persona", "_persona", "_configuration")
_FACTS = ("age", "gender", "nationality", "residence", "country_of_residence", "education")
_MARKS = {*_FACTS, "occupation", "personality", "personality_traits"}
_OWN_FIELDS = {"name", "style", "occupation", "occupation_description", "personality_traits"}


def _type(record: Any) -> str:
    written = get_field(record, "type") or get_field(record, "json_serializable_class_name")
    return str(written).strip().lower()


def _holder(record: Any) -> str:
    return find_key(
        record, next((key for key in _HOLDERS if key in get_normalised_keys(record)), "persona")
    )


def _is_agent(record: Any) -> bool:
    marks = get_normalised_keys(get_field(record, _holder(record))) & _MARKS
    return _type(record) in ("tinyperson", "fragment") or len(marks) >= 2


class TinyTroupeImporter:
    def recognises(self, data: Any) -> bool:
        return any(map(_is_agent, data[:20] if isinstance(data, list) else [data]))

    def convert(self, source: ImportSource) -> None:
        for place, record in iter_records(source.data):
            _convert(source, place, record)


def _convert(source: ImportSource, place: KeyPath, record: Any) -> None:
    at = (*place, _holder(record))
    written = get_field(record, _holder(record))
    if not isinstance(written, dict) or not written:
        source.fail(at, 'There is no "persona" object here.', "Describe the person in one.")
        return
    person = {normalise_key(key): value for key, value in written.items()}
    name = _words(person.get("name") or get_field(record, "name"))
    if not name and _type(record) != "fragment":
        source.fail((*at, "name"), '"name" is missing.', "Fill it in.")
        return
    job, personality = person.get("occupation"), person.get("personality")
    traits = get_field(personality, "traits") or person.get("personality_traits") or []
    if isinstance(personality, dict):
        person["personality"] = {
            k: v for k, v in personality.items() if normalise_key(k) != "traits"
        }
    facts = {key: person.get(key) for key in (*_FACTS, "occupation", "occupation_description")}
    # What an agent was doing when it was saved is no part of who it is.
    passing = [key for key in person if key.startswith("current")]
    rest = {key: person[key] for key in person if key not in (*_FACTS, *_OWN_FIELDS, *passing)}
    source.add_document(
        place,
        "persona",
        name or source.path.name.partition(".")[0].strip() or "Fragment",
        description=_lines(facts),
        role=_words(get_field(job, "title") if isinstance(job, dict) else job),
        traits=[text for _, each in iter_records(traits) if (text := _trait(each))],
        style=_words(person.get("style")),
        background=_lines(rest),
    )
    if memories := sorted(
        key for key in get_normalised_keys(record) if key.endswith(("memory", "faculties"))
    ):
        source.warn(
            place, f"A persona has no place for {quote_names(memories)}, so that was left out."
        )


def _trait(trait: Any) -> str:
    return _words(get_field(trait, "trait") or trait)


def _lines(fields: dict[str, Any]) -> str:
    texts = {key.replace("_", " ").capitalize(): _words(value) for key, value in fields.items()}
    return "\n".join(f"{label}: {text}" for label, text in texts.items() if text)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        parts = {key.replace("_", " "): _words(item) for key, item in value.items()}
        return "; ".join(f"{key}: {text.rstrip('.')}" for key, text in parts.items() if text)
    if isinstance(value, list):
        return "; ".join(text.rstrip(".") for text in map(_words, value) if text)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
