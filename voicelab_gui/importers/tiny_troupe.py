"""Reads TinyTroupe's agent files, fragments and saved agents as personas."""

from typing import Any

from voicelab_gui.core.problems import Place, quoted
from voicelab_gui.importers.importer import Source
from voicelab_gui.importers.shapes import field_of, key_in, keys_of, plain_key, records_in

_HOLDERS = ("persona", "_persona", "_configuration")
_FACTS = ("age", "gender", "nationality", "residence", "country_of_residence", "education")
_MARKS = {*_FACTS, "occupation", "personality", "personality_traits"}
_OWN_FIELDS = {"name", "style", "occupation", "occupation_description", "personality_traits"}


def _type(record: Any) -> str:
    written = field_of(record, "type") or field_of(record, "json_serializable_class_name")
    return str(written).strip().lower()


def _holder(record: Any) -> str:
    return key_in(record, next((key for key in _HOLDERS if key in keys_of(record)), "persona"))


def _is_agent(record: Any) -> bool:
    marks = keys_of(field_of(record, _holder(record))) & _MARKS
    return _type(record) in ("tinyperson", "fragment") or len(marks) >= 2


class TinyTroupeImporter:
    def recognises(self, data: Any) -> bool:
        return any(map(_is_agent, data[:20] if isinstance(data, list) else [data]))

    def convert(self, source: Source) -> None:
        for place, record in records_in(source.data):
            _convert(source, place, record)


def _convert(source: Source, place: Place, record: Any) -> None:
    at = (*place, _holder(record))
    written = field_of(record, _holder(record))
    if not isinstance(written, dict) or not written:
        source.fail(at, 'There is no "persona" object here.', "Describe the person in one.")
        return
    person = {plain_key(key): value for key, value in written.items()}
    name = _words(person.get("name") or field_of(record, "name"))
    if not name and _type(record) != "fragment":
        source.fail((*at, "name"), '"name" is missing.', "Fill it in.")
        return
    job, personality = person.get("occupation"), person.get("personality")
    traits = field_of(personality, "traits") or person.get("personality_traits") or []
    if isinstance(personality, dict):
        person["personality"] = {k: v for k, v in personality.items() if plain_key(k) != "traits"}
    facts = {key: person.get(key) for key in (*_FACTS, "occupation", "occupation_description")}
    # What an agent was doing when it was saved is no part of who it is.
    passing = [key for key in person if key.startswith("current")]
    rest = {key: person[key] for key in person if key not in (*_FACTS, *_OWN_FIELDS, *passing)}
    source.add(
        place,
        "persona",
        name or source.path.name.partition(".")[0].strip() or "Fragment",
        description=_lines(facts),
        role=_words(field_of(job, "title") if isinstance(job, dict) else job),
        traits=[text for _, each in records_in(traits) if (text := _trait(each))],
        style=_words(person.get("style")),
        background=_lines(rest),
    )
    if memories := sorted(key for key in keys_of(record) if key.endswith(("memory", "faculties"))):
        source.warn(place, f"A persona has no place for {quoted(memories)}, so that was left out.")


def _trait(trait: Any) -> str:
    return _words(field_of(trait, "trait") or trait)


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
