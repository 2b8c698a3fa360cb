"""A run in the Memoriant tool's report, and its score in Markdown."""

import re
from collections.abc import Sequence
from typing import Any

from voicelab_gui.core.printable import printable
from voicelab_gui.intents.evidence import Entry
from voicelab_gui.intents.results import Result
from voicelab_gui.intents.score import TITLES, WEIGHTS, Score

MOST_NAMED = 10


def original_json(entry: Entry, results: Sequence[Result]) -> dict[str, Any]:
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


def original_text(entry: Entry, results: Sequence[Result]) -> str:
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


def score_tables(score: Score) -> dict[tuple[str, ...], Sequence[Sequence[str]]]:
    """The rows of each, by its header."""
    swaps = [
        (*pair, f"{count:,}") for pair, count in score.confusion.most_common() if pair[0] != pair[1]
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[str]]] = {
        ("Part", "Weight", "Result"): [
            (TITLES[name], f"{WEIGHTS[name]}%", str(part)) for name, part in score.parts.items()
        ],
        ("Line", "Passes"): [(name, str(share)) for (name, _), share in score.lines.items()],
        ("Spoken misses by", "Times"): [
            (f"the {who}", f"{n:,}") for who, n in score.blames.items()
        ],
        ("Expected", "Taken for", "Times"): swaps[:MOST_NAMED],
    }
    for title, shares in (("Weakest intents", score.intents), ("Weakest tags", score.tags)):
        weak = [(name, str(share)) for name, share in shares.items() if share.rate != 1]
        tables[title, "Passes"] = weak[:MOST_NAMED]
    return {header: rows for header, rows in tables.items() if rows}


def score_markdown(entry: Entry, score: Score) -> str:
    def inert(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&@#~])", r"\\\1", printable(" ".join(text.split())))

    lines = [f"# Robustness of {inert(entry.test_set_id)}", "", f"{inert(entry.by)}: {score}."]
    for header, rows in score_tables(score).items():
        table = (header, ("---",) * len(header), *rows)
        lines += ["", *(f"| {' | '.join(map(inert, row))} |" for row in table)]
    return "\n".join([*lines, "", *(f"- {inert(each)}" for each in score.advice()), ""])


def as_junit(entry: Entry, results: Sequence[Result]) -> bytes:
    from junitparser import Error, Failure, JUnitXml, TestCase, TestSuite

    def legal(text: str) -> str:
        return printable("".join(each if each.isprintable() else " " for each in text))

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
