"""Parses numbers with a unit of measure, such as "5 mg", "12%" or "an hour and a half"."""

from dataclasses import replace
from fractions import Fraction

from voicelab_gui.util.values.numbers import (
    ParsedNumber,
    find_unit_position,
    format_canonical_number,
    read_number,
)
from voicelab_gui.util.values.plain_words import is_before_noun, read_words_between
from voicelab_gui.util.values.signs import Sign
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens
from voicelab_gui.util.values.units import SHORT_UNITS, UNITS, Unit


def read_quantity(tokens: Tokens, at: int, sign: Sign, number: ParsedNumber) -> list[Term]:
    """Parse a number with a unit, such as "5 mg", "twelve percent" or "an hour and ten minutes"."""
    if not (found := read_unit(tokens, number)):
        return []
    unit, first_end = found
    total = number.value * unit.size
    end = first_end
    smallest = unit
    while unit.has_parts and (part := _read_smaller_part(tokens, end, smallest)):
        size, end, smallest = part
        total += size
    if end == first_end and (concentration := _read_concentration(tokens, end, unit)):
        divisor, per_unit, end = concentration
        ratio = format_canonical_number(sign.factor * total / divisor)
        return [Term("quantity", at, end, (f"{ratio} {unit.base} per {per_unit}",))]
    value = format_canonical_number(sign.factor * total)
    forms = (f"{value} {unit.base}",)
    implies = (f"{value} °",) if unit.base in ("°C", "°F") else ()
    if end > first_end:
        words = read_words_between(tokens, first_end - 1, first_end)
        return [Term("quantity", at, end, forms, implies), *words]
    figure = format_canonical_number(sign.factor * number.value)
    name = tokens.quote(number.end, end)
    written = (f"{figure} {name}", f"{figure}%" if unit.base == "%" else f"{figure} {unit.symbol}")
    whole = Term("quantity", at, end, forms, implies, written_forms=written)
    if end > find_unit_position(tokens, number) + 1:  # "5 miles per hour" is not "5 miles".
        return [
            replace(whole, implies=(*implies, figure)),
            *read_words_between(tokens, number.end, end),
        ]
    return [whole, *make_part_terms(tokens, at, sign, number, end)]


def read_unit(tokens: Tokens, number: ParsedNumber) -> tuple[Unit, int] | None:
    """Parse the unit that follows a number. Returns the unit and the position after it."""
    at = find_unit_position(tokens, number)
    # In "four seven kilo" the last word is the letter K.
    is_letter = tokens.word(at) == "kilo" and number.value > 1 and tokens[at].gap != "-"
    return tokens.match_phrase(at, UNITS) if tokens.continues_phrase(at) and not is_letter else None


def make_part_terms(
    tokens: Tokens, at: int, sign: Sign, number: ParsedNumber, end: int
) -> list[Term]:
    """Return the number and the unit of a value such as "5 mg" as separately searchable items."""
    form = format_canonical_number(sign.factor * number.value)
    return [Term("number", at, number.end, (form,)), *read_words_between(tokens, number.end, end)]


def _read_concentration(tokens: Tokens, at: int, unit: Unit) -> tuple[Fraction, str, int] | None:
    """Parse the divisor of a concentration, such as the "per 5 ml" in "5 mg per 5 ml".

    Returns the divisor's size, its base unit and the index of the next token.
    """
    has_word = tokens.next_word(at) == "per"
    if unit.base not in ("g", "l", "IU") or not (has_word or tokens[at].gap == "/"):
        return None
    start = at + 1 if has_word else at
    count = read_number(tokens, start) or ParsedNumber(Fraction(1), start)
    name = tokens[count.end].text
    per, end = tokens.match_phrase(count.end, UNITS) or (SHORT_UNITS.get(name), count.end + 1)
    if not per or per.base not in ("g", "l", "m", "oz") or not count.value:
        return None
    return count.value * per.size, per.base, end + 1 if tokens.is_attached(end) else end


def _read_smaller_part(tokens: Tokens, at: int, unit: Unit) -> tuple[Fraction, int, Unit] | None:
    """Parse the second part of a quantity such as "an hour and a half" or "5 feet 10 inches".

    Returns the part's size in base units, the position after it, and its unit.
    """
    has_and = tokens.word(at) == "and"
    start = at + 1 if has_and else at
    if tokens[at].gap not in (" ", ", ") or not (number := read_number(tokens, start)):
        return None
    if found := read_unit(tokens, number):
        part, end = found
        is_smaller = part.base == unit.base and number.value * part.size < unit.size
        is_listed = tokens[at].gap == ", " and tokens.word(end) == "or"
        is_part = is_smaller and part.size < unit.size and not is_listed
        return (number.value * part.size, end, part) if is_part else None
    if has_and and number.value < 1 and not number.digits:
        return number.value * unit.size, number.end, unit._replace(size=Fraction(0))
    is_minutes = unit.symbol == "hr" and tokens[at].gap == " " and number.value in range(5, 60)
    if is_minutes and not has_and and not is_before_noun(tokens, number.end):
        return 60 * number.value, number.end, unit._replace(size=Fraction(0))
    return None
