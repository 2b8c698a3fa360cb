"""Build mode: the tree, the open file and the problems."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.core.threads import in_thread
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.build.document import DocumentPane
from voicelab_gui.ui.build.problems import ProblemsPane
from voicelab_gui.ui.build.tree import KIND_ICONS, ProjectTree
from voicelab_gui.ui.build.workspace import Workspace
from voicelab_gui.ui.theme import icon
from voicelab_gui.ui.widgets import (
    STRETCH,
    button,
    column,
    empty_state,
    frame,
    label,
    link,
    row,
    splitter,
)
from voicelab_gui.workflows.demo import prepare_demo
from voicelab_gui.workflows.import_files import import_files


class BuildMode(QWidget):
    created = Signal(str, Path)

    def __init__(self, workspace: Workspace, banner: Banner) -> None:
        super().__init__()
        self._workspace = workspace
        self._banner = banner
        self.tree = ProjectTree(workspace)
        self.document = DocumentPane(workspace, banner)
        self.problems = ProblemsPane(workspace)
        self.new_menu = QMenu("&New", self)
        for kind, icon_name in KIND_ICONS.items():
            self.new_menu.addAction(
                icon(icon_name), f"{kind.capitalize()}…", partial(self._start_new, kind)
            )
        new = link("New", None, "plus")
        new.setMenu(self.new_menu)
        new.setPopupMode(new.ToolButtonPopupMode.InstantPopup)

        welcome = empty_state(
            "This folder has no tests yet",
            "Begin with the samples, which run with no key, or bring in voice-lab's files.",
            button("Add the samples", lambda: banner.start(self._add_samples()), role="primary"),
            button("Import…", lambda: banner.start(self.import_file())),
            button("New suite…", partial(self._start_new, "suite")),
        )
        self._pages = QStackedWidget()
        for page in (empty_state("Opening the project…", ""), welcome, self.document):
            self._pages.addWidget(page)
        side = frame(
            column(row(label("Project", "heading"), STRETCH, new, margin=8), self.tree, spacing=0)
        )
        stack = column(self._pages, self.problems, spacing=0)
        stack.setStretch(0, 1)
        main = frame(stack)
        self.setLayout(
            column(splitter(Qt.Orientation.Horizontal, (side, 240), (main, 900), grows=1))
        )

        self.tree.chosen.connect(self.open_file)
        self.document.open_wanted.connect(self.open_file)
        self.document.save_wanted.connect(lambda: banner.start(self.save_all()))
        self.problems.chosen.connect(self.go_to)
        workspace.files_changed.connect(self._show_something)

    def open_file(self, path: Path) -> None:
        if self.document.draft is None or self.document.draft.path != path:
            try:
                self.document.show_file(path)
            except FileError as error:
                self._banner.warn(str(error))
                return
        self._pages.setCurrentWidget(self.document)
        self.tree.select(path)

    def go_to(self, problem: Problem) -> None:
        self.open_file(problem.file)
        self.document.go_to(problem)

    async def save_all(self) -> bool:
        """False if the user chose to stop."""
        for draft in self._workspace.unsaved:
            if draft.changed_on_disk():
                question = f"{draft.path.name} has changed on disk since you opened it."
                answer = await dialogs.choose(
                    self, question, "Keep my edits", "Use the one on disk"
                )
                if answer is None:
                    return False
                if answer != "Keep my edits":
                    self._workspace.revert(draft.path)
                    continue
            draft.save()
            self._workspace.touch()
        await self._workspace.rescan()
        return True

    async def import_file(self) -> None:
        folder = self._workspace.folder
        source = await dialogs.ask_file(self, "Import a voice-lab file", folder, "JSON (*.json)")
        if source is None:
            return
        imported = await in_thread(partial(import_files, source, folder))
        await self._workspace.rescan()
        self.open_file((imported.suites or imported.files)[0])
        notes = [problem.advice for problem in imported.problems]
        self._banner.tell(
            "\n".join([f"Imported {len(imported.files)} files from {source.name}.", *notes])
        )

    def _show_something(self) -> None:
        workspace = self._workspace
        if self.document.draft and self.document.draft.path in (
            file.path for file in workspace.files
        ):
            return
        if files := workspace.of_kind("scenario") or workspace.files:
            self.open_file(files[0].path)
        else:
            self._pages.setCurrentIndex(1)

    def _start_new(self, kind: str) -> None:
        self._banner.start(self._create(kind))

    async def _create(self, kind: str) -> None:
        if name := await dialogs.ask_text(self, f"New {kind}", "Name"):
            path = self._workspace.create(kind, name)
            await self._workspace.rescan()
            self.open_file(path)
            self.created.emit(kind, path)

    async def _add_samples(self) -> None:
        prepare_demo(self._workspace.folder)
        await self._workspace.rescan()
