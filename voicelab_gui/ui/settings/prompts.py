"""The Prompts page of Settings."""

from pathlib import Path

from PySide6.QtWidgets import QListWidget, QWidget

from voicelab_gui.config.loading.prompts import (
    PROMPTS_FOLDER,
    find_prompt_problems,
    load_built_in_prompts,
)
from voicelab_gui.core.errors import FileError
from voicelab_gui.ui.widgets.basic import MessageLabel, button, column, frame, label, row
from voicelab_gui.ui.widgets.source_view import SourceView
from voicelab_gui.ui.workspace import Workspace


class PromptsPage(QWidget):
    """A page for viewing and editing the prompts that Voice Lab sends to models.

    Editing a built-in prompt creates a copy in the project, which is then used in its place.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._names = list(load_built_in_prompts())
        self.list = QListWidget()
        self.list.setAccessibleName("Prompts")
        self.list.setProperty("role", "field")
        self.list.setFixedWidth(220)
        self.list.ensurePolished()  # Without this, Qt measures the rows without their padding.
        self.list.addItems(self._names)
        self.text = SourceView("Prompt", highlight=False)
        self._state_label = label(role="hint", wrap=True)
        self.message_label = MessageLabel()
        self.reset_button = button("Reset to built-in prompt", self._reset)
        head = row(self._state_label, self.reset_button)
        head.setStretch(0, 1)
        self.setLayout(
            row(
                self.list, frame(column(head, self.text, self.message_label)), margin=18, spacing=14
            )
        )
        self.list.currentRowChanged.connect(self._load)
        self.text.textChanged.connect(self._store_edit)
        workspace.edited.connect(self._on_project_edited)
        workspace.saved.connect(self._show_state)
        self.list.setCurrentRow(0)

    def select_prompt(self, name: str) -> None:
        self.list.setCurrentRow(self._names.index(name))
        self.text.setFocus()

    @property
    def _name(self) -> str:
        return self._names[self.list.currentRow()]

    def _path(self, name: str) -> Path:
        return self._workspace.folder / PROMPTS_FOLDER / f"{name}.md"

    def _load(self) -> None:
        try:
            custom_text = self._workspace.edits.text(self._path(self._name))
        except FileError as error:
            self.text.setEnabled(False)
            self.message_label.show_message(str(error), "error")
            return
        self.text.setEnabled(True)
        self.text.load(load_built_in_prompts()[self._name] if custom_text is None else custom_text)
        self._show_state()

    def _store_edit(self) -> None:
        """Record the edited prompt as an unsaved project file that overrides the built-in prompt.

        If the text is the same as the built-in prompt, no new file is created.
        """
        workspace = self._workspace
        path = self._path(self._name)
        saved = workspace.edits.saved_text(path)
        is_built_in = saved is None and self.text.text == load_built_in_prompts()[self._name]
        workspace.apply_edit(
            "typing", {path: None if is_built_in else self.text.text_for_saving(saved)}, self, path
        )

    def _reset(self) -> None:
        self._workspace.apply_edit("using the built-in prompt", {self._path(self._name): None})

    def _on_project_edited(self, paths: list[Path], source: object) -> None:
        if source is self:
            self._show_state()
        elif any(path.suffix == ".md" for path in paths):
            self._load()

    def _show_state(self) -> None:
        edits = self._workspace.edits
        path = self._path(self._name)
        for number, name in enumerate(self._names):
            self.list.item(number).setText(
                f"{name}  (edited)" if edits.exists(self._path(name)) else name
            )
        if edits.exists(path):
            location = (PROMPTS_FOLDER / path.name).as_posix()
            state = (
                f"This project has its own version of this prompt, in {location}. "
                "Runs and exports include it."
            )
        else:
            state = "This is the built-in prompt. Edit it to give this project its own version."
        if path in edits.unsaved:
            state += " Press Ctrl+S to save your changes."
        self._state_label.setText(state)
        self.reset_button.setEnabled(edits.exists(path))
        problems = list(find_prompt_problems(path, self._name, self.text.text))
        self.text.underline_problems(problems)
        self.message_label.show_message(
            "\n".join(
                f"Line {problem.line}: {problem.message_with_fix}" for problem in problems[:3]
            ),
            "error",
        )
