"""A run in the Memoriant tool's report, and its score in Markdown."""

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
    rows = [
        {
            "utterance_id": each.id,
            "text": each.text,
            "expected_label": each.expected,
            "predicted_label": each.predicted,
            "outcome": each.outcome,
            "confidence": each.confidence,
            "details": each.details,
        }
        for each in results
    ]
    summary = entry.model_dump(include={"total", "passes", "fails", "ambiguous"})
    summary |= {"pass_rate": round(entry.passes / entry.total, 4)}
    return {
        "test_set_id": entry.test_set_id,
        "summary": summary | ({"errors": entry.errors} if entry.errors else {}),
        "results": rows,
        "examples": {
            name: [row for row in rows if row["outcome"] == outcome]
            for name, outcome in (("failed", "fail"), ("ambiguous", "ambiguous"))
        },
    }


def format_memoriant_report(entry: EvidenceEntry, results: Sequence[UtteranceResult]) -> str:
    """Scripts read this, so its layout is the original's."""
    totals = {
        "Total utterances": entry.total,
        "Passed": entry.passes,
        "Failed": entry.fails,
        "Ambiguous": entry.ambiguous,
        **({"Errors": entry.errors} if entry.errors else {}),
        "Pass rate": f"{entry.passes / entry.total:.1%}",
    }
    row = "  {:<8} {:<12} {:<20} {:<20} {:.40}".format
    lines = [
        f"=== Robustness Report: {entry.test_set_id} ===\n",
        *(f"  {name:<17}: {value}" for name, value in totals.items()),
        "\n--- Per-utterance results ---",
        row("ID", "Outcome", "Expected", "Predicted", "Text"),
        "  " + "-" * 80,
        *(row(r.id, r.outcome, r.expected, r.predicted or "", r.text) for r in results),
    ]
    for title, outcome in (("Failed", "fail"), ("Ambiguous", "ambiguous")):
        if own := [each for each in results if each.outcome == outcome]:
            lines.append(f"\n--- {title} utterances ---")
            lines += [
                f"  [{r.id}] expected={r.expected} predicted={r.predicted} | {r.text}" for r in own
            ]
    return "\n".join(lines) + "\n"


def build_score_tables(score: RobustnessScore) -> dict[tuple[str, ...], Sequence[Sequence[str]]]:
    """The rows of each, by its header."""
    swaps = [
        (*pair, f"{count:,}") for pair, count in score.confusion.most_common() if pair[0] != pair[1]
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[str]]] = {
        ("Part", "Weight", "Result"): [
            (PART_TITLES[name], f"{PART_WEIGHTS[name]}%", str(part))
            for name, part in score.parts.items()
        ],
        ("Line", "Passes"): [
            (name, str(share)) for (name, _), share in score.line_conditions.items()
        ],
        ("Spoken misses by", "Times"): [
            (f"the {who}", f"{n:,}") for who, n in score.misses_by_cause.items()
        ],
        ("Expected", "Taken for", "Times"): swaps[:MAX_TABLE_ROWS],
    }
    for title, shares in (("Weakest intents", score.intents), ("Weakest tags", score.tags)):
        weak = [(name, str(share)) for name, share in shares.items() if share.rate != 1]
        tables[title, "Passes"] = weak[:MAX_TABLE_ROWS]
    return {header: rows for header, rows in tables.items() if rows}


def format_score_markdown(entry: EvidenceEntry, score: RobustnessScore) -> str:
    def inert(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&@#~])", r"\\\1", make_printable(" ".join(text.split())))

    lines = [
        f"# Robustness of {inert(entry.test_set_id)}",
        "",
        f"{inert(entry.classifier_label)}: {score}.",
    ]
    for header, rows in build_score_tables(score).items():
        table = (header, ("---",) * len(header), *rows)
        lines += ["", *(f"| {' | '.join(map(inert, row))} |" for row in table)]
    return "\n".join([*lines, "", *(f"- {inert(each)}" for each in score.advice()), ""])


def format_junit(entry: EvidenceEntry, results: Sequence[UtteranceResult]) -> bytes:
    from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

    def legal(text: str) -> str:
        return make_printable("".join(each if each.isprintable() else " " for each in text))

    suite, cases = TestSuite(legal(entry.test_set_id)), []
    for each in results:
        cases.append(case := TestCase(legal(f"{each.id}: {each.text}"), legal(each.expected)))
        if each.outcome == "error":
            case.result = [Error(legal(each.details))]
        elif each.outcome != "pass":
            case.result = [Failure(legal(f"Taken for {each.predicted}."), each.outcome)]
    suite.add_testcases(cases)
    (report := JUnitXml()).add_testsuite(suite)
    report.update_statistics()  # type: ignore[no-untyped-call]
    return bytes(report.tostring())  # type: ignore[no-untyped-call]
