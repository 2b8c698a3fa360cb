"""What every editor is: a widget that holds one JSON value and says when the user changes it."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.ui.forms.schema_node import SchemaNode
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
"""The value of a field that the file leaves out."""
_MOST_MESSAGES = 3


@dataclass(frozen=True)
class PanelSpec:
    """Something to do with an object, such as trying it out. It edits nothing."""

    title: str
    make: Callable[["Editor", "EditorContext"], QWidget]
    """Without a title it stands above the fields. With one it is folded away below them."""
    is_after_fields: bool = False
    """It has no title, but stands after the usual fields."""


@dataclass(frozen=True)
class EditorContext:
    """What editors need to know beyond their own value."""

    workspace: Workspace
    path: Path
    """The file that is being edited."""
    open_file: Callable[[Path], None]
    make_editor: Callable[[SchemaNode, Any, "EditorContext"], "Editor"]
    panels: Mapping[str, PanelSpec]
    jobs: list[asyncio.Task[None]] = field(default_factory=list)
    """Cancelled when the form goes, since they would act on its widgets."""

    def create_editor(self, node: SchemaNode, value: Any) -> "Editor":
        return self.make_editor(node, value, self)

    def make_reference(self, path: Path) -> str:
        return relative_path(path, self.path.parent)

    def resolve_reference(self, name: str) -> Path:
        return self.workspace.loader.resolve_path(self.path.parent, name)

    def resolve(self, model: Any, value: Any) -> Any:
        """The model, or kind, that a part of this file stands for. Raises InputError."""
        return self.workspace.loader.validate_inline(model, value, self.path)

    def start_job(self, job: Coroutine[Any, Any, object]) -> None:
        self.jobs[:] = [each for each in self.jobs if not each.done()]
        self.jobs.append(self.workspace.banner.start_job(job, cancel_on_close=True))


class Editor(QWidget):
    """`value` stays exactly as it was loaded until the user edits it."""

    changed = Signal()
    is_compact = True
    """Whether it sits beside its label, rather than under a heading."""

    def __init__(self, value: Any) -> None:
        super().__init__()
        self.value = value

    def commit(self, value: Any) -> None:
        self.value = value
        self.changed.emit()

    def child_container(self, key: str | int) -> "FieldContainer | None":
        """The slot of one part of the value, unfolded if need be."""
        return None

    def reveal(self, place: KeyPath) -> None:
        """Point at a part of the value that has no slot."""

    def open_panel(self) -> None:
        """For the editor of a whole file."""

    def show_help(self, text: str) -> bool:
        """Whether there was room for it beside the field. Otherwise it goes underneath."""
        return False


class FieldContainer(QWidget):
    """An editor with room under it for its help and its problems."""

    def __init__(self, editor: Editor, help_text: str = "", title: str = "") -> None:
        super().__init__()
        self.editor = editor
        self._title = title
        self.message_label = MessageLabel()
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
        """The slot at `place` or the nearest one around it, and what is left of the way."""
        inner = self.editor.child_container(place[0]) if place else None
        return inner.find_container(place[1:]) if inner else (self, place)

    def show_problems(self, problems: list[Problem]) -> None:
        lines = [self._in_own_words(problem) for problem in problems[:_MOST_MESSAGES]]
        more = [f"… and {extra} more"] if (extra := len(problems) - len(lines)) else []
        severity = min((problem.severity for problem in problems), default="")
        self.message_label.show_message("\n".join([*lines, *more]), severity)
        if self.editor.is_compact and (widget := self.editor.focusProxy()):
            set_style_property(widget, "problem", severity)

    def _in_own_words(self, problem: Problem) -> str:
        """At the field, its key in the file would only confuse."""
        if not self._title or not problem.place:
            return problem.message_with_fix
        return problem.message_with_fix.replace(
            f'"{problem.place[-1]}" is missing', "This is missing"
        )
