"""The main window of one project: its two modes, and the actions that span them."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QToolBar, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.threads import in_thread
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.build.mode import BuildMode
from voicelab_gui.ui.build.workspace import Workspace
from voicelab_gui.ui.live.mode import RunMode
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.theme import THEMES, icon
from voicelab_gui.ui.widgets import column, frame
from voicelab_gui.workflows.export import export_suite

Job = Callable[[], Coroutine[Any, Any, object]]


class MainWindow(QMainWindow):
    theme_chosen = Signal(str)

    def __init__(self, project: Path, theme: str = "system") -> None:
        super().__init__()
        self.setWindowTitle(f"{project.name}[*] – Voice Lab")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(1280, 720)
        self.banner = Banner()
        self.workspace = Workspace(project, self.banner)
        self.build = BuildMode(self.workspace, self.banner)
        self.live = RunMode(project, self.banner)
        self.run_bar = RunBar(self.workspace)
        self.next_project: Path | None = None
        """The project to open once this window has closed."""
        self._closed = asyncio.Event()
        self._modes = QStackedWidget()
        self._mode_actions: dict[QWidget, QAction] = {}
        self.setCentralWidget(frame(column(self.run_bar, self.banner, self._modes, spacing=0)))
        self._add_mode_bar()
        self._add_menus(theme)

        self.run_bar.run_button.clicked.connect(self._starter(self.run_or_stop))
        self.run_bar.export_button.clicked.connect(self._starter(self.export))
        self.live.running_changed.connect(self.run_bar.set_running)
        self.build.tree.chosen.connect(self.run_bar.choose)
        self.build.created.connect(self._enrol)
        self.build.document.try_wanted.connect(
            lambda path: self.banner.start(self.run_scenario(path))
        )
        self.workspace.edited.connect(lambda: self.setWindowModified(bool(self.workspace.unsaved)))
        self.workspace.edited.connect(self.banner.forget_trouble)
        self.banner.start(self.workspace.rescan())
        self.banner.start(self.live.look_around())

    async def wait_closed(self) -> None:
        """Returns once the window is gone and its engine has hung up."""
        await self._closed.wait()
        await self.banner.finish_jobs()

    def show_mode(self, mode: QWidget) -> None:
        self._modes.setCurrentWidget(mode)
        self._mode_actions[mode].setChecked(True)

    async def run_or_stop(self) -> None:
        if self.live.running:
            self.live.stop()
        elif suite := self.run_bar.suite:
            await self.run(self._request(suite))

    async def run_scenario(self, path: Path) -> None:
        await self.workspace.check_now()
        self._require_valid(path)
        scenario, suites = self.workspace.documents[path], self.workspace.suites_with(path)
        if not scenario or not suites:
            raise InputError(
                "No valid suite has this scenario. Add it to one, which names the agents."
            )
        suite = self.run_bar.suite if self.run_bar.suite in suites else suites[0]
        assert suite
        self.run_bar.choose(suite)
        await self.run(self._request(suite, scenario.name))

    async def run(self, request: RunRequest) -> None:
        """The engine runs what is on disk, as CI would, so edits are saved first."""
        if await self._saved_and_valid(request.suite) and not self._closed.is_set():
            if self.live.running:
                raise InputError("A run is going on. Stop it, or wait for it to end.")
            self.run_bar.choose(request.suite)
            self.show_mode(self.live)
            await self.live.execute(request)

    async def export(self) -> None:
        suite = self.run_bar.suite
        if suite and await self._saved_and_valid(suite):
            suggestion = self.workspace.folder / f"{suite.stem}.ci.json"
            if out := await dialogs.ask_where_to_save(self, "Export for CI", suggestion):
                exported = await in_thread(partial(export_suite, suite, out))
                self.banner.tell(
                    f"Exported. In CI, run: voicelab run {out}\n{' '.join(exported.notes)}"
                )

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace.unsaved:
            event.ignore()
            self.banner.start(self._close_after_asking())
            return
        self.live.shut()
        self.workspace.close()
        self._closed.set()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.banner.start(self.workspace.rescan())

    def _request(self, suite: Path, *scenarios: str) -> RunRequest:
        project, mode = self.workspace.folder, self.run_bar.mode
        return RunRequest(suite=suite, project=project, mode=mode, scenarios=scenarios)

    async def _saved_and_valid(self, suite: Path) -> bool:
        if not await self.build.save_all():
            return False
        await self.workspace.check_now()
        self._require_valid(suite)
        return True

    def _require_valid(self, path: Path) -> None:
        if errors := self.workspace.errors_in(path):
            self.show_mode(self.build)
            self.build.go_to(errors[0])
            raise InputError("The suite cannot be run or exported until its errors are fixed.")

    def _enrol(self, kind: str, path: Path) -> None:
        self.show_mode(self.build)
        suite = self.run_bar.suite if kind in ("scenario", "agent") else None
        if suite and self.workspace.add_to_suite(suite, kind, path):
            self.banner.tell(f"The new {kind} was added to the suite in {suite.name}.")

    async def _close_after_asking(self) -> None:
        names = ", ".join(draft.path.name for draft in self.workspace.unsaved)
        answer = await dialogs.choose(self, f"Save your changes to {names}?", "Save", "Discard")
        if answer == "Discard":
            for draft in self.workspace.unsaved:
                self.workspace.revert(draft.path)
        if answer == "Discard" or (answer == "Save" and await self.build.save_all()):
            self.close()
        else:
            self.next_project = None

    async def _open_project(self) -> None:
        if folder := await dialogs.ask_folder(self, "Open a project", self.workspace.folder):
            self.next_project = folder
            self.close()

    async def _open_run(self) -> None:
        if self.live.running:
            raise InputError("A run is going on. Stop it, or wait for it to end.")
        if folder := await dialogs.ask_folder(self, "Open a run's folder", self.workspace.folder):
            await self.live.open_run(folder)
            self.show_mode(self.live)

    def _starter(self, job: Job) -> Callable[[], None]:
        def start() -> None:
            self.banner.forget_trouble()
            self.banner.start(job())

        return start

    def _add_mode_bar(self) -> None:
        bar = QToolBar("Modes", movable=False, iconSize=QSize(24, 24))
        bar.setObjectName("modes")
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, bar)
        group = QActionGroup(self)
        modes = (("Build", "pencil-ruler", self.build), ("Run", "phone-in-talk-outline", self.live))
        for number, (title, icon_name, mode) in enumerate(modes, 1):
            action = self._mode_actions[mode] = bar.addAction(icon(icon_name), title)
            action.setCheckable(True)
            action.setShortcut(QKeySequence(f"Ctrl+{number}"))
            action.triggered.connect(lambda _, mode=mode: self.show_mode(mode))
            group.addAction(action)
            self._modes.addWidget(mode)
        self.show_mode(self.build)

    def _add_menus(self, theme: str) -> None:
        menus = {
            title: self.menuBar().addMenu(f"&{title}") for title in ("File", "Edit", "Run", "View")
        }
        menus["File"].addMenu(self.build.new_menu)
        actions: list[tuple[str, str, str, Job]] = [
            ("File", "&Open project…", "Ctrl+O", self._open_project),
            ("File", "Open &run…", "", self._open_run),
            ("File", "&Save all", "Ctrl+S", self.build.save_all),
            ("File", "&Import…", "", self.build.import_file),
            ("File", "&Export for CI…", "Ctrl+Shift+E", self.export),
            ("Run", "&Run or stop the suite", "Ctrl+Return", self.run_or_stop),
        ]
        for menu, title, key, job in actions:
            menus[menu].addAction(title, QKeySequence(key), self._starter(job))
        keys, document = QKeySequence.StandardKey, self.build.document
        menus["Edit"].addAction("&Undo", QKeySequence(keys.Undo), partial(document.step, -1))
        menus["Edit"].addAction("&Redo", QKeySequence(keys.Redo), partial(document.step, 1))
        menus["File"].addSeparator()
        menus["File"].addAction("&Quit", QKeySequence("Ctrl+Q"), self.close)
        menus["View"].addActions(list(self._mode_actions.values()))
        self._add_themes(menus["View"].addMenu("&Theme"), theme)

    def _add_themes(self, menu: QMenu, current: str) -> None:
        group = QActionGroup(self)
        for name in THEMES:
            action = menu.addAction(name.capitalize(), partial(self.theme_chosen.emit, name))
            action.setCheckable(True)
            action.setChecked(name == current)
            group.addAction(action)
