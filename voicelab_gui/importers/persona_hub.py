"""Reads PersonaHub's files: one sentence about one person on each line."""

import textwrap
from itertools import islice
from typing import Any

from voicelab_gui.importers.importer import Source
from voicelab_gui.importers.shapes import field_of, keys_of, records_in

MOST_PERSONAS = 1000
_LONGEST_NAME = 60


def _description(record: Any) -> Any:
    return field_of(record, "input_persona" if "input_persona" in keys_of(record) else "persona")


class PersonaHubImporter:
    def recognises(self, data: Any) -> bool:
        if keys_of(data) & {"agent", "system_prompt", "type", "goal"}:
            return False
        return any(isinstance(_description(each), str) for _, each in islice(records_in(data), 20))

    def convert(self, source: Source) -> None:
        seen: set[str] = set()
        for place, record in records_in(source.data):
            text = _description(record)
            if len(seen) == MOST_PERSONAS:
                source.warn(
                    place,
                    f"Only the first {MOST_PERSONAS:,} personas are imported, which end here.",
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
                source.add(place, "persona", name or text[:_LONGEST_NAME], description=text)
