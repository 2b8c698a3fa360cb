"""Notices the errors inside a model's stream that litellm skips.

litellm raises for a chunk that has an "error" key. It drops a chunk such as vLLM's
`{"object": "error", "message": "…"}`, and the half answer before it would pass for a whole one.
It has no hook for raw chunks, so the methods that receive them are wrapped on each stream.
"""

import re
from collections.abc import Callable
from typing import Any

_PLAIN_TEXT_DATA = re.compile(r"data: *(?!\[DONE\])[^\s{]")
_FAILED = re.compile(r"error|abort|content_filter|insufficient_system_resource", re.IGNORECASE)


class StreamErrors:
    """Watches one of litellm's streams."""

    def __init__(self, stream: Any) -> None:
        self._message: str | None = None
        source = stream.completion_stream
        readers = (
            (stream, "chunk_creator"),
            (source, "chunk_parser"),
            (source, "_handle_string_chunk"),
        )
        for owner, method in readers:
            if hasattr(owner, method):
                setattr(owner, method, self._watching(getattr(owner, method)))

    def raise_if_any(self) -> None:
        """Raise ValueError if the stream held an error, or gave one as its reason for ending."""
        if self._message:
            raise ValueError(f"its answer broke off ({self._message}).")

    def _watching(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*given: Any, **named: Any) -> Any:
            self._message = self._message or _error_in((*given, *named.values())[0])
            return read(*given, **named)

        return watched


def _error_in(chunk: Any) -> str | None:
    """What a raw line, a parsed chunk or one of the openai package's chunks says went wrong."""
    if isinstance(chunk, str):
        return chunk if _PLAIN_TEXT_DATA.match(chunk) else None
    if not (choices := _field(chunk, "choices")):
        message = _field(chunk, "message") or _field(chunk, "detail")
        return message if isinstance(message, str) else None
    reason = str(_field(choices[0], "finish_reason"))
    return reason if _FAILED.search(reason) else None


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)
