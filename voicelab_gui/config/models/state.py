"""A state that is written in place, or kept in a file of its own."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.core.errors import InputError


def read_state(written: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """A copy of its own for each caller. Raises InputError."""
    state = read_data_file(file).data if file else copy.deepcopy(written)
    if not isinstance(state, dict):
        raise InputError(f"{file} holds no object, which a state must be.")
    return state


def find_state_problems(
    field: str, file: Path | None, written: dict[str, Any]
) -> Iterator[FieldProblem]:
    if file and written:
        yield FieldProblem((field,), "A state is also written out here.", "Keep one of the two.")
    elif file:
        try:
            read_state({}, file)
        except InputError as error:
            yield FieldProblem((field,), str(error), "")
