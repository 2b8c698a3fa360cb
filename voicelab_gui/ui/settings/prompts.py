"""The built-in prompts. Editing one gives the project a version of its own."""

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
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._names = list(load_built_in_prompts())
        self.list = QListWidget()
        self.list.setAccessibleName("Prompts")
        self.list.setProperty("role", "field")
        self.list.setFixedWidth(220)
        self.list.ensurePolished()  # Otherwise its rows are measured without their padding.
        self.list.addItems(self._names)
        self.text = SourceView("Prompt", highlight=False)
        self._state, self.message_label = label(role="hint", wrap=True), MessageLabel()
        self.reset_button = button("Use the built-in one", self._reset)
        head = row(self._state, self.reset_button)
        head.setStretch(0, 1)
        self.setLayout(
            row(
                self.list, frame(column(head, self.text, self.message_label)), margin=18, spacing=14
            )
        )
        self.list.currentRowChanged.connect(self._load)
        self.text.textChanged.connect(self._take)
        workspace.edited.connect(self._follow)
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
            own = self._workspace.edits.text(self._path(self._name))
        except FileError as error:
            self.text.setEnabled(False)
            self.message_label.show_message(str(error), "error")
            return
        self.text.setEnabled(True)
        self.text.load(load_built_in_prompts()[self._name] if own is None else own)
        self._show_state()

    def _take(self) -> None:
        path, workspace = self._path(self._name), self._workspace
        saved = workspace.edits.saved_text(path)
        is_built_in = saved is None and self.text.text == load_built_in_prompts()[self._name]
        workspace.apply_edit(
            "typing", {path: None if is_built_in else self.text.text_for_saving(saved)}, self, path
        )

    def _reset(self) -> None:
        self._workspace.apply_edit("using the built-in prompt", {self._path(self._name): None})

    def _follow(self, paths: list[Path], source: object) -> None:
        if source is self:
            self._show_state()
        elif any(path.suffix == ".md" for path in paths):
            self._load()

    def _show_state(self) -> None:
        edits, path = self._workspace.edits, self._path(self._name)
        for number, name in enumerate(self._names):
            self.list.item(number).setText(
                f"{name}  (edited)" if edits.exists(self._path(name)) else name
            )
        where = (PROMPTS_FOLDER / path.name).as_posix()
        unsaved = " Not saved yet: Ctrl+S." if path in edits.unsaved else ""
        own = f"This project's own version, in {where}. Runs and exports carry it."
        built_in = "Built in. Type here to give this project its own version."
        self._state.setText((own if edits.exists(path) else built_in) + unsaved)
        self.reset_button.setEnabled(edits.exists(path))
        problems = list(find_prompt_problems(path, self._name, self.text.text))
        self.text.underline_problems(problems)
        self.message_label.show_message(
            "\n".join(f"Line {each.line}: {each.message_with_fix}" for each in problems[:3]),
            "error",
        )
