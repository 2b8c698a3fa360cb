"""Reads numbers with their sign, and the currency, percent sign or unit that goes with them."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from voicelab_gui.util.values.numbers import (
    DIGIT_WORDS,
    ZERO_WORDS,
    ParsedNumber,
    find_unit_position,
    format_canonical_number,
    format_ordinal,
    read_below_hundred,
    read_number,
    read_two_digits,
)
from voicelab_gui.util.values.plain_words import is_before_noun, read_words_between
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens
from voicelab_gui.util.values.units import CENTS, CURRENCIES, SHORT_UNITS, UNITS, Unit

_SHORT_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9, "b": 10**9}
_BEFORE_A_SIGN = {
    *("", "is", "was", "be", "of", "to", "at", "s", "now", "about", "around", "currently"),
    *("reach", "reaches", "hit", "shows", "and", "or", "by", "as"),
}
_BEFORE_PRONOUN_ONE = {"no", "any", "some", "every", "which", "this", "that", "each", "another"}
_AFTER_PRONOUN_ONE = {"moment", "of", "another", "sec"}
_BEFORE_A_RATE = {"once", "twice", "times", "half", "just", "such", "what"}


class _Sign(NamedTuple):
    """The sign before a value: 1 or -1, and the position after it."""

    factor: int
    end: int


def read_amount(tokens: Tokens, at: int) -> list[Term]:
    """Read an amount, a quantity or a bare number. The whole value is first, then its parts."""
    sign = _sign(tokens, at)
    readings = [_with_currency_first(tokens, at, sign)]
    for number in _numbers(tokens, sign.end):
        readings += [
            _with_currency_last(tokens, at, sign, number),
            _quantity(tokens, at, sign, number),
        ]
    longest = max((each[0].end for each in readings if each), default=0)
    if found := [each for each in readings if each and each[0].end == longest]:
        # "Five pounds" is an amount or a weight, and "one fifty dollars" either of two amounts.
        forms = tuple(form for each in found for form in each[0].forms)
        return [replace(found[0][0], forms=forms), *found[0][1:]]
    return _bare_number(tokens, at, sign)


def read_possible_amounts(tokens: Tokens, at: int) -> Iterator[Term]:
    """Read what may be a value but may as well be something else: "5g", "5k", "a week"."""
    word = tokens.word(at)
    if word == "minus" and not _is_sign(tokens, at):
        for term in read_amount(tokens, at + 1)[:1]:
            yield Term(term.kind, at, term.end, tuple(f"-{form}" for form in term.forms))
    is_rate = tokens.word_before(at) in _BEFORE_A_RATE or tokens[at - 1].is_digits
    if word in ("a", "an") and not is_rate:
        yield from _quantity(tokens, at, _Sign(1, at), ParsedNumber(Fraction(1), at + 1))[:1]
    if tokens.is_attached(at) or not (number := read_number(tokens, at)):
        return
    if number.is_ordinal and tokens.word(number.end - 1) == "second" and number.value > 20:
        yield Term("quantity", at, number.end, (f"{number.value - 2} s",))
    letter = tokens[number.end]
    if tokens.continues_phrase(number.end) and not tokens.is_attached(number.end + 1):
        if unit := SHORT_UNITS.get(letter.raw):
            form = f"{format_canonical_number(number.value * unit.size)} {unit.base}"
            yield Term("quantity", at, number.end + 1, (form,))
        if letter.text == "k":
            yield Term(
                "number", at, number.end + 1, (format_canonical_number(1000 * number.value),)
            )


def _is_sign(tokens: Tokens, at: int) -> bool:
    """Whether the word here is a sign. In "$50 minus $10" it is a subtraction."""
    word = tokens.word(at)
    is_minus = word == "minus" and tokens.word_before(at) in _BEFORE_A_SIGN
    return (word == "negative" or is_minus) and tokens[at + 1].gap == " "


def _sign(tokens: Tokens, at: int) -> _Sign:
    if _is_sign(tokens, at):
        return _Sign(-1, at + 1)
    gap = tokens[at].gap.removesuffix(".")
    # A hyphen is a minus sign only if it touches the value and not the word before it.
    is_negative = gap.endswith("-") and (gap[-2:-1] in (" ", "\n", "(", ":", "=") or at == 0)
    return _Sign(-1 if is_negative and not tokens[at].is_letters else 1, at)


def _numbers(tokens: Tokens, at: int) -> Iterator[ParsedNumber]:
    """The ways to read the number before a unit. "One twenty-five milligrams" is 125."""
    if number := read_number(tokens, at):
        if not number.is_ordinal:
            yield number
    elif tokens.word(at) in ("a", "an"):
        is_amount = tokens.next_word(at + 1) in ("dollar", "buck", "euro", "pound", "grand")
        if is_amount or tokens.next_word(at + 2) == "and":
            yield ParsedNumber(Fraction(1), at + 1)
    if not (first := read_below_hundred(tokens, at)) or first.is_ordinal:
        return
    digits, end = first.digits, first.end
    while (word := tokens.next_word(end)) in (*DIGIT_WORDS, *ZERO_WORDS) and len(digits) < 7:
        digits, end = digits + str(DIGIT_WORDS.get(word, 0)), end + 1
    if len(digits) > 2 and end > first.end and _is_plural(tokens, end):
        yield ParsedNumber(Fraction(int(digits)), end)
    elif (second := read_two_digits(tokens, first.end)) and _is_plural(tokens, second.end):
        yield ParsedNumber(100 * first.value + second.value, second.end)
        if tokens.match_phrase(second.end, CURRENCIES):
            yield ParsedNumber(first.value + second.value / 100, second.end)


def _is_plural(tokens: Tokens, at: int) -> bool:
    return tokens.next_word(at).endswith(("s", "percent"))


def _bare_number(tokens: Tokens, at: int, sign: _Sign) -> list[Term]:
    if not (number := read_number(tokens, sign.end)):
        return []
    is_one_word = number.end == at + 1 and tokens[at].is_letters
    words = read_words_between(tokens, at, number.end) if is_one_word else []
    if is_one_word and _is_idiom(tokens, at):
        return []
    if number.is_ordinal:
        form = format_ordinal(int(number.value))
        return [Term("ordinal", at, number.end, (form,), written_forms=(form,)), *words]
    form = number.form if sign.factor > 0 else format_canonical_number(-number.value)
    written = (form,) if tokens[number.end - 1].is_letters or sign.end > at else ()
    return [Term("number", at, number.end, (form,), written_forms=written), *words]


def _is_idiom(tokens: Tokens, at: int) -> bool:
    """Whether "one" or "second" is no number here, as in "no one" or "just a second"."""
    before, after = tokens.word_before(at), tokens.next_word(at + 1)
    if tokens.word(at) == "second":
        return before in ("a", "one", "per") and not is_before_noun(tokens, at + 1)
    is_pronoun = before in _BEFORE_PRONOUN_ONE or after in _AFTER_PRONOUN_ONE
    is_spelled = before in DIGIT_WORDS or read_below_hundred(tokens, at + 1) or after in ZERO_WORDS
    return tokens.word(at) == "one" and is_pronoun and not is_spelled


def _currency(tokens: Tokens, at: int) -> tuple[str, int] | None:
    if found := tokens.match_phrase(at, CURRENCIES):
        return found
    is_symbol = len(text := tokens[at].text) == 1 and _is_currency_symbol(text)
    return (text, at + 1) if is_symbol else None


def _is_currency_symbol(character: str) -> bool:
    return character != "¢" and unicodedata.category(character) == "Sc"


def _with_currency_first(tokens: Tokens, at: int, sign: _Sign) -> list[Term]:
    """Read "$12", "-$1.5M" or "USD 12"."""
    if not (found := _currency(tokens, sign.end)):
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
    again = _currency(tokens, end) if tokens[end].gap == " " and tokens[end].is_letters else None
    if again and again[0].endswith(symbol):  # As in "$12 USD".
        symbol, end = again
    if cents := _named_cents(tokens, end):
        value, end = value + cents.value / 100, cents.end
    factor = -1 if tokens[start].gap == "-" else sign.factor
    return [_money(at, end, factor * value, symbol), *_symbol_alone(tokens, start - 1, symbol)]


def _symbol_alone(tokens: Tokens, at: int, symbol: str) -> list[Term]:
    """The "$" of "$12", which a check may forbid whatever the amount."""
    return [Term("word", at, at + 1, (f"{symbol} sign",), (tokens[at].text,))]


def _with_currency_last(tokens: Tokens, at: int, sign: _Sign, number: ParsedNumber) -> list[Term]:
    """Read "twelve dollars and fifty cents", "12 €", "five grand" or "99p"."""
    start, value = find_unit_position(tokens, number), number.value
    if not tokens.continues_phrase(start):
        return []
    if tokens.word(start) == "grand":
        term = _money(at, start + 1, sign.factor * 1000 * value, "$")
        return [
            replace(
                term,
                forms=(*term.forms, f"{format_canonical_number(sign.factor * 1000 * value)} £"),
            )
        ]
    if small := _cent_name(tokens, start):
        symbols, end = small
        terms = [_money(at, end, sign.factor * value / 100, symbol) for symbol in symbols]
        written = (f"{number.form} {tokens[start].raw}", terms[0].written_forms[1])
        whole = replace(
            terms[0], forms=tuple(each.forms[0] for each in terms), written_forms=written
        )
        return [whole, *_parts(tokens, at, sign, number, end)]
    if not (found := _currency(tokens, start)):
        return []
    symbol, end = found
    if not tokens[start].is_letters and not tokens[end].gap and tokens[end].is_digits:
        return []  # In "2 $5 notes" the symbol belongs to the next number.
    if cents := _named_cents(tokens, end) or _unnamed_cents(tokens, end):
        value += cents.value / 100
        words = read_words_between(tokens, start, end)
        return [_money(at, cents.end, sign.factor * value, symbol, tokens[start].raw), *words]
    whole = _money(at, end, sign.factor * value, symbol, tokens[start].raw)
    return [whole, *_parts(tokens, at, sign, number, end)]


def _cent_name(tokens: Tokens, at: int) -> tuple[tuple[str, ...], int] | None:
    """Read "cents" or "pence". Returns the currencies that it may belong to, and its end."""
    is_letter = tokens[at].text == "p" and (tokens[at].gap or tokens[at].raw == "P")
    return None if is_letter else tokens.match_phrase(at, CENTS)


def _named_cents(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Read the end of "twelve dollars and fifty cents"."""
    if tokens[at].gap not in (" ", ", "):
        return None
    count = read_number(tokens, at + (tokens[at].text in ("and", "&")))
    name = _cent_name(tokens, count.end) if count and count.value < 100 else None
    return count._replace(end=name[1]) if count and name else None


