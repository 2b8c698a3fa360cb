"""Keeps keys out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# Shorter values are placeholders such as "none", and hiding them would garble transcripts.
_SHORTEST_SECRET = 8
_secrets: set[str] = set()

Model = TypeVar("Model", bound=BaseModel)


def learn_secrets(variables: Iterable[str] = ()) -> None:
    """Hide the values of `variables`, and of any variable whose name suggests a key."""
    names = [*variables, *filter(_SECRET_NAME.search, os.environ)]
    values = (os.environ.get(name, "").strip() for name in names)
    _secrets.update(value for value in values if len(value) >= _SHORTEST_SECRET)


def scrub(value: Any) -> Any:
    """`value` with keys hidden, and with any half of a surrogate pair made writable."""
    if isinstance(value, str):
        for secret in _secrets:
            value = value.replace(secret, "[hidden]")
        return value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {scrub(key): scrub(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(scrub, value))
    return value


def scrubbed(model: Model) -> Model:
    fields = model.model_dump()
    clean = scrub(fields)
    return model if clean == fields else model.model_validate(clean)
