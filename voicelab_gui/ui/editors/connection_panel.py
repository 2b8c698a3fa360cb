"""A button that makes a short real call to the agent in its form."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.forms.base import Editor, EditorContext
from voicelab_gui.ui.widgets.basic import STRETCH, column, row
from voicelab_gui.ui.widgets.jobs import JobButton


class ConnectionTestPanel(QWidget):
    def __init__(self, owner: Editor, context: EditorContext) -> None:
        super().__init__()
        self._owner, self._around = owner, context
        self.button = JobButton("Test connection", "connection", context.workspace, self._test)
        self.button.setToolTip("Make one call of a few seconds. A provider may charge for it.")
        self.setLayout(column(row(self.button, STRETCH), self.button.message_label))

    async def _test(self) -> str:
        from voicelab_gui.workflows.connection_check import check_connection

        agent = self._around.resolve("agent", {"name": "It"} | self._owner.value)
        return await self.button.run_in_subprocess(check_connection, agent)
