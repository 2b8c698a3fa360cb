"""Follows a connector's JMESPaths, and remembers which of them have ever led anywhere."""

import re
from typing import Any

_NULL = "(null)"
_BEFORE_PROJECTION = re.compile(r".*?(?=\[\*?\]|\[\?|\||[=!]=|\Z)", re.DOTALL)
_HAS_DEFAULT = re.compile(r"\|\|\s*`")


class PathFinder:
    """Searches the answers of one call."""

    def __init__(self) -> None:
        self.matched: set[str] = set()
        """The paths that have named a field, even one that was null or empty."""

    def find(self, path: str, document: Any) -> Any:
        """What is at a path. An empty path finds nothing."""
        from jmespath import search

        found = search(path, document) if path else None
        if (
            path
            and path not in self.matched
            and (_is_data(found) or _names_a_field(path, document))
        ):
            self.matched.add(path)
        return found


def _is_data(found: Any) -> bool:
    """Whether a result came from the answer. True may come from comparing a missing field."""
    return bool(found) and found is not True


def _names_a_field(path: str, document: Any) -> bool:
    from jmespath import exceptions, search

    if _HAS_DEFAULT.search(path):  # Its author knows that the field may be absent.
        return True
    # Over a misspelt field, a projection gives an empty list and a comparison gives false.
    # Only the start of the path can tell.
    start = _BEFORE_PROJECTION.findall(path)[0]
    try:
        found = search(start or "@", _with_nulls_marked(document))
    except exceptions.JMESPathError:
        return False
    is_compared = path[len(start) :].startswith(("==", "!="))
    return found is not None and (start == path or is_compared or found in ([], _NULL))


def _with_nulls_marked(value: Any) -> Any:
    """JMESPath gives null both for a field that is null and for one that is missing."""
    if isinstance(value, dict):
        return {key: _with_nulls_marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls_marked(item) for item in value]
    return _NULL if value is None else value
