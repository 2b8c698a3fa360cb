"""Finds and compares the values in a text, whether they are written in digits or in words.

A value is a number, amount, quantity, time, date, code, phone number or address. `tokens` splits a
text, one module for each kind of value recognises it, `parser` collects the results, and `matching`
compares two parsed texts. Other packages import only the names below.
"""

from voicelab_gui.util.values.matching import (
    align_words,
    contains_term,
    find_inside_value,
    find_phrase,
    is_same_text,
    list_spellings,
)
from voicelab_gui.util.values.parser import ParsedText, parse_text
from voicelab_gui.util.values.terms import Term

__all__ = [
    "ParsedText",
    "Term",
    "align_words",
    "contains_term",
    "find_inside_value",
    "find_phrase",
    "is_same_text",
    "list_spellings",
    "parse_text",
]
