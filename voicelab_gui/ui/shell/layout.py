"""The window's place and arrangement: changing it, keeping it and putting it back."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.shell.base_window import DEFAULT_WINDOW_SIZE
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.window_state import load_window_state, update_window_state

_ROOM_FOR_A_FRAME = QSize(16, 48)


def save_geometry(window: QWidget) -> None:
    update_window_state(geometry=window.saveGeometry().toBase64().toStdString())


def restore_geometry(window: QWidget) -> None:
    """Qt brings back a window whose screen has gone or shrunk."""
    if not window.restoreGeometry(QByteArray.fromBase64(load_window_state().geometry.encode())):
        _give_usual_size(window)


def reset_layout(window: QWidget) -> None:
    update_window_state(geometry="", panes={})
    window.showNormal()
    _give_usual_size(window)
    for panes in window.findChildren(PersistentSplitter):
        panes.reset()


def toggle_full_screen(window: QWidget) -> None:
    window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)


def toggle_sidebar(window: QWidget) -> None:
    for panes in window.findChildren(PersistentSplitter):
        if panes.isVisible() and (sidebar := panes.sidebar):
            sidebar.setVisible(sidebar.isHidden())
            return


def _give_usual_size(window: QWidget) -> None:
    size = QSize(*DEFAULT_WINDOW_SIZE).boundedTo(
        window.screen().availableSize() - _ROOM_FOR_A_FRAME
    )
    window.resize(size)
    if size != QSize(*DEFAULT_WINDOW_SIZE):
        window.setWindowState(Qt.WindowState.WindowMaximized)
