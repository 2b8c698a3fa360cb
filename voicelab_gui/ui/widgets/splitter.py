"""A splitter that remembers the sizes of its panes after the app restarts."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from voicelab_gui.ui.window_state import load_window_state, update_window_state

_DRAG_PAUSE_MS = 250
_MAX_PANE_SIZE = 2**15


class PersistentSplitter(QSplitter):
    """A splitter that saves its pane sizes in window.json when the user drags a divider."""

    def __init__(
        self, key: str, orientation: Qt.Orientation, *panes: tuple[QWidget, int], stretch_index: int
    ) -> None:
        """Create a splitter from pairs of a widget and its default size.

        The sizes are saved under `key`, so changing a key loses every user's saved sizes. The
        pane at `stretch_index` takes any extra room.
        """
        super().__init__(orientation, handleWidth=1, childrenCollapsible=False)
        self.key = key
        for widget, _ in panes:
            self.addWidget(widget)
        self._default_sizes = [size for _, size in panes]
        self._stretch_index = stretch_index
        self._was_shown = False
        self.setSizes(self._default_sizes)
        self.setStretchFactor(stretch_index, 1)
        self._save_timer = QTimer(self, singleShot=True, interval=_DRAG_PAUSE_MS)
        self._save_timer.timeout.connect(self._save_sizes)
        self.splitterMoved.connect(lambda: self._save_timer.start())

    @property
    def sidebar(self) -> QWidget | None:
        """The left pane if it is a sidebar (a pane that does not grow with the window), or None."""
        is_horizontal = self.orientation() == Qt.Orientation.Horizontal
        return self.widget(0) if is_horizontal and self._stretch_index > 0 else None

    def reset(self) -> None:
        """Show every pane at its default size."""
        if self.sidebar:
            self.sidebar.show()
        self.setSizes(self._default_sizes)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:
            self._was_shown = True
            sizes = load_window_state().panes.get(self.key, [])
            if len(sizes) == self.count() and all(0 < size < _MAX_PANE_SIZE for size in sizes):
                self.setSizes(sizes)
        super().showEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._save_timer.isActive():
            self._save_sizes()

    def _save_sizes(self) -> None:
        self._save_timer.stop()
        update_window_state(panes=load_window_state().panes | {self.key: self.sizes()})
