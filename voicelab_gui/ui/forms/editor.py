"""What every editor is: a widget that holds one JSON value and says when the user changes it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.config.project import ProjectFile
from voicelab_gui.core.problems import Place, Problem
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.widgets import column, label, with_role

ABSENT: Any = object()
"""The value of a field that the file leaves out."""


@dataclass(frozen=True)
class Surroundings:
    """What editors need to know beyond their own value."""

    folder: Path
    """Paths in the document are relative to this."""
    files: Callable[[str], list[ProjectFile]]
    open_file: Callable[[Path], None]
    pick_file: Callable[[Callable[[Path], None]], None]
    make_editor: Callable[[Node, Any, "Surroundings"], "Editor"]

    def editor(self, node: Node, value: Any) -> "Editor":
        return self.make_editor(node, value, self)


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


class Slot(QWidget):
    """An editor with room under it for its help and its problems."""

    def __init__(self, editor: Editor, help_text: str = "", title: str = "") -> None:
        super().__init__()
        self.editor = editor
        self._title = title
        self.message = label(wrap=True)
        self.message.hide()
        parts: list[QWidget] = [editor, self.message]
        if help_text:
            parts.insert(2 if editor.compact else 0, label(help_text, "muted", wrap=True))
        self.setLayout(column(*parts, spacing=3))
        self.setFocusProxy(editor)

    def find_slot(self, place: Place) -> "Slot":
        """The slot at `place`, or the nearest one around it."""
        inner = self.editor.slot(place[0]) if place else None
        return inner.find_slot(place[1:]) if inner else self

    def _in_own_words(self, problem: Problem) -> str:
        """Call the field by its label, not by its key in the file."""
        if not self._title or not problem.place:
            return problem.advice
        return problem.advice.replace(
            f'"{problem.place[-1]}" is missing', f"{self._title} is missing"
        )

    def show_problems(self, problems: list[Problem]) -> None:
        self.message.setText("\n".join(map(self._in_own_words, problems)))
        self.message.setVisible(bool(problems))
        if problems:
            with_role(self.message, min(problem.severity for problem in problems))
