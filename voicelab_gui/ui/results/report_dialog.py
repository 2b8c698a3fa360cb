"""Asks which report to write of some runs, and writes it."""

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

_FORMS: list[tuple[ReportFormat, str, str]] = [
    ("html", "html", "HTML: one file with charts and transcripts"),
    ("markdown", "md", "Markdown: a summary for a pull request"),
    ("csv", "csv", "CSV: a row for each call"),
    ("junit", "xml", "JUnit XML: for a CI server"),
]


class ReportDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, about: str) -> None:
        super().__init__(parent, "Report", "Save…", (520, 190))
        self.format_picker, self.audio_checkbox = (
            ComboBox("Format"),
            QCheckBox("With the calls' audio"),
        )
        self.format_picker.addItems([title for _, _, title in _FORMS])
        self.format_picker.currentIndexChanged.connect(
            lambda number: self.audio_checkbox.setEnabled(_FORMS[number][0] == "html")
        )
        self.set_content(
            label(about, wrap=True),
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
    """The oldest run comes first."""
    against = (
        ", compared with the baseline"
        if baseline
        else ", the later compared with the earlier" * (len(runs) == 2)
    )
    dialog = ReportDialog(parent.window(), f"Of {format_count(len(runs), 'run')}{against}.")
    if not await dialogs.run_dialog(dialog):
        return
    (form, suffix, _), audio = (
        _FORMS[dialog.format_picker.currentIndex()],
        dialog.audio_checkbox.isChecked(),
    )
    suggestion = workspace.folder / f"{slugify(runs[-1].summary.name)}-report.{suffix}"
    if path := await dialogs.ask_output_path(parent, "Save the report", suggestion):
        workspace.banner.show_progress("Writing the report", None)

        def write() -> None:
            report = Report([run.folder for run in runs], baseline.folder if baseline else None)
            write_reports(report, {form: path}, audio=audio)

        await write_in_thread(write)
        workspace.banner.show_message(f"Wrote {shorten_path(path)}.")
