"""The main window of one project: its modes, and the actions that span them."""

import asyncio
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QToolBar, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import counted
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.source import trial_suite
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.build.mode import BuildMode
from voicelab_gui.ui.focus import move_focus
from voicelab_gui.ui.shell.export_dialog import ExportDialog
from voicelab_gui.ui.shell.menus import add_menus
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.theme import icon
from voicelab_gui.ui.widgets import column, frame
from voicelab_gui.ui.workspace import Workspace

if TYPE_CHECKING:
    from voicelab_gui.ui.intents.mode import IntentsMode
    from voicelab_gui.ui.live.mode import RunMode
    from voicelab_gui.ui.recordings.mode import RecordingsMode
    from voicelab_gui.ui.results.mode import ResultsMode
    from voicelab_gui.ui.review.mode import ReviewMode
    from voicelab_gui.ui.settings.mode import SettingsMode

_MODES = {
    "build": ("Build", "pencil-ruler", "Ctrl+1"),
    "live": ("Run", "phone-in-talk-outline", "Ctrl+2"),
    "results": ("Results", "chart-box-outline", "Ctrl+3"),
    "review": ("Review", "scale-balance", "Ctrl+4"),
    "recordings": ("Recordings", "waveform", "Ctrl+5"),
    "intents": ("Intents", "tag-text-outline", "Ctrl+6"),
    "settings": ("Settings", "cog-outline", "Ctrl+,"),
}
_BUSY = "A run is going on. Stop it, or wait for it to end."


