"""A test set's utterances, as a table that can be typed and pasted into."""

import csv
import io
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal

from voicelab_gui.config.table import plain_name
from voicelab_gui.intents.recognising import COLUMNS
from voicelab_gui.intents.sets import LONGEST_UTTERANCE, IntentSet, Utterance, split_tags
from voicelab_gui.ui.results.tables import Index
from voicelab_gui.ui.theme import icon, status_icon

_TITLES = ("Utterance", "Intent", "Tags")
_DISPLAY, _EDIT, _ICON = (
    int(getattr(Qt.ItemDataRole, f"{name}Role")) for name in ("Display", "Edit", "Decoration")
)
_MOST_UNDONE = 50


class SetModel(QAbstractTableModel):
    """Its last row is empty, and typing there adds an utterance."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.set = IntentSet(utterances=[])
        self.earlier: list[IntentSet] = []

    def load(self, test_set: IntentSet) -> None:
        self.beginResetModel()
        self.set, self.earlier = test_set, []
        self.endResetModel()

    def change(self, **fields: Any) -> None:
        self._keep()
        self._replace(self.set.model_copy(update=fields))

    def undo(self) -> None:
        if self.earlier:
            self._replace(self.earlier.pop())

    def remove(self, rows: set[int]) -> None:
        # An utterance that is known by its place must keep that name, since variants go by it.
        has_variants = any(each.source_id for each in self.set.utterances)
        named = enumerate(zip(self.set.ids(), self.set.utterances, strict=True))
        self.change(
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
        names = [plain_name(cell) for cell in rows[0]] if rows else []
        places = [
            next((n for n, name in enumerate(names) if name in COLUMNS[field]), -1)
            for field in ("text", "expected_intent", "tags")
        ]
        if min(places[:2]) >= 0:
            order, rows = places, rows[1:]
        made = [self.new(*(row[n] if 0 <= n < len(row) else "" for n in order)) for row in rows]
        self.change(utterances=[*self.set.utterances, *made])

    def new(self, text: str, intent: str = "", tags: str = "", audio: str = "") -> Utterance:
        fields = {"text": text[:LONGEST_UTTERANCE], self.set.label_key: intent, "tags": tags}
        return Utterance.model_validate(fields | {"audio": audio})

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.set.utterances) + 1

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        if orientation == Qt.Orientation.Horizontal:
            return _TITLES[section]
        return section + 1 if section < len(self.set.utterances) else "+"

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if index.row() == len(self.set.utterances):
            return "" if role in (_DISPLAY, _EDIT) else None
        each, column = self.set.utterances[index.row()], index.column()
        text = (each.text, self.set.label_of(each), ", ".join(each.all_tags))[column]
        if role == _ICON and not text and column < 2:
            return status_icon("error")
        if role == _ICON and each.audio and column == 0:
            return icon("microphone")
        return text if role in (_DISPLAY, _EDIT) else None

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if (text := str(value).strip()[:LONGEST_UTTERANCE]) == self.data(index):
            return True
        rows, row = self.set.utterances, index.row()
        each = rows[row] if row < len(rows) else self.new("")
        own = "" if text == self.set.expected else text
        rest = {key: item for key, item in each.metadata.items() if key != "condition"}
        tags, condition = split_tags(text), each.metadata.get("condition")
        changes = (
            {"text": text},
            {"expected_intent": "", "expected_label": "", self.set.label_key: own},
            {
                "tags": [t for t in tags if t != condition],
                "metadata": each.metadata if condition in tags else rest,
            },
        )[index.column()]
        self._keep()
        if is_new := row == len(rows):
            self.beginInsertRows(QModelIndex(), row + 1, row + 1)
        changed = [*rows[:row], each.model_copy(update=changes), *rows[row + 1 :]]
        self.set = self.set.model_copy(update={"utterances": changed})
        if is_new:
            self.endInsertRows()
        self.dataChanged.emit(self.index(row, 0), self.index(row, len(_TITLES) - 1))
        self.edited.emit()
        return True

    def _keep(self) -> None:
        self.earlier = [*self.earlier[-_MOST_UNDONE:], self.set]

    def _replace(self, test_set: IntentSet) -> None:
        self.beginResetModel()
        self.set = test_set
        self.endResetModel()
        self.edited.emit()
