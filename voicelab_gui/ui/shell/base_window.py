"""The base class of the welcome page and of a project's window."""

import asyncio
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from voicelab_gui.ui.shell.log import SessionLog
from voicelab_gui.ui.shell.window_request import WindowRequest
from voicelab_gui.ui.widgets.banner import Banner
from voicelab_gui.ui.widgets.tab_order import move_focus

DEFAULT_WINDOW_SIZE = (1280, 720)


class BaseWindow(QMainWindow):
    """A top-level window with a message banner, background tasks, a log and file-drop support."""

    def __init__(self, project: Path | None, log: SessionLog | None) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(*DEFAULT_WINDOW_SIZE)
        self.project = project
        self.log = log or SessionLog()
        self.banner = Banner()
        self.tasks = self.banner.tasks
        self.next_window: WindowRequest | None = None
        """The window to open after this window closes, or None to quit."""
        self._closed = asyncio.Event()

    @property
    def is_closed(self) -> bool:
        return self._closed.is_set()

    async def wait_closed(self) -> None:
        """Wait until the window has closed and its tasks, such as a test run, have ended."""
        await self._closed.wait()
        await self.tasks.wait_until_idle()

    async def close_and_open(self, request: WindowRequest) -> None:
        """Close this window and open the requested window in its place."""
        self.next_window = request
        self.close()

    async def open_dropped_files(self, paths: list[Path]) -> None:
        """Open or import the files that the user dropped on the window."""
        raise NotImplementedError

    def log_text(self) -> str:
        return self.log.text()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.tasks.shutdown()
        self._closed.set()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        # After a move action, the application that the file came from would delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        urls = event.mimeData().urls()
        if paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            self.tasks.start(self, self.open_dropped_files(paths))
