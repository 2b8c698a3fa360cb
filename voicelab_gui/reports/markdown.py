"""Writes a report as a Markdown summary that is short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator

from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.reports.charts import format_chart_value
from voicelab_gui.reports.comparison_text import format_comparison_lines
from voicelab_gui.reports.report import Report, ReportSection
from voicelab_gui.util.printable import make_printable
from voicelab_gui.util.text import format_count

_MAX_LIST_ITEMS = 15
_MAX_TEXT_LENGTH = 240
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$!]")
# GitHub turns @mentions, #references and addresses into links even when they are escaped. A
# zero-width space at each of these positions prevents that.
_AUTOLINK_POSITIONS = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)")
_HEADINGS = (
    "Agent",
    "Pass rate (95% interval)",
    *map(str.capitalize, OUTCOMES),
    "Metrics that ran",
    "Median latency",
    "Cost per call",
)


def render_markdown(report: Report) -> str:
    """Return the comparison, if there is one, followed by a table and the failures of each run."""
    lines = []
    if report.comparison:
        verdict, *details = (
            _escape(line, 1000) for line, _ in format_comparison_lines(report.comparison)
        )
        lines += [f"**{verdict}**", "", *_format_list(details), ""]
    for section in report.sections:
        lines += _render_section(section, strict=report.strict)
    return "\n".join(lines)


def _render_section(section: ReportSection, *, strict: bool) -> Iterator[str]:
    header = section.head
    yield f"### {_escape(header.name)}: {header.counts_text}"
    yield ""
    yield str(header.checks)
    yield ""
    yield _format_row(_HEADINGS)
    yield _format_row(["---"] * 2 + ["--:"] * 7)
    for entry in section.entries:
        cells = [
            entry.system.agent,
            entry.rate or "–",
            *entry.counts.values(),
            entry.coverage_text,
            format_chart_value(entry.latency_ms, "ms"),
            format_chart_value(entry.cost_usd, "usd"),
        ]
        yield _format_row(map(_escape, cells))
    yield ""
    yield from _format_list(
        [
            f"**{_escape(cause.name)}** in {format_count(cause.calls, 'call')} of "
            f"{_escape(', '.join(cause.scenarios))}. For example: {_escape(cause.example)}"
            for cause in section.overview.causes
        ]
    )
    yield from _format_list(
        [_escape(metric.message(strict=strict), 500) for metric in header.checks.never_applied]
    )
    if flaky := [name for entry in section.entries for name in entry.flaky_scenarios]:
        yield f"- Flaky scenarios: {_escape(', '.join(dict.fromkeys(flaky)))}"
    yield from _format_list([_escape(problem) for problem in header.problems])
    yield ""


def _format_list(items: list[str]) -> list[str]:
    """Return the lines of a bulleted list, which is cut short if it has too many items."""
    lines = [f"- {item}" for item in items[:_MAX_LIST_ITEMS]]
    if len(items) > _MAX_LIST_ITEMS:
        lines.append(f"- And {len(items) - _MAX_LIST_ITEMS:,} more.")
    return lines


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escape(value: object, max_length: int = _MAX_TEXT_LENGTH) -> str:
    """Return a value as one truncated line that Markdown shows literally."""
    text = make_printable(" ".join(str(value).split()))
    if len(text) > max_length:
        text = f"{text[:max_length]}…"
    return _MARKUP.sub(r"\\\g<0>", _AUTOLINK_POSITIONS.sub("\u200b", text))
