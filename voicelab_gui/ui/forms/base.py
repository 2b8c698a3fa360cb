"""The base class of form editors, their shared context, and the container around each field."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.tasks import Work
from voicelab_gui.ui.widgets.basic import (
    MessageLabel,
    column,
    delete_widget,
    label,
    set_style_property,
)
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import relative_path

ABSENT: Any = object()
"""The value of a field that is not present in the file."""
_MAX_MESSAGES = 3


@dataclass(frozen=True)
class PanelSpec:
    """Describes an extra panel in an object's form, such as one for trying out a tool.

    A panel does not edit the object. A panel with a title is a collapsed section below the fields.
    A panel without a title is shown above the fields, unless `is_after_fields` is set.
    """

    title: str
    make: Callable[["Editor", "EditorContext"], QWidget]
    """The function that creates the panel's widget, given the editor of the object."""
    is_after_fields: bool = False
    """Whether a panel without a title goes between the basic and the advanced fields."""


@dataclass(frozen=True)
class EditorContext:
    """State shared by a form's widgets: the project, the edited file and a widget factory."""

    workspace: Workspace
    path: Path
    """The file that is being edited."""
    open_file: Callable[[Path], None]
    make_editor: Callable[[SchemaNode, Any, "EditorContext"], "Editor"]
    panels: Mapping[str, PanelSpec]
    jobs: list[asyncio.Task[None]] = field(default_factory=list)
    """The form's background tasks. They use its widgets, so unloading the form cancels them."""

    def create_editor(self, node: SchemaNode, value: Any) -> "Editor":
        return self.make_editor(node, value, self)

    def make_reference(self, path: Path) -> str:
        """Return `path` relative to the edited file's folder, for writing into that file."""
        return relative_path(path, self.path.parent)

    def resolve_reference(self, name: str) -> Path:
        """Return the absolute path of a file that the edited file refers to as `name`."""
        return self.workspace.loader.resolve_path(self.path.parent, name)

    def resolve(self, model: Any, value: Any) -> Any:
        """Validate one value from the edited file, and return it as a pydantic object.

        `model` is the expected Python type, or the name of a kind of project file, such as "tool".
        Raises InputError if `value` is invalid.
        """
        return self.workspace.loader.validate_inline(model, value, self.path)

    def start_job(self, owner: "Editor", job: Work) -> None:
        """Run `job` in the background for the editor `owner`.

        The job is cancelled if that editor is deleted or the form is unloaded.
        """
        self.jobs[:] = [task for task in self.jobs if not task.done()]
        self.jobs.append(self.workspace.tasks.start(owner, job))

    def cancel_jobs(self) -> None:
        """Cancel every task that `start_job` started and that is still running."""
        for task in self.jobs:
            self.workspace.tasks.cancel(task)


class Editor(QWidget):
    """A widget that edits one JSON value, and emits `changed` when the user changes that value.

    `value` stays exactly as it was loaded until the user edits it. A subclass builds its widgets
    and calls `commit` after each edit. To use it for a field, add it to `ui/editors/catalogue.py`
    under the name in the field's `x-widget`.

    Args:
        value: The field's value in the file, or `ABSENT` if the file leaves the field out.

    Example:
        class UpperCaseEditor(Editor):
            def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
                super().__init__(value)
                field = QLineEdit(format_field_value(value))
                field.textChanged.connect(lambda text: self.commit(text.upper() or ABSENT))
                self.setLayout(row(field))
    """

    changed = Signal()
    is_compact = True
    """Whether the editor is placed next to its label, and not under a heading."""

    def __init__(self, value: Any) -> None:
        super().__init__()
        self.value = value

    def commit(self, value: Any) -> None:
        """Store `value` as the result of the user's edit, and emit `changed`."""
        self.value = value
        self.changed.emit()

    def child_container(self, key: str | int) -> "FieldContainer | None":
        """Return the form widget for the nested field or list item `key`, expanding it if hidden.

        Returns None if that field or item has no widget.
        """
        return None

    def reveal(self, place: KeyPath) -> None:
        """Bring a nested part of the value into view, such as one row of a table.

        `place` is that part's key path. This is used for parts that have no form field.
        """

    def open_panel(self) -> None:
        """Expand the form's extra panel, such as "Try this tool", if the form has one.

        This is called on the top-level editor, which edits the whole file.
        """

    def show_help(self, text: str) -> bool:
        """Show help text next to the field if there is room, and return whether it was shown.

        If this returns False, the FieldContainer around this editor shows the text under the field.
        """
        return False


class FieldContainer(QWidget):
    """A form widget that holds one field's input, with help and validation errors under it."""

    def __init__(self, editor: Editor, help_text: str = "", title: str = "") -> None:
        super().__init__()
        self.editor = editor
        self.message_label = MessageLabel()
        if title:
            self.message_label.setAccessibleDescription(f"Problems with {title}")
        self._column = column(editor, self.message_label, spacing=3)
        if help_text:
            (editor.focusProxy() or editor).setAccessibleDescription(help_text)
        if help_text and editor.is_compact and not editor.show_help(help_text):
            self._column.addWidget(label(help_text, "muted", wrap=True))
        self.setLayout(self._column)
        self.setFocusProxy(editor)

    def replace_editor(self, editor: Editor) -> None:
        self._column.replaceWidget(self.editor, editor)
        delete_widget(self.editor)
        self.editor = editor
        self.setFocusProxy(editor)

    def find_container(self, place: KeyPath) -> tuple["FieldContainer", KeyPath]:
        """Follow the key path `place` through nested form fields as far as it matches.

        Returns the container of the deepest field that was reached, and the keys left over.
        """
        inner = self.editor.child_container(place[0]) if place else None
        return inner.find_container(place[1:]) if inner else (self, place)

    def show_problems(self, problems: list[Problem]) -> None:
        lines = [problem.message_with_fix for problem in problems[:_MAX_MESSAGES]]
        more = [f"… and {extra} more"] if (extra := len(problems) - len(lines)) else []
        severity = min((problem.severity for problem in problems), default="")
        self.message_label.show_message("\n".join([*lines, *more]), severity)
        if self.editor.is_compact and (widget := self.editor.focusProxy()):
            set_style_property(widget, "problem", severity)
