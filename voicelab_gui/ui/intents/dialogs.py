"""The dialogs that add misheard utterances to a test set and edit an intent classifier."""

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

_MAX_PREVIEW_UTTERANCES = 20


class NoiseDialog(FormDialog[NoiseSettings]):
    """Asks how to distort test utterances, such as by dropping words, and previews the result."""

    def __init__(self, parent: QWidget, workspace: Workspace, test_set: IntentSet) -> None:
        self._sample = test_set.model_copy(
            update={"utterances": list(islice(test_set.utterances, _MAX_PREVIEW_UTTERANCES))}
        )
        self.preview = TextArea(accessible_name="Preview")
        self.preview.setReadOnly(True)
        self.preview.setFixedHeight(200)
        context = make_editor_context(workspace, workspace.folder / "noise")
        super().__init__(
            parent,
            "Add noisy utterances",
            "Save as a new test set",
            NoiseSettings(),
            context,
            self.preview,
        )
        self.form.edited.connect(self._update_preview)
        self._update_preview()

    def _update_preview(self) -> None:
        lines = []
        for utterance in augment_set(self._sample, self.value).utterances:
            indent = "" if "original" in utterance.tags else "      "
            lines.append(f"{indent}{utterance.text}    ({', '.join(utterance.tags)})")
        self.preview.setPlainText("\n".join(lines))


class ClassifierDialog(Dialog):
    """Edits a classifier's settings in a form. Save is disabled while a setting is invalid."""

    def __init__(
        self, parent: QWidget, workspace: Workspace, path: Path, data: dict[str, Any]
    ) -> None:
        model = CLASSIFIER_TYPES[str(data["type"]).strip().lower()]
        super().__init__(parent, str(model.model_config.get("title")), "Save", (760, 600))
        self._path = path
        self.form = SchemaForm()
        self.form.load(model.model_json_schema(), data, make_editor_context(workspace, path))
        self.form.edited.connect(self._validate)
        self.set_content(self.form)
        self._validate()

    def _validate(self) -> None:
        _, problems = validate_classifier(self.form.value, self._path.parent)
        self.form.show_problems(
            [Problem(self._path, cause, fix, place=place) for place, cause, fix in problems]
        )
        self.ok_button.setEnabled(not problems)
