"""Chooses the classifier, and makes or edits its file."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu, QWidget

from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.config.parsing.formats import read_data_file, rewrite_text
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.intents.classifiers.base import Classifier
from voicelab_gui.intents.classifiers.loading import (
    CLASSIFIER_TYPES,
    choose_classifier,
    find_classifiers,
    load_classifier,
)
from voicelab_gui.intents.classifiers.rule import DEFAULT_CUES
from voicelab_gui.ui.intents.dialogs import ClassifierDialog
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import ComboBox, icon_button, label, row, with_menu
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import find_unused_path, format_json, slugify, write_atomically
from voicelab_gui.util.threads import run_in_thread


class ClassifierPicker(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        start = partial(workspace.tasks.make_callback, self)
        menu = QMenu(self)
        self.combo_box = ComboBox("Classifier")
        self.combo_box.setMinimumWidth(200)
        self.combo_box.addItem("Built-in keyword rules", "")
        for kind, model in CLASSIFIER_TYPES.items():
            menu.addAction(
                f"{model.model_config.get('title')}…", start(partial(self.create_classifier, kind))
            )
        edit = icon_button("pencil-outline", "Edit this classifier", start(self._edit))
        new = with_menu(icon_button("plus", "New classifier", None), menu)
        self.setLayout(row(label("Classifier"), self.combo_box, edit, new))

    def load_selected(self) -> Classifier:
        """Raises InputError."""
        name = self.combo_box.currentData()
        return load_classifier(Path(name)) if name else choose_classifier("rule")

    async def refresh(self, path_to_select: Path | None = None) -> None:
        paths = await run_in_thread(partial(find_classifiers, self._workspace.folder))
        name = str(path_to_select or self.combo_box.currentData())
        while self.combo_box.count() > 1:
            self.combo_box.removeItem(1)
        for path in paths:
            self.combo_box.addItem(path.stem, str(path))
        self.combo_box.setCurrentIndex(max(0, self.combo_box.findData(name)))

    async def create_classifier(self, kind: str) -> None:
        rules = [{"name": name, "cues": cues} for name, cues in DEFAULT_CUES.items()]
        data = new_document(
            "classifier", f"My {kind}", type=kind, **{"rules": rules} if kind == "rule" else {}
        )
        folder = self._workspace.folder / "classifiers"
        if made := await self._ask(folder / "new.json", data):
            write_atomically(
                path := find_unused_path(folder, slugify(made["name"]), ".json"), format_json(made)
            )
            await self.refresh(path)

    async def _edit(self) -> None:
        if not (name := self.combo_box.currentData()):
            await self.create_classifier("rule")
            return
        data = read_data_file(path := Path(name)).data
        if str(data.get("type")).strip().lower() not in CLASSIFIER_TYPES:
            load_classifier(path)  # This says what is wrong with it.
        if made := await self._ask(path, data):
            write_atomically(path, rewrite_text(path, read_text_and_encoding(path)[0], made))

    async def _ask(self, path: Path, data: dict[str, Any]) -> dict[str, Any] | None:
        dialog, made = (
            ClassifierDialog(self.window(), self._workspace, path, data),
            dict[str, Any](),
        )
        dialog.accepted.connect(lambda: made.update(dialog.form.value))
        await dialogs.run_dialog(dialog)
        return made or None
