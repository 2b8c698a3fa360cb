"""Parses amounts of money, such as "$12.50", "USD 12" or "twelve dollars and fifty cents"."""

import unicodedata
from dataclasses import replace
from fractions import Fraction

from voicelab_gui.util.values.numbers import (
    ParsedNumber,
    find_unit_position,
    format_canonical_number,
    read_number,
    read_two_digits,
)
from voicelab_gui.util.values.plain_words import is_before_noun, read_words_between
from voicelab_gui.util.values.quantities import make_part_terms
from voicelab_gui.util.values.signs import Sign
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens
from voicelab_gui.util.values.units import CENTS, CURRENCIES

_SHORT_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9, "b": 10**9}


def read_currency(tokens: Tokens, at: int) -> tuple[str, int] | None:
    """Parse a currency's name, code or symbol. Returns its symbol and the position after it."""
    if found := tokens.match_phrase(at, CURRENCIES):
        return found
    is_symbol = len(text := tokens[at].text) == 1 and _is_currency_symbol(text)
    return (text, at + 1) if is_symbol else None


def read_with_currency_first(tokens: Tokens, at: int, sign: Sign) -> list[Term]:
    """Parse an amount that begins with its currency, such as "$12", "-$1.5M" or "USD 12"."""
    if not (found := read_currency(tokens, sign.end)):
        return []
    symbol, start = found
    name = tokens[start - 1]
    is_code = (name.raw.isupper() and len(name.raw) == 3) or name.text in ("rs", "rupees")
    gaps = ("", " ", "-", ".", ". ") if name.text == "rs" else ("", " ", "-", ".")
    if (name.is_letters and not is_code) or tokens[start].gap not in gaps:
        return []
    if not (number := read_number(tokens, start)) or number.is_ordinal:
        return []
    value, end = number.value, number.end
    if tokens[start].gap == "." and tokens[start].is_digits and not name.is_letters:
        value, end = Fraction(f"0.{tokens[start].text}"), start + 1
    if not tokens[end].gap and tokens[end].text in _SHORT_SCALES:
        value, end = value * _SHORT_SCALES[tokens[end].text], end + 1
    again = (
        read_currency(tokens, end) if tokens[end].gap == " " and tokens[end].is_letters else None
    )
    if again and again[0].endswith(symbol):  # As in "$12 USD".
        symbol, end = again
    if cents := _read_named_cents(tokens, end):
        value, end = value + cents.value / 100, cents.end
    factor = -1 if tokens[start].gap == "-" else sign.factor
    return [
        make_money_term(at, end, factor * value, symbol),
        *_make_symbol_terms(tokens, start - 1, symbol),
    ]


def read_with_currency_last(
    tokens: Tokens, at: int, sign: Sign, number: ParsedNumber
) -> list[Term]:
    """Parse an amount whose currency follows the number, such as "twelve dollars" or "99p"."""
    start = find_unit_position(tokens, number)
    value = number.value
    if not tokens.continues_phrase(start):
        return []
    if tokens.word(start) == "grand":
        value *= sign.factor * 1000
        dollars = make_money_term(at, start + 1, value, "$")
        return [replace(dollars, forms=(*dollars.forms, f"{format_canonical_number(value)} £"))]
    if cent_name := _read_cent_name(tokens, start):
        symbols, end = cent_name
        terms = [make_money_term(at, end, sign.factor * value / 100, symbol) for symbol in symbols]
        written = (f"{number.form} {tokens[start].raw}", terms[0].written_forms[1])
        whole = replace(
            terms[0], forms=tuple(term.forms[0] for term in terms), written_forms=written
        )
        return [whole, *make_part_terms(tokens, at, sign, number, end)]
    if not (found := read_currency(tokens, start)):
        return []
    symbol, end = found
    if not tokens[start].is_letters and not tokens[end].gap and tokens[end].is_digits:
        return []  # In "2 $5 notes" the symbol belongs to the next number.
    if cents := _read_named_cents(tokens, end) or _read_unnamed_cents(tokens, end):
        value += cents.value / 100
        words = read_words_between(tokens, start, end)
        return [
            make_money_term(at, cents.end, sign.factor * value, symbol, tokens[start].raw),
            *words,
        ]
    whole = make_money_term(at, end, sign.factor * value, symbol, tokens[start].raw)
    return [whole, *make_part_terms(tokens, at, sign, number, end)]


def make_money_term(start: int, end: int, value: Fraction, symbol: str, name: str = "") -> Term:
    """Return a searchable `Term` for an amount of money. `name` is the currency as written."""
    size = abs(value)
    minus = "-" if value < 0 else ""
    has_cents = size.denominator > 1 and 100 % size.denominator == 0
    figure = (
        f"{int(size)}.{int(size * 100) % 100:02}" if has_cents else format_canonical_number(size)
    )
    with_symbol = f"{minus}{symbol.removeprefix('US')}{figure}"
    plain = format_canonical_number(value)
    # A search for "$12" matches any country's dollars. A search for "12 USD" matches only US
    # dollars and dollars with no country.
    less_specific = {
        "$": f"{plain} unmarked $",
        **dict.fromkeys(("US$", "C$", "A$", "NZ$"), f"{plain} $"),
    }
    return Term(
        "amount",
        start,
        end,
        (f"{plain} {symbol}",),
        implies=(plain, less_specific[symbol]) if symbol in less_specific else (plain,),
        accepts=(less_specific["$"],) if symbol == "US$" else (),
        written_forms=(f"{minus}{figure} {name}" if name else with_symbol, with_symbol),
    )


def _is_currency_symbol(character: str) -> bool:
    return character != "¢" and unicodedata.category(character) == "Sc"


def _make_symbol_terms(tokens: Tokens, at: int, symbol: str) -> list[Term]:
    """Make the "$" in "$12" searchable by itself, so that a metric can forbid the symbol."""
    return [Term("word", at, at + 1, (f"{symbol} sign",), (tokens[at].text,))]


def _read_cent_name(tokens: Tokens, at: int) -> tuple[tuple[str, ...], int] | None:
    """Parse a word such as "cents" or "pence".

    Returns the currencies that use the word, and the index of the next token.
    """
    is_letter = tokens[at].text == "p" and (tokens[at].gap or tokens[at].raw == "P")
    return None if is_letter else tokens.match_phrase(at, CENTS)


def _read_named_cents(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse the cents at the end of an amount such as "twelve dollars and fifty cents"."""
    if tokens[at].gap not in (" ", ", "):
        return None
    count = read_number(tokens, at + 1 if tokens[at].text in ("and", "&") else at)
    name = _read_cent_name(tokens, count.end) if count and count.value < 100 else None
    return count._replace(end=name[1]) if count and name else None


def _read_unnamed_cents(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse the "fifty" in "twelve dollars fifty", but not in "twelve dollars fifty days later"."""
    if [tokens.next_word(at + step) for step in range(3)] == ["and", "a", "half"]:
        return ParsedNumber(Fraction(50), at + 3)
    cents = read_two_digits(tokens, at + 1 if tokens.next_word(at) == "and" else at)
    if not cents or tokens[at].gap != " " or tokens[cents.end].gap in (":", ".", ",", "/", ""):
        return None
    is_priced_each = tokens.next_word(cents.end) in ("each", "per", "plus", "total", "altogether")
    return cents if is_priced_each or not is_before_noun(tokens, cents.end) else None
