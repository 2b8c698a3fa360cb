"""Panes side by side, which come back at the sizes that the user gave them."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from voicelab_gui.ui.window_state import load_window_state, update_window_state

_DRAG_PAUSE_MS = 250
_LARGEST_PANE = 2**15


class PersistentSplitter(QSplitter):
    def __init__(
        self, orientation: Qt.Orientation, *parts: tuple[QWidget, int], stretch_index: int
    ) -> None:
        super().__init__(orientation, handleWidth=1, childrenCollapsible=False)
        for part, _ in parts:
            self.addWidget(part)
        self._usual, self._grows = [size for _, size in parts], stretch_index
        self._was_shown = False
        self.setSizes(self._usual)
        self.setStretchFactor(stretch_index, 1)
        self._dragged = QTimer(self, singleShot=True, interval=_DRAG_PAUSE_MS)
        self._dragged.timeout.connect(self._remember)
        self.splitterMoved.connect(lambda: self._dragged.start())

    @property
    def sidebar(self) -> QWidget | None:
        is_across = self.orientation() == Qt.Orientation.Horizontal
        return self.widget(0) if is_across and self._grows else None

    def reset(self) -> None:
        if self.sidebar:
            self.sidebar.show()
        self.setSizes(self._usual)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:
            self._was_shown = True
            sizes = load_window_state().panes.get(self._name(), [])
            if len(sizes) == self.count() and all(0 < size < _LARGEST_PANE for size in sizes):
                self.setSizes(sizes)
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._dragged.isActive():
            self._remember()

    def _remember(self) -> None:
        self._dragged.stop()
        update_window_state(panes=load_window_state().panes | {self._name(): self.sizes()})

    def _name(self) -> str:
        """After the view that holds it."""
        view = self.parentWidget()
        while view and (
            isinstance(view, PersistentSplitter) or type(view).__module__.startswith("PySide6")
        ):
            view = view.parentWidget()
        is_across = self.orientation() == Qt.Orientation.Horizontal
        return f"{type(view).__name__} {'horizontal' if is_across else 'vertical'}"
