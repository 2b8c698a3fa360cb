"""JSON Schemas for each kind of file. `make schemas` writes them to `schemas/`."""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from voicelab_gui.config.loading.loader import get_type_adapter
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS
from voicelab_gui.config.registry import get_runtime_kinds, has_plug_ins
from voicelab_gui.util.files import SCHEMAS_DIR, format_json, write_atomically


def generate_schema(kind: str) -> dict[str, Any]:
    """Includes the types that plug-ins register."""
    return _generated(kind, get_runtime_kinds())


@cache
def _generated(kind: str, registered_so_far: tuple[type, ...]) -> dict[str, Any]:
    schema = get_type_adapter(kind).json_schema()
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": f"Voice Lab {kind}",
        # An object inside another may leave these out; a file may not.
        "required": ["version", "kind", *schema.get("required", [])],
    }


def load_schema(kind: str) -> dict[str, Any]:
    """The one that ships is the same unless a plug-in adds a type, and is far quicker to get."""
    return generate_schema(kind) if has_plug_ins() else _shipped(kind)


@cache
def _shipped(kind: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS_DIR / f"{kind}.schema.json").read_bytes())
    return schema


if __name__ == "__main__":
    for name in DOCUMENT_KINDS:
        write_atomically(
            Path(sys.argv[1]) / f"{name}.schema.json", format_json(generate_schema(name))
        )
