"""A call's turns, tool calls, model calls and log entries, each with its place in time."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QCheckBox, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from voicelab_gui.analysis.trace import TraceStep, build_trace
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.basic import column, make_splitter, row
from voicelab_gui.ui.widgets.tables import (
    AnyModelIndex,
    ReadOnlyTableModel,
    TableCell,
    make_table_view,
)
from voicelab_gui.ui.widgets.text_fields import TextArea

_TITLES = ("Time", "Kind", "Timeline", "What")
_KINDS = {"Turns": ("caller", "agent"), "Tools": ("tool",), "Models": ("model",), "Log": ("log",)}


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
        self.kind_checkboxes = {title: QCheckBox(title, checked=True) for title in _KINDS}  # type: ignore[call-overload]
        for box in self.kind_checkboxes.values():
            box.toggled.connect(self._narrow)
        side = QWidget()
        side.setLayout(
            column(row(*self.kind_checkboxes.values(), spacing=2), self.detail, margin=6)
        )
        self.setLayout(
            column(
                make_splitter(
                    Qt.Orientation.Horizontal, (self.view, 600), (side, 300), stretch_index=0
                )
            )
        )

    def _narrow(self) -> None:
        kinds = {
            kind
            for title, box in self.kind_checkboxes.items()
            if box.isChecked()
            for kind in _KINDS[title]
        }
        self.steps = [step for step in self._all if step.kind in kinds]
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
        colour = {"tool": theme.text, "model": theme.good, "log": theme.muted}.get(
            step.kind
        ) or getattr(theme, step.kind)
        painter.fillRect(area, QColor(theme.band))
        painter.fillRect(
            QRectF(
                area.left() + max(0, step.start) * scale,
                area.top(),
                max(2, (step.end - step.start) * scale),
                area.height(),
            ),
            QColor(colour),
        )
