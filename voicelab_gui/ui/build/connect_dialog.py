"""Asks what kind of running agent to connect to."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.config.registry import list_kind_names, load_kind_class
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import labelled_row, with_role
from voicelab_gui.ui.widgets.tables import TableCell, make_static_table
from voicelab_gui.ui.widgets.text_fields import line_field

_LABEL_WIDTH = 60
_RUN_HERE = ("model", "python")
_NEEDING_NO_ACCOUNT = ("pipecat", "http", "websocket", "twilio")


class ConnectAgentDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent, "Connect an agent", "Add the agent", (900, 440))
        names = dict.fromkeys((*_NEEDING_NO_ACCOUNT, *list_kind_names("agent")))
        self._types = [each for each in names if each not in _RUN_HERE]
        self.name = line_field(name, "Name")
        self.name.selectAll()
        rows = list(map(_described, self._types))
        self.list = with_role(make_static_table("Type", ("Type", "About"), rows, (170,)), "field")
        self.list.horizontalHeader().hide()
        self.list.selectRow(0)
        self.set_content(
            labelled_row("Name", self.name, _LABEL_WIDTH),
            labelled_row("Type", self.list, _LABEL_WIDTH),
        )
        self.list.doubleClicked.connect(self.ok_button.click)
        self.name.textChanged.connect(lambda text: self.ok_button.setEnabled(bool(text.strip())))

    @property
    def selected_type(self) -> str:
        return self._types[self.list.currentIndex().row()]


def _described(name: str) -> tuple[TableCell, TableCell]:
    kind = load_kind_class("agent", name)
    about = (kind.__doc__ or "").strip().partition("\n")[0]
    return TableCell(kind.model_config.get("title") or name), TableCell(about)
