"""The pane that edits the open project file."""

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
    """A pane that edits one project file, with a tab for its form and a tab for its text."""

    open_requested = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.path: Path | None = None
        self._text_when_loaded = ""
        self._referenced_name: str | None = None
        """The name by which other files refer to the open tool or agent."""
        self._title = ElidedLabel(role="title")
        self._path_label = ElidedLabel(role="muted")
        self.try_button = button("Try scenario", None, "play-outline")
        self.try_button.setToolTip("Run one call of this scenario (Ctrl+T)")
        self.save_button = button("Save", None, "content-save-outline")
        self.form = SchemaForm()
        self.form.edited.connect(self._apply_form_edit)
        self.source = SourceView("File text")
        self.source.textChanged.connect(self._apply_source_edit)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.form, "Form")
        self.tabs.addTab(self.source, "JSON")
        self.tabs.currentChanged.connect(self._load)

        question = label("This file changed on disk while you were editing it.", wrap=True)
        keep_button = button("Keep my edits", lambda: self._resolve_conflict(keep_edits=True))
        reload_button = button("Reload from disk", lambda: self._resolve_conflict(keep_edits=False))
        choice = row(question, keep_button, reload_button, margin=8)
        choice.setStretch(0, 1)
        self.conflict_bar = frame(choice, "error-banner")
        self.conflict_bar.hide()
        header = row(
            column(self._title, self._path_label, spacing=0), self.try_button, self.save_button
        )
        header.setStretch(0, 1)
        header.setContentsMargins(18, 10, 18, 0)
        with_role(self, "panel").setLayout(column(self.conflict_bar, header, self.tabs, spacing=2))
        workspace.validated.connect(self._show_problems)
        workspace.edited.connect(self._on_files_edited)
        workspace.saved.connect(self._show_state)
        workspace.scanned.connect(self._show_state)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self.finish_renaming)

    def show_file(self, path: Path | None) -> None:
        """Show a file in the pane, or clear the pane if `path` is None.

        Raises FileError if the file cannot be read.
        """
        self.finish_renaming()
        if path:
            self._workspace.edits.text(path)
        self.path = path
        self._load()
        self._show_state()

    def toggle_tab(self) -> None:
        """Switch between the form tab and the text tab."""
        self.tabs.setCurrentIndex(1 - self.tabs.currentIndex())
        self.focus_field()

    def focus_field(self, place: KeyPath = ("name",)) -> None:
        """Focus a field of the form, or the text editor if the text tab is shown.

        `place` is the field's path of keys in the file, such as ("caller", "goal").
        """
        if self.tabs.currentWidget() is self.form:
            self.form.focus_field(place)
        else:
            self.source.setFocus()

    def go_to_problem(self, problem: Problem) -> None:
        """Focus the form field that has a validation problem, or else its line in the text tab."""
        has_form = self.tabs.currentWidget() is self.form and self._get_kind() in DOCUMENT_KINDS
        if has_form and self.form.can_show(problem.place):
            self.form.focus_field(problem.place)
            return
        self.tabs.setCurrentWidget(self.source)
        self.source.go_to_line(problem.line)
        self.source.setFocus()

    def finish_renaming(self) -> None:
        """If the user has renamed the open tool or agent, update the files that use its old name.

        This runs when the focus moves, and not on each keystroke, so that a half-typed name is
        never written to those files.
        """
        workspace = self._workspace
        old = self._referenced_name
        data = workspace.parsed_data(self.path) if self.path and old else None
        new = data.get("name") if isinstance(data, dict) else None
        if self.path and old and isinstance(new, str) and new.strip() and new != old:
            change = workspace.begin_change()
            with suppress(InputError):  # The problems pane reports any file that does not parse.
                if change.update_name_references(self.path, old, new):
                    self._referenced_name = new
                    workspace.apply_edit("renaming", change.texts, merge_with_last=True)

    def _get_kind(self) -> str:
        return get_document_kind(self._workspace.parsed_data(self.path)) if self.path else ""

    def _on_files_edited(self, paths: list[Path], source: object) -> None:
        if self.path in paths and self.path in self._workspace.files:
            if source is not self:
                self._load()
            self._show_problems()
        self._show_heading()

    def _load(self) -> None:
        """Load the open file into the visible tab. The other tab is loaded when it is selected."""
        self.form.unload()
        workspace = self._workspace
        path = self.path
        self._referenced_name = None
        if path is None:
            return
        # Edits are applied to the text as it was loaded, so a field that is cleared and then
        # retyped keeps its comment.
        self._text_when_loaded = workspace.edits.text(path) or ""
        self.tabs.setTabText(1, "YAML" if is_yaml(path) else "JSON")
        kind = self._get_kind()
        data = workspace.parsed_data(path)
        if kind in ("tool", "agent") and isinstance(data.get("name"), str):
            self._referenced_name = data["name"]
        if self.tabs.currentWidget() is self.source:
            self.source.load(self._text_when_loaded)
        elif kind in DOCUMENT_KINDS:
            self.form.load(
                load_schema(kind),
                data,
                make_editor_context(workspace, path, self.open_requested.emit),
            )
        else:
            advice = (
                "This file cannot be shown as a form. "
                f"Fix its errors in the {self.tabs.tabText(1)} tab."
            )
            self.form.add(label(advice, "hint", wrap=True))
        self._show_problems()

    def _apply_form_edit(self) -> None:
        assert self.path
        self._apply_text(rewrite_text(self.path, self._text_when_loaded, self.form.value))

    def _apply_source_edit(self) -> None:
        if self.path:
            self._apply_text(self.source.text_for_saving(original=self._text_when_loaded))

    def _apply_text(self, text: str) -> None:
        """Record the file's new text as an unsaved edit that the user can undo.

        Consecutive keystrokes in one field are merged into a single undo step.
        """
        assert self.path
        focus = self.window().focusWidget()
        is_typing = isinstance(focus, QLineEdit | QPlainTextEdit | QSlider) or (
            isinstance(focus, ComboBox) and focus.isEditable()
        )
        merge_key = (self.path, id(focus)) if is_typing else None
        self._workspace.apply_edit(
            "typing" if is_typing else "editing", {self.path: text}, self, merge_key
        )

    def _resolve_conflict(self, *, keep_edits: bool) -> None:
        assert self.path
        self._workspace.resolve_conflict(self.path, keep_edits=keep_edits)
        self._show_state()

    def _show_state(self) -> None:
        """Update the heading, and warn if the file has unsaved edits and also changed on disk."""
        edits = self._workspace.edits
        has_conflict = (
            self.path in edits.unsaved and self.path and edits.has_changed_on_disk(self.path)
        )
        self.conflict_bar.setVisible(bool(has_conflict))
        self._show_heading()

    def _show_heading(self) -> None:
        workspace = self._workspace
        if self.path and (file := workspace.files.get(self.path)):
            self._title.setText(file.name)
            state = "  ·  not saved" if self.path in workspace.edits.unsaved else ""
            self._path_label.setText(relative_path(self.path, workspace.folder) + state)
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
