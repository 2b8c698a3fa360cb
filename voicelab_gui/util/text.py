"""Formats numbers, durations, names and paths for messages."""

import difflib
from collections.abc import Iterable
from pathlib import Path


def format_duration(seconds: float, *, exact: bool = False) -> str:
    """Return a length of time as users read it: "449 ms", "2.5 s", "3 min 20 s" or "1 h 5 min".

    `exact` keeps every millisecond. Use it for a limit and the value that is compared with it,
    so that the two never look equal when they are not.
    """
    milliseconds = round(seconds * 1000)
    if milliseconds < 0:
        return f"-{format_duration(-seconds, exact=exact)}"
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    if not exact:
        milliseconds = round(1000 * round(seconds, 1 if seconds < 60 else 0))
    minutes, milliseconds = divmod(milliseconds, 60_000)
    hours, minutes = divmod(minutes, 60)
    parts = {"h": hours, "min": minutes, "s": milliseconds / 1000 if exact or not hours else 0}
    return " ".join(f"{amount:g} {unit}" for unit, amount in parts.items() if amount)


def format_timestamp(seconds: float, decimals: int = 0) -> str:
    """Return a position in a call or recording, such as "1:05", or "1:05.3" with one decimal."""
    rounded = round(seconds, decimals)
    minutes, remainder = divmod(abs(rounded), 60)
    sign = "-" if rounded < 0 else ""
    width = decimals + 3 if decimals else 2
    return f"{sign}{minutes:.0f}:{remainder:0{width}.{decimals}f}"


def shorten_path(path: Path) -> str:
    """Return a path relative to the working folder if it is inside it, or else unchanged."""
    working_folder = Path.cwd()
    return str(path.relative_to(working_folder) if path.is_relative_to(working_folder) else path)


def format_count(number: int, noun: str) -> str:
    """Return a number with a noun that takes "s" in the plural: "1 call" or "1,200 calls"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quote_names(names: Iterable[object]) -> str:
    """Return the names in double quotes, separated by commas."""
    return ", ".join(f'"{name}"' for name in names)


def find_closest_name(name: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `name` is probably a misspelling of. Letter case is ignored."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else None


def suggest_closest(word: object, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the choice closest to a misspelt name.

    If no choice is close, the sentence lists all the choices. With no choices, it is empty.
    """
    names = list(dict.fromkeys(choices))
    if (closest := find_closest_name(str(word), names)) is not None:
        return f'Did you mean "{closest}"?'
    return f"Use one of {quote_names(names)}." if names else ""
