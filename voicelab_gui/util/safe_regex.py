"""Runs regular expressions from project files, with limits on their size and running time."""

import unicodedata

import regex

from voicelab_gui.core.errors import InputError
from voicelab_gui.util.text import format_duration

MAX_SEARCH_S = 1
MAX_PATTERN_CHARACTERS = 100_000
"""The maximum length of a pattern after counts such as {1000} are expanded, as in compiling."""

_PATTERN_TOKEN = regex.compile(
    r"\\.|\[\^?\]?(?:\\.|[^\]\\\[])*+\]|\{(\d{1,20})(?:,\d*)?\}|.", regex.DOTALL
)


def search_pattern(pattern: str, text: str, *, ignore_case: bool = False) -> str | None:
    """Return the first match of a regular expression in `text`, or None if there is no match.

    Accented letters match however they are encoded. Raises InputError if the pattern is invalid,
    too large or too slow.
    """
    pattern, text = unicodedata.normalize("NFC", pattern), unicodedata.normalize("NFC", text)
    excerpt = pattern if len(pattern) <= 60 else f"{pattern[:60]}…"
    if _is_too_large(pattern):
        raise InputError(
            f"The pattern {excerpt} is over {MAX_PATTERN_CHARACTERS:,} characters long once its "
            "repeat counts are expanded. Use + or * instead of a large count."
        )
    try:
        match = regex.search(pattern, text, regex.I if ignore_case else 0, timeout=MAX_SEARCH_S)
    except (regex.error, RecursionError) as error:
        raise InputError(
            f"{excerpt} is not a valid regular expression: {error}. Correct it."
        ) from None
    except TimeoutError:
        raise InputError(
            f"The regular expression {excerpt} "
            f"ran for over {format_duration(MAX_SEARCH_S, exact=True)}. "
            "Look for a repeat inside a repeat, such as (a+)+, and simplify it."
        ) from None
    return match[0] if match else None


def _is_too_large(pattern: str) -> bool:
    """Return whether a pattern is too long when repeats are written out, as "aaa" for "a{3}"."""
    group_sizes = [0]  # This stack holds the size so far of each open group.
    last_item_size = 0
    for token in _PATTERN_TOKEN.finditer(pattern[: MAX_PATTERN_CHARACTERS + 1]):
        if token[0] == "(":
            group_sizes.append(0)
        elif token[0] == ")" and len(group_sizes) > 1:
            last_item_size = group_sizes.pop()
            group_sizes[-1] += last_item_size
        elif token[1]:
            group_sizes[-1] += last_item_size * max(0, int(token[1]) - 1)
        else:
            last_item_size = 1
            group_sizes[-1] += 1
        if group_sizes[-1] > MAX_PATTERN_CHARACTERS:
            return True
    return len(pattern) > MAX_PATTERN_CHARACTERS
