"""One file, as a form and as JSON."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTabWidget

from voicelab_gui.config.draft import Draft
from voicelab_gui.config.header import KINDS, kind_of
from voicelab_gui.config.schemas import schema_of
from voicelab_gui.core.files import relative_path
from voicelab_gui.core.problems import Problem
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.build.workspace import Workspace
from voicelab_gui.ui.forms.editor import Surroundings
from voicelab_gui.ui.forms.form import Form, make_editor
from voicelab_gui.ui.widgets import button, column, exact_text, label, row, with_role


class DocumentPane(QFrame):
    open_wanted = Signal(Path)
    save_wanted = Signal()
    try_wanted = Signal(Path)

    def __init__(self, workspace: Workspace, banner: Banner) -> None:
        super().__init__()
        self._workspace = workspace
        self._banner = banner
        self.draft: Draft | None = None
        self._text_when_loaded = ""
        self._title, self._place = label(role="title"), label(role="muted")
        self._title.setMinimumWidth(1)
        self._place.setMinimumWidth(1)
        self.try_button = button("Run this scenario", self._try, "play-outline")
        self.save_button = button("Save", self.save_wanted.emit, "content-save-outline")
        self.form = Form()
        self.form.edited.connect(self._take_form)
        self.source = QPlainTextEdit()
        self.source.setAccessibleName("JSON")
        self.source.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.source.textChanged.connect(self._take_source)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.form, "Form")
        self.tabs.addTab(self.source, "JSON")
        self.tabs.currentChanged.connect(self._load)

        head = row(column(self._title, self._place, spacing=0), self.try_button, self.save_button)
        head.setStretch(0, 1)
        head.setContentsMargins(18, 10, 18, 0)
        with_role(self, "panel").setLayout(column(head, self.tabs, spacing=2))
        workspace.checked.connect(self._show_problems)
        workspace.edited.connect(self._show_heading)
        workspace.replaced.connect(self._reopen)

    def show_file(self, path: Path) -> None:
        self.draft = self._workspace.draft(path)
        self._load()

    def step(self, direction: int) -> None:
        """Undo or redo in the open file."""
        if self.isVisible() and self.draft and self.draft.step(direction):
            bar = self.form.verticalScrollBar()
            scrolled = bar.value()
            self._load()
            QTimer.singleShot(0, bar, lambda: bar.setValue(scrolled))
            self._workspace.touch()

    def go_to(self, problem: Problem) -> None:
        if self.tabs.currentWidget() is self.form and self._kind() in KINDS:
            self.form.go_to(problem.place)
            return
        self.tabs.setCurrentWidget(self.source)
        line = self.source.document().findBlockByNumber(problem.line - 1)
        self.source.setTextCursor(QTextCursor(line))
        self.source.setFocus()

    def _kind(self) -> str:
        return kind_of(self.draft.data) if self.draft else ""

    def _reopen(self, path: Path) -> None:
        if self.draft and self.draft.path == path:
            self.show_file(path)

    def _load(self) -> None:
        """Only the tab in view is kept up to date; the other is filled when it is chosen."""
        if self.draft is None:
            return
        self.form.unload()
        # Edits are laid over this, so a field that is cleared and retyped keeps its comment.
        self._text_when_loaded = self.draft.text
        if self.tabs.currentWidget() is self.source:
            self.source.blockSignals(True)
            self.source.setPlainText(self.draft.text)
            self.source.blockSignals(False)
        elif (kind := self._kind()) in KINDS:
            around = Surroundings(
                self.draft.path.parent,
                self._workspace.of_kind,
                self.open_wanted.emit,
                lambda use: self._banner.start(self._pick_file(use)),
                make_editor,
            )
            self.form.load(schema_of(kind), self.draft.data, around)
        else:
            advice = "This file cannot be shown as a form yet. Correct it in the JSON tab."
            self.form.add(label(advice, "hint", wrap=True))
        self._show_heading()
        self._show_problems()

    def _take_form(self) -> None:
        assert self.draft
        self.draft.set_data(self.form.value, self._text_when_loaded)
        self._workspace.touch()

    def _take_source(self) -> None:
        assert self.draft
        self.draft.set_typed(exact_text(self.source))
        self._workspace.touch()

    def _show_heading(self) -> None:
        if self.draft is None:
            return
        data, path = self.draft.data, self.draft.path
        self._title.setText(str((isinstance(data, dict) and data.get("name")) or path.stem))
        state = "  ·  not saved" if self.draft.modified else ""
        self._place.setText(relative_path(path, self._workspace.folder) + state)
        self.save_button.setEnabled(self.draft.modified)
        self.try_button.setVisible(kind_of(data) == "scenario")

    def _show_problems(self) -> None:
        path = self.draft.path if self.draft else None
        self.form.show_problems([each for each in self._workspace.problems if each.file == path])

    def _try(self) -> None:
        assert self.draft
        self.try_wanted.emit(self.draft.path)

    async def _pick_file(self, use: Callable[[Path], None]) -> None:
        if path := await dialogs.ask_file(self, "Choose a file", self._workspace.folder):
            use(path)
