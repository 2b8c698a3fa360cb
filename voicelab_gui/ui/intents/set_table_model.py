"""A test set's utterances, as a table that can be typed and pasted into."""

import csv
import io
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal

from voicelab_gui.config.parsing.csv_table import normalize_column_name
from voicelab_gui.intents.file_detection import COLUMN_ALIASES
from voicelab_gui.intents.sets import MAX_UTTERANCE_CHARS, IntentSet, Utterance, split_tags
from voicelab_gui.ui.icons import icon, status_icon
from voicelab_gui.ui.widgets.tables import AnyModelIndex

_TITLES = ("Utterance", "Intent", "Tags")
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_EDIT = int(Qt.ItemDataRole.EditRole)
_ICON = int(Qt.ItemDataRole.DecorationRole)
_MOST_UNDONE = 50


class IntentSetTableModel(QAbstractTableModel):
    """Its last row is empty, and typing there adds an utterance."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.intent_set = IntentSet(utterances=[])
        self.undo_stack: list[IntentSet] = []

    def load(self, test_set: IntentSet) -> None:
        self.beginResetModel()
        self.intent_set, self.undo_stack = test_set, []
        self.endResetModel()

    def update_set(self, **fields: Any) -> None:
        self._keep()
        self._replace(self.intent_set.model_copy(update=fields))

    def undo(self) -> None:
        if self.undo_stack:
            self._replace(self.undo_stack.pop())

    def remove(self, rows: set[int]) -> None:
        # An utterance that is known by its place must keep that name, since variants go by it.
        has_variants = any(each.source_id for each in self.intent_set.utterances)
        named = enumerate(zip(self.intent_set.ids(), self.intent_set.utterances, strict=True))
        self.update_set(
            utterances=[
                each.model_copy(update={"id": name}) if has_variants else each
                for number, (name, each) in named
                if number not in rows
            ]
        )

    def paste(self, text: str) -> None:
        """A spreadsheet's rows of utterance, intent and tags, or plain lines, go at the end."""
        dialect: dict[str, Any] = (
            {"delimiter": "\t"} if "\t" in text else {"delimiter": "\x1f", "quotechar": None}
        )
        rows = [
            row
            for row in csv.reader(io.StringIO(text, newline=None), **dialect)
            if any(map(str.strip, row))
        ]
        order = [0, 1, 2]
        names = [normalize_column_name(cell) for cell in rows[0]] if rows else []
        places = [
            next((n for n, name in enumerate(names) if name in COLUMN_ALIASES[field]), -1)
            for field in ("text", "expected_intent", "tags")
        ]
        if min(places[:2]) >= 0:
            order, rows = places, rows[1:]
        made = [
            self.make_utterance(*(row[n] if 0 <= n < len(row) else "" for n in order))
            for row in rows
        ]
        self.update_set(utterances=[*self.intent_set.utterances, *made])

    def make_utterance(
        self, text: str, intent: str = "", tags: str = "", audio: str = ""
    ) -> Utterance:
        fields = {
            "text": text[:MAX_UTTERANCE_CHARS],
            self.intent_set.label_key: intent,
            "tags": tags,
        }
        return Utterance.model_validate(fields | {"audio": audio})

    def rowCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(self.intent_set.utterances) + 1

    def columnCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return _TITLES[section]
        return section + 1 if section < len(self.intent_set.utterances) else "+"

    def flags(self, index: AnyModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: AnyModelIndex, role: int = _DISPLAY) -> Any:
        if index.row() == len(self.intent_set.utterances):
            return "" if role in (_DISPLAY, _EDIT) else None
        each, column = self.intent_set.utterances[index.row()], index.column()
        text = (each.text, self.intent_set.get_label(each), ", ".join(each.all_tags))[column]
        if role == _ICON and not text and column < 2:
            return status_icon("error")
        if role == _ICON and each.audio and column == 0:
            return icon("microphone")
        return text if role in (_DISPLAY, _EDIT) else None

    def setData(self, index: AnyModelIndex, value: Any, role: int = _EDIT) -> bool:
        if (text := str(value).strip()[:MAX_UTTERANCE_CHARS]) == self.data(index):
            return True
        rows, row = self.intent_set.utterances, index.row()
        each = rows[row] if row < len(rows) else self.make_utterance("")
        own = "" if text == self.intent_set.expected else text
        rest = {key: item for key, item in each.metadata.items() if key != "condition"}
        tags, condition = split_tags(text), each.metadata.get("condition")
        changes = (
            {"text": text},
            {"expected_intent": "", "expected_label": "", self.intent_set.label_key: own},
            {
                "tags": [t for t in tags if t != condition],
                "metadata": each.metadata if condition in tags else rest,
            },
        )[index.column()]
        self._keep()
        if is_new := row == len(rows):
            self.beginInsertRows(QModelIndex(), row + 1, row + 1)
        changed = [*rows[:row], each.model_copy(update=changes), *rows[row + 1 :]]
        self.intent_set = self.intent_set.model_copy(update={"utterances": changed})
        if is_new:
            self.endInsertRows()
        self.dataChanged.emit(self.index(row, 0), self.index(row, len(_TITLES) - 1))
        self.edited.emit()
        return True

    def _keep(self) -> None:
        self.undo_stack = [*self.undo_stack[-_MOST_UNDONE:], self.intent_set]

    def _replace(self, test_set: IntentSet) -> None:
        self.beginResetModel()
        self.intent_set = test_set
        self.endResetModel()
        self.edited.emit()
