"""Durations, timestamps, counts and names are formatted the same way in every message."""

from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from voicelab_gui.util.text import (
    format_count,
    format_duration,
    format_timestamp,
    shorten_path,
    suggest_closest,
)

UNIT_MS = {"h": 3_600_000, "min": 60_000, "s": 1000, "ms": 1}
UNIT_LIMITS = {"min": 60, "s": 60, "ms": 1000}
MILLISECONDS = st.one_of(
    st.integers(0, 200_000_000),
    *(st.integers(edge - 600, edge + 600) for edge in (1000, 60_000, 3_600_000)),
)


def parse_duration_ms(text):
    """Return the milliseconds in a duration, after checking that no part overflows its unit."""
    words = text.split()
    parts = dict(zip(words[1::2], map(Fraction, words[::2]), strict=True))
    assert parts and all(parts.get(unit, 0) < limit for unit, limit in UNIT_LIMITS.items())
    return sum(amount * UNIT_MS[unit] for unit, amount in parts.items())


@pytest.mark.parametrize(
    ("seconds", "rounded", "exact"),
    [
        (0, "0 ms", "0 ms"),
        (-0.0004, "0 ms", "0 ms"),
        (0.449, "449 ms", "449 ms"),
        (0.9996, "1 s", "1 s"),
        (2.5, "2.5 s", "2.5 s"),
        (2.001, "2 s", "2.001 s"),
        (59.96, "1 min", "59.96 s"),
        (200.4, "3 min 20 s", "3 min 20.4 s"),
        (3599.7, "1 h", "59 min 59.7 s"),
        (3912, "1 h 5 min", "1 h 5 min 12 s"),
        (-1.5, "-1.5 s", "-1.5 s"),
    ],
)
def test_a_duration_uses_the_units_that_suit_its_length(seconds, rounded, exact):
    assert (format_duration(seconds), format_duration(seconds, exact=True)) == (rounded, exact)


@seed(1)
@given(MILLISECONDS)
def test_an_exact_duration_keeps_every_millisecond(milliseconds):
    assert parse_duration_ms(format_duration(milliseconds / 1000, exact=True)) == milliseconds


@seed(1)
@given(MILLISECONDS)
def test_a_rounded_duration_is_close_to_the_real_one(milliseconds):
    error_ms = abs(parse_duration_ms(format_duration(milliseconds / 1000)) - milliseconds)
    tolerances_ms = {1000: 0, 60_000: 50, 3_600_000: 500, float("inf"): 60_000}
    assert error_ms <= next(ms for below, ms in tolerances_ms.items() if milliseconds < below)


@pytest.mark.parametrize(
    ("seconds", "decimals", "text"),
    [
        (0, 0, "0:00"),
        (65.3, 0, "1:05"),
        (65.3, 1, "1:05.3"),
        (5.25, 2, "0:05.25"),
        (59.96, 1, "1:00.0"),
        (4503, 0, "75:03"),
        (-0.2, 0, "0:00"),
        (-1.5, 1, "-0:01.5"),
    ],
)
def test_a_timestamp_shows_minutes_and_seconds(seconds, decimals, text):
    assert format_timestamp(seconds, decimals) == text


@seed(1)
@given(MILLISECONDS, st.integers(0, 3))
def test_a_timestamp_is_right_to_its_last_digit(milliseconds, decimals):
    minutes, seconds = format_timestamp(milliseconds / 1000, decimals).split(":")
    whole_seconds, _, fraction = seconds.partition(".")
    assert (len(whole_seconds), len(fraction)) == (2, decimals)
    assert int(whole_seconds) < 60
    error_s = abs(60 * int(minutes) + Fraction(seconds) - Fraction(milliseconds, 1000))
    assert error_s <= Fraction(1, 2 * 10**decimals)


def test_a_count_is_singular_only_for_one():
    counts = [format_count(number, "call") for number in (0, 1, 1200)]
    assert counts == ["0 calls", "1 call", "1,200 calls"]


def test_a_misspelt_name_gets_the_closest_choice_or_else_all_choices():
    assert suggest_closest("impatent", ["Calm", "Impatient"]) == 'Did you mean "Impatient"?'
    assert suggest_closest("x", ["Calm", "Impatient"]) == 'Use one of "Calm", "Impatient".'
    assert suggest_closest("x", []) == ""


def test_only_a_path_inside_the_working_folder_is_shortened():
    assert shorten_path(Path.cwd() / "suite.json") == "suite.json"
    assert shorten_path(Path.cwd().parent) == str(Path.cwd().parent)
