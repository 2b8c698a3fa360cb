"""Asks the user for a report format and a file, then writes a report on one or more runs."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QWidget

from voicelab_gui.reports.report import Report
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import STRETCH, ComboBox, label, labelled_row
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import slugify
from voicelab_gui.util.text import format_count, shorten_path
from voicelab_gui.workflows.results.catalogue import IndexedRun
from voicelab_gui.workflows.results.report_files import ReportFormat, write_reports

_FORMATS: list[tuple[ReportFormat, str, str]] = [
    ("html", "html", "HTML: one file with charts and transcripts"),
    ("markdown", "md", "Markdown: a summary for a pull request"),
    ("csv", "csv", "CSV: a row for each call"),
    ("junit", "xml", "JUnit XML: for a CI server"),
]
"""Each report format, with its file extension and its title in the dialog."""


class ReportDialog(dialogs.Dialog):
    """Asks which format a report should have, and whether it should include audio."""

    def __init__(self, parent: QWidget, description: str) -> None:
        super().__init__(parent, "Report", "Save…", (520, 190))
        self.format_picker = ComboBox("Format")
        self.audio_checkbox = QCheckBox("Include call audio")
        self.format_picker.addItems([title for _, _, title in _FORMATS])
        self.format_picker.currentIndexChanged.connect(
            lambda number: self.audio_checkbox.setEnabled(_FORMATS[number][0] == "html")
        )
        self.set_content(
            label(description, wrap=True),
            labelled_row("Format", self.format_picker, 60),
            labelled_row("", self.audio_checkbox, 60),
            STRETCH,
        )


async def make_report(
    parent: QWidget,
    workspace: Workspace,
    runs: Sequence[IndexedRun],
    baseline: IndexedRun | None = None,
) -> None:
    """Ask for a format and a file name, then write a report on `runs`, given oldest first."""
    description = f"The report covers {format_count(len(runs), 'run')}"
    if baseline:
        description += ", compared with the baseline"
    elif len(runs) == 2:
        description += " and compares the later run with the earlier run"
    dialog = ReportDialog(parent.window(), f"{description}.")
    if not await dialogs.run_dialog(dialog):
        return
    report_format, suffix, _ = _FORMATS[dialog.format_picker.currentIndex()]
    audio = dialog.audio_checkbox.isChecked()
    default_path = workspace.folder / f"{slugify(runs[-1].summary.name)}-report.{suffix}"
    if path := await dialogs.ask_output_path(parent, "Save the report", default_path):
        workspace.banner.show_progress("Writing the report", None)

        def write() -> None:
            report = Report([run.folder for run in runs], baseline.folder if baseline else None)
            write_reports(report, {report_format: path}, audio=audio)

        await write_in_thread(write)
        workspace.banner.show_message(f"Wrote the report to {shorten_path(path)}.")
