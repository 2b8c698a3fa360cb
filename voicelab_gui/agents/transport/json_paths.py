"""Searches an HTTP agent's responses with JMESPath, and tracks which paths have ever matched."""

import re
from typing import Any

_NULL_MARKER = "(null)"
_BEFORE_PROJECTION = re.compile(r".*?(?=\[\*?\]|\[\?|\||[=!]=|\Z)", re.DOTALL)
_HAS_DEFAULT = re.compile(r"\|\|\s*`")


class JsonPathTracker:
    """Searches the JSON responses of one call, and remembers which paths matched a field.

    A path that never matches may be misspelt, so an empty result from it proves nothing.
    """

    def __init__(self) -> None:
        self.matched: set[str] = set()
        """The paths that have matched a field, even if that field was null or empty."""

    def find(self, path: str, document: Any) -> Any:
        """Return the value at `path` in `document`, or None if it has none or `path` is empty."""
        from jmespath import search

        if not path:
            return None
        found = search(path, document)
        if path not in self.matched and (_is_data(found) or _names_a_field(path, document)):
            self.matched.add(path)
        return found


def _is_data(found: Any) -> bool:
    """Return whether the result of a JMESPath search proves that the searched field exists.

    An empty result is no proof. True is no proof either, because a comparison such as `status !=
    'x'` is true even when there is no `status` field.
    """
    return bool(found) and found is not True


def _names_a_field(path: str, document: Any) -> bool:
    """Return whether `path` refers to a field that exists in `document`, even a null field."""
    from jmespath import exceptions, search

    if _HAS_DEFAULT.search(path):  # A default value shows that the field is allowed to be absent.
        return True
    # On a misspelt field, a projection gives an empty list and a comparison gives false.
    # Only the part of the path before them shows whether the field exists.
    start = _BEFORE_PROJECTION.findall(path)[0]
    try:
        found = search(start or "@", _mark_nulls(document))
    except exceptions.JMESPathError:
        return False
    is_compared = path[len(start) :].startswith(("==", "!="))
    return found is not None and (start == path or is_compared or found in ([], _NULL_MARKER))


def _mark_nulls(value: Any) -> Any:
    """Replace each null with a marker, since JMESPath cannot tell null from a missing field."""
    if isinstance(value, dict):
        return {key: _mark_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mark_nulls(item) for item in value]
    return _NULL_MARKER if value is None else value
