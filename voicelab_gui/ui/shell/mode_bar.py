"""The strip at the left that chooses a mode."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QToolBar, QToolButton

from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.shell.menu_actions import format_shortcut

MODES = {
    "build": ("Build", "pencil-ruler", "Ctrl+1", "Write scenarios, agents and checks"),
    "live": ("Run", "phone-in-talk-outline", "Ctrl+2", "Watch and hear calls as they happen"),
    "results": ("Results", "chart-box-outline", "Ctrl+3", "Read, compare and report on runs"),
    "review": ("Review", "scale-balance", "Ctrl+4", "Label calls, to learn if the judge is right"),
    "recordings": ("Recordings", "waveform", "Ctrl+5", "Find the worst moments in real calls"),
    "intents": ("Intents", "tag-text-outline", "Ctrl+6", "Score an intent classifier"),
    "settings": ("Settings", "cog-outline", "Ctrl+,", "Models, keys, audio and prompts"),
}


class ModeBar(QToolBar):
    def __init__(self, show: Callable[[str], None]) -> None:
        super().__init__("Modes", movable=False, iconSize=QSize(24, 24))
        self.setObjectName("modes")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.findChildren(QToolButton)[0].setAccessibleName("More modes")
        self._actions: dict[str, QAction] = {}
        group = QActionGroup(self)
        for name, (title, icon_name, keys, purpose) in MODES.items():
            action = self._actions[name] = group.addAction(self.addAction(icon(icon_name), title))
            action.setCheckable(True)
            action.setShortcut(QKeySequence(keys))
            action.setToolTip(f"{purpose} ({format_shortcut(action)})")
            action.triggered.connect(lambda _, name=name: show(name))
        self.set_current("build")

    def set_current(self, name: str) -> None:
        self.current = name
        self._actions[name].setChecked(True)
