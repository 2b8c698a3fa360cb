"""Formats numbers, durations, names and paths for messages."""

import difflib
from collections.abc import Iterable
from pathlib import Path


def format_duration(seconds: float, *, exact: bool = False) -> str:
    """Return a length of time as users read it: "449 ms", "2.5 s", "3 min 20 s" or "1 h 5 min".

    `exact` keeps every millisecond. Use it for a limit and the value that is compared with it,
    so that the two never look equal when they are not.
    """
    if (milliseconds := round(seconds * 1000)) < 0:
        return f"-{format_duration(-seconds, exact=exact)}"
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    rounded = round(seconds, 3 if exact else 1 if seconds < 60 else 0)
    minutes, rest = divmod(rounded, 60)
    hours, minutes = divmod(minutes, 60)
    parts = {"h": hours, "min": minutes, "s": round(rest, 3) if exact or not hours else 0}
    return " ".join(f"{amount:g} {unit}" for unit, amount in parts.items() if amount)


def format_timestamp(seconds: float, decimals: int = 0) -> str:
    """Return a position in a call or recording, such as "1:05", or "1:05.3" with one decimal."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"


def shorten_path(path: Path) -> str:
    """`path` relative to the working folder when it lies inside it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quote_names(names: Iterable[object]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def suggest_closest(word: object, choices: Iterable[str]) -> str:
    """Advice for a misspelt name: the nearest choice, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=0.7)
    if near:
        return f'Did you mean "{by_lower_case[near[0]]}"?'
    return f"Use one of {quote_names(by_lower_case.values())}." if by_lower_case else ""
