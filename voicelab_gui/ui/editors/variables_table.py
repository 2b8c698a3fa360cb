"""The table editor for the values that fill a scenario's `{{name}}` placeholders."""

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

_MAX_VISIBLE_ROWS = 8

_ROOT_INDEX = QModelIndex()
_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole)


class VariablesTableModel(QAbstractTableModel):
    """A Qt table model of the values that fill a scenario's placeholders.

    Each column is a variable, and each row is one set of values to run the scenario with. Each edit
    assigns a new list to `rows`. The previous list is never modified.
    """

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, Any]] = []
        self.columns: list[str] = []
        self.editable = True
        self._loaded: list[dict[str, Any]] = []

    def load(self, rows: list[dict[str, Any]], *, editable: bool = True) -> None:
        self.beginResetModel()
        self.rows = self._loaded = rows
        self.editable = editable
        self.columns = list({name: None for row in rows for name in row})
        self.endResetModel()

    def rowCount(self, parent: AnyModelIndex = _ROOT_INDEX) -> int:
        return len(self.rows)

    def columnCount(self, parent: AnyModelIndex = _ROOT_INDEX) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.columns[section] if orientation == Qt.Orientation.Horizontal else section + 1

    def data(self, index: AnyModelIndex, role: int = 0) -> Any:
        if role not in _TEXT_ROLES:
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
                value = typed  # A cell that held a number is not turned into a string.
            self.rows = self.rows.copy()
            self.rows[index.row()] = self.rows[index.row()] | {self.columns[index.column()]: value}
            self.dataChanged.emit(index, index)
            self.edited.emit()
        return True

    def _loaded_cell(self, index: AnyModelIndex) -> Any:
        return self._loaded[index.row()].get(self.columns[index.column()], "")


