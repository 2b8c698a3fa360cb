"""Writes reports of stored runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from voicelab_gui.core.errors import WriteError
from voicelab_gui.reports.report import Report
from voicelab_gui.util.files import write_atomically
from voicelab_gui.workflows.output_files import check_outputs, find_run_source_files

ReportFormat = Literal["html", "junit", "csv", "markdown"]


def write_reports(
    report: Report, files: Mapping[ReportFormat, Path], *, audio: bool = False
) -> None:
    """Write a report in each requested format. A file that fails does not stop the others.

    Raises WriteError if any file could not be written, and InputError if a report would overwrite a
    file that must be kept.
    """
    if files:
        check_outputs(files.values(), find_run_source_files(*report.runs, report.baseline))
    errors = []
    for report_format, path in files.items():
        try:
            write_atomically(path, _render_report(report, report_format, audio=audio))
        except WriteError as error:
            errors.append(str(error))
    if errors:
        raise WriteError("\n".join(errors))


def collect_report_paths(**paths: Path | None) -> dict[ReportFormat, Path]:
    """Return the path for each report format, leaving out the formats whose path is None."""
    formats: tuple[ReportFormat, ...] = ("html", "junit", "csv", "markdown")
    return {report_format: path for report_format in formats if (path := paths.get(report_format))}


def _render_report(report: Report, report_format: ReportFormat, *, audio: bool) -> str | bytes:
    from voicelab_gui.reports import csv, html, junit, markdown

    match report_format:
        case "html":
            return html.render_html(report, audio=audio)
        case "junit":
            return junit.render_junit(report.runs, strict=report.strict)
        case "csv":
            return csv.render_csv(report)
        case "markdown":
            return markdown.render_markdown(report)
