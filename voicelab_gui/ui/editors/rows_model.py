"""A scenario's rows of variables, as Qt's table view wants them."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from voicelab_gui.config.variables import as_text
from voicelab_gui.ui.forms.editor import ABSENT
from voicelab_gui.ui.forms.values import parse_json

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()
_SHOWN = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole)


class RowsModel(QAbstractTableModel):
    """`rows` is replaced at each edit, never changed."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, Any]] = []
        self.columns: list[str] = []
        self.editable = True
        self._loaded: list[dict[str, Any]] = []

    def load(self, rows: list[dict[str, Any]], *, editable: bool = True) -> None:
        self.beginResetModel()
        self.rows, self._loaded, self.editable = rows, rows, editable
        self.columns = list({name: None for row in rows for name in row})
        self.endResetModel()

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.columns[section] if orientation == Qt.Orientation.Horizontal else section + 1

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in _SHOWN:
            return None
        return as_text(self.rows[index.row()].get(self.columns[index.column()], ""))

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if self.editable else flags

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        if value != self.data(index):
            if (
                not isinstance(self._loaded_cell(index), str)
                and (typed := parse_json(value)) is not ABSENT
            ):
                value = typed  # A number stays one.
            self.rows = self.rows.copy()
            self.rows[index.row()] = self.rows[index.row()] | {self.columns[index.column()]: value}
            self.dataChanged.emit(index, index)
            self.edited.emit()
        return True

    def _loaded_cell(self, index: Index) -> Any:
        return self._loaded[index.row()].get(self.columns[index.column()], "")


class AsYouType(QStyledItemDelegate):
    """A cell that is still being typed in is part of what gets saved."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        field = QLineEdit(parent)
        field.textEdited.connect(lambda: self.commitData.emit(field))
        return field

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QLineEdit) and not editor.isModified():
            editor.setText(index.data())
