"""Generates the JSON Schema of each kind of file. `make schemas` writes them to `schemas/`."""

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
    """Generate the JSON Schema for files of `kind`, including the types that plug-ins add."""
    return _generate_cached(kind, get_runtime_kinds())


@cache
def _generate_cached(kind: str, runtime_kinds: tuple[type, ...]) -> dict[str, Any]:
    """Generate and cache the JSON Schema for one kind of project file, such as "suite".

    `runtime_kinds` holds the registered plug-in classes. It serves only as part of the cache key,
    so that the schema is generated again after a new class is registered.
    """
    schema = get_type_adapter(kind).json_schema()
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": f"Voice Lab {kind}",
        # "version" and "kind" are optional in an inline object, but required in a file.
        "required": ["version", "kind", *schema.get("required", [])],
    }


def load_schema(kind: str) -> dict[str, Any]:
    """Return the JSON Schema for files of `kind`.

    Generating a schema is slow, so the schema that ships with Voice Lab is used unless a plug-in
    adds a type.
    """
    return generate_schema(kind) if has_plug_ins() else _read_shipped_schema(kind)


@cache
def _read_shipped_schema(kind: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((SCHEMAS_DIR / f"{kind}.schema.json").read_bytes())
    return schema


if __name__ == "__main__":
    for name in DOCUMENT_KINDS:
        write_atomically(
            Path(sys.argv[1]) / f"{name}.schema.json", format_json(generate_schema(name))
        )
