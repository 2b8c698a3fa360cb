"""The form for a whole document, which is built from the document's JSON Schema."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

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

_MAX_FORM_WIDTH = 900
# Showing a problem at a field builds that field's widgets, and a suite can have thousands of
# problems. The Problems pane lists them all.
_MAX_MARKED_PROBLEMS = 30


Model = TypeVar("Model", bound=BaseModel)


@runtime_checkable
class _HasShortcuts(Protocol):
    """A widget that handles the form's keyboard shortcuts while the focus is inside it."""

    commands: Mapping[str, Callable[[], object]]
    """The handler for each key sequence, such as "Alt+Up"."""


def make_editor(
    widgets: Mapping[str, Any], node: SchemaNode, value: Any, context: EditorContext
) -> Editor:
    """Create the editor for a value from its schema.

    `widgets` maps the names that a field's `x-widget` can have to special-purpose editors. Any
    other field gets the standard editor for its type.
    """
    node = node.without_null()
    make = widgets.get(node.get("x-widget")) or _choose_editor_class(node)
    return make(node, value, context)  # type: ignore[no-any-return]


def _choose_editor_class(node: SchemaNode) -> Any:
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
    """A scrolling form for one document. It emits `edited` when the user changes a value."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__(margin=18)
        self._root: FieldContainer | None = None
        self._marked: list[FieldContainer] = []
        self._target: FieldContainer | None = None
        self._scroll_timer = QTimer(self, singleShot=True, interval=400)
        self._context: EditorContext | None = None
        for keys in ("Alt+Up", "Alt+Down", "Alt+D"):
            shortcut = QShortcut(QKeySequence(keys), self, partial(self._run_shortcut, keys))
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def load(self, schema: dict[str, Any], data: Any, context: EditorContext) -> None:
        """Replace the form's content with editors for `data`, built from `schema`."""
        self.unload()
        self._context = context
        root = FieldContainer(context.create_editor(SchemaNode.from_schema(schema), data))
        root.setMaximumWidth(_MAX_FORM_WIDTH)
        root.editor.changed.connect(self.edited)
        root.editor.open_panel()
        self._root = self.add(root)

    def unload(self) -> None:
        """Remove the form's editors, and cancel their background tasks."""
        if self._context:
            self._context.cancel_jobs()
        if self._root:
            self._root.editor.blockSignals(True)
        self.clear()
        self._context = None
        self._root = None
        self._marked = []

    @property
    def value(self) -> Any:
        return self.container_at(()).editor.value

    def container_at(self, place: KeyPath) -> FieldContainer:
        """Return the widget that wraps the field at the key path `place`, or its nearest parent."""
        assert self._root
        return self._root.find_container(place)[0]

    def show_problems(self, problems: list[Problem]) -> None:
        """Show problems under their fields, replacing the problems that were shown before."""
        if self._root is None:
            return
        by_container: dict[FieldContainer, list[Problem]] = defaultdict(list)
        for problem in sorted(problems, key=lambda problem: problem.severity)[
            :_MAX_MARKED_PROBLEMS
        ]:
            by_container[self.container_at(problem.place)].append(problem)
        for container in {*filter(isValid, self._marked), *by_container}:
            container.show_problems(by_container.get(container, []))
        self._marked = list(by_container)

    def can_show(self, place: KeyPath) -> bool:
        """Return whether the form has a field for the key path `place`, such as ("name",).

        An unknown key, such as a misspelt one, has no field and can be seen only in the file's
        text.
        """
        assert self._root
        container, remainder = self._root.find_container(place)
        return (
            not remainder
            or not isinstance(container.editor, ObjectEditor | UnionEditor)
            or remainder == ("type",)
        )

    def focus_field(self, place: KeyPath) -> None:
        if self._root:
            container, remainder = self._root.find_container(place)
            # A field that is not visible yet would lose the focus after a dialog closes.
            self._root.show()
            container.setFocus()
            container.editor.reveal(remainder)
            self._target = container
            self._scroll_timer.start()
            self._scroll_to_target()

    def _run_shortcut(self, keys: str) -> None:
        """Run the shortcut `keys` on the focused widget, or its nearest ancestor with shortcuts."""
        widget: QWidget | None = self.focusWidget()
        while widget and widget is not self:
            if isinstance(widget, _HasShortcuts):
                if command := widget.commands.get(keys):
                    command()
                return
            widget = widget.parentWidget()

    def _scroll_to_target(self) -> None:
        """Scroll to the field that was given the focus.

        The scroll is repeated for a short time, because a section that has just been expanded can
        still move the field.
        """
        if self._scroll_timer.isActive() and self._target and isValid(self._target):
            self.ensureWidgetVisible(self._target.focusWidget() or self._target, 0, 120)
            QTimer.singleShot(40, self, self._scroll_to_target)


class FormDialog(Dialog, Generic[Model]):
    """A dialog that edits a pydantic model in a form, and can be accepted only when it is valid.

    `value` holds the most recent valid model.
    """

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
        self.value = initial
        self._path = context.path
        self.form = SchemaForm()
        data: dict[str, Any] = initial.model_dump(mode="json", exclude_unset=True)
        self.form.load(type(initial).model_json_schema(), data, context)
        self.form.edited.connect(self._validate)
        self.set_content(self.form, *more)

    def _validate(self) -> None:
        problems = []
        try:
            self.value = type(self.value).model_validate(self.form.value)
        except ValidationError as error:
            problems = [
                Problem(self._path, message, fix, place=place)
                for place, message, fix in explain_validation_error(error)
            ]
        self.form.show_problems(problems)
        self.ok_button.setEnabled(not problems)
