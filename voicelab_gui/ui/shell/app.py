"""Starts the application, and opens a project."""

import signal
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from voicelab_gui.runner.request import RunRequest
from voicelab_gui.ui.shell.loop import run_in_qt
from voicelab_gui.ui.shell.window import MainWindow
from voicelab_gui.ui.theme import apply_theme, icon


def show_window(project: Path, first_run: RunRequest | None = None) -> None:
    """Returns when the user has closed the window."""
    app = QApplication(["voicelab"])
    app.setOrganizationName("voicelab")
    app.setApplicationName("voicelab")
    app.setWindowIcon(icon("waveform", "#3b82f6"))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    run_in_qt(app, _projects(app, project, first_run))


async def _projects(app: QApplication, project: Path, first_run: RunRequest | None) -> None:
    settings = QSettings()

    def theme() -> str:
        return str(settings.value("theme", "system"))

    def choose_theme(name: str) -> None:
        settings.setValue("theme", name)
        apply_theme(name)

    apply_theme(theme())
    app.styleHints().colorSchemeChanged.connect(lambda: apply_theme(theme()))
    upcoming: tuple[Path, bool] | None = project, False
    while upcoming:
        project, is_new = upcoming
        window = MainWindow(project, theme())
        window.theme_chosen.connect(choose_theme)
        window.show()
        if first_run:
            window.banner.start(window.run(first_run))
        if is_new:
            window.banner.start(window.build.commands.draft())
        await window.wait_closed()
        upcoming, first_run = window.next_project, None
        window.deleteLater()
    settings.sync()
