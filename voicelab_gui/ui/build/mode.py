"""Build mode, which shows the project tree, the open file and the list of problems."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QFileSystemWatcher, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QStackedWidget

from voicelab_gui.config.editing.edit_buffer import UndoStep
from voicelab_gui.config.parsing.data_file import find_first_difference
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.build.document_pane import DocumentPane
from voicelab_gui.ui.build.file_commands import FileCommands
from voicelab_gui.ui.build.problems_pane import ProblemsPane
from voicelab_gui.ui.build.project_tree import ProjectTree
from voicelab_gui.ui.icons import KIND_ICONS, icon
from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.widgets.basic import (
    button,
    column,
    empty_state,
    frame,
    link_button,
    row,
    with_menu,
)
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.widgets.text_fields import matches_query, search_field
from voicelab_gui.ui.workspace import Workspace


class BuildMode(Mode):
    """The Build view, where the user edits the project's files and sees their problems."""

    prompt_requested = Signal(Path)
    """Asks the window to open the prompt editor. The argument is the project's prompt file."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.commands = FileCommands(self, workspace)
        self.search = search_field("Search project files")
        self.tree = ProjectTree(workspace)
        self.document = DocumentPane(workspace)
        self.problems = ProblemsPane(workspace)
        self.new_menu = self._make_new_menu()
        self.file_actions = self._make_file_actions()
        self.tree.addActions(self.file_actions)
        self._watcher = QFileSystemWatcher(self)

        start = partial(self.tasks.make_callback, self)
        welcome = empty_state(
            "This folder has no tests yet",
            "Draft a suite from your agent's prompt, or connect to a running agent.\n"
            "The sample tests need no API key. To import another tool's tests, drop them here.",
            button("Draft from a prompt…", start(self.commands.draft_suite), "auto-fix", "primary"),
            button("Connect an agent…", start(self.commands.connect_agent), "connection"),
            button("Add sample tests", start(self._add_samples)),
            button(
                "Add a ready-made suite…", start(partial(self.commands.copy_from_library, "suite"))
            ),
            button("Import…", start(self.commands.choose_and_import)),
        )
        self._pages = QStackedWidget()
        for page in (empty_state("Opening the project…", ""), welcome, self.document):
            self._pages.addWidget(page)
        header = row(
            self.search, with_menu(link_button("New", None, "plus"), self.new_menu), margin=8
        )
        self.sidebar = frame(column(header, self.tree, spacing=0))
        stack = column(self._pages, self.problems, spacing=0)
        stack.setStretch(0, 1)
        main = frame(stack)
        self.setLayout(
            column(
                PersistentSplitter(
                    "BuildMode horizontal",
                    Qt.Orientation.Horizontal,
                    (self.sidebar, 250),
                    (main, 900),
                    stretch_index=1,
                )
            )
        )

        self.search.textChanged.connect(self.tree.search)
        self.search.returnPressed.connect(self._open_best_match)
        down = QShortcut(QKeySequence("Down"), self.search, self.tree.setFocus)
        down.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.tree.file_selected.connect(self.open_file)
        self.tree.enter_pressed.connect(self.document.focus_field)
        self.tree.delete_requested.connect(self.file_actions[-1].trigger)
        self.commands.open_requested.connect(self.open_and_focus)
        self.commands.run_imported.connect(self.results_requested)
        self.document.open_requested.connect(self.open_and_focus)
        self.document.save_button.clicked.connect(start(self.save_all))
        self.problems.problem_selected.connect(self.go_to_problem)
        self._watcher.fileChanged.connect(lambda: self.tasks.start(self, workspace.rescan()))
        workspace.files_changed.connect(self._on_files_changed)
        workspace.scanned.connect(self._watch_open_file)

    def open_file(self, path: Path) -> None:
        """Show a file in the editor and select it in the tree, or show an error in the banner."""
        if path not in self.workspace.files:
            self.banner.show_error(f"{path.name} is not one of this project's files.")
            return
        if self.document.path != path:
            try:
                self.workspace.reload_if_changed(path)
                if path not in self.workspace.files:
                    return
                self.document.show_file(path)
            except FileError as error:
                self.banner.show_error(str(error))
                return
        self._pages.setCurrentWidget(self.document)
        if self.search.text() and path not in self.tree.visible_paths:
            self.search.clear()
        self.tree.select(path)
        self.problems.prioritise_file(path)
        self._watch_open_file()

    def go_to_problem(self, problem: Problem) -> None:
        """Open the file that has a problem, and go to the field or line that causes it."""
        if problem.file.suffix == ".md":
            self.prompt_requested.emit(problem.file)
            return
        self.open_file(problem.file)
        if self.document.path == problem.file:
            self.document.go_to_problem(problem)

    def show_undo_step(self, step: UndoStep) -> None:
        """Open the file that an undo or redo has just changed, and focus the changed field."""
        existing = [path for path in step.after if path in self.workspace.files]
        restored = [path for path in existing if step.before[path] is None]
        if existing:
            if restored:
                path = restored[0]
            elif self.document.path and self.document.path in existing:
                path = self.document.path
            else:
                path = existing[0]
            self.open_file(path)
            with suppress(FileError):
                before = read_data_file(path, step.before[path] or "{}").data
                self.document.focus_field(
                    find_first_difference(before, self.workspace.parsed_data(path))
                )

    async def save_all(self) -> bool:
        """Save every edited file, and return False if the user cancels."""
        self.document.finish_renaming()
        return await self.commands.save_all()

    def open_and_focus(self, path: Path) -> None:
        """Switch to Build mode, open a file and move the keyboard focus to its editor."""
        self.show_requested.emit()
        self.open_file(path)
        self.document.focus_field()

    def _open_best_match(self) -> None:
        """Open the first search result, preferring a match in a name to a match in contents."""
        files = self.workspace.files
        query = self.search.text()
        if found := sorted(
            self.tree.visible_paths, key=lambda path: not matches_query(query, files[path].name)
        ):
            self.open_and_focus(found[0])

    def _watch_open_file(self) -> None:
        """Watch the open file for changes on disk.

        The watch must be renewed after each save, because saving replaces the file.
        """
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        if self.document.path and self.document.path.exists():
            self._watcher.addPath(str(self.document.path))

    def _on_files_changed(self) -> None:
        """Update the view after files are added to or removed from the project.

        Commands such as Rename are enabled if the project has files. If the open file was removed,
        another file is opened. A project with no files shows a page of ways to add tests.
        """
        workspace = self.workspace
        for action in self.file_actions:
            action.setEnabled(bool(workspace.files))
        if self.document.path in workspace.files:
            return
        if files := workspace.files_of_kind("scenario") or list(workspace.files.values()):
            self.open_file(min(files, key=lambda file: file.name.casefold()).path)
        else:
            self.document.show_file(None)
            self._pages.setCurrentIndex(1)

    def _make_new_menu(self) -> QMenu:
        menu = QMenu("&New", self)
        commands = self.commands
        start = partial(self.tasks.make_callback, self)
        for kind, icon_name in KIND_ICONS.items():
            title = f"{kind.capitalize()}…"
            action = menu.addAction(icon(icon_name), title, start(partial(commands.create, kind)))
            if kind == "scenario":
                action.setShortcuts(QKeySequence.StandardKey.New)
        menu.addSeparator()
        menu.addAction(
            icon("auto-fix"), "Suite drafted from a prompt…", start(commands.draft_suite)
        )
        connection = "Connection to a running agent…"
        menu.addAction(icon("connection"), connection, start(commands.connect_agent))
        comparison = "Comparison of prompts and models…"
        menu.addAction(icon("ab-testing"), comparison, start(commands.compare_variants))
        menu.addAction(
            icon("content-paste"), "Tools from pasted definitions…", start(commands.paste_tools)
        )
        library = menu.addMenu(icon("bookshelf"), "From the built-in library")
        for kind in KIND_ICONS:
            library.addAction(
                f"{kind.capitalize()}s…", start(partial(commands.copy_from_library, kind))
            )
        return menu

    def _make_file_actions(self) -> list[QAction]:
        async def run_on_open_file(command: Callable[[Path], Coroutine[Any, Any, None]]) -> None:
            if self.isVisible() and self.document.path:
                self.document.finish_renaming()
                await command(self.document.path)

        actions = []
        for title, keys, command in (
            ("Re&name file…", "F2", self.commands.rename),
            ("Du&plicate file", "Ctrl+D", self.commands.duplicate),
            ("&Delete file…", "", self.commands.delete),
        ):
            actions.append(QAction(title, self, shortcut=QKeySequence(keys)))
            actions[-1].triggered.connect(
                self.tasks.make_callback(self, partial(run_on_open_file, command))
            )
        return actions

    async def _add_samples(self) -> None:
        from voicelab_gui.workflows.demo import prepare_demo

        prepare_demo(self.workspace.folder)
        await self.workspace.rescan()
        self.workspace.edits.track_new_files("adding the samples", list(self.workspace.files))
