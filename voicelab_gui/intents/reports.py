"""Formats the results of an intent test run as tables, Markdown and JUnit XML.

It also writes the text and JSON reports of Memoriant, another intent tester.
"""

import re
from collections.abc import Sequence
from typing import Any

from voicelab_gui.intents.evidence_log import EvidenceEntry
from voicelab_gui.intents.results import UtteranceResult
from voicelab_gui.intents.score import PART_TITLES, PART_WEIGHTS, RobustnessScore
from voicelab_gui.util.printable import make_printable

MAX_TABLE_ROWS = 10


def build_memoriant_json(
    entry: EvidenceEntry, results: Sequence[UtteranceResult]
) -> dict[str, Any]:
    """Return an intent run in the JSON format of Memoriant, another intent tester.

    If the run had errors, their count is added.
    """
    rows = [
        {
            "utterance_id": result.id,
            "text": result.text,
            "expected_label": result.expected,
            "predicted_label": result.predicted,
            "outcome": result.outcome,
            "confidence": result.confidence,
            "details": result.details,
        }
        for result in results
    ]
    summary = entry.model_dump(include={"total", "passes", "fails", "ambiguous"})
    summary["pass_rate"] = round(entry.passes / entry.total, 4)
    if entry.errors:
        summary["errors"] = entry.errors
    return {
        "test_set_id": entry.test_set_id,
        "summary": summary,
        "results": rows,
        "examples": {
            name: [row for row in rows if row["outcome"] == outcome]
            for name, outcome in (("failed", "fail"), ("ambiguous", "ambiguous"))
        },
    }


def format_memoriant_report(entry: EvidenceEntry, results: Sequence[UtteranceResult]) -> str:
    """Return an intent run as a text report in the format of Memoriant, another intent tester.

    Users' scripts parse this report, so its wording and layout must not change.
    """
    totals = {
        "Total utterances": entry.total,
        "Passed": entry.passes,
        "Failed": entry.fails,
        "Ambiguous": entry.ambiguous,
        **({"Errors": entry.errors} if entry.errors else {}),
        "Pass rate": f"{entry.passes / entry.total:.1%}",
    }
    format_row = "  {:<8} {:<12} {:<20} {:<20} {:.40}".format
    lines = [
        f"=== Robustness Report: {entry.test_set_id} ===\n",
        *(f"  {name:<17}: {value}" for name, value in totals.items()),
        "\n--- Per-utterance results ---",
        format_row("ID", "Outcome", "Expected", "Predicted", "Text"),
        "  " + "-" * 80,
    ]
    lines += [
        format_row(result.id, result.outcome, result.expected, result.predicted or "", result.text)
        for result in results
    ]
    for title, outcome in (("Failed", "fail"), ("Ambiguous", "ambiguous")):
        if misses := [result for result in results if result.outcome == outcome]:
            lines.append(f"\n--- {title} utterances ---")
            lines += [
                f"  [{miss.id}] expected={miss.expected} predicted={miss.predicted} | {miss.text}"
                for miss in misses
            ]
    return "\n".join(lines) + "\n"


def build_score_tables(score: RobustnessScore) -> dict[tuple[str, ...], Sequence[Sequence[str]]]:
    """Return the tables that explain a score, as rows keyed by column headings.

    Tables with no rows are left out.
    """
    mistakes = [
        (expected, predicted, f"{count:,}")
        for (expected, predicted), count in score.confusion.most_common()
        if expected != predicted
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[str]]] = {
        ("Part", "Weight", "Result"): [
            (PART_TITLES[name], f"{PART_WEIGHTS[name]}%", str(part))
            for name, part in score.parts.items()
        ],
        ("Line condition", "Pass rate"): [
            (name, str(passes)) for (name, _), passes in score.line_conditions.items()
        ],
        ("Cause of spoken misses", "Count"): [
            (cause.capitalize(), f"{count:,}") for cause, count in score.misses_by_cause.items()
        ],
        ("Expected", "Predicted", "Count"): mistakes[:MAX_TABLE_ROWS],
    }
    for title, groups in (("Weakest intents", score.intents), ("Weakest tags", score.tags)):
        weakest = [(name, str(passes)) for name, passes in groups.items() if passes.rate != 1]
        tables[title, "Pass rate"] = weakest[:MAX_TABLE_ROWS]
    return {header: rows for header, rows in tables.items() if rows}


def format_score_markdown(entry: EvidenceEntry, score: RobustnessScore) -> str:
    """Return a run's robustness score, tables and advice as a Markdown document."""
    lines = [
        f"# Robustness of {_escape_markdown(entry.test_set_id)}",
        "",
        f"{_escape_markdown(entry.classifier_label)}: {score}.",
    ]
    for header, rows in build_score_tables(score).items():
        table = (header, ["---" for _ in header], *rows)
        lines += ["", *(f"| {' | '.join(map(_escape_markdown, row))} |" for row in table)]
    advice = (f"- {_escape_markdown(text)}" for text in score.advice())
    return "\n".join([*lines, "", *advice, ""])


def format_junit(entry: EvidenceEntry, results: Sequence[UtteranceResult]) -> bytes:
    """Return a run as JUnit XML, with one test case for each utterance."""
    from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

    cases = []
    for result in results:
        case = TestCase(
            _clean_for_xml(f"{result.id}: {result.text}"), _clean_for_xml(result.expected)
        )
        if result.outcome == "error":
            case.result = [Error(_clean_for_xml(result.details))]
        elif result.outcome != "pass":
            message = _clean_for_xml(f"The classifier predicted {result.predicted}.")
            case.result = [Failure(message, result.outcome)]
        cases.append(case)
    suite = TestSuite(_clean_for_xml(entry.test_set_id))
    suite.add_testcases(cases)
    report = JUnitXml()
    report.add_testsuite(suite)
    report.update_statistics()  # type: ignore[no-untyped-call]
    return bytes(report.tostring())  # type: ignore[no-untyped-call]


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&@#~])", r"\\\1", make_printable(" ".join(text.split())))


def _clean_for_xml(text: str) -> str:
    return make_printable("".join(char if char.isprintable() else " " for char in text))
