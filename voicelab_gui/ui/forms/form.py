"""A whole document as a form, built from its JSON Schema."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.ui.forms import value_editors
from voicelab_gui.ui.forms.base import Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.list_editor import ListEditor
from voicelab_gui.ui.forms.map_editor import MapEditor
from voicelab_gui.ui.forms.object_editor import ObjectEditor
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.forms.union_editor import UnionEditor
from voicelab_gui.ui.widgets.basic import ScrollPage
from voicelab_gui.ui.widgets.dialogs import Dialog

_WIDEST_FORM = 900
# Marking a field builds it, and a suite can have thousands of problems. The pane lists the rest.
_MOST_MARKED = 30


Model = TypeVar("Model", bound=BaseModel)


def make_editor(
    widgets: Mapping[str, Any], node: SchemaNode, value: Any, context: EditorContext
) -> Editor:
    """`widgets` are the purpose-made editors, by the name that a field's `x-widget` gives."""
    node = node.without_null()
    make = widgets.get(node.get("x-widget")) or _plain_editor(node)
    return make(node, value, context)  # type: ignore[no-any-return]


def _plain_editor(node: SchemaNode) -> Any:
    if len(node.variants()) > 1:
        return UnionEditor
    if node.get("x-widget") == "long-text":
        return value_editors.MultilineEditor
    if node.get("enum"):
        return value_editors.EnumEditor
    return {
        "object": ObjectEditor if node.get("properties") else MapEditor,
        "array": ListEditor,
        "string": value_editors.SuggestionEditor
        if node.get("examples")
        else value_editors.LineEditor,
        "integer": value_editors.NumberEditor,
        "number": value_editors.NumberEditor,
        "boolean": value_editors.BooleanEditor,
    }.get(node.get("type"), value_editors.JsonEditor)


class SchemaForm(ScrollPage):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__(margin=18)
        self._root: FieldContainer | None = None
        self._marked: list[FieldContainer] = []
        self._target: FieldContainer | None = None
        self._settling = QTimer(self, singleShot=True, interval=400)
        self._jobs: list[asyncio.Task[None]] = []
        for keys in ("Alt+Up", "Alt+Down", "Alt+D"):
            shortcut = QShortcut(QKeySequence(keys), self, partial(self._pass_to_list, keys))
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def load(self, schema: dict[str, Any], data: Any, context: EditorContext) -> None:
        self.unload()
        self._jobs = context.jobs
        root = FieldContainer(context.create_editor(SchemaNode.from_schema(schema), data))
        root.setMaximumWidth(_WIDEST_FORM)
        root.editor.changed.connect(self.edited)
        root.editor.open_panel()
        self._root = self.add(root)

    def unload(self) -> None:
        for job in self._jobs:
            job.cancel()
        if self._root:
            self._root.editor.blockSignals(True)
        self.clear()
        self._root, self._marked = None, []

    @property
    def value(self) -> Any:
        return self.container_at(()).editor.value

    def container_at(self, place: KeyPath) -> FieldContainer:
        assert self._root
        return self._root.find_container(place)[0]

    def show_problems(self, problems: list[Problem]) -> None:
        if self._root is None:
            return
        by_slot: dict[FieldContainer, list[Problem]] = defaultdict(list)
        for problem in sorted(problems, key=lambda each: each.severity)[:_MOST_MARKED]:
            by_slot[self.container_at(problem.place)].append(problem)
        for slot in {*filter(isValid, self._marked), *by_slot}:
            slot.show_problems(by_slot.get(slot, []))
        self._marked = list(by_slot)

    def can_show(self, place: KeyPath) -> bool:
        """A field that the form does not know, such as a misspelt one, is only in the text."""
        assert self._root
        slot, rest = self._root.find_container(place)
        return (
            not rest or not isinstance(slot.editor, ObjectEditor | UnionEditor) or rest == ("type",)
        )

    def focus_field(self, place: KeyPath) -> None:
        if self._root:
            slot, rest = self._root.find_container(place)
            self._root.show()  # After a dialog, a field that is not yet shown loses the focus.
            slot.setFocus()
            slot.editor.reveal(rest)
            self._target = slot
            self._settling.start()
            self._scroll_to_target()

    def _pass_to_list(self, keys: str) -> None:
        """To the innermost entry around the focus that has `commands` for its keys."""
        widget: QWidget | None = self.focusWidget()
        while widget and not hasattr(widget, "commands"):
            widget = None if widget is self else widget.parentWidget()
        if command := getattr(widget, "commands", {}).get(keys):
            command()

    def _scroll_to_target(self) -> None:
        """Again and again for a moment, while the layout makes room for what was unfolded."""
        if self._settling.isActive() and self._target and isValid(self._target):
            self.ensureWidgetVisible(self._target.focusWidget() or self._target, 0, 120)
            QTimer.singleShot(40, self, self._scroll_to_target)


class FormDialog(Dialog, Generic[Model]):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        action: str,
        initial: Model,
        context: EditorContext,
        *more: QWidget,
    ) -> None:
        super().__init__(parent, title, action, (700, 600))
        self.value, self._place = initial, context.path
        self.form = SchemaForm()
        data: dict[str, Any] = initial.model_dump(mode="json", exclude_unset=True)
        self.form.load(type(initial).model_json_schema(), data, context)
        self.form.edited.connect(self._check)
        self.set_content(self.form, *more)

    def _check(self) -> None:
        problems = []
        try:
            self.value = type(self.value).model_validate(self.form.value)
        except ValidationError as error:
            problems = [
                Problem(self._place, cause, fix, place=at)
                for at, cause, fix in explain_validation_error(error)
            ]
        self.form.show_problems(problems)
        self.ok_button.setEnabled(not problems)
