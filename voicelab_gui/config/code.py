"""Naming the user's own Python in a file, and checking that without running it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo, WithJsonSchema

from voicelab_gui.config.base import Finding, existing_file, invalid
from voicelab_gui.core.problems import suggest


def _file_or_module(source: Any, info: ValidationInfo) -> Path | str:
    if str(source).endswith(".py"):
        return existing_file(source, info)
    if not isinstance(source, str) or not re.fullmatch(r"\w+(\.\w+)*", source):
        raise invalid("This is neither a .py file nor a module.", "Write agent.py or my_app.agent.")
    return source


Source = Annotated[
    Any, AfterValidator(_file_or_module), WithJsonSchema({"type": "string", "format": "path"})
]


def code_findings(source: Path, name: str, field: str) -> Iterator[Finding]:
    """`field` is the one that holds `name`, which the file must define."""
    try:
        code = source.read_bytes()
        defined = [node.name for node in ast.parse(code).body if hasattr(node, "name")]
    except (SyntaxError, OSError, ValueError, RecursionError) as error:
        yield Finding(("source",), f"{source.name} cannot be read: {error}.", "Fix the file.")
        return
    # It may be imported or assigned, so only a name that appears nowhere is surely wrong.
    if not re.search(rb"import \*|\b" + re.escape(name.encode()) + rb"\b", code):
        message = f'{source.name} defines no "{name}".'
        yield Finding((field,), message, suggest(name, defined) or "Define it.")
