"""Parses the minus sign of a value, written as a hyphen or as a word."""

from typing import NamedTuple

from voicelab_gui.util.values.tokens import Tokens

_BEFORE_A_SIGN = {
    *("", "is", "was", "be", "of", "to", "at", "s", "now", "about", "around", "currently"),
    *("reach", "reaches", "hit", "shows", "and", "or", "by", "as"),
}


class Sign(NamedTuple):
    """The sign of a value, as 1 or -1, and the token position after the sign."""

    factor: int
    end: int


def read_sign(tokens: Tokens, at: int) -> Sign:
    """Parse the sign of the value that starts at a position. A value with no sign is positive."""
    if is_sign_word(tokens, at):
        return Sign(-1, at + 1)
    gap = tokens[at].gap.removesuffix(".")
    # A hyphen is a minus sign only if it touches the value and not the word before it.
    is_negative = gap.endswith("-") and (gap[-2:-1] in (" ", "\n", "(", ":", "=") or at == 0)
    return Sign(-1 if is_negative and not tokens[at].is_letters else 1, at)


def is_sign_word(tokens: Tokens, at: int) -> bool:
    """Return whether the word at a position is a minus sign. In "$50 minus $10" it may not be."""
    word = tokens.word(at)
    is_minus = word == "minus" and tokens.word_before(at) in _BEFORE_A_SIGN
    return (word == "negative" or is_minus) and tokens[at + 1].gap == " "
