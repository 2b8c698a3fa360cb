"""Reads the data of the fake back end behind mocked tools, from a file or from inline JSON."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.core.errors import InputError


def read_state(written: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """Return the data of a mocked back end: the contents of `file`, or a copy of `written`.

    `written` is the data given inline in the project file. It is used if `file` is None.

    Raises InputError if the file cannot be read or does not contain an object.
    """
    state = read_data_file(file).data if file else copy.deepcopy(written)
    if not isinstance(state, dict):
        raise InputError(f"The state file {file} must contain one JSON or YAML object.")
    return state


def find_state_problems(
    field: str, file: Path | None, written: dict[str, Any]
) -> Iterator[FieldProblem]:
    """Yield a problem if the state (the data that mocks read and change) cannot be loaded.

    That happens if `file` is invalid, or if the state is given both in `file` and inline in
    `written`.
    """
    if file and written:
        yield FieldProblem(
            (field,),
            "The mock back end's state is given both as a file and inline.",
            "Remove either the state file or the inline state.",
        )
    elif file:
        try:
            read_state({}, file)
        except InputError as error:
            yield FieldProblem((field,), str(error), "")
