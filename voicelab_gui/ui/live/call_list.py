"""The calls of one run, each with its status."""

from collections import Counter
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt

from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.store.runs import PlannedCall
from voicelab_gui.ui.theme import STATUS_WORDS, status_icon

Index = QModelIndex | QPersistentModelIndex


class CallList(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[PlannedCall] = []
        self.statuses: list[str] = []
        self._rows: dict[str, int] = {}
        self._counts: Counter[str] = Counter()

    def load(self, calls: list[PlannedCall], statuses: list[str]) -> None:
        self.beginResetModel()
        self.calls, self.statuses, self._counts = calls, statuses, Counter(statuses)
        self._rows = {call.id: number for number, call in enumerate(calls)}
        self.endResetModel()

    def set_status(self, call_id: str, status: str) -> int:
        """Returns the call's row."""
        number = self._rows[call_id]
        self._counts[self.statuses[number]] -= 1
        self._counts[status] += 1
        self.statuses[number] = status
        self.dataChanged.emit(self.index(number), self.index(number))
        return number

    def tally(self) -> str:
        return " · ".join(f"{self._counts[outcome]:,} {outcome}" for outcome in OUTCOMES)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.calls)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        call, status = self.calls[index.row()], self.statuses[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{call.scenario}\n{STATUS_WORDS[status]} · {call.agent} #{call.repeat}"
        return status_icon(status) if role == Qt.ItemDataRole.DecorationRole else None
