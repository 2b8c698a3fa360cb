"""Writes a report as CSV, with one row per call."""

from voicelab_gui.reports.report import Report
from voicelab_gui.util.files import encode_csv

# These fields of `IndexRow` become columns with the same names.
_ROW_FIELDS = (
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
    """Return a CSV file with each call's outcome, figures, scores and transcript."""
    metrics = dict.fromkeys(name for section in report.sections for name in section.head.metrics)
    metric_columns = (f"{name} {part}" for name in metrics for part in ("status", "value"))
    header: list[object] = ["run", "started", *_ROW_FIELDS, "tags", *metric_columns, "transcript"]
    lines = [header]
    for section in report.sections:
        for row, result in zip(section.rows, section.run.load_results(), strict=True):
            values: list[object] = [
                section.head.path.name,
                section.head.started.isoformat(timespec="seconds"),
                *(getattr(row, name) for name in _ROW_FIELDS),
                ", ".join(row.tags),
            ]
            for name in metrics:
                cell = row.scores.get(name)
                values += [cell.status, cell.value] if cell else ["", ""]
            values.append("\n".join(f"{turn.speaker}: {turn.text}" for turn in result.record.turns))
            lines.append(values)
    return encode_csv(lines)
