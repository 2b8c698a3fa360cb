"""The dialog that asks how to analyse the chosen recordings."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.ui.editors.catalogue import make_editor_context
from voicelab_gui.ui.forms.form import FormDialog
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import STRETCH, escape_ampersands, frame, label, link_button, row
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.recordings.batch import make_run_title


class AnalysisOptionsDialog(FormDialog[AnalysisOptions]):
    """Asks for the options of an analysis, and for an optional file that says who spoke when."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        sources: Sequence[str],
        options: AnalysisOptions,
    ) -> None:
        self.rttm: Path | None = None
        self._browse_folder = (
            Path(sources[0]).parent if "://" not in sources[0] else workspace.folder
        )
        self.single_call_checkbox = QCheckBox(
            "These files are all from one call, with one speaker in each file"
        )
        self.rttm_button = link_button("Load who spoke when (RTTM file)…", None, "file-outline")
        judge = (workspace.settings.models.get("audio_judge") or {}).get("model")
        labelling_note = (
            f"{judge} will listen to each finding and rate it as natural or unnatural."
            if judge
            else "Built-in rules will rate each finding as natural or unnatural. "
            "To have an AI model listen and rate them, choose an audio judge in Settings."
        )
        super().__init__(
            parent,
            f"Analyse {make_run_title(sources)}",
            "Analyse",
            options,
            make_editor_context(workspace, workspace.folder / "analysis"),
            frame(row(self.rttm_button, STRETCH, self.single_call_checkbox)),
            label(labelling_note, "muted", wrap=True),
        )
        self.single_call_checkbox.setVisible(len(sources) > 1)
        self.rttm_button.clicked.connect(workspace.tasks.make_callback(self, self._choose_rttm))

    async def _choose_rttm(self) -> None:
        pattern = "Speaker segments (*.rttm *.json);;All files (*)"
        if path := await dialogs.ask_file(
            self, "Open a file of who spoke when", self._browse_folder, pattern
        ):
            self.rttm = path
            self.rttm_button.setText(escape_ampersands(f"Speaker times loaded from {path.name}"))
