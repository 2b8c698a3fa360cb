"""Writes reports of stored runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from voicelab_gui.core.errors import WriteError
from voicelab_gui.core.files import write_atomically
from voicelab_gui.reports.report import Report
from voicelab_gui.workflows.output_files import check_outputs, files_behind

Form = Literal["html", "junit", "csv", "markdown"]


def write_reports(report: Report, files: Mapping[Form, Path], *, audio: bool = False) -> None:
    """Write each report. One that cannot be written does not stop the others.

    Raises WriteError, or InputError if a report would replace a file that must be kept.
    """
    if files:
        check_outputs(files.values(), files_behind(*report.runs, report.baseline))
    troubles = []
    for form, path in files.items():
        try:
            write_atomically(path, _rendered(report, form, audio=audio))
        except WriteError as error:
            troubles.append(str(error))
    if troubles:
        raise WriteError("\n".join(troubles))


def chosen_files(**named: Path | None) -> dict[Form, Path]:
    forms: tuple[Form, ...] = ("html", "junit", "csv", "markdown")
    return {form: path for form in forms if (path := named.get(form))}


def _rendered(report: Report, form: Form, *, audio: bool) -> str | bytes:
    from voicelab_gui.reports import html, junit, markdown, spreadsheet

    match form:
        case "html":
            return html.as_html(report, audio=audio)
        case "junit":
            return junit.as_junit(report.runs, strict=report.strict)
        case "csv":
            return spreadsheet.as_csv(report)
        case "markdown":
            return markdown.as_markdown(report)
