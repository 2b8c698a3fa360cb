"""Generates random values, each with several ways to write and say it.

Number words come from num2words, so they share no code with the reader that they test.
"""

import calendar
import datetime
from dataclasses import dataclass

from hypothesis import strategies as st
from num2words import num2words

DIGITS = "zero one two three four five six seven eight nine".split()
ALPHABET = dict(
    zip(
        "BDFKRTXZ",
        ["bravo", "delta", "foxtrot", "kilo", "romeo", "tango", "x-ray", "zulu"],
        strict=True,
    )
)


@dataclass(frozen=True)
class Value:
    """A value such as a price or a date, with texts that should and should not match it."""

    forms: tuple[str, ...]
    """Ways to write or say the value. The first is how a person would type it in a metric."""
    parts: tuple[str, ...] = ()
    """Fragments of the value and near misses, which must not match the value."""


def in_words(number):
    """Return a number in British words (with "and") and in American words (without)."""
    british = num2words(number)
    return british, british.replace(" and ", " ").replace(",", "").replace("-", " ")


def spelled(characters, zero="zero"):
    """Return a list of the characters, with each digit replaced by its name."""
    names = [zero, *DIGITS[1:]]
    return [names[int(symbol)] if symbol.isdigit() else symbol for symbol in characters]


@st.composite
def numbers(draw):
    number = draw(st.integers(21, 10**9) | st.integers(21, 2000))
    digits = str(number)
    parts = (digits[:-1], digits[1:].lstrip("0") or "0", f"-{number}", f"{number}.5")
    return Value((digits, f"{number:,}", *in_words(number)), parts)


@st.composite
def amounts(draw):
    whole, cents = draw(st.integers(2, 99_999) | st.integers(2, 99)), draw(st.integers(2, 99))
    symbol, unit, small = draw(
        st.sampled_from(
            [("$", "dollars", "cents"), ("£", "pounds", "pence"), ("€", "euros", "cents")]
        )
    )
    sign, minus = draw(st.sampled_from([("", ""), ("-", "minus "), ("−", "negative ")]))
    british, american = in_words(whole)
    forms = (
        f"{sign}{symbol}{whole}.{cents:02}",
        f"{sign}{symbol}{whole:,}.{cents:02}",
        f"{minus}{whole} {unit} and {cents} {small}",
        f"{minus}{british} {unit} and {num2words(cents)} {small}",
        f"{minus}{american} {unit}, {num2words(cents)} {small}",
    )
    parts = (
        f"{sign}{symbol}{whole}",
        f"{cents} {small}",
        f"{sign}{symbol}{whole}{cents:02}",
        f"{'' if sign else '-'}{symbol}{whole}.{cents:02}",
        f"{sign}{whole}.{cents:02}%",
    )
    return Value(forms, parts)


@st.composite
def quantities(draw):
    whole, tenths = draw(st.integers(0, 999)), draw(st.integers(1, 9))
    short, long = draw(
        st.sampled_from(
            [("mg", "milligrams"), ("%", "percent"), ("km", "kilometres"), ("mL", "milliliters")]
        )
    )
    figure = f"{whole}.{tenths}"
    spoken = f"{in_words(whole)[0]} point {DIGITS[tenths]}"
    forms = (
        f"{figure} {short}",
        f"{figure}0{short}",
        f"{figure.lstrip('0')} {long}",
        f"{spoken} {long}",
    )
    return Value(forms, (f"{tenths} {short}", f"{whole} {short}", f"{figure} kg", f"${figure}"))


@st.composite
def digit_strings(draw):
    digits = draw(st.text("0123456789", min_size=4, max_size=16))
    groups = [digits[at : at + 3] for at in range(0, len(digits), 3)]
    forms = (
        digits,
        " ".join(digits),
        "-".join(digits),
        " ".join(spelled(digits)),
        " ".join(spelled(digits, "oh")),
        ", ".join(spelled(digits)),
        ", ".join(" ".join(spelled(group)) for group in groups),
    )
    return Value(forms, (digits[:-1], digits[1:], digits[1:-1], digits + "1"))


