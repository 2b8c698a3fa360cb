"""Keeps keys out of everything that is stored or shown."""

import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# Shorter values are placeholders such as "none", and hiding them would garble transcripts.
_SHORTEST_SECRET = 8
# A CI job's POSTGRES_PASSWORD=password must not change what an agent is seen to say.
_KEY_LIKE = re.compile(r"(?=.*\d)\S{12,}|\S{20,}")
# How the providers' keys look, for text that was never in the environment.
_KNOWN_KEY = re.compile(
    r"(?:\b|(?<=\\[nrt]))(?:sk[-_]|gsk_|xai-|hf_|AIza|pplx-|ghp_|github_pat_)(?=[\w-]*\d)[\w-]{20,}"
    r"|\bAKIA[A-Z0-9]{16}\b",
    re.ASCII,
)
_secrets: set[str] = set()
"""Loop over a copy: a thread that loads the user's code may add to it."""

Model = TypeVar("Model", bound=BaseModel)


def learn_secrets(variables: Iterable[str] = ()) -> None:
    """Hide the values of `variables`, and of any variable whose name suggests a key."""
    named = (os.environ.get(name, "").strip() for name in variables)
    _secrets.update(value for value in named if len(value) >= _SHORTEST_SECRET)
    likely = (value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name))
    _secrets.update(filter(_KEY_LIKE.fullmatch, likely))


def without_keys(text: str, unless_in: str = "") -> str:
    """For text from a file or a form: what looks like a provider's key is taken out."""
    return _KNOWN_KEY.sub(lambda key: key[0] if key[0] in unless_in else "[key left out]", text)


def unfinished_secret(text: str) -> int:
    """How many characters at the end of a stream might turn out to be the start of a key."""
    for secret in _secrets.copy():
        text = text.replace(secret, "\0" * len(secret))
    lengths = (
        length
        for secret in _secrets.copy()
        for length in range(1, min(len(secret), len(text) + 1))
        if text.endswith(secret[:length])
    )
    return max(lengths, default=0)


def scrub(value: Any) -> Any:
    """`value` with keys hidden, and with any half of a surrogate pair made writable."""
    if isinstance(value, str):
        for secret in _secrets.copy():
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