def _unnamed_cents(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Read the end of "twelve dollars fifty", but not of "twelve dollars thirty days later"."""
    if [tokens.next_word(at + step) for step in range(3)] == ["and", "a", "half"]:
        return ParsedNumber(Fraction(50), at + 3)
    cents = read_two_digits(tokens, at + (tokens.next_word(at) == "and"))
    if not cents or tokens[at].gap != " " or tokens[cents.end].gap in (":", ".", ",", "/", ""):
        return None
    is_priced_each = tokens.next_word(cents.end) in ("each", "per", "plus", "total", "altogether")
    return cents if is_priced_each or not is_before_noun(tokens, cents.end) else None


def _money(start: int, end: int, value: Fraction, symbol: str, name: str = "") -> Term:
    size, minus = abs(value), "-" if value < 0 else ""
    has_cents = size.denominator > 1 and 100 % size.denominator == 0
    figure = (
        f"{int(size)}.{int(size * 100) % 100:02}" if has_cents else format_canonical_number(size)
    )
    usual, plain = f"{minus}{symbol.removeprefix('US')}{figure}", format_canonical_number(value)
    # "$12" is any dollar to a search for "$12", and only a US one to a search for "12 USD".
    vaguer = {"$": f"{plain} unmarked $", **dict.fromkeys(("US$", "C$", "A$", "NZ$"), f"{plain} $")}
    return Term(
        "amount",
        start,
        end,
        (f"{plain} {symbol}",),
        implies=(plain, vaguer[symbol]) if symbol in vaguer else (plain,),
        accepts=(vaguer["$"],) if symbol == "US$" else (),
        written_forms=(f"{minus}{figure} {name}" if name else usual, usual),
    )


def _parts(tokens: Tokens, at: int, sign: _Sign, number: ParsedNumber, end: int) -> list[Term]:
    """The number and the unit of a value, either of which can be looked for alone."""
    form = format_canonical_number(sign.factor * number.value)
    return [Term("number", at, number.end, (form,)), *read_words_between(tokens, number.end, end)]


def _unit(tokens: Tokens, number: ParsedNumber) -> tuple[Unit, int] | None:
    at = find_unit_position(tokens, number)
    # In "four seven kilo" the last word is the letter K.
    is_letter = tokens.word(at) == "kilo" and number.value > 1 and tokens[at].gap != "-"
    return tokens.match_phrase(at, UNITS) if tokens.continues_phrase(at) and not is_letter else None


def _quantity(tokens: Tokens, at: int, sign: _Sign, number: ParsedNumber) -> list[Term]:
    """Read "5 mg", "twelve percent" or "an hour and ten minutes"."""
    if not (found := _unit(tokens, number)):
        return []
    unit, first_end = found
    total, end, smallest = number.value * unit.size, first_end, unit
    while unit.has_parts and (more := _smaller_part(tokens, end, smallest)):
        total, end, smallest = total + more[0], more[1], more[2]
    if end == first_end and (per := _concentration(tokens, end, unit)):
        form = f"{format_canonical_number(sign.factor * total / per[0])} {unit.base} per {per[1]}"
        return [Term("quantity", at, per[2], (form,))]
    value = format_canonical_number(sign.factor * total)
    forms, implies = (f"{value} {unit.base}",), (f"{value} °",) if unit.base in ("°C", "°F") else ()
    if end > first_end:
        words = read_words_between(tokens, first_end - 1, first_end)
        return [Term("quantity", at, end, forms, implies), *words]
    figure, name = (
        format_canonical_number(sign.factor * number.value),
        tokens.quote(number.end, end),
    )
    written = (f"{figure} {name}", f"{figure}%" if unit.base == "%" else f"{figure} {unit.symbol}")
    whole = Term("quantity", at, end, forms, implies, written_forms=written)
    if end > find_unit_position(tokens, number) + 1:  # "5 miles per hour" does not hold "5 miles".
        return [
            replace(whole, implies=(*implies, figure)),
            *read_words_between(tokens, number.end, end),
        ]
    return [whole, *_parts(tokens, at, sign, number, end)]


def _concentration(tokens: Tokens, at: int, unit: Unit) -> tuple[Fraction, str, int] | None:
    """Read the end of "5 mg/kg" or "5 mg per 5 ml". Returns its size, base unit and end."""
    has_word = tokens.next_word(at) == "per"
    if unit.base not in ("g", "l", "IU") or not (has_word or tokens[at].gap == "/"):
        return None
    count = read_number(tokens, at + has_word) or ParsedNumber(Fraction(1), at + has_word)
    name = tokens[count.end].text
    per, end = tokens.match_phrase(count.end, UNITS) or (SHORT_UNITS.get(name), count.end + 1)
    if not per or per.base not in ("g", "l", "m", "oz") or not count.value:
        return None
    return count.value * per.size, per.base, end + tokens.is_attached(end)


def _smaller_part(tokens: Tokens, at: int, unit: Unit) -> tuple[Fraction, int, Unit] | None:
    """Read what follows the first unit in "an hour and a half" or "five feet ten inches"."""
    has_and = tokens.word(at) == "and"
    if tokens[at].gap not in (" ", ", ") or not (number := read_number(tokens, at + has_and)):
        return None
    if found := _unit(tokens, number):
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


def read_amount_range_start(tokens: Tokens, first: Term, last: Term) -> list[Term]:
    """Read the "ten" of "ten to twenty dollars" as ten dollars."""
    start, finish = read_number(tokens, first.start), read_number(tokens, last.start)
    if not (start and finish and start.end == first.end and start.value < finish.value):
        return []
    if last.kind == "amount" and (currency := _currency(tokens, finish.end)):
        return [_money(first.start, first.end, start.value, currency[0])]
    if last.kind == "quantity" and (found := _unit(tokens, finish)):
        form = f"{format_canonical_number(start.value * found[0].size)} {found[0].base}"
        return [Term("quantity", first.start, first.end, (form,))]
    return []
