"""The window's menus and their keys, from one table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from voicelab_gui.ui.theme import THEMES
from voicelab_gui.ui.widgets import literal

if TYPE_CHECKING:
    from voicelab_gui.ui.shell.window import MainWindow

_KEYS = QKeySequence.StandardKey
_Entry = tuple[str, str, Callable[[], object]] | QAction | QMenu | None
"""A title, its keys and what it does; something ready-made; or None for a line."""


def add_menus(window: "MainWindow", theme: str) -> None:
    build, start = window.build, window.banner.starter
    history = _History(window)
    table: dict[str, list[_Entry]] = {
        "&File": [
            build.new_menu,
            ("New &project…", "Ctrl+Shift+N", start(partial(window.open_project, new=True))),
            ("&Open project…", "Ctrl+O", start(window.open_project)),
            ("Open &run…", "", start(window.open_run)),
            None,
            ("&Save all", "Ctrl+S", start(build.save_all)),
            None,
            ("&Import a file…", "Ctrl+I", start(build.commands.import_chosen)),
            ("Import a &folder…", "", start(partial(build.commands.import_chosen, folder=True))),
            ("&Export…", "Ctrl+Shift+E", start(window.export)),
            None,
            ("&Quit", "Ctrl+Q", window.close),
        ],
        "&Edit": [
            *history.actions.values(),
            None,
            ("&Search the project", "Ctrl+K; Ctrl+F", partial(window.focus_on, build.search)),
            None,
            *build.file_actions,
        ],
        "&Run": [
            ("&Run or stop the suite", "Ctrl+Return; Ctrl+Enter", start(window.run_or_stop)),
            ("&Try this scenario", "Ctrl+T", start(window.try_scenario)),
            (
                "&Play this scenario's caller",
                "Ctrl+Shift+T",
                start(partial(window.try_scenario, by_hand=True)),
            ),
            ("&Call it yourself", "Ctrl+Shift+M", start(window.call_by_hand)),
            ("Take &over or hand back", "Ctrl+M", window.take_over_or_hand_back),
        ],
        "&View": [
            *window.mode_actions.values(),
            None,
            ("&Form or text", "Ctrl+J", build.document.toggle_tab),
            ("Project &tree", "Alt+0", partial(window.focus_on, build.tree)),
            ("&Problems", "Alt+1", partial(window.focus_on, build.problems.list)),
            None,
            _themes(window, theme),
        ],
    }
    for title, entries in table.items():
        menu = window.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, QMenu):
                menu.addMenu(entry)
            elif isinstance(entry, QAction):
                menu.addAction(entry)
            else:
                action = menu.addAction(entry[0], entry[2])
                action.setShortcuts(QKeySequence.listFromString(entry[1]))


def _themes(window: "MainWindow", current: str) -> QMenu:
    menu, group = QMenu("T&heme", window), QActionGroup(window)
    for name in THEMES:
        action = menu.addAction(name.capitalize(), partial(window.theme_chosen.emit, name))
        action.setCheckable(True)
        action.setChecked(name == current)
        group.addAction(action)
    return menu


class _History(QObject):
    """Undo and redo. A text field would take their keys for a history of its own."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.actions = {-1: QAction(window), 1: QAction(window)}
        redo = [
            *QKeySequence.keyBindings(_KEYS.Redo),
            *map(QKeySequence, ("Ctrl+Shift+Z", "Ctrl+Y")),
        ]
        self.actions[-1].setShortcuts(_KEYS.Undo)
        self.actions[1].setShortcuts(list({keys.toString(): keys for keys in redo}.values()))
        for direction, action in self.actions.items():
            action.triggered.connect(lambda _, direction=direction: window.step(direction))
        window.workspace.edited.connect(self._label)
        window.banner.job_ended.connect(self._label)
        self._label()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._watch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        pressed = QKeySequence(event.keyCombination())
        return any(pressed in action.shortcuts() for action in self.actions.values())

    def _watch(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new and new.window() is self._window and not _is_scratch(new):
            new.installEventFilter(self)

    def _label(self, *_: object) -> None:
        for direction, verb in ((-1, "&Undo"), (1, "&Redo")):
            step = self._window.workspace.edits.next_step(direction)
            self.actions[direction].setText(f"{verb} {literal(step.label[:40])}" if step else verb)
            self.actions[direction].setEnabled(step is not None)


def _is_scratch(widget: QWidget | None) -> bool:
    """Whether what is typed there goes into no file of the project."""
    return widget is not None and bool(
        widget.property("scratch") or _is_scratch(widget.parentWidget())
    )
