"""The Dask cluster that the run bar offers."""

from PySide6.QtWidgets import QLineEdit

from voicelab_gui.ui.widgets.basic import ScrollPage, frame, label, labelled_row
from voicelab_gui.ui.workspace import Workspace

_ADVICE = (
    "A run uses every core of this computer. For more calls at once than they can keep time for, "
    "give the address that “dask scheduler” prints, and choose “On the cluster” beside Run. "
    "The calls appear here as usual.",
    "Each worker needs this version of Voice Lab with its cluster extra, and takes keys from its "
    "own environment. A call on a cluster cannot be taken over.",
)


class ClusterPage(ScrollPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=12)
        self._workspace = workspace
        self.address = QLineEdit(workspace.settings.cluster, placeholderText="tcp://10.0.0.5:8786")
        self.address.setAccessibleName("Scheduler's address")
        self.address.editingFinished.connect(workspace.tasks.guard(self._save_address))
        self.add(label(_ADVICE[0], "hint", wrap=True))
        self.add(frame(labelled_row("Scheduler", self.address, 96))).setMaximumWidth(760)
        self.add(label(_ADVICE[1], "hint", wrap=True))

    def _save_address(self) -> None:
        self._workspace.update_settings(cluster=self.address.text().strip())