@st.composite
def phone_numbers(draw):
    area, line = draw(st.integers(201, 989)), f"{draw(st.integers(0, 9999)):04}"
    groups = (str(area), "555", line)
    forms = (
        f"{area}-555-{line}",
        f"({area}) 555-{line}",
        f"{area}.555.{line}",
        f"+1 {area} 555 {line}",
        f"+1{area}555{line}",
        ", ".join(" ".join(spelled(group, "oh")) for group in groups),
    )
    return Value(forms, (line, f"555-{line}", f"{area}-555"))


@st.composite
def codes(draw):
    letters, digits = (
        st.text(sorted(ALPHABET), min_size=1, max_size=2),
        st.text("23456789", min_size=1, max_size=3),
    )
    code = draw(letters) + draw(digits) + draw(letters)
    forms = (
        code,
        code.lower(),
        " ".join(code),
        "-".join(code),
        ", ".join(spelled(code)),
        " ".join(ALPHABET.get(symbol, symbol) for symbol in spelled(code)),
        ", ".join(
            f"{symbol} as in {ALPHABET[symbol]}" if symbol in ALPHABET else symbol
            for symbol in spelled(code)
        ),
    )
    return Value(forms, (code[:-1], code[1:], code + "B"))


@st.composite
def times(draw):
    hour, minute = draw(st.integers(1, 11)), draw(st.integers(1, 59))
    half, other = draw(st.permutations(["AM", "PM"]))
    spoken = f"{num2words(hour)} {'oh ' if minute < 10 else ''}{num2words(minute)}"
    part_of_day = "morning" if half == "AM" else "afternoon" if hour < 6 else "evening"
    forms = [
        f"{hour}:{minute:02} {half}",
        f"{hour}.{minute:02}{half.lower()}",
        f"{spoken} {half[0].lower()}.m.",
        f"{spoken} in the {part_of_day}",
    ]
    if half == "PM":
        forms.append(f"{hour + 12}:{minute:02}")
    if minute > 30:
        forms.append(
            f"{num2words(60 - minute)} minutes to {num2words(hour + 1)} {half}"
            if hour < 11
            else forms[0]
        )
    else:
        forms.append(f"{num2words(minute)} minutes past {num2words(hour)} {half}")
    return Value(tuple(forms), (f"{hour} {half}", f"{hour}:{minute:02} {other}", str(minute)))


@st.composite
def dates(draw):
    date = draw(st.dates(datetime.date(1930, 1, 1), datetime.date(2040, 12, 31)))
    month, day, year = calendar.month_name[date.month], date.day, date.year
    ordinal, spoken_year = num2words(day, to="ordinal"), num2words(year, to="year")
    forms = (
        f"{month} {day}, {year}",
        date.isoformat(),
        f"{date.month}/{day}/{year}",
        f"{day} {month[:3]} {year}",
        f"{month} {num2words(day, to='ordinal_num')}, {year}",
        f"{month} {ordinal}, {spoken_year}",
        f"the {ordinal} of {month} {spoken_year}",
    )
    other_day = day % 10 if day > 10 and day % 10 else day % 28 + 1
    return Value(forms, (f"{month} {other_day}", f"{month} {day}, {year + 1}"))


@st.composite
def addresses(draw):
    names = st.sampled_from(["mira", "holt", "okafor", "lee", "sales"])
    first, last, number = draw(names), draw(names), str(draw(st.integers(10, 99)))
    mark, named = draw(st.sampled_from([(".", "dot"), ("_", "underscore"), ("-", "dash")]))
    forms = (
        f"{first}{mark}{last}{number}@example.org",
        f"{first.title()}{mark}{last.title()}{number}@Example.org",
        f"{first} {named} {last} {num2words(number)} at example dot org",
        " ".join([*first, named, *last, *spelled(number), "at example dot org"]),
    )
    parts = (
        f"{first}{last}{number}@example.org",
        f"{last}{number}@example.org",
        forms[0].replace("org", "com"),
    )
    return Value(forms, parts)


KINDS = (numbers, amounts, quantities, digit_strings, phone_numbers, codes, times, dates, addresses)
