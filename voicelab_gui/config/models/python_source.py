"""Naming the user's own Python in a file, and checking that without running it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo, WithJsonSchema

from voicelab_gui.config.models.base import (
    FieldProblem,
    make_validation_error,
    resolve_existing_file,
)
from voicelab_gui.util.text import suggest_closest


def _file_or_module(source: Any, info: ValidationInfo) -> Path | str:
    if str(source).endswith(".py"):
        return resolve_existing_file(source, info)
    if not isinstance(source, str) or not re.fullmatch(r"\w+(\.\w+)*", source):
        raise make_validation_error(
            "This is neither a .py file nor a module.", "Write agent.py or my_app.agent."
        )
    return source


PythonSource = Annotated[
    Any, AfterValidator(_file_or_module), WithJsonSchema({"type": "string", "format": "path"})
]


def find_source_problems(source: Path, name: str, field: str) -> Iterator[FieldProblem]:
    """`field` is the one that holds `name`, which the file must define."""
    try:
        code = source.read_bytes()
        defined = [node.name for node in ast.parse(code).body if hasattr(node, "name")]
    except (SyntaxError, OSError, ValueError, RecursionError) as error:
        yield FieldProblem(("source",), f"{source.name} cannot be read: {error}.", "Fix the file.")
        return
    # It may be imported or assigned, so only a name that appears nowhere is surely wrong.
    if not re.search(rb"import \*|\b" + re.escape(name.encode()) + rb"\b", code):
        message = f'{source.name} defines no "{name}".'
        yield FieldProblem((field,), message, suggest_closest(name, defined) or "Define it.")
