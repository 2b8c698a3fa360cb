"""The Edit menu's Undo and Redo actions."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from voicelab_gui.ui.shell.menu_actions import to_key_sequences
from voicelab_gui.ui.shell.mode_stack import ModeStack
from voicelab_gui.ui.widgets.basic import escape_ampersands
from voicelab_gui.ui.workspace import Workspace

_UNDO = -1
_REDO = 1
_MAX_STEP_LABEL_LENGTH = 40


class UndoRedoActions(QObject):
    """The Undo and Redo menu actions, whose titles name the edit that they would undo or redo.

    This class also handles the undo and redo shortcuts in text fields that edit project files, so
    that they use the project's undo history. Otherwise Qt would use the field's separate history.
    """

    def __init__(self, window: QWidget, workspace: Workspace, modes: ModeStack) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._modes = modes
        self.actions = {_UNDO: QAction(window), _REDO: QAction(window)}
        self.actions[_UNDO].setShortcuts(QKeySequence.StandardKey.Undo)
        self.actions[_REDO].setShortcuts(
            to_key_sequences("Ctrl+Shift+Z", "Ctrl+Y", QKeySequence.StandardKey.Redo)
        )
        for direction, action in self.actions.items():
            action.triggered.connect(lambda _, direction=direction: modes.undo_or_redo(direction))
        workspace.edited.connect(self._update_actions)
        workspace.tasks.task_ended.connect(self._update_actions)
        modes.mode_shown.connect(self._update_actions)
        self._update_actions()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._watch_focused_widget)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        pressed = QKeySequence(event.keyCombination())
        return any(pressed in action.shortcuts() for action in self.actions.values())

    def _watch_focused_widget(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new and new.window() is self._window and not _is_scratch(new):
            new.installEventFilter(self)

    def _update_actions(self, *_: object) -> None:
        for direction, verb in ((_UNDO, "&Undo"), (_REDO, "&Redo")):
            action = self.actions[direction]
            if self._modes.current_mode.HAS_OWN_UNDO:
                action.setText(verb)
                action.setEnabled(direction == _UNDO)
            elif step := self._workspace.edits.peek_undo_or_redo(direction):
                action.setText(f"{verb} {escape_ampersands(step.label[:_MAX_STEP_LABEL_LENGTH])}")
                action.setEnabled(True)
            else:
                action.setText(verb)
                action.setEnabled(False)


def _is_scratch(widget: QWidget | None) -> bool:
    """Return whether a widget's text is never saved in a project file, as with a search box."""
    return widget is not None and bool(
        widget.property("scratch") or _is_scratch(widget.parentWidget())
    )
