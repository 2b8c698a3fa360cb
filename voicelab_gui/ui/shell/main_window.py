"""A project's main window, which creates its toolbars and views and connects their signals."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, assert_never

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent

from voicelab_gui.ui.live.run_model import RunModel
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.launcher import RunLauncher
from voicelab_gui.ui.shell.log import SessionLog
from voicelab_gui.ui.shell.menus import add_project_menus
from voicelab_gui.ui.shell.mode_bar import ModeBar
from voicelab_gui.ui.shell.mode_stack import MODES, ModeName, ModeStack
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.shell.window_request import (
    ConnectAgent,
    DraftSuite,
    OpenFiles,
    ShowMessage,
    ShowMode,
    StartRun,
    StartupAction,
    WindowRequest,
)
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import column, frame
from voicelab_gui.ui.window_state import RecentProject
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.text import format_count

if TYPE_CHECKING:
    from voicelab_gui.ui.intents.mode import IntentsMode
    from voicelab_gui.ui.live.mode import RunMode
    from voicelab_gui.ui.recordings.mode import RecordingsMode
    from voicelab_gui.ui.results.mode import ResultsMode
    from voicelab_gui.ui.review.mode import ReviewMode
    from voicelab_gui.ui.settings.mode import SettingsMode

_MAX_NAMED_FILES = 4


class MainWindow(BaseWindow):
    """The window of one project, with its toolbars, message banner and views, such as Results."""

    def __init__(self, project: Path, log: SessionLog | None = None) -> None:
        super().__init__(project, log)
        self.setWindowTitle(f"{project.name}[*] – Voice Lab")
        self.workspace = Workspace(project, self.banner)
        self.run_model = RunModel()
        self.run_bar = RunBar(self.workspace, self.run_model)
        self.modes = ModeStack(self.workspace, self.run_model)
        self.build = self.modes.build
        self.launcher = RunLauncher(self, self.workspace, self.run_model, self.modes, self.run_bar)
        self.mode_bar = ModeBar(self.modes)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.mode_bar)
        self.setCentralWidget(frame(column(self.run_bar, self.banner, self.modes, spacing=0)))
        add_project_menus(
            self, self.workspace, self.modes, self.mode_bar, self.run_bar, self.launcher
        )

        for button, command in (
            (self.run_bar.run_button, self.launcher.run_or_stop),
            (self.run_bar.export_button, self.launcher.export),
            (self.run_bar.call_button, self.launcher.start_manual_call),
            (self.build.document.try_button, self.launcher.try_scenario),
        ):
            button.clicked.connect(self.tasks.make_callback(self, command))
        self.build.tree.file_selected.connect(self.run_bar.select_suite)
        self.build.commands.suite_requested.connect(self.run_bar.select_suite)
        self.modes.run_requested.connect(self.launcher.start)
        self.modes.resume_requested.connect(self.launcher.resume)
        self.modes.microphone_changed.connect(self.run_bar.microphone_indicator.setVisible)
        self.modes.mode_shown.connect(self._show_or_hide_run_bar)
        self.run_model.running_changed.add(self._show_or_hide_run_bar)
        self.workspace.edited.connect(self._show_unsaved)
        self.workspace.saved.connect(self._show_unsaved)
        self.workspace.edited.connect(lambda *_: self.banner.clear_error())
        self.open_task = self.tasks.start(self, self.workspace.open())

    @property
    def live(self) -> "RunMode":
        return self.modes.live

    @property
    def results(self) -> "ResultsMode":
        return self.modes.results

    @property
    def review(self) -> "ReviewMode":
        return self.modes.review

    @property
    def recordings(self) -> "RecordingsMode":
        return self.modes.recordings

    @property
    def intents(self) -> "IntentsMode":
        return self.modes.intents

    @property
    def settings(self) -> "SettingsMode":
        return self.modes.settings

    def show_mode(self, name: ModeName) -> None:
        self.modes.show_mode(name)

    def capture_state(self) -> RecentProject:
        """Return which view, file and suite are open, so that the next session can reopen them."""
        return RecentProject(
            folder=self.workspace.folder,
            mode=self.modes.current_name,
            file=self.build.document.path,
            suite=self.run_bar.suite,
        )

    def restore_state(self, state: RecentProject) -> None:
        """Reopen the view, file and suite of an earlier session, skipping any that is missing."""
        if state.file in self.workspace.files:
            self.build.open_file(state.file)
        if state.suite:
            self.run_bar.select_suite(state.suite)
        saved_mode = next((name for name in MODES if name == state.mode), None)
        # The user may have chosen another mode while the project was opening.
        if saved_mode and self.modes.current_name == "build":
            self.show_mode(saved_mode)

    async def perform_startup_action(self, action: StartupAction) -> None:
        match action:
            case ShowMode():
                self.show_mode(action.name)
            case ShowMessage():
                self.banner.show_message(action.text)
            case OpenFiles():
                await self.open_dropped_files(action.paths)
            case StartRun():
                await self.launcher.run(action.request)
            case DraftSuite():
                await self.build.commands.draft_suite()
            case ConnectAgent():
                await self.build.commands.connect_agent()
            case _:
                assert_never(action)

    async def close_and_open(self, request: WindowRequest) -> None:
        if self.run_model.is_running:
            question = (
                "A run is in progress. Stop it and close this project? Finished calls are kept."
            )
            if not await dialogs.confirm(self, question, "Stop the run and close"):
                return
        await super().close_and_open(request)

    async def open_dropped_files(self, paths: list[Path]) -> None:
        await self.modes.open_dropped_files(paths)

    def log_text(self) -> str:
        from voicelab_gui.workflows.doctor.checks import find_required_key_variables

        workspace = self.workspace
        documents = filter(None, map(workspace.loader.get_cached, workspace.files))
        self.log.add_secrets(
            os.environ.get(name, "") for name in find_required_key_variables(documents)
        )
        self.log.add_env_file_secrets(
            {workspace.folder, *(path.parent for path in workspace.files)}
        )
        return super().log_text()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.edits.unsaved:
            event.ignore()
            self.tasks.start(self, self._close_after_asking())
            return
        self.run_model.shutdown()
        self.modes.shutdown()
        self.workspace.close()
        super().closeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        is_activated = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_activated and self.workspace.is_open:
            self.tasks.start(self, self.workspace.rescan())

    async def _close_after_asking(self) -> None:
        """Ask whether to save the unsaved edits, and close unless the user cancels."""
        paths = list(self.workspace.edits.unsaved)
        if len(paths) > _MAX_NAMED_FILES:
            names = format_count(len(paths), "file")
        else:
            names = ", ".join(path.name for path in paths)
        should_save = await dialogs.ask_choice(
            self, f"Save your changes to {names}?", {True: "Save", False: "Discard changes"}
        )
        if should_save is False:
            self.workspace.discard_edits()
            self.close()
        elif should_save and await self.build.save_all():
            self.close()
        else:
            self.next_window = None

    def _show_unsaved(self, *_: object) -> None:
        self.setWindowModified(bool(self.workspace.edits.unsaved))

    def _show_or_hide_run_bar(self) -> None:
        self.run_bar.setVisible(self.run_model.is_running or self.modes.current_mode.SHOWS_RUN_BAR)
