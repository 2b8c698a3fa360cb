"""Asks which report to write of some runs, and writes it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from voicelab_gui.core.files import slug
from voicelab_gui.core.problems import counted, short_path
from voicelab_gui.core.threads import in_thread
from voicelab_gui.reports.report import Report
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.widgets import STRETCH, Choices, label, labelled
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.reporting import Form, write_reports
from voicelab_gui.workflows.results.catalogue import IndexedRun

_FORMS: list[tuple[Form, str, str]] = [
    ("html", "html", "HTML: one file with charts and transcripts"),
    ("markdown", "md", "Markdown: a summary for a pull request"),
    ("csv", "csv", "CSV: a row for each call"),
    ("junit", "xml", "JUnit XML: for a CI server"),
]


class ReportDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, about: str) -> None:
        super().__init__(parent, "Report", "Save…", (520, 190))
        self.form, self.audio = Choices("Format"), QCheckBox("With the calls' audio")
        self.form.addItems([title for _, _, title in _FORMS])
        self.form.currentIndexChanged.connect(lambda number: self.audio.setEnabled(number == 0))
        self.fill(
            label(about, wrap=True),
            labelled("Format", self.form, 60),
            labelled("", self.audio, 60),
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
    dialog = ReportDialog(parent.window(), f"Of {counted(len(runs), 'run')}{against}.")
    if not await dialogs.answered(dialog):
        return
    (form, suffix, _), audio = _FORMS[dialog.form.currentIndex()], dialog.audio.isChecked()
    suggestion = workspace.folder / f"{slug(runs[-1].head.name)}-report.{suffix}"
    if path := await dialogs.ask_where_to_save(parent, "Save the report", suggestion):
        workspace.banner.progress("Writing the report", None)
        report = await in_thread(
            lambda: Report([run.folder for run in runs], baseline.folder if baseline else None)
        )
        await in_thread(partial(write_reports, report, {form: path}, audio=audio))
        workspace.banner.tell(f"Wrote {short_path(path)}.")
