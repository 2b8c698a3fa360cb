"""The control that selects an intent classifier, and creates or edits classifier files."""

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
    """A drop-down list of the project's classifiers, with Edit and New buttons."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        make_callback = partial(workspace.tasks.make_callback, self)
        menu = QMenu(self)
        self.combo_box = ComboBox("Classifier")
        self.combo_box.setMinimumWidth(200)
        self.combo_box.addItem("Built-in keyword classifier", "")
        for kind, model in CLASSIFIER_TYPES.items():
            menu.addAction(
                f"{model.model_config.get('title')}…",
                make_callback(partial(self.create_classifier, kind)),
            )
        edit = icon_button(
            "pencil-outline", "Edit this classifier", make_callback(self._edit_selected)
        )
        new = with_menu(icon_button("plus", "New classifier", None), menu)
        self.setLayout(row(label("Classifier"), self.combo_box, edit, new))

    def load_selected(self) -> Classifier:
        """Load the selected classifier. Raises InputError if its file is invalid."""
        name = self.combo_box.currentData()
        return load_classifier(Path(name)) if name else choose_classifier("rule")

    async def refresh(self, path_to_select: Path | None = None) -> None:
        """Reload the classifier drop-down, and select the file `path_to_select` if it is given."""
        paths = await run_in_thread(partial(find_classifiers, self._workspace.folder))
        name = str(path_to_select or self.combo_box.currentData())
        while self.combo_box.count() > 1:
            self.combo_box.removeItem(1)
        for path in paths:
            self.combo_box.addItem(path.stem, str(path))
        self.combo_box.setCurrentIndex(max(0, self.combo_box.findData(name)))

    async def create_classifier(self, kind: str) -> None:
        """Ask for the settings of a new classifier of this type, then save and select it."""
        defaults: dict[str, Any] = {}
        if kind == "rule":
            defaults["rules"] = [
                {"name": name, "cues": cues} for name, cues in DEFAULT_CUES.items()
            ]
        data = new_document("classifier", f"My {kind}", type=kind, **defaults)
        folder = self._workspace.folder / "classifiers"
        if settings := await self._ask_for_settings(folder / "new.json", data):
            path = find_unused_path(folder, slugify(settings["name"]), ".json")
            write_atomically(path, format_json(settings))
            await self.refresh(path)

    async def _edit_selected(self) -> None:
        """Open the selected intent classifier's settings for editing.

        The built-in keyword classifier cannot be changed, so a copy of it is edited.
        """
        if not (name := self.combo_box.currentData()):
            await self.create_classifier("rule")
            return
        path = Path(name)
        data = read_data_file(path).data
        if str(data.get("type")).strip().lower() not in CLASSIFIER_TYPES:
            load_classifier(path)  # Loading raises an error that explains the unknown type.
        if settings := await self._ask_for_settings(path, data):
            write_atomically(path, rewrite_text(path, read_text_and_encoding(path)[0], settings))

    async def _ask_for_settings(self, path: Path, data: dict[str, Any]) -> dict[str, Any] | None:
        """Show a classifier's form, and return the edited settings or None if the user cancels."""
        dialog = ClassifierDialog(self.window(), self._workspace, path, data)
        settings: dict[str, Any] = {}
        dialog.accepted.connect(lambda: settings.update(dialog.form.value))
        await dialogs.run_dialog(dialog)
        return settings or None
