"""Asks what to export and where, and does it."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ComboBox,
    column,
    frame,
    icon_button,
    label,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.workspace import Workspace

_LABEL_WIDTH = 96
_FORMS = {
    "plain": ("One file for CI", "The whole suite in one file, with any recordings beside it."),
    "github": ("With a GitHub Actions job", "Also a workflow that names the secrets it needs."),
    "gitlab": ("With a GitLab job", "Also a job to include, which names the variables it needs."),
    "voice-lab": ("As voice-lab's files", "A scenario file, with eval_metrics.json beside it."),
}


class ExportDialog(dialogs.Dialog):
    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        suite: Path,
        save: Callable[[], Awaitable[bool]],
    ) -> None:
        super().__init__(parent, f"Export {workspace.files[suite].name}", "Export", (720, 230))
        self._suite, self._folder = suite, workspace.folder
        self._save = save
        self.report = ""
        self.format_picker = ComboBox("Export as")
        for name, (title, _) in _FORMS.items():
            self.format_picker.addItem(title, name)
        self._about = label(role="muted", wrap=True)
        self.file = line_field(accessible_name="File")
        browse = icon_button(
            "folder-outline", "Choose where", lambda: workspace.tasks.start(self, self._browse())
        )
        self.install_from = line_field(
            accessible_name="Install from",
            placeholder="A git URL of Voice Lab. Empty leaves it to a CI variable.",
        )
        self._install_row = frame(labelled_row("Install from", self.install_from, _LABEL_WIDTH))
        self.ok_button.deleteLater()
        self.ok_button = job = JobButton(
            "Save and export" if workspace.edits.unsaved else "Export",
            "export",
            workspace,
            self._export,
            primary=True,
        )
        self.cancel_button.setText("Close")
        self.set_content(
            labelled_row(
                "Export as", frame(column(self.format_picker, self._about, spacing=3)), _LABEL_WIDTH
            ),
            labelled_row("File", frame(row(self.file, browse)), _LABEL_WIDTH),
            self._install_row,
            job.message_label,
            STRETCH,
        )
        self.format_picker.currentIndexChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        form = self.format_picker.currentData()
        self._about.setText(_FORMS[form][1])
        self._install_row.setVisible(form in ("github", "gitlab"))
        if not self.file.isModified():
            is_theirs = form == "voice-lab"
            self.file.setText(
                "voice-lab/test_scenarios.json" if is_theirs else f"{self._suite.stem}.ci.json"
            )

    def _out(self) -> Path:
        return self._folder / Path(self.file.text().strip()).expanduser()

    async def _browse(self) -> None:
        if path := await dialogs.ask_file_name(self, "Export to", self._out()):
            self.file.setText(str(path))
            self.file.setModified(True)

    async def _export(self) -> str:
        from voicelab_gui.workflows.export.suite import export_suite
        from voicelab_gui.workflows.export.voice_lab import export_voice_lab

        if not await self._save():
            return ""
        form, out = self.format_picker.currentData(), self._out()
        if form == "voice-lab":
            question = f"Replace {out.name}, and any eval_metrics.json beside it?"
            replace = out.exists() and await dialogs.confirm(self, question, "Replace")
            done = await write_in_thread(
                partial(export_voice_lab, self._suite, out, replace=replace)
            )
            lines = [
                f"Exported to {out}.",
                *dict.fromkeys(each.message_with_fix for each in done.warnings),
            ]
        else:
            ci = None if form == "plain" else form
            source = (self.install_from.text().strip() or None) if ci else None
            done = await write_in_thread(
                lambda: export_suite(self._suite, out, ci=ci, install_from=source)
            )
            lines = [
                f"Exported to {out}, with the job {done.job}."
                if done.job
                else f"Exported. In CI, run: voicelab run {out}"
            ]
        self.report = "\n".join([*lines, *done.notes])
        self.accept()
        return ""
