"""A summary short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator

from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.reports.charts import format_chart_value
from voicelab_gui.reports.comparison_text import format_comparison_lines
from voicelab_gui.reports.report import Report, ReportSection
from voicelab_gui.util.printable import make_printable
from voicelab_gui.util.text import format_count

_MOST_LISTED, _LONGEST_TEXT = 15, 240
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$!]")
# GitHub makes links and notifications of these even when they are escaped.
_LINKED = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)")


def render_markdown(report: Report) -> str:
    lines = []
    if report.comparison:
        verdict, *rest = (
            _text(line, 1000) for line, _ in format_comparison_lines(report.comparison)
        )
        lines += [f"**{verdict}**", "", *_some([f"- {line}" for line in rest]), ""]
    for part in report.sections:
        lines += _run(part, strict=report.strict)
    return "\n".join(lines)


def _run(part: ReportSection, *, strict: bool) -> Iterator[str]:
    yield from (
        f"### {_text(part.head.name)}: {part.head.counts_text}",
        "",
        str(part.head.checks),
        "",
    )
    yield _row(
        [
            "Agent",
            "Pass rate (95% interval)",
            *map(str.capitalize, OUTCOMES),
            "Checks that ran",
            "Median reply",
            "Cost of a call",
        ]
    )
    yield _row(["---"] * 2 + ["--:"] * 7)
    for entry in part.entries:
        figures = (
            entry.coverage_text,
            format_chart_value(entry.latency_ms, "ms"),
            format_chart_value(entry.cost_usd, "usd"),
        )
        yield _row(
            map(_text, [entry.system.agent, entry.rate or "–", *entry.counts.values(), *figures])
        )
    yield ""
    yield from _some(
        [
            f"- **{_text(cause.name)}** in {format_count(cause.calls, 'call')} of "
            f"{_text(', '.join(cause.scenarios))}. {_text(cause.example)}"
            for cause in part.overview.causes
        ]
    )
    unapplied = part.head.checks.never_applied
    yield from _some([f"- {_text(check.message(strict=strict), 500)}" for check in unapplied])
    if flaky := [name for entry in part.entries for name in entry.flaky_scenarios]:
        yield f"- Flaky: {_text(', '.join(dict.fromkeys(flaky)))}"
    yield from _some([f"- {_text(problem)}" for problem in part.head.problems])
    yield ""


def _some(items: list[str]) -> list[str]:
    return items[:_MOST_LISTED] + [f"- And {len(items) - _MOST_LISTED:,} more."] * (
        len(items) > _MOST_LISTED
    )


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _text(value: object, longest: int = _LONGEST_TEXT) -> str:
    text = make_printable(" ".join(str(value).split()))
    text = text if len(text) <= longest else f"{text[:longest]}…"
    return _MARKUP.sub(r"\\\g<0>", _LINKED.sub("\u200b", text))
