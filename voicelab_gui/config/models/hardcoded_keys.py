"""Finds API keys written in project files, which would leak into stored runs and exports."""

import re
from collections.abc import Iterator
from typing import Any

from voicelab_gui.config.models.base import FieldProblem
from voicelab_gui.config.models.placeholders import iter_strings
from voicelab_gui.core.problems import KeyPath, Severity
from voicelab_gui.util.secrets import looks_like_key, remove_api_keys

USE_ENV_ADVICE = (
    "Put the key in an environment variable or a .env file, and write {{env.NAME}} here."
)
# This does not match every name that ends in "key" or "token", because settings such as routing_key
# and page_token are not secrets.
_KEY_NAME = re.compile(
    r"key|token|auth|pwd|.*((api|access|secret|private|subscription).?key"
    r"|(access|auth|api|bearer|refresh).?token|secret|passw(or)?d|authorization|credentials?)",
    re.IGNORECASE,
)


def find_hardcoded_keys(
    settings: Any, fix: str, place: KeyPath = (), severity: Severity = "error"
) -> Iterator[FieldProblem]:
    """Yield a problem for each string in `settings` that appears to be an API key.

    A string counts if it has the format of a known provider's key. It also counts if it looks
    random and is stored under a name such as "api_key".
    """
    for text_place, text in iter_strings(settings, place):
        name = next((step for step in reversed(text_place[1:]) if isinstance(step, str)), "")
        is_named_as_key = _KEY_NAME.fullmatch(name) and "{{" not in text and looks_like_key(text)
        if is_named_as_key or remove_api_keys(text) != text:
            yield FieldProblem(
                text_place,
                "This value looks like an API key, which must not be written in project files.",
                fix,
                severity,
            )
