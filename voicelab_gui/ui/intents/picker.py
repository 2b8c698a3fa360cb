"""Chooses the classifier, and makes or edits its file."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from voicelab_gui.config.datafile import read_text
from voicelab_gui.config.header import new_document
from voicelab_gui.config.syntax import read_data, rewritten
from voicelab_gui.core.files import json_text, slug, unused_path, write_atomically
from voicelab_gui.core.threads import in_thread
from voicelab_gui.intents.classifiers.base import Classifier
from voicelab_gui.intents.classifiers.choosing import (
    TYPES,
    choose_classifier,
    find_classifiers,
    load_classifier,
)
from voicelab_gui.intents.classifiers.rule import DEFAULT_CUES
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.intents.dialogs import ClassifierDialog
from voicelab_gui.ui.widgets import Choices, icon_button, label, menu_button, row
from voicelab_gui.ui.workspace import Workspace


class ClassifierPicker(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, start, menu = workspace, workspace.banner.starter, QMenu(self)
        self.choices = Choices("Classifier")
        self.choices.setMinimumWidth(200)
        self.choices.addItem("Built-in keyword rules", "")
        for kind, model in TYPES.items():
            menu.addAction(f"{model.model_config.get('title')}…", start(partial(self.make, kind)))
        edit = icon_button("pencil-outline", "Edit this classifier", start(self._edit))
        new = menu_button(icon_button("plus", "New classifier", None), menu)
        self.setLayout(row(label("Classifier"), self.choices, edit, new))

    def chosen(self) -> Classifier:
        """Raises InputError."""
        name = self.choices.currentData()
        return load_classifier(Path(name)) if name else choose_classifier("rule")

    async def look_around(self, wanted: Path | None = None) -> None:
        paths = await in_thread(partial(find_classifiers, self._workspace.folder))
        name = str(wanted or self.choices.currentData())
        while self.choices.count() > 1:
            self.choices.removeItem(1)
        for path in paths:
            self.choices.addItem(path.stem, str(path))
        self.choices.setCurrentIndex(max(0, self.choices.findData(name)))

    async def make(self, kind: str) -> None:
        rules = [{"name": name, "cues": cues} for name, cues in DEFAULT_CUES.items()]
        data = new_document(
            "classifier", f"My {kind}", type=kind, **{"rules": rules} if kind == "rule" else {}
        )
        folder = self._workspace.folder / "classifiers"
        if made := await self._ask(folder / "new.json", data):
            write_atomically(
                path := unused_path(folder, slug(made["name"]), ".json"), json_text(made)
            )
            await self.look_around(path)

    async def _edit(self) -> None:
        if not (name := self.choices.currentData()):
            await self.make("rule")
            return
        data = read_data(path := Path(name)).data
        if str(data.get("type")).strip().lower() not in TYPES:
            load_classifier(path)  # This says what is wrong with it.
        if made := await self._ask(path, data):
            write_atomically(path, rewritten(path, read_text(path)[0], made))

    async def _ask(self, path: Path, data: dict[str, Any]) -> dict[str, Any] | None:
        dialog, made = (
            ClassifierDialog(self.window(), self._workspace, path, data),
            dict[str, Any](),
        )
        dialog.accepted.connect(lambda: made.update(dialog.form.value))
        await dialogs.answered(dialog)
        return made or None
