"""The dialog that exports a suite for CI, or for voice-lab, another testing tool."""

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
_FORMATS = {
    "plain": (
        "One suite file for CI",
        "Writes the suite as one file, and copies any recordings it uses.",
    ),
    "github": (
        "Suite file and GitHub Actions job",
        "Writes the suite, and a GitHub workflow to run it. The workflow lists the secrets to set.",
    ),
    "gitlab": (
        "Suite file and GitLab CI job",
        "Writes the suite, and a GitLab CI job to run it. The job lists the CI variables to set.",
    ),
    "voice-lab": (
        "Files for voice-lab (another testing tool)",
        "Writes a scenario file and eval_metrics.json for voice-lab, another testing tool.",
    ),
}


class ExportDialog(dialogs.Dialog):
    """Asks for a format and a destination, then saves the project and exports the suite.

    After a successful export, `report` holds the message to show to the user.
    """

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        suite: Path,
        save: Callable[[], Awaitable[bool]],
    ) -> None:
        super().__init__(parent, f"Export {workspace.files[suite].name}", "Export", (720, 230))
        self._suite = suite
        self._folder = workspace.folder
        self._save = save
        self.report = ""
        self.format_picker = ComboBox("Export as")
        for name, (title, _) in _FORMATS.items():
            self.format_picker.addItem(title, name)
        self._description_label = label(role="muted", wrap=True)
        self.file = line_field(accessible_name="File")
        browse = icon_button(
            "folder-outline", "Choose a file", lambda: workspace.tasks.start(self, self._browse())
        )
        self.install_from = line_field(
            accessible_name="Voice Lab URL",
            placeholder=(
                "Git URL to install Voice Lab from. If empty, set the CI variable VOICELAB_SOURCE."
            ),
        )
        self._install_row = frame(labelled_row("Voice Lab URL", self.install_from, _LABEL_WIDTH))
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
                "Export as",
                frame(column(self.format_picker, self._description_label, spacing=3)),
                _LABEL_WIDTH,
            ),
            labelled_row("File", frame(row(self.file, browse)), _LABEL_WIDTH),
            self._install_row,
            job.message_label,
            STRETCH,
        )
        self.format_picker.currentIndexChanged.connect(self._update_for_format)
        self._update_for_format()

    def _update_for_format(self) -> None:
        export_format = self.format_picker.currentData()
        self._description_label.setText(_FORMATS[export_format][1])
        self._install_row.setVisible(export_format in ("github", "gitlab"))
        if not self.file.isModified():
            is_voice_lab = export_format == "voice-lab"
            self.file.setText(
                "voice-lab/test_scenarios.json" if is_voice_lab else f"{self._suite.stem}.ci.json"
            )

    def _get_output_path(self) -> Path:
        return self._folder / Path(self.file.text().strip()).expanduser()

    async def _browse(self) -> None:
        if path := await dialogs.ask_file_name(self, "Export to", self._get_output_path()):
            self.file.setText(str(path))
            self.file.setModified(True)

    async def _export(self) -> str:
        from voicelab_gui.workflows.export.suite import export_suite
        from voicelab_gui.workflows.export.voice_lab import export_voice_lab

        if not await self._save():
            return ""
        export_format = self.format_picker.currentData()
        output_path = self._get_output_path()
        if export_format == "voice-lab":
            question = f"Replace {output_path.name} and any eval_metrics.json in the same folder?"
            replace = output_path.exists() and await dialogs.confirm(self, question, "Replace")
            result = await write_in_thread(
                partial(export_voice_lab, self._suite, output_path, replace=replace)
            )
            lines = [
                f"Exported to {output_path}.",
                *dict.fromkeys(warning.message_with_fix for warning in result.warnings),
            ]
        else:
            ci = None if export_format == "plain" else export_format
            source = (self.install_from.text().strip() or None) if ci else None
            result = await write_in_thread(
                lambda: export_suite(self._suite, output_path, ci=ci, install_from=source)
            )
            lines = [
                f"Exported to {output_path}. The CI job is in {result.job}."
                if result.job
                else f"Exported. In CI, run: voicelab run {output_path}"
            ]
        self.report = "\n".join([*lines, *result.notes])
        self.accept()
        return ""
