"""Asks how to analyse the chosen recordings."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from voicelab_gui.recordings.options import Options
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.editors.catalogue import surroundings
from voicelab_gui.ui.forms.dialog import FormDialog
from voicelab_gui.ui.widgets import STRETCH, frame, label, link, literal, row
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.recordings.batch import title_of


class OptionsDialog(FormDialog[Options]):
    def __init__(
        self, parent: QWidget, workspace: Workspace, named: Sequence[str], last: Options
    ) -> None:
        self.rttm: Path | None = None
        self._near = Path(named[0]).parent if "://" not in named[0] else workspace.folder
        self.one_call = QCheckBox("The files are the speakers of one call")
        self.rttm_button = link("Take the speakers from an RTTM file…", None, "file-outline")
        judge = (workspace.settings.models.get("audio_judge") or {}).get("model")
        labels = (
            f"{judge} will hear a clip around each finding, and label it."
            if judge
            else "Rules will label the findings. Settings has an Audio judge that can listen."
        )
        super().__init__(
            parent,
            f"Analyse {title_of(named)}",
            "Analyse",
            last,
            surroundings(workspace, workspace.folder / "analysis"),
            frame(row(self.rttm_button, STRETCH, self.one_call)),
            label(labels, "muted", wrap=True),
        )
        self.one_call.setVisible(len(named) > 1)
        self.rttm_button.clicked.connect(workspace.banner.starter(self._choose_rttm))

    async def _choose_rttm(self) -> None:
        pattern = "Who spoke when (*.rttm *.json);;All files (*)"
        if path := await dialogs.ask_file(self, "Who spoke when", self._near, pattern):
            self.rttm = path
            self.rttm_button.setText(literal(f"Speakers from {path.name}"))
