"""A dialog that is one form, and cannot be accepted while that has a fault."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from PySide6.QtWidgets import QWidget

from voicelab_gui.config.explain import explain
from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.dialogs import Dialog
from voicelab_gui.ui.forms.editor import Surroundings
from voicelab_gui.ui.forms.form import Form

Model = TypeVar("Model", bound=BaseModel)


class FormDialog(Dialog, Generic[Model]):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        action: str,
        start: Model,
        around: Surroundings,
        *more: QWidget,
    ) -> None:
        super().__init__(parent, title, action, (700, 600))
        self.value, self._place = start, around.path
        self.form = Form()
        data: dict[str, Any] = start.model_dump(mode="json", exclude_unset=True)
        self.form.load(type(start).model_json_schema(), data, around)
        self.form.edited.connect(self._check)
        self.fill(self.form, *more)

    def _check(self) -> None:
        problems = []
        try:
            self.value = type(self.value).model_validate(self.form.value)
        except ValidationError as error:
            problems = [
                Problem(self._place, cause, fix, place=at) for at, cause, fix in explain(error)
            ]
        self.form.show_problems(problems)
        self.ok.setEnabled(not problems)
