"""Finds and compares the values in a text, whether they are written or spoken.

A value is a number, amount, quantity, time, date, code, phone number or address. `tokens` splits
a text, a module for each kind of value reads it, `reading` collects the results, and `matching`
compares two readings. Other packages import the names below.
"""

from voicelab_gui.core.values.matching import (
    aligned_words,
    find,
    find_inside,
    find_term,
    is_same,
    spellings,
)
from voicelab_gui.core.values.reading import Reading, read
from voicelab_gui.core.values.terms import Term

__all__ = [
    "Reading",
    "Term",
    "aligned_words",
    "find",
    "find_inside",
    "find_term",
    "is_same",
    "read",
    "spellings",
]
