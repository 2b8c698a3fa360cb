"""The main window of one project: its modes, and the ways from one to another."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from voicelab_gui.ui.build.mode import BuildMode
from voicelab_gui.ui.shell.base_window import BaseWindow, WindowRequest
from voicelab_gui.ui.shell.launcher import RunLauncher
from voicelab_gui.ui.shell.log import SessionLog
from voicelab_gui.ui.shell.menus import add_project_menus
from voicelab_gui.ui.shell.mode_bar import ModeBar
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import column, frame
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.text import format_count

if TYPE_CHECKING:
    from voicelab_gui.ui.intents.mode import IntentsMode
    from voicelab_gui.ui.live.mode import RunMode
    from voicelab_gui.ui.recordings.mode import RecordingsMode
    from voicelab_gui.ui.results.mode import ResultsMode
    from voicelab_gui.ui.review.mode import ReviewMode
    from voicelab_gui.ui.settings.mode import SettingsMode


class MainWindow(BaseWindow):
    """Modes other than Build are made when first shown, so that the window opens quickly."""

    def __init__(self, project: Path, log: SessionLog | None = None) -> None:
        super().__init__(project, log)
        self.setWindowTitle(f"{project.name}[*] – Voice Lab")
        self.workspace = Workspace(project, self.banner)
        self.run_bar = RunBar(self.workspace)
        self.build = BuildMode(self.workspace)
        self.launcher = launcher = RunLauncher(self)
        self.modes = QStackedWidget()
        self.modes.addWidget(self.build)
        self.mode_bar = ModeBar(self.show_mode)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.mode_bar)
        self.setCentralWidget(frame(column(self.run_bar, self.banner, self.modes, spacing=0)))
        add_project_menus(self)

        start = self.banner.make_job_callback
        self.run_bar.run_button.clicked.connect(start(self.run_or_stop))
        self.run_bar.export_button.clicked.connect(start(launcher.export))
        self.build.document.try_button.clicked.connect(start(launcher.try_scenario))
        self.run_bar.call_button.clicked.connect(start(launcher.start_manual_call))
        self.build.tree.file_selected.connect(self.run_bar.select_suite)
        self.build.commands.suite_requested.connect(self.run_bar.select_suite)
        self.build.show_requested.connect(lambda: self.show_mode("build"))
        self.build.prompt_requested.connect(self._show_prompt)
        self.build.commands.run_imported.connect(
            lambda run: self.banner.start_job(self.open_run(run))
        )
        self.workspace.edited.connect(self._show_unsaved)
        self.workspace.saved.connect(self._show_unsaved)
        self.workspace.edited.connect(lambda *_: self.banner.clear_error())
        self.open_task = self.banner.start_job(self.workspace.open())

    @cached_property
    def live(self) -> "RunMode":
        from voicelab_gui.ui.live.mode import RunMode

        live = RunMode(self.workspace)
        live.takeover_bar.microphone_changed.connect(self.run_bar.microphone_indicator.setVisible)
        live.takeover_started.connect(lambda: self.show_mode("live"))
        live.run_requested.connect(self.launcher.start)
        live.resume_requested.connect(self.launcher.resume)
        live.test_created.connect(self.build.commands.open_requested)
        live.running_changed.connect(self._set_running)
        self.modes.addWidget(live)
        self.banner.start_job(live.refresh())
        return live

    @cached_property
    def results(self) -> "ResultsMode":
        from voicelab_gui.ui.results.mode import ResultsMode

        results = ResultsMode(self.workspace)
        results.run_requested.connect(self.launcher.start)
        results.test_created.connect(self.build.commands.open_requested)
        self.modes.addWidget(results)
        return results

    @cached_property
    def review(self) -> "ReviewMode":
        from voicelab_gui.ui.review.mode import ReviewMode

        review = ReviewMode(self.workspace)
        review.call_requested.connect(lambda *call: self.banner.start_job(self._show_call(*call)))
        self.modes.addWidget(review)
        return review

    @cached_property
    def recordings(self) -> "RecordingsMode":
        from voicelab_gui.ui.recordings.mode import RecordingsMode

        recordings = RecordingsMode(self.workspace)
        recordings.test_created.connect(self.build.commands.open_requested)
        recordings.run_chosen.connect(lambda run: self.banner.start_job(self.open_run(run)))
        self.modes.addWidget(recordings)
        return recordings

    @cached_property
    def intents(self) -> "IntentsMode":
        from voicelab_gui.ui.intents.mode import IntentsMode

        intents = IntentsMode(self.workspace)
        self.modes.addWidget(intents)
        return intents

    @cached_property
    def settings(self) -> "SettingsMode":
        from voicelab_gui.ui.settings.mode import SettingsMode

        settings = SettingsMode(self.workspace)
        self.modes.addWidget(settings)
        return settings

    def show_mode(self, name: str) -> None:
        self.mode_bar.set_current(name)
        self.modes.setCurrentWidget(getattr(self, name))
        self._place_run_bar()
        if name == "live":
            self.banner.start_job(
                self.live.call_view.playback_controls.set_output_device(
                    self.workspace.settings.output_device
                )
            )
        elif name in ("results", "review", "recordings", "intents"):
            self.banner.start_job(getattr(self, name).refresh(), cancel_on_close=True)

    def focus_on(self, part_of_build: QWidget) -> None:
        self.show_mode("build")
        if self.build.sidebar.isAncestorOf(part_of_build):
            self.build.sidebar.show()
        part_of_build.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def undo_or_redo(self, direction: int) -> None:
        """Undo or redo, and show what that changed."""
        if self.mode_bar.current == "intents":
            self.intents.undo()
            return
        self.build.document.finish_renaming()
        if not (made := self.workspace.undo_or_redo(direction)):
            return
        if (path := next(iter(made.after))).suffix == ".md":
            self._show_prompt(path)
        else:
            self.show_mode("build")
            self.build.show_undo_step(made)

    async def run_or_stop(self) -> None:
        if self.launcher.is_running:
            self.live.stop()
        elif request := self.run_bar.build_request():
            await self.launcher.run(request)

    async def close_and_open(self, request: WindowRequest) -> None:
        question = "A run is going on. Stop it, and close this project? Finished calls are kept."
        if not self.launcher.is_running or await dialogs.confirm(self, question, "Stop and close"):
            await super().close_and_open(request)

    async def open_dropped_files(self, paths: list[Path]) -> None:
        from voicelab_gui.audio.media_files import AUDIO_SUFFIXES

        mode = self.mode_bar.current
        if mode == "recordings" or all(path.suffix.lower() in AUDIO_SUFFIXES for path in paths):
            self.show_mode("recordings")
            self.banner.start_job(
                self.recordings.analyse(list(map(str, paths))), cancel_on_close=True
            )
        elif mode == "intents" and len(paths) == 1:
            await self.intents.open_set(paths[0].resolve())
        else:
            await self.build.commands.import_paths(paths)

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

    async def open_run(self, folder: Path | None = None) -> None:
        self.show_mode("results")
        await self.results.add_folder(folder)

    async def _show_call(self, run: Path, call_id: str) -> None:
        self.show_mode("results")
        await self.results.refresh()
        await self.results.show_call(run, call_id)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.edits.unsaved:
            event.ignore()
            self.banner.start_job(self._close_after_asking())
            return
        for name in vars(self).keys() & {"live", "results", "recordings", "intents"}:
            getattr(self, name).shutdown()
        self.workspace.close()
        super().closeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        is_back = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_back and self.workspace.is_open:
            self.banner.start_job(self.workspace.rescan())

    async def _close_after_asking(self) -> None:
        paths = list(self.workspace.edits.unsaved)
        names = (
            format_count(len(paths), "file") if len(paths) > 4 else ", ".join(p.name for p in paths)
        )
        answer = await dialogs.ask_choice(
            self, f"Save your changes to {names}?", {True: "Save", False: "Discard"}
        )
        if answer is False:
            self.workspace.discard_edits()
        if answer is False or (answer and await self.build.save_all()):
            self.close()
        else:
            self.next_window = None

    def show_api_keys(self) -> None:
        self.show_mode("settings")
        self.settings.tabs.setCurrentWidget(self.settings.keys)

    def _show_prompt(self, path: Path) -> None:
        self.show_mode("settings")
        self.settings.show_prompt(path.stem)

    def _show_unsaved(self, *_: object) -> None:
        self.setWindowModified(bool(self.workspace.edits.unsaved))

    def _place_run_bar(self) -> None:
        """Beside their own buttons, the suite's Run would mislead."""
        has_no_suite = self.mode_bar.current in ("recordings", "intents")
        self.run_bar.setVisible(self.launcher.is_running or not has_no_suite)

    def _set_running(self, running: bool) -> None:
        self.launcher.is_running = running
        self.run_bar.set_running(running)
        self._place_run_bar()
        if not running and "results" in vars(self) and self.results.isVisible():
            self.show_mode("results")
