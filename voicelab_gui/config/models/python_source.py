"""A field type that names the user's Python code, which is checked without being run."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo, WithJsonSchema

from voicelab_gui.config.models.base import (
    FieldProblem,
    make_field_error,
    resolve_existing_file,
)
from voicelab_gui.util.text import suggest_closest


def _resolve_file_or_module(source: Any, info: ValidationInfo) -> Path | str:
    if str(source).endswith(".py"):
        return resolve_existing_file(source, info)
    if not isinstance(source, str) or not re.fullmatch(r"\w+(\.\w+)*", source):
        raise make_field_error(
            "is neither a .py file nor a module name.",
            "Write a path such as agent.py, or a module such as my_app.agent.",
        )
    return source


PythonSource = Annotated[
    Any,
    AfterValidator(_resolve_file_or_module),
    WithJsonSchema({"type": "string", "format": "path"}),
]


def find_source_problems(source: Path, name: str, field: str) -> Iterator[FieldProblem]:
    """Yield a problem if the Python file `source` cannot be parsed, or does not define `name`.

    `field` is the key of the project file's setting in which `name` is written. If `name` is not
    defined, the problem points to that setting.
    """
    try:
        code = source.read_bytes()
        defined = [node.name for node in ast.parse(code).body if hasattr(node, "name")]
    except (SyntaxError, OSError, ValueError, RecursionError) as error:
        yield FieldProblem(
            ("source",),
            f"{source.name} cannot be read: {error}.",
            "Check that the file is readable, valid Python.",
        )
        return
    # The name may be imported or assigned, so it is reported only if it appears nowhere in the
    # file.
    if not re.search(rb"import \*|\b" + re.escape(name.encode()) + rb"\b", code):
        message = f'{source.name} does not define "{name}".'
        yield FieldProblem(
            (field,),
            message,
            suggest_closest(name, defined) or "Add a definition with that name to the Python file.",
        )
