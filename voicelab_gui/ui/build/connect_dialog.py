"""The dialog that adds a connection to a running agent."""

from PySide6.QtWidgets import QWidget

from voicelab_gui.config.registry import list_kind_names, load_kind_class
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import labelled_row, with_role
from voicelab_gui.ui.widgets.tables import TableCell, make_static_table
from voicelab_gui.ui.widgets.text_fields import line_field

_LABEL_WIDTH = 60
_IN_PROCESS_TYPES = ("model", "python")
"""Voice Lab runs these agent types itself, so the dialog does not offer to connect to them."""
_TYPES_LISTED_FIRST = ("pipecat", "http", "websocket", "twilio")
"""These agent types are listed first because they need no account with a provider."""


class ConnectAgentDialog(dialogs.Dialog):
    """A dialog that asks for a running agent's name and how to reach it, such as HTTP or Twilio."""

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent, "Connect an agent", "Add agent", (900, 440))
        names = dict.fromkeys((*_TYPES_LISTED_FIRST, *list_kind_names("agent")))
        self._types = [type_name for type_name in names if type_name not in _IN_PROCESS_TYPES]
        self.name = line_field(name, "Name")
        self.name.selectAll()
        rows = list(map(_make_type_row, self._types))
        self.list = with_role(
            make_static_table("Type", ("Type", "Description"), rows, (170,)), "field"
        )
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


def _make_type_row(name: str) -> tuple[TableCell, TableCell]:
    """Return the table cells for an agent type: its title and a one-line description."""
    kind = load_kind_class("agent", name)
    summary = (kind.__doc__ or "").strip().partition("\n")[0]
    return TableCell(kind.model_config.get("title") or name), TableCell(summary)
