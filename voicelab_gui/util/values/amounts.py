"""Parses a number together with its sign and any currency, percent sign or unit."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from voicelab_gui.util.values.money import (
    make_money_term,
    read_currency,
    read_with_currency_first,
    read_with_currency_last,
)
from voicelab_gui.util.values.numbers import (
    DIGIT_WORDS,
    ZERO_WORDS,
    ParsedNumber,
    format_canonical_number,
    format_ordinal,
    read_below_hundred,
    read_number,
    read_two_digits,
)
from voicelab_gui.util.values.plain_words import is_before_noun, read_words_between
from voicelab_gui.util.values.quantities import read_quantity, read_unit
from voicelab_gui.util.values.signs import Sign, is_sign_word, read_sign
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens
from voicelab_gui.util.values.units import CURRENCIES, SHORT_UNITS

_BEFORE_PRONOUN_ONE = {"no", "any", "some", "every", "which", "this", "that", "each", "another"}
_AFTER_PRONOUN_ONE = {"moment", "of", "another", "sec"}
_BEFORE_A_RATE = {"once", "twice", "times", "half", "just", "such", "what"}


def read_amount(tokens: Tokens, at: int) -> list[Term]:
    """Parse an amount of money, a quantity or a plain number, including its sign.

    Returns the whole value, followed by the parts of it that can be searched for separately.
    """
    sign = read_sign(tokens, at)
    readings = [read_with_currency_first(tokens, at, sign)]
    for number in _read_number_variants(tokens, sign.end):
        readings += [
            read_with_currency_last(tokens, at, sign, number),
            read_quantity(tokens, at, sign, number),
        ]
    longest = max((reading[0].end for reading in readings if reading), default=0)
    if longest_readings := [
        reading for reading in readings if reading and reading[0].end == longest
    ]:
        # "Five pounds" is an amount or a weight, and "one fifty dollars" is $150 or $1.50.
        forms = tuple(form for reading in longest_readings for form in reading[0].forms)
        return [replace(longest_readings[0][0], forms=forms), *longest_readings[0][1:]]
    return _read_plain_number(tokens, at, sign)


def read_possible_amounts(tokens: Tokens, at: int) -> Iterator[Term]:
    """Yield the possible numeric meanings of an ambiguous phrase such as "5k" or "a week"."""
    word = tokens.word(at)
    if word == "minus" and not is_sign_word(tokens, at):
        for term in read_amount(tokens, at + 1)[:1]:
            yield Term(term.kind, at, term.end, tuple(f"-{form}" for form in term.forms))
    is_rate = tokens.word_before(at) in _BEFORE_A_RATE or tokens[at - 1].is_digits
    if word in ("a", "an") and not is_rate:
        yield from read_quantity(tokens, at, Sign(1, at), ParsedNumber(Fraction(1), at + 1))[:1]
    if tokens.is_attached(at) or is_sign_word(tokens, at - 1):
        return
    sign = read_sign(tokens, at)
    if not (number := read_number(tokens, sign.end)):
        return
    value = sign.factor * number.value
    if number.is_ordinal and tokens.word(number.end - 1) == "second" and number.value > 20:
        yield Term("quantity", at, number.end, (f"{sign.factor * (number.value - 2)} s",))
    letter = tokens[number.end]
    if tokens.continues_phrase(number.end) and not tokens.is_attached(number.end + 1):
        if unit := SHORT_UNITS.get(letter.raw):
            form = f"{format_canonical_number(value * unit.size)} {unit.base}"
            yield Term("quantity", at, number.end + 1, (form,))
        if letter.text == "k":
            yield Term("number", at, number.end + 1, (format_canonical_number(1000 * value),))


def read_amount_range_start(tokens: Tokens, first: Term, last: Term) -> list[Term]:
    """Parse the first number of a range, giving it the unit of the last number.

    For example, the "ten" in "ten to twenty dollars" means $10.
    """
    start, finish = _read_signed_number(tokens, first), _read_signed_number(tokens, last)
    if not (start and finish and start.end == first.end):
        return []
    # "Minus five to minus ten degrees" is a range too, although its values fall.
    if start.value >= finish.value and not finish.value < start.value < 0:
        return []
    if last.kind == "amount" and (currency := read_currency(tokens, finish.end)):
        return [make_money_term(first.start, first.end, start.value, currency[0])]
    if last.kind == "quantity" and (found := read_unit(tokens, finish)):
        form = f"{format_canonical_number(start.value * found[0].size)} {found[0].base}"
        return [Term("quantity", first.start, first.end, (form,))]
    return []


def _read_signed_number(tokens: Tokens, term: Term) -> ParsedNumber | None:
    """Return the number, such as -5, at the start of the parsed phrase `term`, or None."""
    sign = read_sign(tokens, term.start)
    number = read_number(tokens, sign.end)
    return number._replace(value=sign.factor * number.value) if number else None


def _read_number_variants(tokens: Tokens, at: int) -> Iterator[ParsedNumber]:
    """Yield each number that the words before a unit could mean.

    For example, "one fifty dollars" could be $150 or $1.50.
    """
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


def _read_plain_number(tokens: Tokens, at: int, sign: Sign) -> list[Term]:
    """Parse a number or an ordinal that has no currency or unit."""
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
    """Return whether "one" or "second" is not a number here, as in "no one" or "just a second"."""
    before, after = tokens.word_before(at), tokens.next_word(at + 1)
    if tokens.word(at) == "second":
        return before in ("a", "one", "per") and not is_before_noun(tokens, at + 1)
    is_pronoun = before in _BEFORE_PRONOUN_ONE or after in _AFTER_PRONOUN_ONE
    is_spelled = before in DIGIT_WORDS or read_below_hundred(tokens, at + 1) or after in ZERO_WORDS
    return tokens.word(at) == "one" and is_pronoun and not is_spelled
