"""Reads times of day: "7:30 PM", "half past seven in the evening", "19:30", "noon"."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, NamedTuple

from voicelab_gui.util.values.numbers import (
    ZERO_WORDS,
    ParsedNumber,
    read_below_hundred,
    read_two_digits,
)
from voicelab_gui.util.values.plain_words import is_before_noun, read_words_between
from voicelab_gui.util.values.terms import Term
from voicelab_gui.util.values.tokens import Tokens

HalfOfDay = Literal["am", "pm", "night"]

_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_PARTS_OF_DAY: dict[str, HalfOfDay] = {
    "morning": "am",
    "afternoon": "pm",
    "evening": "pm",
    "night": "night",
    "tonight": "night",
}
_BEFORE_PART_OF_DAY = {
    *("in", "the", "at", "this", "that", "on", "tomorrow", "yesterday"),
    *("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
}
_DIRECTIONS = {"past": 1, "after": 1, "to": -1, "till": -1, "til": -1, "before": -1}
_BEFORE_A_RANGE = {
    *"from between open opens hours daily weekdays weekends available runs run".split(),
    *"monday tuesday wednesday thursday friday saturday sunday".split(),
}
_BEFORE_A_TIME = {"at", "by", "until", "till", "before", "after", "around", "from", "to"}


class _Clock(NamedTuple):
    """A time as a clock face shows it, and the position after it."""

    hour: int
    minute: int
    end: int
    is_certain: bool
    """Whether it can only be a time. "Seven thirty" needs a "PM" to make it one."""
    offset: int = 0
    """Minutes to add: -15 for "quarter to"."""
    is_24_hour: bool = False
    is_padded: bool = False
    """Whether the hour has a leading zero, which makes it a morning hour."""


def read_time(tokens: Tokens, at: int) -> list[Term]:
    """Read what can only be a time. The whole time is first, then the words in it."""
    if not (clock := _relative(tokens, at) or _clock(tokens, at)):
        return []
    half, end = _half_of_day(tokens, clock.end)
    if not (half or clock.is_certain) or (clock.offset and _may_be_range(tokens, at)):
        return []
    if end == clock.end or clock.is_24_hour:
        half = half or _half_before(tokens, at)
    words = read_words_between(tokens, clock.end, end)
    if tokens.word(at) in _NAMED_HOURS:
        words += read_words_between(tokens, at, at + 1)
    return [_term(at, end, clock, half), *words]


def read_possible_times(tokens: Tokens, at: int) -> Iterator[Term]:
    """Read what may be a time or a number: "seven thirty", "at 7", "ten to five"."""
    before = tokens.word_before(at)
    if (clock := _relative(tokens, at)) and before not in ("from", "between"):
        half, end = _half_of_day(tokens, clock.end)
        yield _term(at, end, clock, half)
    if not (clock := _clock(tokens, at)) or clock.is_certain or _is_amid_digits(tokens, at, clock):
        return
    is_spoken_pair = tokens[at].is_letters and read_two_digits(tokens, _hour_end(tokens, at))
    if is_spoken_pair or (before in _BEFORE_A_TIME and not is_before_noun(tokens, clock.end)):
        yield _term(at, clock.end, clock, _half_before(tokens, at))


def read_time_range_start(tokens: Tokens, start: int, end: int, finish: Term) -> Term | None:
    """Read the "2" of "2 to 4 PM" as 2 PM, and the "9" of "9 to 5 PM" as 9 AM."""
    clock = _clock(tokens, start)
    if not clock or clock.end != end or not 1 <= clock.hour <= 12 or "?" in finish.forms[0]:
        return None
    last = int(finish.forms[0][:2])
    is_afternoon = (last >= 12) == (clock.hour % 12 <= last % 12)
    return _term(start, end, clock, "pm" if is_afternoon else "am")


def _term(start: int, end: int, clock: _Clock, half: HalfOfDay | None) -> Term:
    hour = clock.hour
    if half == "night":
        half = "pm" if 5 <= hour < 12 else "am"
    if half and not clock.is_24_hour:
        hour = hour % 12 + (12 if half == "pm" else 0)
    hour, minute = divmod((60 * hour + clock.minute + clock.offset) % (24 * 60), 60)
    face = f"{hour % 12 or 12}:{minute:02}"
    if not (half or clock.is_24_hour or clock.is_padded):
        return Term("time", start, end, (f"{face}?",), (f"{face} unmarked",), written_forms=(face,))
    usual = f"{face} {'PM' if hour >= 12 else 'AM'}"
    return Term(
        "time",
        start,
        end,
        (f"{hour:02}:{minute:02}",),
        implies=(f"{face}?",),
        accepts=(f"{face} unmarked",) if clock.is_padded and not half else (),
        written_forms=(usual.replace(":00", ""), usual, f"{hour:02}:{minute:02}"),
    )


def _hour_end(tokens: Tokens, at: int) -> int:
    number = read_below_hundred(tokens, at)
    return number.end if number else at + 1


def _is_amid_digits(tokens: Tokens, at: int, clock: _Clock) -> bool:
    """Whether it is a part of a longer run of numbers, such as a phone number."""
    neighbours = [at - 1] if tokens.continues_phrase(at) else []
    neighbours += [clock.end] if tokens.continues_phrase(clock.end) else []
    return any(tokens[each].is_digits or read_below_hundred(tokens, each) for each in neighbours)


def _clock(tokens: Tokens, at: int) -> _Clock | None:
    """Read an hour with any minutes after it."""
    if tokens.word(at) in _NAMED_HOURS:
        return _Clock(_NAMED_HOURS[tokens.word(at)], 0, at + 1, True, is_24_hour=True)
    clock = _in_digits(tokens, at) if tokens[at].is_digits else _in_words(tokens, at)
    if not clock or clock.hour > 24 or clock.minute > 59:
        return None
    clock = clock._replace(is_24_hour=clock.hour > 12 or clock.hour == 0)
    if tokens.next_word(clock.end) == "oclock":
        clock = clock._replace(end=clock.end + 1, is_certain=True)
    elif tokens.next_word(clock.end) == "o" and tokens.word(clock.end + 1) == "clock":
        clock = clock._replace(end=clock.end + 2, is_certain=True)
    if clock.hour == 12 and (name := tokens.next_word(clock.end)) in _NAMED_HOURS:
        return _Clock(_NAMED_HOURS[name], clock.minute, clock.end + 1, True, is_24_hour=True)
    return clock


def _in_digits(tokens: Tokens, at: int) -> _Clock | None:
    """Read "7", "7:30", "19:30:00", "7.30", "7 30" or "730"."""
    digits, after = tokens[at].text, tokens[at + 1]
    if len(digits) > 4 or (tokens[at].gap in (":", ".") and tokens[at - 1].is_digits):
        return None
    if len(digits) > 2:
        is_padded = digits[0] == "0"
        has_hours = tokens.next_word(at + 1) in ("hrs", "hours") and len(digits) == 4
        is_certain = has_hours and (is_padded or tokens.word_before(at) in _BEFORE_A_TIME)
        end = at + 1 + is_certain
        return _Clock(int(digits[:-2]), int(digits[-2:]), end, is_certain, is_padded=is_padded)
    if not (after.is_digits and len(after.text) == 2 and after.gap in (":", ".", " ")):
        return _Clock(int(digits), 0, at + 1, False)
    end = at + 2
    if after.gap == ":" and tokens[end].gap == ":" and tokens[end].is_digits:
        if tokens[end].text != "00":
            return None
        end += 1
    return _Clock(int(digits), int(after.text), end, after.gap == ":", is_padded=digits[0] == "0")


def _in_words(tokens: Tokens, at: int) -> _Clock | None:
    """Read "seven", "seven oh five" or "oh seven hundred hours"."""
    is_padded = tokens.word(at) in ZERO_WORDS and tokens.continues_phrase(at + 1)
    if not (hour := read_below_hundred(tokens, at + is_padded)) or hour.is_ordinal:
        return None
    minute = read_two_digits(tokens, hour.end)
    if tokens.next_word(hour.end) == "hundred":
        minute = ParsedNumber(Fraction(0), hour.end + 1)
    end = minute.end if minute else hour.end
    is_military = bool(minute) and (is_padded or hour.value > 12)
    has_hours = is_military and tokens.next_word(end) == "hours"
    minutes = int(minute.value) if minute else 0
    return _Clock(int(hour.value), minutes, end + has_hours, has_hours, is_padded=is_padded)


def _relative(tokens: Tokens, at: int) -> _Clock | None:
    """Read "half past seven", "a quarter to eight", "ten minutes past two" or "half seven"."""
    at += tokens.word(at) == "a" and tokens.next_word(at + 1) == "quarter"
    word, end = tokens.word(at), at + 1
    if word in ("half", "quarter"):
        minutes = 30 if word == "half" else 15
    elif tokens[at].is_digits and len(word) in (1, 2):
        minutes = int(word)
    elif (number := read_below_hundred(tokens, at)) and not number.is_ordinal:
        minutes, end = int(number.value), number.end
    else:
        return None
    has_unit = tokens.next_word(end) in ("minutes", "minute")
    end += has_unit
    direction = _DIRECTIONS.get(link := tokens.next_word(end))
    if not direction and word == "half":
        direction, end = 1, end - 1
    is_usual = has_unit or link == "past" or minutes in (5, 10, 15, 20, 25) or word == "half"
    hour = _clock(tokens, end + 1) if direction and tokens.continues_phrase(end + 1) else None
    if not (direction and hour and is_usual and 0 < minutes <= 30):
        return None
    if hour.minute or hour.hour > 12 or (direction < 0 and tokens[at].is_digits and not has_unit):
        return None
    is_counted = is_before_noun(tokens, hour.end) and not _half_of_day(tokens, hour.end)[0]
    if is_counted and link != "past" and word not in ("half", "quarter"):
        return None  # As in "five to seven days".
    return hour._replace(offset=direction * minutes, is_certain=True)


def _may_be_range(tokens: Tokens, at: int) -> bool:
    """Whether "ten to five" may mean from ten until five."""
    is_number = read_below_hundred(tokens, at) is not None
    is_plain = is_number and tokens.next_word(_hour_end(tokens, at)) in ("to", "till", "til")
    is_moment = tokens.word_before(at) in ("at", "by", "until")
    if not is_plain or is_moment or tokens.word(at) not in ("five", "ten"):
        return False
    return not _BEFORE_A_RANGE.isdisjoint(tokens.word(each) for each in range(at - 6, at))


def _half_of_day(tokens: Tokens, at: int) -> tuple[HalfOfDay | None, int]:
    """Read "p.m." or "in the evening". Returns the position after it too."""
    half, end = _meridiem(tokens, at)
    position = end
    while tokens.next_word(position) in _BEFORE_PART_OF_DAY and position < end + 3:
        position += 1
    name = tokens.next_word(position)
    # "Two night stays" and "the 3 morning slots" are not times.
    if name in _PARTS_OF_DAY and (position > end or name == "tonight") and not half:
        if tokens.word(end) in ("in", "at", "this", "tonight"):
            return _PARTS_OF_DAY[name], position + 1
        return (_PARTS_OF_DAY[name], end) if tokens.word(end) != "the" else (None, end)
    return half, end


def _meridiem(tokens: Tokens, at: int) -> tuple[HalfOfDay | None, int]:
    text, second = tokens[at].text, tokens[at + 1]
    if not tokens.continues_phrase(at):
        return None, at
    if text == "pm" or (text == "am" and tokens.language != "de"):
        return ("am" if text == "am" else "pm"), at + 1
    if text in ("a", "p") and second.text == "m" and second.gap in (".", ". ", " "):
        # In "K 4 7 A M" the letters belong to a code.
        neighbours = (tokens.word_before(at - 1), tokens.next_word(at + 2))
        is_spelled = any(len(word) == 1 and word not in "ais" for word in neighbours)
        if second.gap != " " or not is_spelled:
            return ("am" if text == "a" else "pm"), at + 2
    return None, at


def _half_before(tokens: Tokens, at: int) -> HalfOfDay | None:
    """Read the "evening" of "tomorrow evening at seven"."""
    return _PARTS_OF_DAY.get(tokens.word(at - 2)) if tokens.word_before(at) == "at" else None
