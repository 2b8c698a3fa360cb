"""A scenario's variables: a table of its own, or a CSV file that it names."""

from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtWidgets import (
    QLineEdit,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from voicelab_gui.config.models.variables import format_cell_value, iter_variable_uses
from voicelab_gui.config.parsing.csv_table import normalize_column_name, read_table
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext
from voicelab_gui.ui.forms.object_editor import find_parent_editor
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.forms.value_editors import parse_json
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import STRETCH, ElidedLabel, column, link_button, row, with_menu
from voicelab_gui.ui.widgets.tables import AnyModelIndex
from voicelab_gui.util.text import format_count

_MOST_ROWS_IN_VIEW = 8

_TOP = QModelIndex()
_SHOWN = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole)


class VariablesTableModel(QAbstractTableModel):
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

    def rowCount(self, parent: AnyModelIndex = _TOP) -> int:
        return len(self.rows)

    def columnCount(self, parent: AnyModelIndex = _TOP) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.columns[section] if orientation == Qt.Orientation.Horizontal else section + 1

    def data(self, index: AnyModelIndex, role: int = 0) -> Any:
        if role not in _SHOWN:
            return None
        return format_cell_value(self.rows[index.row()].get(self.columns[index.column()], ""))

    def flags(self, index: AnyModelIndex) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if self.editable else flags

    def setData(self, index: AnyModelIndex, value: Any, role: int = 0) -> bool:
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

    def _loaded_cell(self, index: AnyModelIndex) -> Any:
        return self._loaded[index.row()].get(self.columns[index.column()], "")


class CommitOnEditDelegate(QStyledItemDelegate):
    """A cell that is still being typed in is part of what gets saved."""

    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: AnyModelIndex
    ) -> QWidget:
        field = QLineEdit(parent)
        field.textEdited.connect(lambda: self.commitData.emit(field))
        return field

    def setEditorData(self, editor: QWidget, index: AnyModelIndex) -> None:
        if isinstance(editor, QLineEdit) and not editor.isModified():
            editor.setText(index.data())


