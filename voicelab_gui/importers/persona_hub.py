"""Reads PersonaHub's files: one sentence about one person on each line."""

import textwrap
from itertools import islice
from typing import Any

from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.importers.common.models import get_field, get_normalised_keys, iter_records

MAX_PERSONAS = 1000
_LONGEST_NAME = 60


def _description(record: Any) -> Any:
    return get_field(
        record, "input_persona" if "input_persona" in get_normalised_keys(record) else "persona"
    )


class PersonaHubImporter:
    def recognises(self, data: Any) -> bool:
        if get_normalised_keys(data) & {"agent", "system_prompt", "type", "goal"}:
            return False
        return any(
            isinstance(_description(each), str) for _, each in islice(iter_records(data), 20)
        )

    def convert(self, source: ImportSource) -> None:
        seen: set[str] = set()
        for place, record in iter_records(source.data):
            text = _description(record)
            if len(seen) == MAX_PERSONAS:
                source.warn(
                    place,
                    f"Only the first {MAX_PERSONAS:,} personas are imported, which end here.",
                    "To take others, copy their lines into a file of their own and import that.",
                )
                return
            if text is not None and not isinstance(text, str):
                source.fail((*place, "persona"), "This should be text.", "Put it in double quotes.")
            elif not text or not (text := text.strip()):
                source.warn(place, 'This has no "persona", and was left out.', "Fill it in.")
            elif text not in seen:
                seen.add(text)
                name = textwrap.shorten(text, _LONGEST_NAME, placeholder="…").strip("…")
                source.add_document(
                    place, "persona", name or text[:_LONGEST_NAME], description=text
                )
