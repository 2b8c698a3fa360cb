"""Intents mode's questions: how much noise, and how a classifier is set up."""

from itertools import islice
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from voicelab_gui.core.problems import Problem
from voicelab_gui.intents.classifiers.choosing import TYPES, checked
from voicelab_gui.intents.noise import Noise, augmented
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui.dialogs import Dialog
from voicelab_gui.ui.editors.catalogue import surroundings
from voicelab_gui.ui.fields import TextArea
from voicelab_gui.ui.forms.dialog import FormDialog
from voicelab_gui.ui.forms.form import Form
from voicelab_gui.ui.workspace import Workspace

_PREVIEWED = 20


class NoiseDialog(FormDialog[Noise]):
    def __init__(self, parent: QWidget, workspace: Workspace, test_set: IntentSet) -> None:
        self._sample = test_set.model_copy(
            update={"utterances": list(islice(test_set.utterances, _PREVIEWED))}
        )
        self.preview = TextArea(purpose="Preview")
        self.preview.setReadOnly(True)
        self.preview.setFixedHeight(200)
        around = surroundings(workspace, workspace.folder / "noise")
        super().__init__(parent, "Add noise", "Save as a new set", Noise(), around, self.preview)
        self.form.edited.connect(self._show)
        self._show()

    def _show(self) -> None:
        lines = (
            f"{'' if 'original' in each.tags else '      '}{each.text}    ({', '.join(each.tags)})"
            for each in augmented(self._sample, self.value).utterances
        )
        self.preview.setPlainText("\n".join(lines))


class ClassifierDialog(Dialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, path: Path, data: dict[str, Any]
    ) -> None:
        model = TYPES[str(data["type"]).strip().lower()]
        super().__init__(parent, str(model.model_config.get("title")), "Save", (760, 600))
        self._path, self.form = path, Form()
        self.form.load(model.model_json_schema(), data, surroundings(workspace, path))
        self.form.edited.connect(self._check)
        self.fill(self.form)
        self._check()

    def _check(self) -> None:
        faults = checked(self.form.value, self._path.parent)[1]
        self.form.show_problems(
            [Problem(self._path, cause, fix, place=at) for at, cause, fix in faults]
        )
        self.ok.setEnabled(not faults)
