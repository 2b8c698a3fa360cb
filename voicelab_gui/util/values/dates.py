"""Parses dates, such as "March 21st", "the twenty-first of March 2027", "2027-03-21" or "3/21"."""

import calendar
from collections.abc import Iterator
from dataclasses import replace

from voicelab_gui.util.values.amounts import read_amount
from voicelab_gui.util.values.numbers import (
    ParsedNumber,
    format_ordinal,
    read_below_hundred,
    read_number,
    read_two_digits,
    read_whole_number,
)
from voicelab_gui.util.values.plain_words import is_before_noun
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.times import read_time
from voicelab_gui.util.values.tokens import Tokens

_MONTH_NAMES = """
    january february march april may june july august september october november december
""".split()
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES, 1) for spelling in (name, name[:3])
} | {"sept": 9}
_SUBJECT_PRONOUNS = {"i", "you", "we", "they", "he", "she", "it", "that", "this", "who"}
_LEAP_YEAR = 2000


def read_date(tokens: Tokens, at: int) -> list[Term]:
    """Parse an unambiguous date, such as "March 21st", that starts at token `at`.

    Returns the date followed by its parts, such as the month, or an empty list if there is no date.
    """
    if tokens.word(at) == "the" and tokens[at + 1].gap == " ":
        terms = _read_day_first(tokens, at + 1)
        article = Term("word", at, at + 1, ("the",))
        return [replace(terms[0], start=at), article, *terms] if terms else []
    return (
        _read_month_first(tokens, at) or _read_day_first(tokens, at) or _read_in_digits(tokens, at)
    )


def read_possible_dates(tokens: Tokens, at: int) -> Iterator[Term]:
    """Yield the date or month that ambiguous text could mean.

    For example, "1/2" could be a date as well as a fraction, and "Mar" could be March.
    """
    if (number := read_number(tokens, at)) and number.value < 1 and tokens[at + 1].gap == "/":
        yield from _read_in_digits(tokens, at, may_be_fraction=True)[:1]
    if (month := _read_month(tokens, at)) and tokens[at].raw[0].isupper():
        yield Term("word", at, at + 1, (_MONTH_NAMES[month - 1],))


def read_day_in_same_month(tokens: Tokens, day: Term, date: Term) -> Term | None:
    """Parse a day that takes its month from a nearby date, such as the "22" in "March 21 or 22"."""
    number = read_whole_number(tokens, day.start)
    if not number or number.end != day.end or day.kind not in ("number", "ordinal"):
        return None
    if is_before_noun(tokens, day.end) and day.kind == "number":
        return None
    year, month, _ = date.forms[0].rsplit("-", 2)
    terms = _make_date_terms(
        day.start, day.end, int(month), int(number.value), int(year) if year.isdigit() else None
    )
    return terms[0] if terms else None


def _make_date_terms(start: int, end: int, month: int, day: int, year: int | None) -> list[Term]:
    """Return a one-item list with the date as a `Term`, or [] for a date such as 30 February."""
    is_real = 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year or _LEAP_YEAR, month)[1]
    if not is_real:
        return []
    name = f"{_MONTH_NAMES[month - 1].title()} {day}"
    in_any_year = f"--{month:02}-{day:02}"
    if year is None:
        return [Term("date", start, end, (in_any_year,), written_forms=(name,))]
    form = f"{year}-{month:02}-{day:02}"
    written = (f"{name}, {year}", form, f"{month:02}/{day:02}/{year}")
    return [Term("date", start, end, (form,), (in_any_year,), written_forms=written)]


def _read_month(tokens: Tokens, at: int) -> int | None:
    """Return the number of the month named at token `at`, or None, as for the verb "may"."""
    is_verb = tokens[at].raw in ("may", "march") and tokens.word_before(at) in _SUBJECT_PRONOUNS
    is_first = (tokens[at].raw, tokens.next_word(at + 1)) == ("may", "first")
    is_verb |= is_first and is_before_noun(tokens, at + 2) and not _read_year(tokens, at + 2)
    return None if is_verb else _MONTHS.get(tokens.word(at))


