"""The toolbar at the left of the window that switches between views, such as Build and Results."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QToolBar, QToolButton

from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.shell.menu_actions import format_shortcut
from voicelab_gui.ui.shell.mode_stack import MODES, ModeName, ModeStack


class ModeBar(QToolBar):
    """A toolbar with a button for each main view. The current view's button stays pressed."""

    def __init__(self, modes: ModeStack) -> None:
        super().__init__("Main views", movable=False, iconSize=QSize(24, 24))
        self.setObjectName("modes")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.findChildren(QToolButton)[0].setAccessibleName("More views")
        self._modes = modes
        self._actions: dict[ModeName, QAction] = {}
        group = QActionGroup(self)
        for name, spec in MODES.items():
            action = group.addAction(self.addAction(icon(spec.icon_name), spec.title))
            action.setCheckable(True)
            action.setShortcut(QKeySequence(spec.shortcut))
            action.setToolTip(f"{spec.purpose} ({format_shortcut(action)})")
            action.triggered.connect(lambda _, name=name: modes.show_mode(name))
            self._actions[name] = action
        modes.mode_shown.connect(self._mark_current_mode)
        self._mark_current_mode()

    def _mark_current_mode(self) -> None:
        self._actions[self._modes.current_name].setChecked(True)
