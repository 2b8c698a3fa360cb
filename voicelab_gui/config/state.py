"""A state that is written in place, or kept in a file of its own."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.base import Finding
from voicelab_gui.config.syntax import read_data
from voicelab_gui.core.errors import InputError


def read_state(written: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """A copy of its own for each caller. Raises InputError."""
    state = read_data(file).data if file else copy.deepcopy(written)
    if not isinstance(state, dict):
        raise InputError(f"{file} holds no object, which a state must be.")
    return state


def state_findings(field: str, file: Path | None, written: dict[str, Any]) -> Iterator[Finding]:
    if file and written:
        yield Finding((field,), "A state is also written out here.", "Keep one of the two.")
    elif file:
        try:
            read_state({}, file)
        except InputError as error:
            yield Finding((field,), str(error), "")