def _read_day(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse a day of the month, unless the number is the start of a time or an amount."""
    day = read_whole_number(tokens, at)
    if not day or not 1 <= day.value <= 31:
        return None
    others = (*read_amount(tokens, at)[:1], *read_time(tokens, at)[:1])
    is_longer = any(other.end > day.end for other in others)
    # "March 21 in the morning" is a date, although "21 in the morning" parses as a time.
    return None if is_longer and tokens.next_word(day.end) not in ("in", "at", "this") else day


def _read_year(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse a year, such as "2027", "two thousand and five" or "nineteen eighty-five"."""
    century = (
        read_whole_number(tokens, at) if tokens[at].is_digits else read_below_hundred(tokens, at)
    )
    if century and century.value in (19, 20) and (rest := read_two_digits(tokens, century.end)):
        return ParsedNumber(100 * century.value + rest.value, rest.end)
    year = read_whole_number(tokens, at)
    if not year or not 1900 <= year.value <= 2100:
        return None
    return year if all(term.kind == "number" for term in read_amount(tokens, at)[:1]) else None


def _add_year(tokens: Tokens, start: int, end: int, month: int, day: int) -> list[Term]:
    """Build a date from a parsed month and day, adding the year if one follows token `end`.

    Returns the date and any year as separately searchable items, or [] for an impossible date.
    """
    at = end + 1 if tokens.next_word(end) == "of" else end
    year = _read_year(tokens, at) if tokens[at].gap in (" ", ", ", ",", "-", ". ", "., ") else None
    if not year or (tokens[at].gap == ". " and tokens.word(at - 1) in _MONTH_NAMES):
        return _make_date_terms(start, end, month, day, None)
    terms = _make_date_terms(start, year.end, month, day, int(year.value))
    return [*terms, Term("number", at, year.end, (str(year.value),))] if terms else []


def _add_parts(
    terms: list[Term], month: int, month_at: int, day: ParsedNumber, day_at: int
) -> list[Term]:
    """Add a parsed date's month and day to `terms`, so that "March" is found in "March 21"."""
    if not terms:
        return []
    return [
        *terms,
        Term("word", month_at, month_at + 1, (_MONTH_NAMES[month - 1],)),
        Term("ordinal", day_at, day.end, (f"day {day.value}",), (format_ordinal(int(day.value)),)),
    ]


def _read_month_first(tokens: Tokens, at: int) -> list[Term]:
    if not (month := _read_month(tokens, at)):
        return []
    is_short = tokens.word(at) not in _MONTH_NAMES
    if tokens[at + 1].gap not in ((" ", ". ", ".", "-") if is_short else (" ",)):
        return []
    start = at + 2 if tokens.word(at + 1) == "the" else at + 1
    # "March twenty twenty-seven" has no day, but "March twenty, twenty twenty-seven" has a day.
    day = _read_day(tokens, start)
    if not day or (_read_year(tokens, start) and not _read_year(tokens, day.end)):
        return []
    terms = _add_year(tokens, at, day.end, month, int(day.value))
    return _add_parts(terms, month, at, day, start)


def _read_day_first(tokens: Tokens, at: int) -> list[Term]:
    day = read_whole_number(tokens, at)
    if not day or not 1 <= day.value <= 31:
        return []
    has_of = tokens.next_word(day.end) == "of"
    month_at = day.end + 1 if has_of else day.end
    month = _read_month(tokens, month_at) if tokens.continues_phrase(month_at) else None
    is_verb = tokens[month_at].raw == "may" and not (has_of or day.is_ordinal)
    if not month or is_verb:
        return []
    year = tokens[month_at + 1]
    if tokens[month_at].gap == year.gap == "-" and year.is_digits and len(year.text) == 2:
        terms = _make_date_terms(
            at, month_at + 2, month, int(day.value), _expand_year(int(year.text))
        )
    elif not has_of and _read_month_first(tokens, month_at):
        return []  # In "a table for 4 March 21st" the month belongs to the day after it.
    else:
        terms = _add_year(tokens, at, month_at + 1, month, int(day.value))
    return _add_parts(terms, month, month_at, day, at)


def _read_in_digits(tokens: Tokens, at: int, *, may_be_fraction: bool = False) -> list[Term]:
    mark = tokens[at + 1].gap
    end = at + 1
    is_inside = tokens[at].gap == mark and tokens[at - 1].is_digits
    if not tokens[at].is_digits or mark not in ("/", "-", ".") or is_inside:
        return []
    while tokens[end].is_digits and tokens[end].gap == mark and end < at + 4:
        end += 1
    parts = [tokens[index].text for index in range(at, end)]
    year: int | None
    match [len(part) for part in parts]:
        case [4, 1 | 2, 1 | 2]:
            year, month, day = map(int, parts)
        case [1 | 2, 1 | 2, 4] | [1 | 2, 1 | 2, 2] if len(parts[2]) == 4 or mark == "/":
            month, day, year = map(int, parts)
        case [1 | 2, 1 | 2] if mark == "/":
            number = read_number(tokens, at)
            if (number and number.end == end and not may_be_fraction) or parts == ["24", "7"]:
                return []
            month, day, year = int(parts[0]), int(parts[1]), None
        case _:
            return []
    if len(parts[0]) < 4 and day <= 12 and (month > 12 or not tokens.is_month_first):
        month, day = day, month
    if year is not None and year < 100:
        year = _expand_year(year)
    terms = (
        _make_date_terms(at, end, month, day, year) if year is None or 1900 <= year <= 2100 else []
    )
    return [_add_digit_form(term, "".join(parts)) for term in terms]


def _expand_year(year: int) -> int:
    return year + (2000 if year < 50 else 1900)


def _add_digit_form(date: Term, digits: str) -> Term:
    """Return a copy of a parsed date that also matches its digits, such as 0928 for "09/28"."""
    if len(digits) < 4:
        return date
    return replace(date, implies=(*date.implies, digits), accepts=(f"spelled {digits}",))
