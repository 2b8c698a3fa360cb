"""From a resolved model back to JSON, with everything written inline."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.base import Config, Document
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.variable_rows import serialize_rows
from voicelab_gui.config.parsing.header import FORMAT_VERSION

_FILE_HEADER = {"schema_address", "version", "kind"}


def to_inline_json(document: Document, format_path: Callable[[Path], str]) -> dict[str, Any]:
    """Only the fields that were set. `name_file` says how to write each file's path."""

    def dump(value: Any) -> Any:
        if isinstance(value, Config):
            written = value.model_fields_set - _FILE_HEADER
            fields = {name: field for name, field in value if name in written}
            if isinstance(value, Scenario) and value.variables:
                fields["variables"] = serialize_rows(value.variables)
            return {name: dump(field) for name, field in fields.items()}
        if isinstance(value, list):
            return [dump(item) for item in value]
        if isinstance(value, float) and value.is_integer():
            return int(value)
        return format_path(value) if isinstance(value, Path) else value

    return {"version": FORMAT_VERSION, "kind": document.KIND, **dump(document)}
