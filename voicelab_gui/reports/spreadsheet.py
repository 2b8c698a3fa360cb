"""Every call as a row of CSV."""

import csv
import io

from voicelab_gui.reports.report import Report

_FIELDS = (
    "id",
    "scenario",
    "agent",
    "repeat",
    "outcome",
    "cause",
    "reason",
    "persona",
    "line",
    "seconds",
    "latency_ms",
    "cost_usd",
)


def as_csv(report: Report) -> bytes:
    """With a byte-order mark, without which Excel would not take it for UTF-8."""
    metrics = list(dict.fromkeys(name for part in report.parts for name in part.head.metrics))
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    titles = (f"{name} {what}" for name in metrics for what in ("status", "value"))
    writer.writerow(map(_inert, ["run", "started", *_FIELDS, "tags", *titles, "transcript"]))
    for part in report.parts:
        for row, result in zip(part.rows, part.run.results(), strict=True):
            cells = (row.scores.get(name) for name in metrics)
            values = [
                part.head.path.name,
                part.head.started.isoformat(timespec="seconds"),
                *(getattr(row, name) for name in _FIELDS),
                ", ".join(row.tags),
                *(
                    each
                    for cell in cells
                    for each in ((cell.status, cell.value) if cell else ("", ""))
                ),
                "\n".join(f"{turn.speaker}: {turn.text}" for turn in result.record.turns),
            ]
            writer.writerow(map(_inert, values))
    return text.getvalue().encode("utf-8-sig", "replace")


def _inert(value: object) -> object:
    """A spreadsheet would run text that looks like a formula."""
    if not isinstance(value, str):
        return value
    return (
        "'" * (value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r")))
        + value
    )
