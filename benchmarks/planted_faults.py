"""Calls deliberately broken agents and their correct twins, and counts the wrong verdicts.

    python benchmarks/planted_faults.py [--connector NAME]... [--set NAME] [--keep FOLDER]

A false pass is a broken agent that passed, and a false fail is a correct agent that failed. An
error counts only if the call gave Voice Lab enough information to judge it. The exit status is 1 if
a target is missed.
"""

import argparse
import asyncio
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from planted import blind_1, blind_2, known
from planted.cases import Connector
from planted.running import Result, run_cases

SETS = {"known": known.CASES, "blind": blind_1.CASES + blind_2.CASES}
MAX_FALSE_FAIL_RATE = 0.02
MAX_ERROR_RATE = 0.05


def wrong_verdicts(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Return the false passes, the false fails and the avoidable errors, by those names."""
    correct = [each for each in results if each.twin == "correct"]
    return {
        "false pass": [each for each in results if (each.twin, each.outcome) == ("broken", "pass")],
        "false fail": [each for each in correct if each.outcome == "fail"],
        "error": [
            each for each in results if each.was_observable and each.outcome in ("error", "invalid")
        ],
    }


def meets_targets(results: Sequence[Result]) -> bool:
    """Return whether there are no false passes, and few enough false fails and errors."""
    passes, fails, errors = map(len, wrong_verdicts(results).values())
    observable = sum(each.was_observable for each in results)
    return (
        not passes
        and fails <= MAX_FALSE_FAIL_RATE * len(results) / 2
        and errors <= MAX_ERROR_RATE * observable
    )


def _format_row(name: str, results: Sequence[Result]) -> str:
    passes, fails, errors = map(len, wrong_verdicts(results).values())
    observable = sum(each.was_observable for each in results)
    cells = (
        len(results) // 2,
        passes,
        fails,
        f"{errors} of {observable}",
        len(results) - observable,
    )
    return f"{name:<10}" + "".join(f"{cell:>15}" for cell in cells)


def main() -> None:
    """Run the chosen cases, and print a table of the wrong verdicts."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--connector", action="append", choices=get_args(Connector))
    parser.add_argument("--set", choices=SETS)
    parser.add_argument("--keep", type=Path, help="Keep the project and its runs in this folder.")
    options = parser.parse_args()
    connectors = options.connector or get_args(Connector)
    sets = {name: cases for name, cases in SETS.items() if options.set in (None, name)}
    cases = [case for each in sets.values() for case in each if case.connector in connectors]
    with tempfile.TemporaryDirectory() as folder:
        results = asyncio.run(run_cases(cases, (options.keep or Path(folder)).resolve()))
    titles = ("Pairs", "False passes", "False fails", "Errors", "Unobservable")
    print(" " * 10 + "".join(f"{title:>15}" for title in titles))
    for name in connectors:
        print(_format_row(name, [each for each in results if each.case.connector == name]))
    for name, set_cases in sets.items():
        print(_format_row(name, [each for each in results if each.case in set_cases]))
    print(_format_row("all", results))
    for kind, wrong in wrong_verdicts(results).items():
        for each in wrong:
            print(f"{kind}: {each.case.connector}, {each.case.name}, {each.twin}: {each.reason}")
    sys.exit(0 if meets_targets(results) else 1)


if __name__ == "__main__":
    main()
