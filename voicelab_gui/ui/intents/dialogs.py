"""Intents mode's questions: how much noise, and how a classifier is set up."""

from itertools import islice
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from voicelab_gui.core.problems import Problem
from voicelab_gui.intents.classifiers.loading import CLASSIFIER_TYPES, validate_classifier
from voicelab_gui.intents.noise import NoiseSettings, augment_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui.editors.catalogue import make_editor_context
from voicelab_gui.ui.forms.form import FormDialog, SchemaForm
from voicelab_gui.ui.widgets.dialogs import Dialog
from voicelab_gui.ui.widgets.text_fields import TextArea
from voicelab_gui.ui.workspace import Workspace

_PREVIEWED = 20


class NoiseDialog(FormDialog[NoiseSettings]):
    def __init__(self, parent: QWidget, workspace: Workspace, test_set: IntentSet) -> None:
        self._sample = test_set.model_copy(
            update={"utterances": list(islice(test_set.utterances, _PREVIEWED))}
        )
        self.preview = TextArea(accessible_name="Preview")
        self.preview.setReadOnly(True)
        self.preview.setFixedHeight(200)
        around = make_editor_context(workspace, workspace.folder / "noise")
        super().__init__(
            parent, "Add noise", "Save as a new set", NoiseSettings(), around, self.preview
        )
        self.form.edited.connect(self._show)
        self._show()

    def _show(self) -> None:
        lines = (
            f"{'' if 'original' in each.tags else '      '}{each.text}    ({', '.join(each.tags)})"
            for each in augment_set(self._sample, self.value).utterances
        )
        self.preview.setPlainText("\n".join(lines))


class ClassifierDialog(Dialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, path: Path, data: dict[str, Any]
    ) -> None:
        model = CLASSIFIER_TYPES[str(data["type"]).strip().lower()]
        super().__init__(parent, str(model.model_config.get("title")), "Save", (760, 600))
        self._path, self.form = path, SchemaForm()
        self.form.load(model.model_json_schema(), data, make_editor_context(workspace, path))
        self.form.edited.connect(self._check)
        self.set_content(self.form)
        self._check()

    def _check(self) -> None:
        faults = validate_classifier(self.form.value, self._path.parent)[1]
        self.form.show_problems(
            [Problem(self._path, cause, fix, place=at) for at, cause, fix in faults]
        )
        self.ok_button.setEnabled(not faults)
