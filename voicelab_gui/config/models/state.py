"""Reads the state of mocked tools, which is either written inline or stored in a separate file."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.core.errors import InputError


def read_state(written: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """Return the state in `file`, or a deep copy of `written` if there is no file.

    Raises InputError if the file cannot be read or does not contain an object.
    """
    state = read_data_file(file).data if file else copy.deepcopy(written)
    if not isinstance(state, dict):
        raise InputError(f"The state file {file} must contain one JSON or YAML object.")
    return state


def find_state_problems(
    field: str, file: Path | None, written: dict[str, Any]
) -> Iterator[FieldProblem]:
    """Yield a problem if a state is given both inline and as a file, or if its file is invalid."""
    if file and written:
        yield FieldProblem(
            (field,), "The state is given both as a file and inline.", "Remove one of the two."
        )
    elif file:
        try:
            read_state({}, file)
        except InputError as error:
            yield FieldProblem((field,), str(error), "")
