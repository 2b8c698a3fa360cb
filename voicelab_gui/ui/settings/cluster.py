"""The Cluster page of Settings."""

from PySide6.QtWidgets import QLineEdit

from voicelab_gui.ui.widgets.basic import ScrollPage, frame, label, labelled_row
from voicelab_gui.ui.workspace import Workspace

_INTRODUCTION = (
    "A large run can use every CPU core of this machine. For more simultaneous calls, spread "
    "them over several machines with Dask, a Python library for clusters. Enter the address that "
    "the “dask scheduler” command prints, then choose “On the cluster” next to the Run button. "
    "The calls still appear in this window."
)
_REQUIREMENTS = (
    "Each worker machine needs this version of Voice Lab, installed with the optional “cluster” "
    "dependencies. Workers read API keys from their own environment variables. You cannot take "
    "over from the caller in a call that runs on a cluster."
)


class ClusterPage(ScrollPage):
    """A page for the address of a Dask cluster, which runs test calls on other machines."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(margin=18, spacing=12)
        self._workspace = workspace
        self.address = QLineEdit(workspace.settings.cluster, placeholderText="tcp://10.0.0.5:8786")
        self.address.setAccessibleName("Scheduler address")
        self.address.editingFinished.connect(workspace.tasks.guard(self._save_address))
        self.add(label(_INTRODUCTION, "hint", wrap=True))
        self.add(frame(labelled_row("Scheduler address", self.address))).setMaximumWidth(760)
        self.add(label(_REQUIREMENTS, "hint", wrap=True))

    def _save_address(self) -> None:
        self._workspace.update_settings(cluster=self.address.text().strip())
