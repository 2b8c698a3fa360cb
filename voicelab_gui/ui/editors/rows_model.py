"""A scenario's rows of variables, as Qt's table view wants them."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from voicelab_gui.config.variables import as_text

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

    def load(self, rows: list[dict[str, Any]], *, editable: bool = True) -> None:
        self.beginResetModel()
        self.rows, self.editable = rows, editable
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
            self.rows = self.rows.copy()
            self.rows[index.row()] = self.rows[index.row()] | {self.columns[index.column()]: value}
            self.dataChanged.emit(index, index)
            self.edited.emit()
        return True