class MainWindow(QMainWindow):
    """Modes other than Build are made when first shown, so that the window opens quickly."""

    theme_chosen = Signal(str)

    def __init__(self, project: Path, theme: str = "system") -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowTitle(f"{project.name}[*] – Voice Lab")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(1280, 720)
        self.banner = Banner()
        self.workspace = Workspace(project, self.banner)
        self.run_bar = RunBar(self.workspace)
        self.build = BuildMode(self.workspace)
        self.next_project: tuple[Path, bool] | None = None
        """The project to open once this window has closed, and whether it is a new one."""
        self.mode_actions: dict[str, QAction] = {}
        self._running = False
        self._closed = asyncio.Event()
        self._modes = QStackedWidget()
        self._modes.addWidget(self.build)
        self.setCentralWidget(frame(column(self.run_bar, self.banner, self._modes, spacing=0)))
        self._add_mode_bar()
        add_menus(self, theme)

        start = self.banner.starter
        self.run_bar.run_button.clicked.connect(start(self.run_or_stop))
        self.run_bar.export_button.clicked.connect(start(self.export))
        self.build.document.try_button.clicked.connect(start(self.try_scenario))
        self.run_bar.call_button.clicked.connect(start(self.call_by_hand))
        self.build.tree.chosen.connect(self.run_bar.choose)
        self.build.wants_showing.connect(lambda: self.show_mode("build"))
        self.build.prompt_wanted.connect(self._show_prompt)
        self.build.commands.run_imported.connect(lambda run: self.banner.start(self.open_run(run)))
        self.workspace.edited.connect(self._show_unsaved)
        self.workspace.saved.connect(self._show_unsaved)
        self.workspace.edited.connect(lambda *_: self.banner.forget_trouble())
        self.banner.start(self.workspace.open())

    @cached_property
    def live(self) -> "RunMode":
        from voicelab_gui.ui.live.mode import RunMode

        live = RunMode(self.workspace)
        live.booth.microphone_changed.connect(self.run_bar.microphone.setVisible)
        live.person_wanted.connect(lambda: self.show_mode("live"))
        live.run_wanted.connect(lambda request: self.banner.start(self._save_and_execute(request)))
        live.test_made.connect(self.build.commands.open_wanted)
        live.running_changed.connect(self._set_running)
        self._modes.addWidget(live)
        self.banner.start(live.look_around())
        return live

    @cached_property
    def results(self) -> "ResultsMode":
        from voicelab_gui.ui.results.mode import ResultsMode

        results = ResultsMode(self.workspace)
        results.run_wanted.connect(
            lambda request: self.banner.start(self._save_and_execute(request))
        )
        results.test_made.connect(self.build.commands.open_wanted)
        self._modes.addWidget(results)
        return results

    @cached_property
    def review(self) -> "ReviewMode":
        from voicelab_gui.ui.review.mode import ReviewMode

        review = ReviewMode(self.workspace)
        review.call_wanted.connect(lambda *call: self.banner.start(self._show_call(*call)))
        self._modes.addWidget(review)
        return review

    @cached_property
    def recordings(self) -> "RecordingsMode":
        from voicelab_gui.ui.recordings.mode import RecordingsMode

        recordings = RecordingsMode(self.workspace)
        recordings.test_made.connect(self.build.commands.open_wanted)
        recordings.run_chosen.connect(lambda run: self.banner.start(self.open_run(run)))
        self._modes.addWidget(recordings)
        return recordings

    @cached_property
    def intents(self) -> "IntentsMode":
        from voicelab_gui.ui.intents.mode import IntentsMode

        intents = IntentsMode(self.workspace)
        self._modes.addWidget(intents)
        return intents

    @cached_property
    def settings(self) -> "SettingsMode":
        from voicelab_gui.ui.settings.mode import SettingsMode

        settings = SettingsMode(self.workspace)
        self._modes.addWidget(settings)
        return settings

    async def wait_closed(self) -> None:
        """Returns once the window is gone and its engine has hung up."""
        await self._closed.wait()
        await self.banner.finish_jobs()

    def show_mode(self, name: str) -> None:
        self._modes.setCurrentWidget(getattr(self, name))
        self.mode_actions[name].setChecked(True)
        if name == "live":
            self.banner.start(
                self.live.view.transport.use_speakers(self.workspace.settings.output_device)
            )
        elif name in ("results", "review", "recordings", "intents"):
            self.banner.start(getattr(self, name).look_around(), expendable=True)

    def focus_on(self, part_of_build: QWidget) -> None:
        self.show_mode("build")
        part_of_build.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def step(self, direction: int) -> None:
        """Undo or redo, and show what that changed."""
        if self.mode_actions["intents"].isChecked():  # Its table has a history of its own.
            if direction < 0:
                self.intents.undo()
            return
        self.build.document.finish_renaming()
        if not (made := self.workspace.step(direction)):
            return
        if (path := next(iter(made.after))).suffix == ".md":
            self._show_prompt(path)
        else:
            self.show_mode("build")
            self.build.show_step(made)

    async def run_or_stop(self) -> None:
        if self._running:
            self.live.stop()
        elif request := self.run_bar.request():
            await self.run(request)

    async def try_scenario(self, *, by_hand: bool = False) -> None:
        """One call, in the chosen suite's setting; with no suite, against the first agent."""
        workspace, path = self.workspace, self.build.document.path
        if path is None or workspace.files[path].kind != "scenario":
            raise InputError("Open a scenario to try it.")
        if not await self.build.save_all():
            return
        await workspace.check()
        self._require_valid(path, "This scenario cannot be tried")
        users, agents = workspace.begin().users(path), workspace.of_kind("agent")
        setting = self.run_bar.suite if self.run_bar.suite in users or not users else users[0]
        if not (setting := setting or (agents[0].path if agents else None)):
            raise InputError("There is no agent to call. Make one with New › Agent.")
        try:
            trial_suite(workspace.loader, setting, path)
        except InputError:
            self._require_valid(setting, "This scenario cannot be tried")
            raise
        mode = self.run_bar.mode_picker.currentData()
        await self._execute(
            RunRequest(
                suite=setting,
                project=workspace.folder,
                trial=path,
                mode=mode,
                first_call_only=True,
                by_hand=by_hand,
            )
        )

    async def call_by_hand(self) -> None:
        """The open agent, or else the chosen suite's first, with no scenario."""
        workspace, path = self.workspace, self.build.document.path
        agents = [file.path for file in workspace.of_kind("agent")]
        is_open = path in agents and self.build.isVisible()
        if not (setting := (path if is_open else self.run_bar.suite) or next(iter(agents), None)):
            raise InputError("There is no agent to call. Make one with New › Agent.")
        mode = self.run_bar.mode_picker.currentData() or "voice"
        request = RunRequest(
            suite=setting, project=workspace.folder, by_hand=True, mode=mode, first_call_only=True
        )
        await self._save_and_execute(request)

    def take_over_or_hand_back(self) -> None:
        if self._running:
            self.live.take_over_or_hand_back()

    async def run(self, request: RunRequest) -> None:
        """The engine runs what is on disk, as CI would, so edits are saved first."""
        if await self._saved_and_valid(request.suite):
            await self._execute(request)

    async def export(self) -> None:
        if not (suite := self.run_bar.suite):
            return
        await self.workspace.check()
        self._require_valid(suite, "The suite cannot be exported")
        dialog = ExportDialog(self, self.workspace, suite, self.build.save_all)
        if await dialogs.answered(dialog):
            self.banner.tell(dialog.report)
            if self.banner.more.isVisible():  # What CI still needs must not be missed.
                self.banner.more.click()

    async def open_project(self, *, new: bool = False) -> None:
        title = "Choose or make a folder for the project" if new else "Open a project"
        if folder := await dialogs.ask_folder(self, title, self.workspace.folder):
            self.next_project = folder, new
            self.close()

    async def open_run(self, folder: Path | None = None) -> None:
        self.show_mode("results")
        await self.results.add_folder(folder)

    async def _show_call(self, run: Path, call_id: str) -> None:
        self.show_mode("results")
        await self.results.look_around()
        await self.results.show_call(run, call_id)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.edits.unsaved:
            event.ignore()
            self.banner.start(self._close_after_asking())
            return
        for name in vars(self).keys() & {"live", "results", "recordings", "intents"}:
            getattr(self, name).shut()
        self.workspace.close()
        self._closed.set()

    def changeEvent(self, event: QEvent) -> None:
        is_back = event.type() == QEvent.Type.ActivationChange and self.isActiveWindow()
        if is_back and self.workspace.is_open:
            self.banner.start(self.workspace.rescan())

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # With a move, the source would delete it.
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        from voicelab_gui.audio.media import AUDIO_SUFFIXES

        is_sound = all(path.suffix.lower() in AUDIO_SUFFIXES for path in paths)
        if paths and (is_sound or self.mode_actions["recordings"].isChecked()):
            self.show_mode("recordings")
            self.banner.start(self.recordings.analyse(list(map(str, paths))), expendable=True)
        elif len(paths) == 1 and self.mode_actions["intents"].isChecked():
            self.banner.start(self.intents.open_set(paths[0].resolve()))
        else:
            self.banner.start(self.build.commands.import_paths(paths))

    async def _save_and_execute(self, request: RunRequest) -> None:
        if await self.build.save_all():
            await self._execute(request)

    async def _execute(self, request: RunRequest) -> None:
        if self._running:
            raise InputError(_BUSY)
        if not self._closed.is_set():
            self.run_bar.choose(request.suite)
            self.show_mode("live")
            await self.live.execute(request)

    async def _saved_and_valid(self, suite: Path) -> bool:
        if not await self.build.save_all():
            return False
        await self.workspace.check()
        self._require_valid(suite, "The suite cannot be run")
        return True

    def _require_valid(self, path: Path, refusal: str) -> None:
        if errors := self.workspace.loader.errors_in(path):
            self.show_mode("build")
            self.build.go_to(errors[0])
            raise InputError(f"{refusal} until its errors are fixed.")

    async def _close_after_asking(self) -> None:
        paths = list(self.workspace.edits.unsaved)
        names = counted(len(paths), "file") if len(paths) > 4 else ", ".join(p.name for p in paths)
        answer = await dialogs.choose(self, f"Save your changes to {names}?", "Save", "Discard")
        if answer == "Discard":
            self.workspace.discard()
        if answer == "Discard" or (answer == "Save" and await self.build.save_all()):
            self.close()
        else:
            self.next_project = None

    def _show_prompt(self, path: Path) -> None:
        self.show_mode("settings")
        self.settings.show_prompt(path.stem)

    def _show_unsaved(self, *_: object) -> None:
        self.setWindowModified(bool(self.workspace.edits.unsaved))

    def _set_running(self, running: bool) -> None:
        self._running = running
        self.run_bar.set_running(running)
        if not running and "results" in vars(self) and self.results.isVisible():
            self.show_mode("results")

    def _add_mode_bar(self) -> None:
        bar = QToolBar("Modes", movable=False, iconSize=QSize(24, 24))
        bar.setObjectName("modes")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, bar)
        group = QActionGroup(self)
        for name, (title, icon_name, keys) in _MODES.items():
            action = self.mode_actions[name] = bar.addAction(icon(icon_name), title)
            action.setCheckable(True)
            action.setShortcut(QKeySequence(keys))
            action.triggered.connect(lambda _, name=name: self.show_mode(name))
            group.addAction(action)
        self.show_mode("build")
