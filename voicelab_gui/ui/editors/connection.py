"""A button that makes a short real call to the agent in its form."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.forms.editor import Editor, Surroundings
from voicelab_gui.ui.jobs import JobButton
from voicelab_gui.ui.widgets import STRETCH, column, row


class ConnectionTest(QWidget):
    def __init__(self, owner: Editor, around: Surroundings) -> None:
        super().__init__()
        self._owner, self._around = owner, around
        self.button = JobButton("Test connection", "connection", around.workspace, self._test)
        self.button.setToolTip("Make one call of a few seconds. A provider may charge for it.")
        self.setLayout(column(row(self.button, STRETCH), self.button.remark))

    async def _test(self) -> str:
        from voicelab_gui.workflows.connection import check_connection

        agent = self._around.resolve("agent", {"name": "It"} | self._owner.value)
        return await self.button.errand(check_connection, agent)
