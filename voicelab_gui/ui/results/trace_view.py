"""The Trace tab, which lists a call's turns, tool calls, model requests and log entries by time."""

from typing import assert_never

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QCheckBox, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from voicelab_gui.analysis.trace import TraceStep, TraceStepKind, build_trace
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.theme import ThemeColours, current_colours
from voicelab_gui.ui.widgets.basic import column, row
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.widgets.tables import (
    AnyModelIndex,
    ReadOnlyTableModel,
    TableCell,
    make_table_view,
)
from voicelab_gui.ui.widgets.text_fields import TextArea
from voicelab_gui.util.text import format_duration, format_timestamp

_COLUMN_TITLES = ("Time", "Event", "Timeline", "Description")
_KIND_FILTERS: list[tuple[str, tuple[TraceStepKind, ...]]] = [
    ("Turns", ("caller", "agent")),
    ("Tools", ("tool",)),
    ("Models", ("model",)),
    ("Log", ("log",)),
]
"""The title of each checkbox, and the kinds of step that it shows."""


class TraceView(QWidget):
    """Lists a call's turns, tool calls, model requests and log entries on a timeline.

    Each of these is called a step. The details of the selected step are shown next to the list.
    """

    time_chosen = Signal(float)
    """Emitted with the selected step's start time, in seconds from the start of the call."""

    def __init__(self, record: CallRecord) -> None:
        super().__init__()
        self._all_steps = self.steps = build_trace(record)
        self.duration_s = max([0.001, *(step.end for step in self._all_steps)])
        self._model = ReadOnlyTableModel(_COLUMN_TITLES, len(self.steps), self._make_cell)
        self.view = make_table_view("Trace", self._model, (76, 64, 170, 200))
        self.view.setItemDelegateForColumn(2, _TimelineDelegate(self))
        self.view.selectionModel().currentRowChanged.connect(self._show_step)
        self.detail = TextArea(accessible_name="Event details", monospace=True)
        self.detail.setReadOnly(True)
        self.detail.setPlaceholderText("Select a row to see its details.")
        self._checkboxes = {kinds: QCheckBox(title) for title, kinds in _KIND_FILTERS}
        for checkbox in self._checkboxes.values():
            checkbox.setChecked(True)
            checkbox.toggled.connect(self._apply_filters)
        side = QWidget()
        side.setLayout(column(row(*self._checkboxes.values(), spacing=2), self.detail, margin=6))
        self.setLayout(
            column(
                PersistentSplitter(
                    "TraceView horizontal",
                    Qt.Orientation.Horizontal,
                    (self.view, 600),
                    (side, 300),
                    stretch_index=0,
                )
            )
        )

    def _apply_filters(self) -> None:
        shown = {
            kind
            for kinds, checkbox in self._checkboxes.items()
            if checkbox.isChecked()
            for kind in kinds
        }
        self.steps = [step for step in self._all_steps if step.kind in shown]
        self._model.reset(len(self.steps))

    def _make_cell(self, row_number: int, column_number: int) -> TableCell:
        step = self.steps[row_number]
        texts = (format_timestamp(step.start, 2), step.kind.capitalize(), "", step.title)
        return TableCell(texts[column_number])

    def _show_step(self, index: AnyModelIndex) -> None:
        if index.isValid():
            step = self.steps[index.row()]
            text = step.detail
            if step.end > step.start:
                text = f"Duration: {format_duration(step.end - step.start, exact=True)}\n\n{text}"
            self.detail.setPlainText(text)
            self.time_chosen.emit(step.start)


class _TimelineDelegate(QStyledItemDelegate):
    """Draws a bar that shows when a step of a call, such as a turn or a tool call, happened."""

    def __init__(self, view: TraceView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: AnyModelIndex) -> None:
        super().paint(painter, option, index)
        step: TraceStep = self._view.steps[index.row()]
        theme = current_colours()
        area = QRectF(option.rect).adjusted(4, 8, -6, -8)
        scale = area.width() / self._view.duration_s
        painter.fillRect(area, QColor(theme.band))
        painter.fillRect(
            QRectF(
                area.left() + max(0, step.start) * scale,
                area.top(),
                max(2, (step.end - step.start) * scale),
                area.height(),
            ),
            QColor(_get_step_colour(step.kind, theme)),
        )


def _get_step_colour(kind: TraceStepKind, theme: ThemeColours) -> str:
    match kind:
        case "caller":
            return theme.caller
        case "agent":
            return theme.agent
        case "tool":
            return theme.text
        case "model":
            return theme.good
        case "log":
            return theme.muted
        case _:
            assert_never(kind)
