"""The one table of commands. The menus, their keys, the palette and the key list come from it."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from voicelab_gui.ui.shell import help_dialogs, layout, projects
from voicelab_gui.ui.shell.base_window import BaseWindow, WindowRequest
from voicelab_gui.ui.shell.command_palette import show_palette, show_project_palette
from voicelab_gui.ui.shell.menu_actions import MenuEntry, fill_menus
from voicelab_gui.ui.theme import THEMES, apply_theme, current_theme
from voicelab_gui.ui.widgets.basic import escape_ampersands
from voicelab_gui.ui.window_state import load_window_state, update_window_state

if TYPE_CHECKING:
    from voicelab_gui.ui.shell.main_window import MainWindow


from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from voicelab_gui.ui.shell.menu_actions import to_key_sequences

if TYPE_CHECKING:
    from voicelab_gui.ui.shell.main_window import MainWindow

_KEYS = QKeySequence.StandardKey


class UndoRedoActions(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.actions = {-1: QAction(window), 1: QAction(window)}
        self.actions[-1].setShortcuts(_KEYS.Undo)
        self.actions[1].setShortcuts(to_key_sequences("Ctrl+Shift+Z", "Ctrl+Y", _KEYS.Redo))
        for direction, action in self.actions.items():
            action.triggered.connect(lambda _, direction=direction: window.undo_or_redo(direction))
        window.workspace.edited.connect(self._label)
        window.banner.job_ended.connect(self._label)
        window.modes.currentChanged.connect(self._label)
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
        in_table = self._window.mode_bar.current == "intents"  # It has a history of its own.
        for direction, verb in ((-1, "&Undo"), (1, "&Redo")):
            step = None if in_table else self._window.workspace.edits.peek_undo_or_redo(direction)
            self.actions[direction].setText(
                f"{verb} {escape_ampersands(step.label[:40])}" if step else verb
            )
            self.actions[direction].setEnabled(direction < 0 if in_table else step is not None)


def _is_scratch(widget: QWidget | None) -> bool:
    """Whether what is typed there goes into no file of the project."""
    return widget is not None and bool(
        widget.property("scratch") or _is_scratch(widget.parentWidget())
    )


_PALETTE = "Command &palette…", ["Ctrl+K", "Ctrl+Shift+P"]


def add_project_menus(window: "MainWindow") -> None:
    build, launcher, start = window.build, window.launcher, window.banner.make_job_callback
    close = partial(window.close_and_open, WindowRequest(None))
    play_caller = partial(launcher.try_scenario, by_hand=True)
    table: dict[str, list[MenuEntry]] = {
        "&File": [
            build.new_menu,
            *_projects(window),
            ("Open &run…", [], start(window.open_run)),
            None,
            ("&Save all", [_KEYS.Save], start(build.save_all)),
            None,
            ("&Import a file…", ["Ctrl+I"], start(build.commands.choose_and_import)),
            (
                "Import a &folder…",
                [],
                start(partial(build.commands.choose_and_import, folder=True)),
            ),
            ("&Export…", ["Ctrl+Shift+E"], start(launcher.export)),
            None,
            ("&Close project", ["Ctrl+W", _KEYS.Close], start(close)),
            _quit(window),
        ],
        "&Edit": [
            *UndoRedoActions(window).actions.values(),
            None,
            ("&Find", [_KEYS.Find], partial(layout.focus_on_search, window)),
            ("&Search the project", ["Ctrl+Shift+F"], partial(window.focus_on, build.search)),
            None,
            *build.file_actions,
            None,
            ("&Keys for providers", ["Ctrl+E"], window.show_api_keys),
        ],
        "&Run": [
            ("&Run or stop the suite", ["Ctrl+Return", "Ctrl+Enter"], start(window.run_or_stop)),
            ("&Try this scenario", ["Ctrl+T"], start(launcher.try_scenario)),
            ("&Play this scenario's caller", ["Ctrl+Shift+T"], start(play_caller)),
            ("&Call it yourself", ["Ctrl+Shift+M"], start(launcher.start_manual_call)),
            ("Take &over or hand back", ["Ctrl+M"], launcher.take_over_or_hand_back),
            None,
            ("Compare prompts and &models…", [], start(build.commands.compare_variants)),
        ],
        "&View": [
            (*_PALETTE, partial(show_project_palette, window)),
            None,
            *window.mode_bar.actions(),
            None,
            ("&Form or text", ["Ctrl+J"], build.document.toggle_tab),
            ("Project &tree", ["Alt+0"], partial(window.focus_on, build.tree)),
            ("Pr&oblems", ["Alt+1"], partial(window.focus_on, build.problems.list)),
            ("Show or hide the &sidebar", ["Ctrl+\\"], partial(layout.toggle_sidebar, window)),
            None,
            *_looks(window),
        ],
        "&Help": _help(window),
    }
    fill_menus(window.menuBar(), table)


def add_welcome_menus(window: BaseWindow) -> None:
    table: dict[str, list[MenuEntry]] = {
        "&File": [*_projects(window), None, _quit(window)],
        "&View": [(*_PALETTE, partial(show_palette, window)), None, *_looks(window)],
        "&Help": _help(window),
    }
    fill_menus(window.menuBar(), table)


def _projects(window: BaseWindow) -> list[MenuEntry]:
    start = window.banner.make_job_callback
    return [
        ("New &project…", ["Ctrl+Shift+N"], start(partial(projects.new_project, window))),
        ("&Open project…", [_KEYS.Open], start(partial(projects.open_project, window))),
        _recent(window),
    ]


def _quit(window: BaseWindow) -> MenuEntry:
    return "&Quit", ["Ctrl+Q", _KEYS.Quit], window.close


def _looks(window: BaseWindow) -> list[MenuEntry]:
    return [
        _themes(window),
        ("F&ull screen", [_KEYS.FullScreen, "F11"], partial(layout.toggle_full_screen, window)),
        ("&Reset the layout", [], partial(layout.reset_layout, window)),
    ]


def _help(window: BaseWindow) -> list[MenuEntry]:
    start = window.banner.make_job_callback
    return [
        (
            "&Keyboard shortcuts",
            ["F1"],
            partial(help_dialogs.show_help_dialog, help_dialogs.ShortcutsDialog, window),
        ),
        ("Try the &sample project", [], start(partial(projects.open_sample, window))),
        (
            "&Log",
            ["Ctrl+Shift+L"],
            partial(help_dialogs.show_help_dialog, help_dialogs.LogDialog, window),
        ),
        None,
        (
            "&About Voice Lab",
            [],
            partial(help_dialogs.show_help_dialog, help_dialogs.AboutDialog, window),
        ),
    ]


def _recent(window: BaseWindow) -> QMenu:
    menu = QMenu("Open recen&t", window)

    def fill() -> None:
        menu.clear()
        for folder in (
            each.folder for each in load_window_state().recent if each.folder != window.project
        ):
            title = projects.abbreviate_home(folder) + " (not found)" * (
                not projects.folder_exists(folder)
            )
            menu.addAction(
                escape_ampersands(title),
                window.banner.make_job_callback(partial(projects.open_recent, window, folder)),
            )
        if menu.isEmpty():
            menu.addAction("No other project has been opened").setEnabled(False)
        else:
            menu.addSeparator()
            menu.addAction("Clear the list", window.banner.make_job_callback(clear))

    async def clear() -> None:
        update_window_state(recent=[])

    menu.aboutToShow.connect(fill)
    return menu


def _themes(window: BaseWindow) -> QMenu:
    def choose(name: str) -> None:
        update_window_state(theme=name)
        apply_theme(name)

    menu, group = QMenu("T&heme", window), QActionGroup(window)
    for name in THEMES:
        action = group.addAction(menu.addAction(name.capitalize(), partial(choose, name)))
        action.setCheckable(True)
        action.setChecked(name == current_theme())
    return menu
