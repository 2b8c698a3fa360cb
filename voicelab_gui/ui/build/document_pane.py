"""One file, as a form and as text."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QPlainTextEdit, QSlider, QTabWidget

from voicelab_gui.config.parsing.formats import is_yaml, rewrite_text
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS, get_document_kind
from voicelab_gui.config.schemas.generator import load_schema
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.ui.editors.catalogue import make_editor_context
from voicelab_gui.ui.forms.form import SchemaForm
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    ElidedLabel,
    button,
    column,
    frame,
    label,
    row,
    with_role,
)
from voicelab_gui.ui.widgets.source_view import SourceView
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import relative_path


class DocumentPane(QFrame):
    open_requested = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.path: Path | None = None
        self._text_when_loaded = ""
        self._mentioned_as: str | None = None
        """The name that other files know this tool or agent by."""
        self._title, self._place = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.try_button = button("Try it", None, "play-outline")
        self.try_button.setToolTip("Run one call of this scenario (Ctrl+T)")
        self.save_button = button("Save", None, "content-save-outline")
        self.form = SchemaForm()
        self.form.edited.connect(self._take_form)
        self.source = SourceView("Text of the file")
        self.source.textChanged.connect(self._take_source)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.form, "Form")
        self.tabs.addTab(self.source, "JSON")
        self.tabs.currentChanged.connect(self._load)

        question = label("This file has changed on disk since you began to edit it.", wrap=True)
        keep = button("Keep my edits", lambda: self._settle(keeps=True))
        take = button("Use the one on disk", lambda: self._settle(keeps=False))
        choice = row(question, keep, take, margin=8)
        choice.setStretch(0, 1)
        self.conflict_bar = frame(choice, "error-banner")
        self.conflict_bar.hide()
        head = row(column(self._title, self._place, spacing=0), self.try_button, self.save_button)
        head.setStretch(0, 1)
        head.setContentsMargins(18, 10, 18, 0)
        with_role(self, "panel").setLayout(column(self.conflict_bar, head, self.tabs, spacing=2))
        workspace.validated.connect(self._show_problems)
        workspace.edited.connect(self._follow)
        workspace.saved.connect(self._show_state)
        workspace.scanned.connect(self._show_state)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self.finish_renaming)

    def show_file(self, path: Path | None) -> None:
        """Raises FileError."""
        self.finish_renaming()
        if path:
            self._workspace.edits.text(path)
        self.path = path
        self._load()
        self._show_state()

    def toggle_tab(self) -> None:
        self.tabs.setCurrentIndex(1 - self.tabs.currentIndex())
        self.focus_field()

    def focus_field(self, place: KeyPath = ("name",)) -> None:
        if self.tabs.currentWidget() is self.form:
            self.form.focus_field(place)
        else:
            self.source.setFocus()

    def go_to_problem(self, problem: Problem) -> None:
        has_form = self.tabs.currentWidget() is self.form and self._kind() in DOCUMENT_KINDS
        if has_form and self.form.can_show(problem.place):
            self.form.focus_field(problem.place)
            return
        self.tabs.setCurrentWidget(self.source)
        self.source.go_to_line(problem.line)
        self.source.setFocus()

    def finish_renaming(self) -> None:
        """Once a new name has been typed in full, the checks that mention the old one follow."""
        workspace, old = self._workspace, self._mentioned_as
        data = workspace.parsed_data(self.path) if self.path and old else None
        new = data.get("name") if isinstance(data, dict) else None
        if self.path and old and isinstance(new, str) and new.strip() and new != old:
            change = workspace.begin_change()
            with suppress(InputError):  # A file that does not parse is among the problems.
                if change.update_name_references(self.path, old, new):
                    self._mentioned_as = new
                    workspace.apply_edit("renaming", change.texts, merge_with_last=True)

    def _kind(self) -> str:
        return get_document_kind(self._workspace.parsed_data(self.path)) if self.path else ""

    def _follow(self, paths: list[Path], source: object) -> None:
        if self.path in paths and self.path in self._workspace.files:
            if source is not self:
                self._load()
            self._show_problems()
        self._show_heading()

    def _load(self) -> None:
        """Only the tab in view is kept up to date; the other is filled when it is chosen."""
        self.form.unload()
        workspace, path = self._workspace, self.path
        self._mentioned_as = None
        if path is None:
            return
        # Edits are laid over this, so a field that is cleared and retyped keeps its comment.
        self._text_when_loaded = workspace.edits.text(path) or ""
        self.tabs.setTabText(1, "YAML" if is_yaml(path) else "JSON")
        kind, data = self._kind(), workspace.parsed_data(path)
        if kind in ("tool", "agent") and isinstance(data.get("name"), str):
            self._mentioned_as = data["name"]
        if self.tabs.currentWidget() is self.source:
            self.source.load(self._text_when_loaded)
        elif kind in DOCUMENT_KINDS:
            self.form.load(
                load_schema(kind),
                data,
                make_editor_context(workspace, path, self.open_requested.emit),
            )
        else:
            advice = f"This cannot be a form yet. Correct it in the {self.tabs.tabText(1)} tab."
            self.form.add(label(advice, "hint", wrap=True))
        self._show_problems()

    def _take_form(self) -> None:
        assert self.path
        self._take(rewrite_text(self.path, self._text_when_loaded, self.form.value))

    def _take_source(self) -> None:
        if self.path:
            self._take(self.source.text_for_saving(original=self._text_when_loaded))

    def _take(self, text: str) -> None:
        assert self.path
        focus = self.window().focusWidget()
        is_typed = isinstance(focus, QLineEdit | QPlainTextEdit | QSlider) or (
            isinstance(focus, ComboBox) and focus.isEditable()
        )
        place = (self.path, id(focus)) if is_typed else None
        self._workspace.apply_edit(
            "typing" if is_typed else "editing", {self.path: text}, self, place
        )

    def _settle(self, *, keeps: bool) -> None:
        assert self.path
        self._workspace.resolve_conflict(self.path, keep_edits=keeps)
        self._show_state()

    def _show_state(self) -> None:
        edits = self._workspace.edits
        is_torn = self.path in edits.unsaved and self.path and edits.has_changed_on_disk(self.path)
        self.conflict_bar.setVisible(bool(is_torn))
        self._show_heading()

    def _show_heading(self) -> None:
        workspace = self._workspace
        if self.path and (file := workspace.files.get(self.path)):
            self._title.setText(file.name)
            state = "  ·  not saved" if self.path in workspace.edits.unsaved else ""
            self._place.setText(relative_path(self.path, workspace.folder) + state)
            self.try_button.setVisible(file.kind == "scenario")
        count = len(workspace.edits.unsaved)
        self.save_button.setEnabled(count > 0)
        self.save_button.setText(f"Save {count:,} files" if count > 1 else "Save")

    def _show_problems(self) -> None:
        problems = self._workspace.loader.problems_in(self.path) if self.path else []
        if self.tabs.currentWidget() is self.source:
            self.source.underline_problems(problems)
        else:
            self.form.show_problems(problems)
