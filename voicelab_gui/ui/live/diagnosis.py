"""The button that finds where a failed spoken call starts to fail."""

from PySide6.QtWidgets import QFrame

from voicelab_gui.store.runs import PlannedCall, RunFolder
from voicelab_gui.ui.jobs import JobButton
from voicelab_gui.ui.widgets import column
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.diagnosis import diagnose_apart


class WhyButton(QFrame):
    """Choosing another call cancels it. The steps that it finished are stored as runs."""

    def __init__(self, workspace: Workspace, run: RunFolder, call: PlannedCall) -> None:
        super().__init__()
        self._arguments = run.path, call.id, workspace.folder
        self.button = JobButton(
            "Why did it fail?", "stethoscope", workspace, self._diagnose, role=""
        )
        self.button.setToolTip("Calls again as text, on a clean line and on its own line")
        self.setLayout(column(self.button, self.button.remark))

    async def _diagnose(self) -> str:
        return (await self.button.errand(diagnose_apart, *self._arguments)).in_brief
