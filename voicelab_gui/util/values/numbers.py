"""Parses a number in digits or English words, such as "1,250.50", "two and a half" or "21st"."""

from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from voicelab_gui.util.values.tokens import Tokens


def _number_words(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(words.split())}


DIGIT_WORDS = _number_words("zero one two three four five six seven eight nine", 0) | {"nought": 0}
ZERO_WORDS = ("oh", "o", "zero", "nought")
_TEENS = _number_words(
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10
)
_TENS = _number_words("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _number_words(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    1,
) | _number_words(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10
)
_SCALES = {
    **{"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12},
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 10**5),
    **dict.fromkeys(("crore", "crores"), 10**7),
}
_MULTIPLIERS = _SCALES | {"hundred": 100, "dozen": 12}
_SCALE_ORDINALS = {"hundredth": 100, "thousandth": 10**3, "millionth": 10**6}
_DENOMINATORS = {"half": 2, "quarter": 4, "third": 3, "fourth": 4, "fifth": 5, "eighth": 8}
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_MAX_NUMBER_DIGITS = 40
"""A longer group of digits is treated as a code rather than a number."""


class ParsedNumber(NamedTuple):
    """A number that was parsed from a text, and the token position after it."""

    value: Fraction
    end: int
    digits: str = ""
    """The digits of a whole number as they were given, including leading zeros."""
    is_ordinal: bool = False

    @property
    def form(self) -> str:
        return self.digits or format_canonical_number(self.value)


def format_canonical_number(value: Fraction) -> str:
    """Return the canonical spelling of a number: "12", "12.5", or "1/3" if no decimal is exact."""
    if value.denominator == 1:
        return str(value.numerator)
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if Fraction(decimal) == value else str(value)


def format_ordinal(number: int) -> str:
    """Return an ordinal number in digits, such as "21st"."""
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{'th' if 11 <= number % 100 <= 13 else ending}"


