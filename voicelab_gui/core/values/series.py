"""Reads ranges and lists, whose items share a unit, month or half of the day: "3 to 5 days"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from voicelab_gui.core.values import amounts, dates, times
from voicelab_gui.core.values.terms import Term
from voicelab_gui.core.values.tokens import Tokens

_RANGE_WORDS = ("to", "through", "until", "till")
_LINKS = (*_RANGE_WORDS, "and", "or", "the")


def read_series(tokens: Tokens, main: Sequence[Term]) -> Iterator[Term]:
    """Give each value in a range or list what it shares with its neighbour."""
    items = [term for term in main if term.kind != "word" or tokens.word(term.start) not in _LINKS]
    meant: Term | None = None
    """What the later neighbour was taken for, since the "AM" of a list comes only at its end."""
    for first, last in reversed(list(pairwise(items))):
        later, meant = meant or last, None
        if "word" in (first.kind, last.kind) or last.start - first.end > 2:
            continue
        link, gap = tokens.word(first.end) if last.start > first.end else "", tokens[first.end].gap
        is_between = link == "and" and tokens.word(first.start - 1) == "between"
        is_range = link in _RANGE_WORDS or is_between or gap.strip() in ("-", "—")
        if not (is_range or (link in ("and", "or") and gap in (" ", ", ")) or gap == ", "):
            continue
        # In "table 4, 7 PM" the number is not an hour.
        is_alike = (
            is_range or link == "or" or first.kind in ("time", "ordinal") or later is not last
        )
        if later.kind == "time" and is_alike:
            meant = times.start_of_range(tokens, first.start, first.end, later)
        elif later.kind == "date" and is_alike:
            meant = dates.in_same_month(tokens, first, later)
        elif first.kind == "date" and (is_range or link or last.kind == "ordinal"):
            yield from filter(None, [dates.in_same_month(tokens, last, first)])
        elif first.kind == "number" and is_range:
            meant = next(iter(amounts.start_of_range(tokens, first, last)), None)
        elif first.kind == "amount" and last.kind == "number" and is_range and not link:
            symbol = first.forms[0].partition(" ")[2]
            yield Term("amount", last.start, last.end, (f"{last.forms[0]} {symbol}",))
        readings = [first, meant] if meant else [first]
        yield from readings
        if link in _RANGE_WORDS:  # "3 to 5" is read like "3-5".
            yield from (replace(each, end=each.end + 1) for each in readings)