class VariablesTableEditor(Editor):
    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._around = context
        self.model = VariablesTableModel()
        self.model.setParent(self)
        self.model.edited.connect(lambda: self.commit(self.model.rows))
        self.table = QTableView()
        self.table.setTabKeyNavigation(False)
        self.table.setCornerButtonEnabled(False)
        self.table.setAccessibleName("Variables")
        self.table.setProperty("role", "field")
        self.table.setModel(self.model)
        self.table.setItemDelegate(CommitOnEditDelegate(self))
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.horizontalHeader().setMinimumSectionSize(130)
        self.table.horizontalHeader().setMaximumSectionSize(360)
        self.table.setWordWrap(False)
        self.table.setEditTriggers(self.table.editTriggers() | QTableView.EditTrigger.AnyKeyPressed)
        self.summary = ElidedLabel(role="muted")

        job = partial(context.workspace.tasks.make_callback, self)

        self.add_row_button = link_button("Add a row", job(self._add_row), "plus")
        self.csv_button = link_button(
            "Use a CSV file…", job(self._use_csv), "file-delimited-outline"
        )
        self.copy_button = link_button("Copy its rows here", lambda: self._set(self.model.rows))
        self.unlink_button = link_button("Stop using it", lambda: self._set([]))
        menu = QMenu(self)
        menu.addAction("Add a column…", job(self._add_column))
        menu.addAction("Rename this column…", job(self._rename_column))
        menu.addAction("Remove this column", self._remove_column)
        menu.addSeparator()
        menu.addAction("Duplicate this row", partial(self._change_row, copies=2))
        menu.addAction("Remove this row", partial(self._change_row, copies=0))
        self.table_button = with_menu(link_button("Rows and columns", None, "table"), menu)
        buttons = (self.add_row_button, self.table_button, self.csv_button, self.copy_button)
        foot = row(*buttons, self.unlink_button, self.summary, STRETCH)
        self.setLayout(column(self.table, foot, spacing=4))
        self.setFocusProxy(self.csv_button)
        self._show()

    def _wanted(self) -> list[str]:
        """The variables that the scenario's own texts use."""
        is_placed = self.parentWidget() is not None
        fields = (
            find_parent_editor(self).fields
            if is_placed
            else self._around.workspace.parsed_data(self._around.path)
        )
        return list(dict.fromkeys(name for _, name, _ in iter_variable_uses(fields)))

    def _set(self, value: Any) -> None:
        self.commit(value or ABSENT)
        self._show()

    def _show(self) -> None:
        is_file = isinstance(self.value, str)
        rows = (
            [row for row in self.value if isinstance(row, dict)]
            if isinstance(self.value, list)
            else []
        )
        if is_file:
            with suppress(FileError):  # Checking the scenario reports it.
                rows = read_table(self._around.resolve_reference(self.value), self._wanted())
        self.model.load(rows, editable=not is_file)
        self.table.resizeColumnsToContents()
        self.table.setVisible(bool(rows))
        height = self.table.verticalHeader().defaultSectionSize()
        self.table.setFixedHeight(height * (min(len(rows), _MOST_ROWS_IN_VIEW) + 1) + 16)
        self.add_row_button.setVisible(not is_file)
        self.table_button.setVisible(bool(rows) and not is_file)
        self.copy_button.setVisible(is_file and bool(rows))
        self.unlink_button.setVisible(is_file)
        source = f" from {self.value}" if is_file else ""
        self.summary.setText(
            f"{format_count(len(rows), 'case')}{source}" if rows or is_file else ""
        )

    def _put(self, rows: list[dict[str, Any]], row_number: int, column_number: int) -> None:
        self._set(rows if any(rows) else [])
        if self.model.rows:
            last_row, last_column = len(rows) - 1, len(self.model.columns) - 1
            cell = self.model.index(min(row_number, last_row), min(column_number, last_column))
            self.table.setCurrentIndex(cell)
        (self.table if self.model.rows else self.add_row_button).setFocus()

    async def _add_row(self) -> None:
        known = set(map(normalize_column_name, self.model.columns))
        columns = self.model.columns + [
            n for n in self._wanted() if normalize_column_name(n) not in known
        ]
        if not columns:
            await self._add_column()
            return
        self._put([*self.model.rows, dict.fromkeys(columns, "")], len(self.model.rows), 0)

    def _change_row(self, *, copies: int) -> None:
        cell, rows = self.table.currentIndex(), self.model.rows
        if (number := cell.row()) >= 0:
            changed = [*rows[:number], *[rows[number]] * copies, *rows[number + 1 :]]
            self._put(changed, number, cell.column())

    async def _ask_name(self, title: str, present: str = "") -> str | None:
        name = await dialogs.ask_text(self.window(), title, "Name", present)
        others = [normalize_column_name(each) for each in self.model.columns if each != present]
        if name and normalize_column_name(name) in others:
            raise InputError(f'There is a column called "{name}" already.')
        return name

    async def _add_column(self) -> None:
        if name := await self._ask_name("New column"):
            rows = [each | {name: ""} for each in self.model.rows or [{}]]
            self._put(rows, 0, len(self.model.columns))

    async def _rename_column(self) -> None:
        number = max(0, self.table.currentIndex().column())
        old = self.model.columns[number]
        if name := await self._ask_name("Rename the column", old):
            rows = self.model.rows
            self._put([{name if k == old else k: v for k, v in r.items()} for r in rows], 0, number)

    def _remove_column(self) -> None:
        if (number := self.table.currentIndex().column()) >= 0:
            gone, rows = self.model.columns[number], self.model.rows
            self._put([{k: v for k, v in each.items() if k != gone} for each in rows], 0, number)

    async def _use_csv(self) -> None:
        pattern = "Tables (*.csv *.tsv *.txt);;All files (*)"
        if path := await dialogs.ask_file(
            self.window(), "Use a CSV file", self._around.workspace.folder, pattern
        ):
            read_table(path, self._wanted())
            self._set(self._around.make_reference(path))
