"""Imports personas from PersonaHub, a public data set of one-sentence descriptions of people."""

import textwrap
from itertools import islice
from typing import Any

from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.models import get_field, get_normalised_keys, iter_records

MAX_PERSONAS = 1000
_MAX_NAME_LENGTH = 60


def _get_description(record: Any) -> Any:
    key = "input_persona" if "input_persona" in get_normalised_keys(record) else "persona"
    return get_field(record, key)


class PersonaHubImporter:
    """Imports caller personas from PersonaHub, a public data set that describes people.

    Each distinct description becomes one persona.
    """

    def recognises(self, data: Any) -> bool:
        if get_normalised_keys(data) & {"agent", "system_prompt", "type", "goal"}:
            return False
        return any(
            isinstance(_get_description(record), str)
            for _, record in islice(iter_records(data), 20)
        )

    def convert(self, source: ImportSource) -> None:
        imported: set[str] = set()
        for place, record in iter_records(source.data):
            text = _get_description(record)
            if len(imported) == MAX_PERSONAS:
                source.warn(
                    place,
                    f"Only the first {MAX_PERSONAS:,} personas were imported. "
                    "This line and the lines after it were skipped.",
                    "To import more, copy their lines into a separate file and import that file.",
                )
                return
            if text is not None and not isinstance(text, str):
                message = "The persona must be text."
                source.fail((*place, "persona"), message, "Put the value in double quotes.")
            elif not text or not (text := text.strip()):
                message = 'This record has no "persona" text, so it was skipped.'
                source.warn(place, message, 'Describe the person under "persona".')
            elif text not in imported:
                imported.add(text)
                name = textwrap.shorten(text, _MAX_NAME_LENGTH, placeholder="…").strip("…")
                source.add_document(
                    place, "persona", name or text[:_MAX_NAME_LENGTH], description=text
                )
