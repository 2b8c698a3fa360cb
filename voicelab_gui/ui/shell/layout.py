"""Saves, restores and changes the window's position, size and panes."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.shell.base_window import DEFAULT_WINDOW_SIZE
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.window_state import load_window_state, update_window_state

_WINDOW_FRAME_SIZE = QSize(16, 48)


def save_geometry(window: QWidget) -> None:
    """Save the window's position and size for the next session."""
    update_window_state(geometry=window.saveGeometry().toBase64().toStdString())


def restore_geometry(window: QWidget) -> None:
    """Restore the window's saved position and size, or use the default size if none is saved.

    Qt moves the window into view if its screen has been disconnected or has become smaller.
    """
    if not window.restoreGeometry(QByteArray.fromBase64(load_window_state().geometry.encode())):
        _apply_default_size(window)


def reset_layout(window: QWidget) -> None:
    """Return the window and its panes to their default sizes, and clear the saved layout."""
    update_window_state(geometry="", panes={})
    window.showNormal()
    _apply_default_size(window)
    for splitter in window.findChildren(PersistentSplitter):
        splitter.reset()


def toggle_full_screen(window: QWidget) -> None:
    """Enter or leave full-screen mode."""
    window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen)


def toggle_sidebar(window: QWidget) -> None:
    """Show or hide the sidebar of the current view, such as Results, if that view has one."""
    for splitter in window.findChildren(PersistentSplitter):
        if splitter.isVisible() and (sidebar := splitter.sidebar):
            sidebar.setVisible(sidebar.isHidden())
            return


def _apply_default_size(window: QWidget) -> None:
    """Resize the window to the default size, or maximise it if the screen is too small."""
    size = QSize(*DEFAULT_WINDOW_SIZE).boundedTo(
        window.screen().availableSize() - _WINDOW_FRAME_SIZE
    )
    window.resize(size)
    if size != QSize(*DEFAULT_WINDOW_SIZE):
        window.setWindowState(Qt.WindowState.WindowMaximized)
