"""Parses times of day, such as "7:30 PM", "half past seven in the evening", "19:30" or "noon"."""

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


class _ClockTime(NamedTuple):
    """An hour and minute parsed without any AM or PM, and the token position after them."""

    hour: int
    minute: int
    end: int
    is_certain: bool
    """Whether the words can only be a time. "Seven thirty" could also be a number."""
    offset: int = 0
    """The minutes to add to the time, such as -15 for "quarter to"."""
    is_24_hour: bool = False
    is_padded: bool = False
    """Whether the hour has a leading zero, which makes it a morning hour."""


def read_time(tokens: Tokens, at: int) -> list[Term]:
    """Parse an unambiguous time of day, such as "7:30 PM", that starts at token `at`.

    Returns the time followed by its searchable words, or an empty list if there is no time.
    """
    if not (clock := _read_relative_time(tokens, at) or _read_clock_time(tokens, at)):
        return []
    half, end = _read_half_of_day(tokens, clock.end)
    if not (half or clock.is_certain) or (clock.offset and _may_be_range(tokens, at)):
        return []
    if end == clock.end or clock.is_24_hour:
        half = half or _read_preceding_half_of_day(tokens, at)
    words = read_words_between(tokens, clock.end, end)
    if tokens.word(at) in _NAMED_HOURS:
        words += read_words_between(tokens, at, at + 1)
    return [_make_time_term(at, end, clock, half), *words]


def read_possible_times(tokens: Tokens, at: int) -> Iterator[Term]:
    """Yield the time for words that could also be a number, such as "seven thirty" or "at 7"."""
    before = tokens.word_before(at)
    if (clock := _read_relative_time(tokens, at)) and before not in ("from", "between"):
        half, end = _read_half_of_day(tokens, clock.end)
        yield _make_time_term(at, end, clock, half)
    if (
        not (clock := _read_clock_time(tokens, at))
        or clock.is_certain
        or _is_amid_digits(tokens, at, clock)
    ):
        return
    is_spoken_pair = tokens[at].is_letters and read_two_digits(tokens, _find_hour_end(tokens, at))
    if is_spoken_pair or (before in _BEFORE_A_TIME and not is_before_noun(tokens, clock.end)):
        yield _make_time_term(at, clock.end, clock, _read_preceding_half_of_day(tokens, at))


def read_time_range_start(tokens: Tokens, start: int, end: int, finish: Term) -> Term | None:
    """Parse the first time of a range, taking its AM or PM from the last time.

    The "2" in "2 to 4 PM" is 2 PM, and the "9" in "9 to 5 PM" is 9 AM.
    """
    clock = _read_clock_time(tokens, start)
    if not clock or clock.end != end or not 1 <= clock.hour <= 12 or "?" in finish.forms[0]:
        return None
    last = int(finish.forms[0][:2])
    is_afternoon = (last >= 12) == (clock.hour % 12 <= last % 12)
    return _make_time_term(start, end, clock, "pm" if is_afternoon else "am")


def _make_time_term(start: int, end: int, clock: _ClockTime, half: HalfOfDay | None) -> Term:
    """Return a time of day as a searchable `Term`.

    If the time could be AM or PM, its form ends in a question mark, as in "7:30?".
    """
    hour = clock.hour
    if half == "night":
        half = "pm" if 5 <= hour < 12 else "am"
    if half and not clock.is_24_hour:
        hour = hour % 12 + (12 if half == "pm" else 0)
    hour, minute = divmod((60 * hour + clock.minute + clock.offset) % (24 * 60), 60)
    twelve_hour = f"{hour % 12 or 12}:{minute:02}"
    if not (half or clock.is_24_hour or clock.is_padded):
        return Term(
            "time",
            start,
            end,
            (f"{twelve_hour}?",),
            (f"{twelve_hour} unmarked",),
            written_forms=(twelve_hour,),
        )
    written = f"{twelve_hour} {'PM' if hour >= 12 else 'AM'}"
    return Term(
        "time",
        start,
        end,
        (f"{hour:02}:{minute:02}",),
        implies=(f"{twelve_hour}?",),
        accepts=(f"{twelve_hour} unmarked",) if clock.is_padded and not half else (),
        written_forms=(written.replace(":00", ""), written, f"{hour:02}:{minute:02}"),
    )


def _find_hour_end(tokens: Tokens, at: int) -> int:
    number = read_below_hundred(tokens, at)
    return number.end if number else at + 1


def _is_amid_digits(tokens: Tokens, at: int, clock: _ClockTime) -> bool:
    """Return whether a time is part of a longer run of numbers, such as a phone number."""
    neighbours = [at - 1] if tokens.continues_phrase(at) else []
    neighbours += [clock.end] if tokens.continues_phrase(clock.end) else []
    return any(tokens[index].is_digits or read_below_hundred(tokens, index) for index in neighbours)


def _read_clock_time(tokens: Tokens, at: int) -> _ClockTime | None:
    """Parse an hour, with any minutes and "o'clock" that follow it."""
    if tokens.word(at) in _NAMED_HOURS:
        return _ClockTime(_NAMED_HOURS[tokens.word(at)], 0, at + 1, True, is_24_hour=True)
    clock = _read_in_digits(tokens, at) if tokens[at].is_digits else _read_in_words(tokens, at)
    if not clock or clock.hour > 24 or clock.minute > 59:
        return None
    clock = clock._replace(is_24_hour=clock.hour > 12 or clock.hour == 0)
    if tokens.next_word(clock.end) == "oclock":
        clock = clock._replace(end=clock.end + 1, is_certain=True)
    elif tokens.next_word(clock.end) == "o" and tokens.word(clock.end + 1) == "clock":
        clock = clock._replace(end=clock.end + 2, is_certain=True)
    if clock.hour == 12 and (name := tokens.next_word(clock.end)) in _NAMED_HOURS:
        return _ClockTime(_NAMED_HOURS[name], clock.minute, clock.end + 1, True, is_24_hour=True)
    return clock


