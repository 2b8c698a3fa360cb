"""Read-only tables."""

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
_LONGEST_TIP = 1000
_WIDEST_FITTED, _ROOM_FOR_AN_ICON = 360, 34
_DISPLAY, _ICON, _TIP = (
    int(role)
    for role in (
        Qt.ItemDataRole.DisplayRole,
        Qt.ItemDataRole.DecorationRole,
        Qt.ItemDataRole.ToolTipRole,
    )
)


@dataclass(frozen=True)
class TableCell:
    text: str
    status: str = ""


@dataclass(frozen=True)
class TableColumn(Generic[Row]):
    """One column of a table: its heading, its width and how to get its cell from a row."""

    title: str
    width: int
    make_cell: Callable[[Row], TableCell]


class ReadOnlyTableModel(QAbstractTableModel):
    """`cell(row, column)` is asked only for what is in view."""

    def __init__(
        self, titles: Sequence[str], rows: int, cell: Callable[[int, int], TableCell]
    ) -> None:
        super().__init__()
        self.titles, self.row_count, self.get_cell = titles, rows, cell

    def reset(self, rows: int) -> None:
        self.beginResetModel()
        self.row_count = rows
        self.endResetModel()

    def rowCount(self, parent: AnyModelIndex | None = None) -> int:
        return self.row_count

    def columnCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and role in (_DISPLAY, _TIP):
            return self.titles[section] if role == _DISPLAY else _tip(self.titles[section])
        return None

    def data(self, index: AnyModelIndex, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ICON, _TIP):
            return None
        cell = self.get_cell(index.row(), index.column())
        if role == _ICON:
            return status_icon(cell.status) if cell.status else None
        return " ".join(cell.text[:300].split()) if role == _DISPLAY else _tip(cell.text)


def _tip(text: str) -> str:
    """Qt reads a tool tip as HTML if it looks like it, so this is always HTML, and escaped."""
    return text and f"<p style='white-space:pre-wrap'>{escape(text[:_LONGEST_TIP])}</p>"


def make_table_view(
    name: str, model: ReadOnlyTableModel, widths: Sequence[int], *, stretch: bool = True
) -> QTableView:
    """Columns past the widths given take the last of them."""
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
    """As wide as the longest line of `texts`, within reason."""
    lines = (line for text in texts for line in text.splitlines())
    widest = max(map(view.fontMetrics().horizontalAdvance, lines), default=0)
    view.setColumnWidth(number, max(min_width, min(widest, _WIDEST_FITTED) + _ROOM_FOR_AN_ICON))


def make_static_table(
    name: str, titles: Sequence[str], rows: Sequence[Sequence[TableCell]], widths: Sequence[int]
) -> QTableView:
    return make_table_view(
        name, ReadOnlyTableModel(titles, len(rows), lambda row, at: rows[row][at]), widths
    )
