"""Defines the menu commands. The command palette and the list of shortcuts use them too."""

from functools import partial

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from voicelab_gui.ui.shell import help_dialogs, layout, projects
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.command_palette import show_palette, show_project_palette
from voicelab_gui.ui.shell.launcher import RunLauncher
from voicelab_gui.ui.shell.menu_actions import MenuEntry, fill_menus
from voicelab_gui.ui.shell.mode_bar import ModeBar
from voicelab_gui.ui.shell.mode_stack import ModeStack
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.shell.undo_actions import UndoRedoActions
from voicelab_gui.ui.shell.window_request import WindowRequest
from voicelab_gui.ui.theme import THEMES, apply_theme, current_theme
from voicelab_gui.ui.widgets.basic import escape_ampersands
from voicelab_gui.ui.window_state import load_window_state, update_window_state
from voicelab_gui.ui.workspace import Workspace

_KEYS = QKeySequence.StandardKey
_PALETTE_TITLE_AND_KEYS = "Command &palette…", ["Ctrl+K", "Ctrl+Shift+P"]


def add_project_menus(
    window: BaseWindow,
    workspace: Workspace,
    modes: ModeStack,
    mode_bar: ModeBar,
    run_bar: RunBar,
    launcher: RunLauncher,
) -> None:
    """Fill the menu bar of a project's window."""
    build = modes.build
    start = partial(window.tasks.make_callback, window)
    close = partial(window.close_and_open, WindowRequest(None))
    play_caller = partial(launcher.try_scenario, by_hand=True)
    table: dict[str, list[MenuEntry]] = {
        "&File": [
            build.new_menu,
            *_create_project_entries(window),
            ("Open &run…", [], start(modes.open_run)),
            None,
            ("&Save all", [_KEYS.Save], start(build.save_all)),
            None,
            ("&Import a file…", ["Ctrl+I"], start(build.commands.choose_and_import)),
            (
                "Import a &folder…",
                [],
                start(partial(build.commands.choose_and_import, folder=True)),
            ),
            ("&Export suite…", ["Ctrl+Shift+E"], start(launcher.export)),
            None,
            ("&Close project", ["Ctrl+W", _KEYS.Close], start(close)),
            _create_quit_entry(window),
        ],
        "&Edit": [
            *UndoRedoActions(window, workspace, modes).actions.values(),
            None,
            ("&Find", [_KEYS.Find], modes.focus_search),
            ("&Search the project", ["Ctrl+Shift+F"], partial(modes.focus_in_build, build.search)),
            None,
            *build.file_actions,
            None,
            ("API &keys", ["Ctrl+E"], modes.show_api_keys),
        ],
        "&Run": [
            ("&Run or stop the suite", ["Ctrl+Return", "Ctrl+Enter"], start(launcher.run_or_stop)),
            ("&Try this scenario", ["Ctrl+T"], start(launcher.try_scenario)),
            ("&Play this scenario's caller yourself", ["Ctrl+Shift+T"], start(play_caller)),
            ("&Call it yourself", ["Ctrl+Shift+M"], start(launcher.start_manual_call)),
            (
                "Take &over or hand back the caller's role",
                ["Ctrl+M"],
                launcher.take_over_or_hand_back,
            ),
            None,
            ("Compare prompts and &models…", [], start(build.commands.compare_variants)),
        ],
        "&View": [
            (
                *_PALETTE_TITLE_AND_KEYS,
                partial(show_project_palette, window, workspace, modes, run_bar),
            ),
            None,
            *mode_bar.actions(),
            None,
            ("Switch between &form and file text", ["Ctrl+J"], build.document.toggle_tab),
            ("Project file &tree", ["Alt+0"], partial(modes.focus_in_build, build.tree)),
            (
                "Pr&oblems in project files",
                ["Alt+1"],
                partial(modes.focus_in_build, build.problems.list),
            ),
            ("Show or hide the &sidebar", ["Ctrl+\\"], partial(layout.toggle_sidebar, window)),
            None,
            *_create_appearance_entries(window),
        ],
        "&Help": _create_help_entries(window),
    }
    fill_menus(window.menuBar(), table)


def add_welcome_menus(window: BaseWindow) -> None:
    """Fill the menu bar of the welcome page."""
    table: dict[str, list[MenuEntry]] = {
        "&File": [*_create_project_entries(window), None, _create_quit_entry(window)],
        "&View": [
            (*_PALETTE_TITLE_AND_KEYS, partial(show_palette, window)),
            None,
            *_create_appearance_entries(window),
        ],
        "&Help": _create_help_entries(window),
    }
    fill_menus(window.menuBar(), table)


def _create_project_entries(window: BaseWindow) -> list[MenuEntry]:
    start = partial(window.tasks.make_callback, window)
    return [
        ("New &project…", ["Ctrl+Shift+N"], start(partial(projects.new_project, window))),
        ("&Open project…", [_KEYS.Open], start(partial(projects.open_project, window))),
        _create_recent_menu(window),
    ]


def _create_quit_entry(window: BaseWindow) -> MenuEntry:
    return "&Quit", ["Ctrl+Q", _KEYS.Quit], window.close


def _create_appearance_entries(window: BaseWindow) -> list[MenuEntry]:
    return [
        _create_theme_menu(window),
        ("F&ull screen", [_KEYS.FullScreen, "F11"], partial(layout.toggle_full_screen, window)),
        ("&Reset the window layout", [], partial(layout.reset_layout, window)),
    ]


def _create_help_entries(window: BaseWindow) -> list[MenuEntry]:
    start = partial(window.tasks.make_callback, window)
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


def _create_recent_menu(window: BaseWindow) -> QMenu:
    menu = QMenu("Open recen&t", window)

    def fill() -> None:
        menu.clear()
        for project in load_window_state().recent:
            folder = project.folder
            if folder == window.project:
                continue
            title = projects.abbreviate_home(folder)
            if not projects.folder_exists(folder):
                title += " (not found)"
            menu.addAction(
                escape_ampersands(title),
                window.tasks.make_callback(window, partial(projects.open_recent, window, folder)),
            )
        if menu.isEmpty():
            menu.addAction("No other recent projects").setEnabled(False)
        else:
            menu.addSeparator()
            menu.addAction(
                "Clear recent projects", window.tasks.guard(lambda: update_window_state(recent=[]))
            )

    menu.aboutToShow.connect(fill)
    return menu


def _create_theme_menu(window: BaseWindow) -> QMenu:
    def choose(name: str) -> None:
        update_window_state(theme=name)
        apply_theme(name)

    menu, group = QMenu("T&heme", window), QActionGroup(window)
    for name in THEMES:
        action = group.addAction(menu.addAction(name.capitalize(), partial(choose, name)))
        action.setCheckable(True)
        action.setChecked(name == current_theme())
    return menu
