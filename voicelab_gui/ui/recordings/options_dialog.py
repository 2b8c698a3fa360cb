"""Asks how to analyse the chosen recordings."""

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
    def __init__(
        self, parent: QWidget, workspace: Workspace, named: Sequence[str], last: AnalysisOptions
    ) -> None:
        self.rttm: Path | None = None
        self._near = Path(named[0]).parent if "://" not in named[0] else workspace.folder
        self.single_call_checkbox = QCheckBox("The files are the speakers of one call")
        self.rttm_button = link_button("Take the speakers from an RTTM file…", None, "file-outline")
        judge = (workspace.settings.models.get("audio_judge") or {}).get("model")
        labels = (
            f"{judge} will hear a clip around each finding, and label it."
            if judge
            else "Rules will label the findings. Settings has an Audio judge that can listen."
        )
        super().__init__(
            parent,
            f"Analyse {make_run_title(named)}",
            "Analyse",
            last,
            make_editor_context(workspace, workspace.folder / "analysis"),
            frame(row(self.rttm_button, STRETCH, self.single_call_checkbox)),
            label(labels, "muted", wrap=True),
        )
        self.single_call_checkbox.setVisible(len(named) > 1)
        self.rttm_button.clicked.connect(workspace.tasks.make_callback(self, self._choose_rttm))

    async def _choose_rttm(self) -> None:
        pattern = "Who spoke when (*.rttm *.json);;All files (*)"
        if path := await dialogs.ask_file(self, "Who spoke when", self._near, pattern):
            self.rttm = path
            self.rttm_button.setText(escape_ampersands(f"Speakers from {path.name}"))
