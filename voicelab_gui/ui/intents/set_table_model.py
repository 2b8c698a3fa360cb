"""The Qt table model that lets the user edit a test set's utterances."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt

from voicelab_gui.intents.sets import MAX_UTTERANCE_CHARS
from voicelab_gui.ui.icons import icon, status_icon
from voicelab_gui.ui.intents.set_document import IntentSetDocument
from voicelab_gui.ui.widgets.tables import AnyModelIndex

_TITLES = ("Utterance", "Intent", "Tags")
_TEXT_COLUMN, _INTENT_COLUMN, _TAGS_COLUMN = range(len(_TITLES))
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_EDIT = int(Qt.ItemDataRole.EditRole)
_ICON = int(Qt.ItemDataRole.DecorationRole)


class IntentSetTableModel(QAbstractTableModel):
    """Presents an IntentSetDocument to a Qt table. Typing in the empty last row adds a row."""

    def __init__(self, document: IntentSetDocument) -> None:
        super().__init__()
        self._document = document
        self._utterance_count = len(document.intent_set.utterances)
        """The number of utterances that was last reported to the view."""
        document.replaced.add(self._reset)
        document.row_changed.add(self._update_row)

    def rowCount(self, parent: AnyModelIndex | None = None) -> int:
        return self._utterance_count + 1

    def columnCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return _TITLES[section]
        return section + 1 if section < self._utterance_count else "+"

    def flags(self, index: AnyModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: AnyModelIndex, role: int = _DISPLAY) -> Any:
        intent_set = self._document.intent_set
        if index.row() >= len(intent_set.utterances):
            return "" if role in (_DISPLAY, _EDIT) else None
        utterance = intent_set.utterances[index.row()]
        column = index.column()
        texts = (utterance.text, intent_set.get_label(utterance), ", ".join(utterance.all_tags))
        if role == _ICON and not texts[column] and column != _TAGS_COLUMN:
            return status_icon("error")
        if role == _ICON and utterance.audio and column == _TEXT_COLUMN:
            return icon("microphone")
        return texts[column] if role in (_DISPLAY, _EDIT) else None

    def setData(self, index: AnyModelIndex, value: Any, role: int = _EDIT) -> bool:
        text = str(value).strip()[:MAX_UTTERANCE_CHARS]
        if text == self.data(index):
            return True
        if index.column() == _TEXT_COLUMN:
            self._document.set_text(index.row(), text)
        elif index.column() == _INTENT_COLUMN:
            self._document.set_intent(index.row(), text)
        else:
            self._document.set_tags(index.row(), text)
        return True

    def _reset(self) -> None:
        self.beginResetModel()
        self._utterance_count = len(self._document.intent_set.utterances)
        self.endResetModel()

    def _update_row(self, row: int) -> None:
        if row == self._utterance_count:
            self.beginInsertRows(QModelIndex(), row + 1, row + 1)
            self._utterance_count += 1
            self.endInsertRows()
        self.dataChanged.emit(self.index(row, 0), self.index(row, len(_TITLES) - 1))
