"""Writing CSV for a spreadsheet."""

import csv
import io
from collections.abc import Iterable


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte-order mark, without which Excel would not take it for UTF-8."""
    text = io.StringIO(newline="")
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _inert(value: object) -> object:
    """A spreadsheet would run text that looks like a formula."""
    if not isinstance(value, str):
        return value
    return (
        "'" * (value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r")))
        + value
    )
