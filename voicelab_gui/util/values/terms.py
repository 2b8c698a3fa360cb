"""A term: one word or value in a text, with the standard spellings that it is compared by."""

from dataclasses import dataclass
from typing import Literal

TermKind = Literal[
    "word", "number", "ordinal", "amount", "quantity", "time", "date", "code", "phone", "address"
]


@dataclass(frozen=True, slots=True)
class Term:
    """One way to read the tokens from `start` up to `end`."""

    kind: TermKind
    start: int
    end: int
    forms: tuple[str, ...]
    """Its standard spellings. "Seven thirty" has several, as it may be a time or a number."""
    implies: tuple[str, ...] = ()
    """Vaguer forms that saying this also satisfies: "March 21, 2027" implies "March 21"."""
    accepts: tuple[str, ...] = ()
    """Further forms that satisfy a search for this, such as a phone number's national form."""
    written_forms: tuple[str, ...] = ()
    """How people usually write it, for regular expressions. Empty means as it stands."""

    def satisfies(self, wanted: "Term") -> bool:
        """Whether saying this term counts as saying `wanted`."""
        return not {*self.forms, *self.implies}.isdisjoint((*wanted.forms, *wanted.accepts))