class CommitOnEditDelegate(QStyledItemDelegate):
    """A delegate that commits a cell on each keystroke, so that saving includes unfinished text."""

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
    """An editor for a scenario's variables, which are an inline table or a linked CSV file."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._context = context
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

        start = partial(context.workspace.tasks.make_callback, self)

        self.add_row_button = link_button("Add a row", start(self._add_row), "plus")
        self.csv_button = link_button(
            "Use a CSV file…", start(self._use_csv), "file-delimited-outline"
        )
        self.copy_button = link_button(
            "Copy CSV into scenario", lambda: self._set_value(self.model.rows)
        )
        self.unlink_button = link_button("Unlink CSV file", lambda: self._set_value([]))
        menu = QMenu(self)
        menu.addAction("Add a column…", start(self._add_column))
        menu.addAction("Rename this column…", start(self._rename_column))
        menu.addAction("Remove this column", self._remove_column)
        menu.addSeparator()
        menu.addAction("Duplicate this row", partial(self._replace_row, copies=2))
        menu.addAction("Remove this row", partial(self._replace_row, copies=0))
        self.table_button = with_menu(link_button("Edit table", None, "table"), menu)
        buttons = (self.add_row_button, self.table_button, self.csv_button, self.copy_button)
        footer = row(*buttons, self.unlink_button, self.summary, STRETCH)
        self.setLayout(column(self.table, footer, spacing=4))
        self.setFocusProxy(self.csv_button)
        self._refresh()

    def _list_used_variables(self) -> list[str]:
        """Return the name in each `{{name}}` placeholder that the scenario uses."""
        is_in_form = self.parentWidget() is not None
        fields = (
            find_parent_editor(self).fields
            if is_in_form
            else self._context.workspace.parsed_data(self._context.path)
        )
        return list(dict.fromkeys(name for _, name, _ in iter_variable_uses(fields)))

    def _set_value(self, value: Any) -> None:
        self.commit(value or ABSENT)
        self._refresh()

    def _refresh(self) -> None:
        is_file = isinstance(self.value, str)
        rows = (
            [row for row in self.value if isinstance(row, dict)]
            if isinstance(self.value, list)
            else []
        )
        if is_file:
            with suppress(FileError):  # Validating the scenario reports the error.
                rows = read_table(
                    self._context.resolve_reference(self.value), self._list_used_variables()
                )
        self.model.load(rows, editable=not is_file)
        self.table.resizeColumnsToContents()
        self.table.setVisible(bool(rows))
        height = self.table.verticalHeader().defaultSectionSize()
        self.table.setFixedHeight(height * (min(len(rows), _MAX_VISIBLE_ROWS) + 1) + 16)
        self.add_row_button.setVisible(not is_file)
        self.table_button.setVisible(bool(rows) and not is_file)
        self.copy_button.setVisible(is_file and bool(rows))
        self.unlink_button.setVisible(is_file)
        source = f" from {self.value}" if is_file else ""
        self.summary.setText(
            f"{format_count(len(rows), 'case')}{source}" if rows or is_file else ""
        )

    def _set_rows_and_select(
        self, rows: list[dict[str, Any]], row_number: int, column_number: int
    ) -> None:
        """Replace the table's rows, and select the cell closest to the given position."""
        self._set_value(rows if any(rows) else [])
        if self.model.rows:
            last_row = len(rows) - 1
            last_column = len(self.model.columns) - 1
            cell = self.model.index(min(row_number, last_row), min(column_number, last_column))
            self.table.setCurrentIndex(cell)
        (self.table if self.model.rows else self.add_row_button).setFocus()

    async def _add_row(self) -> None:
        known = set(map(normalize_column_name, self.model.columns))
        columns = self.model.columns + [
            name for name in self._list_used_variables() if normalize_column_name(name) not in known
        ]
        if not columns:
            await self._add_column()
            return
        self._set_rows_and_select(
            [*self.model.rows, dict.fromkeys(columns, "")], len(self.model.rows), 0
        )

    def _replace_row(self, *, copies: int) -> None:
        """Replace the selected row with `copies` copies of it: 0 removes it and 2 duplicates it."""
        cell = self.table.currentIndex()
        rows = self.model.rows
        if (number := cell.row()) >= 0:
            changed = [*rows[:number], *[rows[number]] * copies, *rows[number + 1 :]]
            self._set_rows_and_select(changed, number, cell.column())

    async def _ask_name(self, title: str, current_name: str = "") -> str | None:
        name = await dialogs.ask_text(self.window(), title, "Name", current_name)
        others = [
            normalize_column_name(other) for other in self.model.columns if other != current_name
        ]
        if name and normalize_column_name(name) in others:
            raise InputError(f'A column named "{name}" already exists. Choose another name.')
        return name

    async def _add_column(self) -> None:
        if name := await self._ask_name("New column"):
            rows = [cells | {name: ""} for cells in self.model.rows or [{}]]
            self._set_rows_and_select(rows, 0, len(self.model.columns))

    async def _rename_column(self) -> None:
        number = max(0, self.table.currentIndex().column())
        old = self.model.columns[number]
        if name := await self._ask_name("Rename the column", old):
            rows = self.model.rows
            self._set_rows_and_select(
                [
                    {name if key == old else key: value for key, value in cells.items()}
                    for cells in rows
                ],
                0,
                number,
            )

    def _remove_column(self) -> None:
        if (number := self.table.currentIndex().column()) >= 0:
            removed = self.model.columns[number]
            rows = self.model.rows
            self._set_rows_and_select(
                [{key: value for key, value in cells.items() if key != removed} for cells in rows],
                0,
                number,
            )

    async def _use_csv(self) -> None:
        pattern = "Tables (*.csv *.tsv *.txt);;All files (*)"
        if path := await dialogs.ask_file(
            self.window(), "Choose a CSV file of variables", self._context.workspace.folder, pattern
        ):
            read_table(path, self._list_used_variables())
            self._set_value(self._context.make_reference(path))
