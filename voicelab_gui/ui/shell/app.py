"""Starts the application, and shows one window after another until the user quits."""

import signal
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from voicelab_gui import __version__
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.ui.icons import app_icon
from voicelab_gui.ui.shell import layout
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.log import SessionLog, capture_logs
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.shell.welcome_window import WelcomeWindow
from voicelab_gui.ui.shell.window_request import StartRun, StartupAction, WindowRequest
from voicelab_gui.ui.theme import apply_theme, follow_system_theme
from voicelab_gui.ui.window_state import load_window_state, save_recent_project


def run_app(project: Path | None, first_run: RunRequest | None = None) -> None:
    """Run the desktop application until the user quits.

    `project` is the project folder to open, or None for the welcome page. `first_run` is an
    optional test run to start as soon as that project is open.
    """
    app = QApplication(["voicelab"])
    app.setOrganizationName("voicelab")
    app.setApplicationName("voicelab")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("voicelab")
    app.setWindowIcon(app_icon())
    # Release 0.1.0 saved the theme in QSettings, so that value is the fallback.
    apply_theme(load_window_state().theme or str(QSettings().value("theme", "system")))
    follow_system_theme()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    startup_action = StartRun(first_run) if first_run else None
    run_in_qt(app, run_windows(WindowRequest(project, startup_action)))


async def run_windows(request: WindowRequest | None) -> None:
    """Show the requested window, then each window that replaces it, until the user quits."""
    with capture_logs(log := SessionLog()):
        while request:
            window: BaseWindow = (
                _create_project_window(request.project, request.startup_action, log)
                if request.project
                else WelcomeWindow(log)
            )
            layout.restore_geometry(window)
            window.show()
            await window.wait_closed()
            layout.save_geometry(window)
            if isinstance(window, MainWindow):
                save_recent_project(window.capture_state())
            request = window.next_window
            window.deleteLater()


def _create_project_window(
    project: Path, startup_action: StartupAction | None, log: SessionLog
) -> MainWindow:
    log.add_env_file_secrets([project])
    window = MainWindow(project, log)
    saved_state = load_window_state().find_recent_project(project)

    async def begin() -> None:
        save_recent_project(saved_state)
        await window.open_task
        if startup_action:
            await window.perform_startup_action(startup_action)
        else:
            window.restore_state(saved_state)

    window.tasks.start(window, begin())
    return window
