"""Asks what to export and where, and does it."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from voicelab_gui.core.threads import in_thread
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.fields import line_field
from voicelab_gui.ui.jobs import JobButton
from voicelab_gui.ui.widgets import (
    STRETCH,
    Choices,
    column,
    frame,
    icon_button,
    label,
    labelled,
    row,
)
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
        self.form = Choices("Export as")
        for name, (title, _) in _FORMS.items():
            self.form.addItem(title, name)
        self._about = label(role="muted", wrap=True)
        self.file = line_field(purpose="File")
        browse = icon_button(
            "folder-outline", "Choose where", lambda: workspace.banner.start(self._browse())
        )
        self.install_from = line_field(
            purpose="Install from",
            placeholder="A git URL of Voice Lab. Empty leaves it to a CI variable.",
        )
        self._install_row = frame(labelled("Install from", self.install_from, _LABEL_WIDTH))
        self.ok.deleteLater()
        self.ok = job = JobButton(
            "Save and export" if workspace.edits.unsaved else "Export",
            "export",
            workspace,
            self._export,
            primary=True,
        )
        self.cancel.setText("Close")
        self.fill(
            labelled("Export as", frame(column(self.form, self._about, spacing=3)), _LABEL_WIDTH),
            labelled("File", frame(row(self.file, browse)), _LABEL_WIDTH),
            self._install_row,
            job.remark,
            STRETCH,
        )
        self.form.currentIndexChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        form = self.form.currentData()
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
        from voicelab_gui.workflows.export import export_suite
        from voicelab_gui.workflows.export_voice_lab import export_voice_lab

        if not await self._save():
            return ""
        form, out = self.form.currentData(), self._out()
        if form == "voice-lab":
            question = f"Replace {out.name}, and any eval_metrics.json beside it?"
            replace = out.exists() and bool(await dialogs.choose(self, question, "Replace"))
            done = await in_thread(partial(export_voice_lab, self._suite, out, replace=replace))
            lines = [f"Exported to {out}.", *dict.fromkeys(each.advice for each in done.warnings)]
        else:
            source = self.install_from.text().strip() or None
            job: dict[str, Any] = {} if form == "plain" else {"ci": form, "install_from": source}
            done = await in_thread(partial(export_suite, self._suite, out, **job))
            lines = [
                f"Exported to {out}, with the job {done.job}."
                if done.job
                else f"Exported. In CI, run: voicelab run {out}"
            ]
        self.report = "\n".join([*lines, *done.notes])
        self.accept()
        return ""
