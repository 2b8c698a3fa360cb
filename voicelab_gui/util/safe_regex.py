"""Regular expressions from users' files, within limits of size and time."""

import unicodedata

import regex

from voicelab_gui.core.errors import InputError

MAX_SEARCH_S = 1
MAX_PATTERN_CHARACTERS = 100_000
"""In characters, once repeats such as {1000} are written out, as compiling does."""

_PART = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\\[])*+\]|\{(\d{1,20})(?:,\d*)?\}|.", regex.DOTALL)


def search_pattern(pattern: str, text: str, *, ignore_case: bool = False) -> str | None:
    """The first match, however either side encodes its accents. Raises InputError."""
    pattern, text = unicodedata.normalize("NFC", pattern), unicodedata.normalize("NFC", text)
    shown = pattern if len(pattern) <= 60 else f"{pattern[:60]}…"
    if _is_too_large(pattern):
        raise InputError(
            f"The pattern {shown} is over {MAX_PATTERN_CHARACTERS:,} characters long, with its repeats "
            "written out. Use + or * in place of a large count."
        )
    try:
        found = regex.search(pattern, text, regex.I if ignore_case else 0, timeout=MAX_SEARCH_S)
    except (regex.error, RecursionError) as error:
        raise InputError(f"{shown} is not a pattern: {error}. Correct it.") from None
    except TimeoutError:
        raise InputError(
            f"The pattern {shown} ran for over {MAX_SEARCH_S} s. "
            "Look for a repeat inside a repeat, such as (a+)+, and simplify it."
        ) from None
    return found[0] if found else None


def _is_too_large(pattern: str) -> bool:
    groups, last = [0], 0
    """The size so far of each open group, and of what a count would repeat."""
    for part in _PART.finditer(pattern[: MAX_PATTERN_CHARACTERS + 1]):
        if part[0] == "(":
            groups.append(0)
        elif part[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif part[1]:
            groups[-1] += last * max(0, int(part[1]) - 1)
        else:
            last = 1
            groups[-1] += 1
        if groups[-1] > MAX_PATTERN_CHARACTERS:
            return True
    return len(pattern) > MAX_PATTERN_CHARACTERS