def read_number(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse the longest number at a position, including any decimals, fraction and multiplier."""
    whole = read_whole_number(tokens, at)
    if whole and whole.is_ordinal:
        return whole
    found = _read_fraction(tokens, at) or _read_decimal(tokens, at, whole)
    number = found or (whole and _add_fraction(tokens, whole))
    if not number or (number is whole and not tokens[at].is_digits and number.value >= 100):
        return number
    return _apply_multiplier(tokens, number)


def read_whole_number(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse a whole number or an ordinal, in digits or in words."""
    return _read_in_digits(tokens, at) if tokens[at].is_digits else _read_in_words(tokens, at)


def read_below_hundred(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse a number below 100 in words, such as "seven", "forty-two" or "forty-second"."""
    word, following = tokens.word(at), tokens.next_word(at + 1)
    if word in _TENS:
        if DIGIT_WORDS.get(following):
            return _make_whole_number(_TENS[word] + DIGIT_WORDS[following], at + 2)
        if _ORDINALS.get(following, 10) < 10:
            return _make_whole_number(_TENS[word] + _ORDINALS[following], at + 2, is_ordinal=True)
    for table in (DIGIT_WORDS, _TEENS, _TENS, _ORDINALS):
        if word in table:
            return _make_whole_number(table[word], at + 1, is_ordinal=table is _ORDINALS)
    return None


def read_two_digits(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse the two-digit second half of a time, price or year: "thirty", "oh five" or "05"."""
    if not tokens.continues_phrase(at):
        return None
    if tokens[at].is_digits:
        return (
            _make_whole_number(int(tokens[at].text), at + 1) if len(tokens[at].text) == 2 else None
        )
    if tokens.word(at) in ZERO_WORDS:
        last = tokens.next_word(at + 1)
        return (
            _make_whole_number(DIGIT_WORDS.get(last, 0), at + 2) if _is_digit_word(last) else None
        )
    number = read_below_hundred(tokens, at)
    return number if number and number.value >= 10 and not number.is_ordinal else None


def _make_whole_number(value: int, end: int, *, is_ordinal: bool = False) -> ParsedNumber:
    return ParsedNumber(Fraction(value), end, str(value), is_ordinal)


def _is_digit_word(word: str) -> bool:
    return word in DIGIT_WORDS or word in ZERO_WORDS


def _read_digit_groups(tokens: Tokens, at: int, mark: str) -> list[str]:
    """Return the digit groups that each follow the separator `mark`, as in ",250,000"."""
    groups: list[str] = []
    while tokens[at].gap == mark and tokens[at].is_digits and len(groups) < _MAX_NUMBER_DIGITS:
        groups.append(tokens[at].text)
        at += 1
    return groups


def _read_in_digits(tokens: Tokens, at: int) -> ParsedNumber | None:
    digits = tokens[at].text
    groups = _read_digit_groups(tokens, at + 1, ",")
    # Groups of two digits are allowed for Indian notation, such as 1,00,000.
    is_grouped = groups and len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups)
    end = at + 1
    if is_grouped and len(digits) <= 3:
        digits += "".join(groups)
        end += len(groups)
    if len(digits) > _MAX_NUMBER_DIGITS:
        return None
    if not tokens[end].gap and tokens[end].text in _ORDINAL_ENDINGS:
        return _make_whole_number(int(digits), end + 1, is_ordinal=True)
    return ParsedNumber(Fraction(int(digits)), end, digits)


def _read_in_words(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse a whole number in words, such as "two million three hundred thousand and five"."""
    best = None
    total = 0
    last_scale = 10**15
    while group := _read_hundreds(tokens, at, may_imply_one=best is None):
        word = tokens.next_word(group.end)
        value = int(group.value)
        if word in _SCALE_ORDINALS:
            return _make_whole_number(
                total + value * _SCALE_ORDINALS[word], group.end + 1, is_ordinal=True
            )
        if group.is_ordinal or word not in _SCALES:
            is_smaller = 0 < value < last_scale or best is None
            is_apart = best and tokens[best.end].gap == ", " and value < 100
            if is_smaller and not is_apart:
                return _make_whole_number(total + value, group.end, is_ordinal=group.is_ordinal)
            break
        if value * _SCALES[word] >= last_scale:
            break
        last_scale = _SCALES[word]
        total += value * last_scale
        at = group.end + 1
        best = _make_whole_number(total, at)
        if tokens[at].gap not in (" ", "-", ", "):
            break
        if tokens.word(at) == "and":
            at += 1
    return best


def _read_hundreds(tokens: Tokens, at: int, *, may_imply_one: bool) -> ParsedNumber | None:
    """Parse a number in words such as "forty-two", "a hundred and five" or "twelve hundred"."""
    count = read_below_hundred(tokens, at)
    if not count and may_imply_one:
        if tokens.word(at) == "a" and tokens.next_word(at + 1) in _MULTIPLIERS:
            count = _make_whole_number(1, at + 1)
        elif tokens.word(at) in ("hundred", "thousand") and tokens[at].gap in ("", " "):
            count = _make_whole_number(1, at)
    if not count or count.is_ordinal or tokens.next_word(count.end) != "hundred":
        return count
    hundreds = _make_whole_number(100 * int(count.value), count.end + 1)
    has_and = tokens.next_word(hundreds.end) == "and"
    start = hundreds.end + 1 if has_and else hundreds.end
    rest = read_below_hundred(tokens, start) if tokens.continues_phrase(start) else None
    if not rest or not rest.value:
        return hundreds
    # "One hundred and two hundred" is two numbers, and "eight hundred five five" is a phone number.
    after = tokens.next_word(rest.end)
    is_spelled = not has_and and rest.value < 10 and (after in _TENS or _is_digit_word(after))
    if after == "hundred" or is_spelled:
        return hundreds
    return _make_whole_number(
        int(hundreds.value + rest.value), rest.end, is_ordinal=rest.is_ordinal
    )


def _read_decimal(tokens: Tokens, at: int, whole: ParsedNumber | None) -> ParsedNumber | None:
    """Parse a decimal, such as "12.5", ".5", "12,50", "twelve point five" or "point five"."""
    if tokens[at].is_digits and whole:
        before = tokens[at].gap
        if before.endswith(".") and not before.endswith("..") and (at == 0 or before[0] != "."):
            return ParsedNumber(Fraction(f"0.{whole.digits}"), whole.end)
        if before == "." and tokens[at - 1].is_digits:
            return None  # The digits are part of a phone number or a version number.
        for mark in ".,":
            groups = _read_digit_groups(tokens, whole.end, mark)
            if len(groups) != 1 or before == mark or len(groups[0]) > _MAX_NUMBER_DIGITS:
                continue
            if mark == "." or len(groups[0]) < 3 or not tokens.is_english:
                return ParsedNumber(Fraction(f"{whole.digits}.{groups[0]}"), whole.end + 1)
    if not whole and tokens.word(at) in ZERO_WORDS:
        whole = _make_whole_number(0, at + 1)
    if whole:
        has_point = tokens.next_word(whole.end) == "point"
    else:
        # "At that point five people left" has no decimal.
        is_noun = tokens.word_before(at) in ("this", "that", "which", "some", "the", "one")
        has_point = tokens.word(at) == "point" and not is_noun
    if not has_point:
        return None
    decimals = ""
    end = (whole.end if whole else at) + 1
    while tokens.continues_phrase(end) and len(decimals) < _MAX_NUMBER_DIGITS:
        if tokens.word(end) in ZERO_WORDS:
            decimals, end = decimals + "0", end + 1
        elif tokens[end].is_digits and not decimals:
            decimals, end = tokens[end].text[:_MAX_NUMBER_DIGITS], end + 1
        elif (part := read_below_hundred(tokens, end)) and not part.is_ordinal:
            decimals, end = decimals + part.digits, part.end
        else:
            break
    if not decimals:
        return None
    return ParsedNumber(Fraction(f"{whole.digits if whole else 0}.{decimals}"), end)


def _read_fraction(tokens: Tokens, at: int) -> ParsedNumber | None:
    """Parse a fraction below one, such as "½", "3/4", "three quarters" or "half"."""
    token = tokens[at]
    numerator, slash, denominator = token.text.partition("/")
    if slash and numerator.isdigit() and denominator.isdigit():
        return ParsedNumber(Fraction(int(numerator), int(denominator)), at + 1)
    if token.is_digits:
        groups = _read_digit_groups(tokens, at + 1, "/")
        is_plain = token.gap != "/" and len(groups) == 1 and groups[0] in ("2", "3", "4", "8", "16")
        if is_plain and len(token.text) == 1 and 0 < int(token.text) < int(groups[0]):
            return ParsedNumber(Fraction(int(token.text), int(groups[0])), at + 2)
        return None
    count = 1 if tokens.word(at) == "a" else DIGIT_WORDS.get(tokens.word(at), 0)
    name = tokens.next_word(at + 1)
    if tokens.word(at) == "half":
        value, end = Fraction(1, 2), at + 1
    elif 0 < count < _DENOMINATORS.get(name.removesuffix("s"), 0):
        value, end = Fraction(count, _DENOMINATORS[name.removesuffix("s")]), at + 2
        if tokens.word(at) == "a" and name in _ORDINALS and tokens.next_word(end) != "of":
            return None  # "A third time" is an ordinal.
    else:
        return None
    return ParsedNumber(value, end)


def _add_fraction(tokens: Tokens, whole: ParsedNumber) -> ParsedNumber:
    """Add any fraction that follows a whole number, as in "two and a half" or "1 1/2"."""
    has_and = tokens.next_word(whole.end) == "and"
    start = whole.end + 1 if has_and else whole.end
    part = _read_fraction(tokens, start) if tokens.continues_phrase(start) else None
    if part and (has_and or not tokens[start].is_letters):
        return ParsedNumber(whole.value + part.value, part.end)
    return whole


def find_unit_position(tokens: Tokens, number: ParsedNumber) -> int:
    """Return the position where a number's unit would be, skipping "of an" in "half of an hour"."""
    at = number.end
    if number.value < 1 and not number.digits:
        if tokens.next_word(at) == "of":
            at += 1
        return at + 1 if tokens.next_word(at) in ("a", "an") else number.end
    return at


def _apply_multiplier(tokens: Tokens, number: ParsedNumber) -> ParsedNumber:
    """Apply any multiplier that follows a number, as in "1.5 million" or "two dozen"."""
    at = find_unit_position(tokens, number)
    if (word := tokens.next_word(at)) not in _MULTIPLIERS:
        return number
    value = number.value * _MULTIPLIERS[word]
    return _apply_multiplier(
        tokens, ParsedNumber(value, at + 1, str(value) if value.denominator == 1 else "")
    )
