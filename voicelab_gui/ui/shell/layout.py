"""The window's place and arrangement: changing it, keeping it and putting it back."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.shell.base_window import DEFAULT_WINDOW_SIZE
from voicelab_gui.ui.shell.mode_bar import MODES
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.widgets.text_fields import SearchField
from voicelab_gui.ui.window_state import RecentProject, load_window_state, update_window_state

if TYPE_CHECKING:
    from voicelab_gui.ui.shell.main_window import MainWindow

_ROOM_FOR_A_FRAME = QSize(16, 48)


def save_geometry(window: QWidget) -> None:
    update_window_state(geometry=window.saveGeometry().toBase64().toStdString())


def restore_geometry(window: QWidget) -> None:
    """Qt brings back a window whose screen has gone or shrunk."""
    if not window.restoreGeometry(QByteArray.fromBase64(load_window_state().geometry.encode())):
        _give_usual_size(window)


def capture_project_state(window: "MainWindow") -> RecentProject:
    return RecentProject(
        folder=window.workspace.folder,
        mode=window.mode_bar.current,
        file=window.build.document.path,
        suite=window.run_bar.suite,
    )


def restore_project_state(window: "MainWindow", visit: RecentProject) -> None:
    """Whatever has gone since is passed over."""
    if visit.file in window.workspace.files:
        window.build.open_file(visit.file)
    if visit.suite:
        window.run_bar.select_suite(visit.suite)
    if visit.mode in MODES and window.mode_bar.current == "build":
        window.show_mode(visit.mode)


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


def focus_on_search(window: "MainWindow") -> None:
    """The search of the page that is shown, or else the project's."""
    fields = [each for each in window.modes.findChildren(SearchField) if each.isVisible()]
    if fields and not window.build.isVisible():
        fields[0].setFocus(Qt.FocusReason.ShortcutFocusReason)
    else:
        window.focus_on(window.build.search)


def _give_usual_size(window: QWidget) -> None:
    size = QSize(*DEFAULT_WINDOW_SIZE).boundedTo(
        window.screen().availableSize() - _ROOM_FOR_A_FRAME
    )
    window.resize(size)
    if size != QSize(*DEFAULT_WINDOW_SIZE):
        window.setWindowState(Qt.WindowState.WindowMaximized)
