"""Finds keys that are written out in a project's files, where runs and exports would copy them."""

import re
from collections.abc import Iterator
from typing import Any

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.config.models.placeholders import iter_strings
from voicelab_gui.core.problems import KeyPath, Severity
from voicelab_gui.util.secrets import looks_like_key, remove_api_keys

USE_ENV_ADVICE = "Put it in the environment or a .env file, and write {{env.NAME}} here."
# Not every name that ends in "key" or "token": routing_key and page_token hold no secret.
_KEY_NAME = re.compile(
    r"key|token|auth|pwd|.*((api|access|secret|private|subscription).?key"
    r"|(access|auth|api|bearer|refresh).?token|secret|passw(or)?d|authorization|credentials?)",
    re.IGNORECASE,
)


def find_hardcoded_keys(
    settings: Any, fix: str, place: KeyPath = (), severity: Severity = "error"
) -> Iterator[FieldProblem]:
    """A finding for each provider's key, and for each key-like value under a key's name."""
    for at, text in iter_strings(settings, place):
        name = next((step for step in reversed(at[1:]) if isinstance(step, str)), "")
        is_named = _KEY_NAME.fullmatch(name) and "{{" not in text and looks_like_key(text)
        if is_named or remove_api_keys(text) != text:
            yield FieldProblem(
                at, "Keys do not belong in files, and this looks like one.", fix, severity
            )
