"""Converts a loaded document back to JSON, with the documents that it refers to written inline."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.base import Config, Document
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.variable_rows import serialize_rows
from voicelab_gui.config.parsing.header import FORMAT_VERSION

_HEADER_FIELDS = {"schema_address", "version", "kind"}


def to_inline_json(document: Document, format_path: Callable[[Path], str]) -> dict[str, Any]:
    """Return a document as JSON data that contains only the fields which were set.

    Documents that it refers to are written inline. `format_path` gives the text to write for the
    path of any other file, such as a recording.
    """

    def dump(value: Any) -> Any:
        if isinstance(value, Config):
            set_fields = value.model_fields_set - _HEADER_FIELDS
            fields = {name: field for name, field in value if name in set_fields}
            if isinstance(value, Scenario) and value.variables:
                fields["variables"] = serialize_rows(value.variables)
            return {name: dump(field) for name, field in fields.items()}
        if isinstance(value, list):
            return [dump(item) for item in value]
        if isinstance(value, float) and value.is_integer():
            return int(value)
        return format_path(value) if isinstance(value, Path) else value

    return {"version": FORMAT_VERSION, "kind": document.KIND, **dump(document)}