def _read_in_digits(tokens: Tokens, at: int) -> _ClockTime | None:
    """Parse a time in digits, such as "7", "7:30", "19:30:00", "7.30", "7 30" or "730"."""
    digits = tokens[at].text
    after = tokens[at + 1]
    if len(digits) > 4 or (tokens[at].gap in (":", ".") and tokens[at - 1].is_digits):
        return None
    if len(digits) > 2:
        is_padded = digits[0] == "0"
        has_hours = tokens.next_word(at + 1) in ("hrs", "hours") and len(digits) == 4
        is_certain = has_hours and (is_padded or tokens.word_before(at) in _BEFORE_A_TIME)
        end = at + 2 if is_certain else at + 1
        return _ClockTime(int(digits[:-2]), int(digits[-2:]), end, is_certain, is_padded=is_padded)
    if not (after.is_digits and len(after.text) == 2 and after.gap in (":", ".", " ")):
        return _ClockTime(int(digits), 0, at + 1, False)
    end = at + 2
    if after.gap == ":" and tokens[end].gap == ":" and tokens[end].is_digits:
        if tokens[end].text != "00":
            return None
        end += 1
    return _ClockTime(
        int(digits), int(after.text), end, after.gap == ":", is_padded=digits[0] == "0"
    )


def _read_in_words(tokens: Tokens, at: int) -> _ClockTime | None:
    """Parse a time in words, such as "seven", "seven oh five" or "oh seven hundred hours"."""
    is_padded = tokens.word(at) in ZERO_WORDS and tokens.continues_phrase(at + 1)
    hour = read_below_hundred(tokens, at + 1 if is_padded else at)
    if not hour or hour.is_ordinal:
        return None
    minute = read_two_digits(tokens, hour.end)
    if tokens.next_word(hour.end) == "hundred":
        minute = ParsedNumber(Fraction(0), hour.end + 1)
    end = minute.end if minute else hour.end
    is_military = bool(minute) and (is_padded or hour.value > 12)
    has_hours = is_military and tokens.next_word(end) == "hours"
    minutes = int(minute.value) if minute else 0
    if has_hours:
        end += 1
    return _ClockTime(int(hour.value), minutes, end, is_certain=has_hours, is_padded=is_padded)


def _read_relative_time(tokens: Tokens, at: int) -> _ClockTime | None:
    """Parse a time such as "ten past two", "a quarter to six" or "half seven"."""
    if tokens.word(at) == "a" and tokens.next_word(at + 1) == "quarter":
        at += 1
    word = tokens.word(at)
    end = at + 1
    if word in ("half", "quarter"):
        minutes = 30 if word == "half" else 15
    elif tokens[at].is_digits and len(word) in (1, 2):
        minutes = int(word)
    elif (number := read_below_hundred(tokens, at)) and not number.is_ordinal:
        minutes, end = int(number.value), number.end
    else:
        return None
    has_unit = tokens.next_word(end) in ("minutes", "minute")
    if has_unit:
        end += 1
    direction = _DIRECTIONS.get(link := tokens.next_word(end))
    if not direction and word == "half":
        direction, end = 1, end - 1
    is_usual = has_unit or link == "past" or minutes in (5, 10, 15, 20, 25) or word == "half"
    hour = (
        _read_clock_time(tokens, end + 1)
        if direction and tokens.continues_phrase(end + 1)
        else None
    )
    if not (direction and hour and is_usual and 0 < minutes <= 30):
        return None
    if hour.minute or hour.hour > 12 or (direction < 0 and tokens[at].is_digits and not has_unit):
        return None
    is_counted = is_before_noun(tokens, hour.end) and not _read_half_of_day(tokens, hour.end)[0]
    if is_counted and link != "past" and word not in ("half", "quarter"):
        return None  # A phrase such as "five to seven days" is not a time.
    return hour._replace(offset=direction * minutes, is_certain=True)


def _may_be_range(tokens: Tokens, at: int) -> bool:
    """Return whether a phrase such as "ten to five" could mean from ten until five."""
    is_number = read_below_hundred(tokens, at) is not None
    is_plain = is_number and tokens.next_word(_find_hour_end(tokens, at)) in ("to", "till", "til")
    is_moment = tokens.word_before(at) in ("at", "by", "until")
    if not is_plain or is_moment or tokens.word(at) not in ("five", "ten"):
        return False
    return not _BEFORE_A_RANGE.isdisjoint(tokens.word(index) for index in range(at - 6, at))


def _read_half_of_day(tokens: Tokens, at: int) -> tuple[HalfOfDay | None, int]:
    """Parse a phrase such as "p.m." or "in the evening" that says which half of the day it is.

    Returns that half, or None if there is no such phrase, and the index of the next token.
    """
    half, end = _read_am_pm(tokens, at)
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


def _read_am_pm(tokens: Tokens, at: int) -> tuple[HalfOfDay | None, int]:
    """Parse "AM" or "PM" in any spelling. Return "am", "pm" or None, and the next token index."""
    text = tokens[at].text
    second = tokens[at + 1]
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


def _read_preceding_half_of_day(tokens: Tokens, at: int) -> HalfOfDay | None:
    """Return the half of the day that is named before a time, as in "tomorrow evening at seven"."""
    return _PARTS_OF_DAY.get(tokens.word(at - 2)) if tokens.word_before(at) == "at" else None
