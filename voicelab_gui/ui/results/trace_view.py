"""A call's turns, tool calls, model calls and log entries, each with its place in time."""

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

_TITLES = ("Time", "Kind", "Timeline", "What")
_KIND_FILTERS: list[tuple[str, tuple[TraceStepKind, ...]]] = [
    ("Turns", ("caller", "agent")),
    ("Tools", ("tool",)),
    ("Models", ("model",)),
    ("Log", ("log",)),
]
"""The title of each checkbox, and the kinds of step that it shows."""


class TraceView(QWidget):
    time_chosen = Signal(float)

    def __init__(self, record: CallRecord) -> None:
        super().__init__()
        self._all = self.steps = build_trace(record)
        self.duration_s = max([0.001, *(step.end for step in self._all)])
        self._model = ReadOnlyTableModel(_TITLES, len(self.steps), self._cell)
        self.view = make_table_view("Trace", self._model, (76, 64, 170, 200))
        self.view.setItemDelegateForColumn(2, _Timeline(self))
        self.view.selectionModel().currentRowChanged.connect(self._show_step)
        self.detail = TextArea(accessible_name="Step", monospace=True)
        self.detail.setReadOnly(True)
        self.detail.setPlaceholderText("Choose a step.")
        self._checkboxes = {kinds: QCheckBox(title) for title, kinds in _KIND_FILTERS}
        for box in self._checkboxes.values():
            box.setChecked(True)
            box.toggled.connect(self._narrow)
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

    def _narrow(self) -> None:
        shown = {
            kind for kinds, box in self._checkboxes.items() if box.isChecked() for kind in kinds
        }
        self.steps = [step for step in self._all if step.kind in shown]
        self._model.reset(len(self.steps))

    def _cell(self, number: int, at: int) -> TableCell:
        step = self.steps[number]
        return TableCell((f"{step.start:.2f} s", step.kind.capitalize(), "", step.title)[at])

    def _show_step(self, index: AnyModelIndex) -> None:
        if index.isValid():
            step = self.steps[index.row()]
            took = f"It took {step.end - step.start:.3f} s.\n\n" * (step.end > step.start)
            self.detail.setPlainText(took + step.detail)
            self.time_chosen.emit(step.start)


class _Timeline(QStyledItemDelegate):
    def __init__(self, view: TraceView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: AnyModelIndex) -> None:
        super().paint(painter, option, index)
        step: TraceStep = self._view.steps[index.row()]
        theme, area = current_colours(), QRectF(option.rect).adjusted(4, 8, -6, -8)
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
