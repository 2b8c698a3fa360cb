"""Faults planted blind."""

from planted.cases import Case

CASES: list[Case] = []
