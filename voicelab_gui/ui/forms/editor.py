"""What every editor is: a widget that holds one JSON value and says when the user changes it."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.files import relative_path
from voicelab_gui.core.problems import Place, Problem
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.widgets import Remark, column, discard, label, set_style_property
from voicelab_gui.ui.workspace import Workspace

ABSENT: Any = object()
"""The value of a field that the file leaves out."""
_MOST_MESSAGES = 3


@dataclass(frozen=True)
class Panel:
    """Something to do with an object, such as trying it out. It edits nothing."""

    title: str
    make: Callable[["Editor", "Surroundings"], QWidget]
    """Without a title it stands above the fields. With one it is folded away below them."""
    follows: bool = False
    """It has no title, but stands after the usual fields."""


@dataclass(frozen=True)
class Surroundings:
    """What editors need to know beyond their own value."""

    workspace: Workspace
    path: Path
    """The file that is being edited."""
    open_file: Callable[[Path], None]
    make_editor: Callable[[Node, Any, "Surroundings"], "Editor"]
    panels: Mapping[str, Panel]
    jobs: list[asyncio.Task[None]] = field(default_factory=list)
    """Cancelled when the form goes, since they would act on its widgets."""

    def editor(self, node: Node, value: Any) -> "Editor":
        return self.make_editor(node, value, self)

    def name_for(self, path: Path) -> str:
        return relative_path(path, self.path.parent)

    def file_named(self, name: str) -> Path:
        return self.workspace.loader.find(self.path.parent, name)

    def resolve(self, model: Any, value: Any) -> Any:
        """The model, or kind, that a part of this file stands for. Raises InputError."""
        return self.workspace.loader.resolve(model, value, self.path)

    def start(self, job: Coroutine[Any, Any, object]) -> None:
        self.jobs[:] = [each for each in self.jobs if not each.done()]
        self.jobs.append(self.workspace.banner.start(job, expendable=True))


class Editor(QWidget):
    """`value` stays exactly as it was loaded until the user edits it."""

    changed = Signal()
    compact = True
    """Whether it sits beside its label, rather than under a heading."""

    def __init__(self, value: Any) -> None:
        super().__init__()
        self.value = value

    def commit(self, value: Any) -> None:
        self.value = value
        self.changed.emit()

    def slot(self, key: str | int) -> "Slot | None":
        """The slot of one part of the value, unfolded if need be."""
        return None

    def reveal(self, place: Place) -> None:
        """Point at a part of the value that has no slot."""

    def open_panel(self) -> None:
        """For the editor of a whole file."""

    def show_help(self, text: str) -> bool:
        """Whether there was room for it beside the field. Otherwise it goes underneath."""
        return False


class Slot(QWidget):
    """An editor with room under it for its help and its problems."""

    def __init__(self, editor: Editor, help_text: str = "", title: str = "") -> None:
        super().__init__()
        self.editor = editor
        self._title = title
        self.message = Remark()
        self._column = column(editor, self.message, spacing=3)
        if help_text:
            (editor.focusProxy() or editor).setAccessibleDescription(help_text)
        if help_text and editor.compact and not editor.show_help(help_text):
            self._column.addWidget(label(help_text, "muted", wrap=True))
        self.setLayout(self._column)
        self.setFocusProxy(editor)

    def replace_editor(self, editor: Editor) -> None:
        self._column.replaceWidget(self.editor, editor)
        discard(self.editor)
        self.editor = editor
        self.setFocusProxy(editor)

    def find_slot(self, place: Place) -> tuple["Slot", Place]:
        """The slot at `place` or the nearest one around it, and what is left of the way."""
        inner = self.editor.slot(place[0]) if place else None
        return inner.find_slot(place[1:]) if inner else (self, place)

    def show_problems(self, problems: list[Problem]) -> None:
        lines = [self._in_own_words(problem) for problem in problems[:_MOST_MESSAGES]]
        more = [f"… and {extra} more"] if (extra := len(problems) - len(lines)) else []
        severity = min((problem.severity for problem in problems), default="")
        self.message.say("\n".join([*lines, *more]), severity)
        if self.editor.compact and (widget := self.editor.focusProxy()):
            set_style_property(widget, "problem", severity)

    def _in_own_words(self, problem: Problem) -> str:
        """At the field, its key in the file would only confuse."""
        if not self._title or not problem.place:
            return problem.advice
        return problem.advice.replace(f'"{problem.place[-1]}" is missing', "This is missing")
