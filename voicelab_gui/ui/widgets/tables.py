"""The model, view and helpers for read-only tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QTableView

from voicelab_gui.ui.icons import status_icon
from voicelab_gui.ui.widgets.basic import with_role

Row = TypeVar("Row")
AnyModelIndex = QModelIndex | QPersistentModelIndex
_MAX_TOOLTIP_LENGTH = 1000
_MAX_FITTED_WIDTH = 360
_ICON_WIDTH = 34
_DISPLAY, _ICON, _TOOLTIP = (
    int(role)
    for role in (
        Qt.ItemDataRole.DisplayRole,
        Qt.ItemDataRole.DecorationRole,
        Qt.ItemDataRole.ToolTipRole,
    )
)


@dataclass(frozen=True)
class TableCell:
    """The text of one table cell, and an optional status, such as "pass", shown as an icon."""

    text: str
    status: str = ""


@dataclass(frozen=True)
class TableColumn(Generic[Row]):
    """One column of a table: its heading, its width and how to get its cell from a row."""

    title: str
    width: int
    make_cell: Callable[[Row], TableCell]


class ReadOnlyTableModel(QAbstractTableModel):
    """A table model that gets each cell by calling `cell(row, column)`.

    The function is called only for the cells that are visible.
    """

    def __init__(
        self, titles: Sequence[str], rows: int, cell: Callable[[int, int], TableCell]
    ) -> None:
        super().__init__()
        self.titles = titles
        self.row_count = rows
        self.get_cell = cell

    def reset(self, rows: int) -> None:
        self.beginResetModel()
        self.row_count = rows
        self.endResetModel()

    def rowCount(self, parent: AnyModelIndex | None = None) -> int:
        return self.row_count

    def columnCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (_DISPLAY, _TOOLTIP):
            return (
                self.titles[section] if role == _DISPLAY else _format_tooltip(self.titles[section])
            )
        return None

    def data(self, index: AnyModelIndex, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ICON, _TOOLTIP):
            return None
        cell = self.get_cell(index.row(), index.column())
        if role == _ICON:
            return status_icon(cell.status) if cell.status else None
        return " ".join(cell.text[:300].split()) if role == _DISPLAY else _format_tooltip(cell.text)


def _format_tooltip(text: str) -> str:
    """Return plain text as escaped HTML for a tooltip.

    Qt treats a tooltip as HTML whenever it looks like HTML, so plain text is not safe.
    """
    if not text:
        return ""
    return f"<p style='white-space:pre-wrap'>{escape(text[:_MAX_TOOLTIP_LENGTH])}</p>"


def make_table_view(
    name: str, model: ReadOnlyTableModel, widths: Sequence[int], *, stretch: bool = True
) -> QTableView:
    """Create a view of `model` in which the user can select one row at a time.

    `name` is the table's accessible name. If there are more columns than `widths`, the extra
    columns use the last width. `stretch` makes the last column fill the spare space.
    """
    view = with_role(QTableView(showGrid=False, wordWrap=False), "plain")
    view.setTabKeyNavigation(False)
    view.setAccessibleName(name)
    model.setParent(view)
    view.setModel(model)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(26)
    header = view.horizontalHeader()
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    header.setHighlightSections(False)
    header.setTextElideMode(Qt.TextElideMode.ElideRight)
    header.setStretchLastSection(stretch)
    header.setDefaultSectionSize(widths[-1])
    for number, width in enumerate(widths):
        view.setColumnWidth(number, width)
    return view


def fit_column(view: QTableView, number: int, texts: Iterable[str], min_width: int = 0) -> None:
    """Resize a column to fit the longest line in `texts`, up to a maximum width."""
    lines = (line for text in texts for line in text.splitlines())
    widest = max(map(view.fontMetrics().horizontalAdvance, lines), default=0)
    view.setColumnWidth(number, max(min_width, min(widest, _MAX_FITTED_WIDTH) + _ICON_WIDTH))


def make_static_table(
    name: str, titles: Sequence[str], rows: Sequence[Sequence[TableCell]], widths: Sequence[int]
) -> QTableView:
    """Create a read-only table from a fixed list of rows."""
    return make_table_view(
        name, ReadOnlyTableModel(titles, len(rows), lambda row, column: rows[row][column]), widths
    )
