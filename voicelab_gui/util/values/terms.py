"""Defines a term: one word or value in a text, with the canonical forms used to compare it."""

from dataclasses import dataclass
from typing import Literal

TermKind = Literal[
    "word", "number", "ordinal", "amount", "quantity", "time", "date", "code", "phone", "address"
]


@dataclass(frozen=True, slots=True)
class Term:
    """A word or a value, such as a date or a price, parsed from a text for use in searches.

    It spans the tokens from `start` up to `end`. An ambiguous phrase can have several terms.
    """

    kind: TermKind
    start: int
    end: int
    forms: tuple[str, ...]
    """The term's canonical spellings. "Seven thirty" has several, as it may be a time or a number.
    """
    implies: tuple[str, ...] = ()
    """Less specific forms that this term also matches: "March 21, 2027" implies "March 21"."""
    accepts: tuple[str, ...] = ()
    """Other forms that count when searching for this term, such as a national phone number."""
    written_forms: tuple[str, ...] = ()
    """The usual ways to write the term, for regular expressions. If empty, the source is used."""

    def satisfies(self, wanted: "Term") -> bool:
        """Return whether this word or value matches a search for `wanted`.

        For example, "March 21, 2027" matches a search for "March 21", but not the reverse.
        """
        return not {*self.forms, *self.implies}.isdisjoint((*wanted.forms, *wanted.accepts))
