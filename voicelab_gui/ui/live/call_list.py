"""The list of a run's calls in Run mode."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt

from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.live.run_model import RunModel
from voicelab_gui.ui.widgets.tables import AnyModelIndex


class CallListModel(QAbstractListModel):
    """Presents a RunModel's calls and their statuses to a Qt list view."""

    def __init__(self, model: RunModel) -> None:
        super().__init__()
        self._model = model
        model.run_changed.add(self._reset)
        model.status_changed.add(self._redraw_row)

    def rowCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(self._model.calls)

    def data(self, index: AnyModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        call = self._model.calls[index.row()]
        status = self._model.statuses[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{call.scenario}\n{STATUS_LABELS[status]} · {call.agent} #{call.repeat}"
        return status_icon(status) if role == Qt.ItemDataRole.DecorationRole else None

    def _reset(self) -> None:
        self.beginResetModel()
        self.endResetModel()

    def _redraw_row(self, row: int) -> None:
        self.dataChanged.emit(self.index(row), self.index(row))
