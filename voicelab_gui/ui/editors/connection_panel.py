"""The Test connection panel in an agent's form."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.forms.base import Editor, EditorContext
from voicelab_gui.ui.widgets.basic import STRETCH, column, row
from voicelab_gui.ui.widgets.jobs import JobButton


class ConnectionTestPanel(QWidget):
    """A panel with a button that makes a short real call to the agent being edited."""

    def __init__(self, owner: Editor, context: EditorContext) -> None:
        super().__init__()
        self._owner = owner
        self._context = context
        self.button = JobButton("Test connection", "connection", context.workspace, self._test)
        self.button.setToolTip(
            "Call the agent for a few seconds. Your provider may charge for the call."
        )
        self.setLayout(column(row(self.button, STRETCH), self.button.message_label))

    async def _test(self) -> str:
        from voicelab_gui.workflows.connection_check import check_connection

        agent = self._context.resolve("agent", {"name": "It"} | self._owner.value)
        return await self.button.run_in_subprocess(check_connection, agent)
