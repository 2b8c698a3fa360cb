"""JSON Schemas for each kind of file. `make schemas` writes them to `schemas/`."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

from voicelab_gui.config.header import KINDS
from voicelab_gui.config.loading import adapter
from voicelab_gui.core.files import json_text, write_atomically


@cache
def schema_of(kind: str) -> dict[str, Any]:
    """Includes the types that other installed packages register."""
    schema = adapter(kind).json_schema()
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": f"Voice Lab {kind}",
        # An object inside another may leave these out; a file may not.
        "required": ["version", "kind", *schema.get("required", [])],
    }


if __name__ == "__main__":
    for name in KINDS:
        write_atomically(Path(sys.argv[1]) / f"{name}.schema.json", json_text(schema_of(name)))
