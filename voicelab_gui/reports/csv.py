"""Every call as a row of CSV."""

from voicelab_gui.reports.report import Report
from voicelab_gui.util.files import encode_csv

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


def render_csv(report: Report) -> bytes:
    metrics = list(dict.fromkeys(name for part in report.sections for name in part.head.metrics))
    titles = (f"{name} {what}" for name in metrics for what in ("status", "value"))
    rows: list[list[object]] = [["run", "started", *_FIELDS, "tags", *titles, "transcript"]]
    for part in report.sections:
        for row, result in zip(part.rows, part.run.load_results(), strict=True):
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
            rows.append(values)
    return encode_csv(rows)
