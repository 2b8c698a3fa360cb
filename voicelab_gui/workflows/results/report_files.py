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
    """Write each report. One that cannot be written does not stop the others.

    Raises WriteError, or InputError if a report would replace a file that must be kept.
    """
    if files:
        check_outputs(files.values(), find_run_source_files(*report.runs, report.baseline))
    troubles = []
    for form, path in files.items():
        try:
            write_atomically(path, _rendered(report, form, audio=audio))
        except WriteError as error:
            troubles.append(str(error))
    if troubles:
        raise WriteError("\n".join(troubles))


def collect_report_paths(**named: Path | None) -> dict[ReportFormat, Path]:
    forms: tuple[ReportFormat, ...] = ("html", "junit", "csv", "markdown")
    return {form: path for form in forms if (path := named.get(form))}


def _rendered(report: Report, form: ReportFormat, *, audio: bool) -> str | bytes:
    from voicelab_gui.reports import csv, html, junit, markdown

    match form:
        case "html":
            return html.render_html(report, audio=audio)
        case "junit":
            return junit.render_junit(report.runs, strict=report.strict)
        case "csv":
            return csv.render_csv(report)
        case "markdown":
            return markdown.render_markdown(report)
