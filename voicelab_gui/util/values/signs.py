"""Parses the minus sign of a value, written as a hyphen or as a word."""

from typing import NamedTuple

from voicelab_gui.util.values.numbers import read_number
from voicelab_gui.util.values.tokens import Tokens
from voicelab_gui.util.values.units import CENTS, CURRENCIES, UNITS

_BEFORE_A_SUBTRACTION = {
    *"""
        amount bill cost credit deposit fare fee payment price purchase refund subtotal total value
        everything back full refunded returned
    """.split()
}
"""The words after which "minus" may subtract, as in "a full refund minus $10"."""
_MAX_VALUE_TOKENS = 4
_OPENING_MARKS = "\"'“‘[{"


class Sign(NamedTuple):
    """The sign of a value, as 1 or -1, and the token position after the sign."""

    factor: int
    end: int


def read_sign(tokens: Tokens, at: int) -> Sign:
    """Parse the sign of the value that starts at a position. A value with no sign is positive."""
    if is_sign_word(tokens, at):
        return Sign(-1, at + 1)
    return Sign(-1 if _has_minus_symbol(tokens, at) else 1, at)


def is_sign_word(tokens: Tokens, at: int) -> bool:
    """Return whether the word at a position makes the value after it negative.

    "Minus" does so unless it could be a subtraction, as in "$50 minus $10".
    """
    word = tokens.word(at)
    if word not in ("minus", "negative") or tokens[at + 1].gap != " ":
        return False
    return word == "negative" or not _may_be_subtraction(tokens, at)


def _has_minus_symbol(tokens: Tokens, at: int) -> bool:
    """Return whether the number at token `at` has a minus sign, as in "-5" but not "3-5"."""
    gap = tokens[at].gap.removesuffix(".")
    if not gap.endswith("-"):
        return False
    if tokens[at].is_letters and not tokens.match_phrase(at, CURRENCIES):
        return False
    return at == 0 or gap[:-1].rstrip(_OPENING_MARKS).endswith((" ", "\n", "(", ":", "="))


def _may_be_subtraction(tokens: Tokens, at: int) -> bool:
    """Return whether the "minus" at a position directly follows something to subtract from."""
    if not (previous := tokens.word_before(at)):
        return False
    if previous in _BEFORE_A_SUBTRACTION:
        return True
    return any(_is_value(tokens, start, at) for start in range(max(0, at - _MAX_VALUE_TOKENS), at))


def _is_value(tokens: Tokens, start: int, end: int) -> bool:
    """Return whether a range of tokens is a number, with or without a currency or unit after it."""
    number = read_number(tokens, start)
    if not number or number.is_ordinal:
        return False
    if number.end == end:
        return True
    has_suffix = tokens.is_attached(number.end) or tokens.word(number.end) == "grand"
    if has_suffix and number.end + 1 == end:
        return True
    units = (tokens.match_phrase(number.end, table) for table in (CURRENCIES, CENTS, UNITS))
    return any(unit and unit[1] == end for unit in units)
