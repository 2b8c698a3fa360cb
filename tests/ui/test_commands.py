"""Tests of the command palette, the keyboard shortcuts and the accessible names of controls."""

import asyncio
import re
from collections import Counter

from PySide6.QtGui import QAccessible, QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu, QTabWidget

from tests.support.project import ROOT, scenario
from tests.support.stored import desk_run, spoken_run
from tests.support.window import controls, dialog, press, until
from voicelab_gui.ui.shell import help_dialogs
from voicelab_gui.ui.shell.command_palette import CommandPalette
from voicelab_gui.ui.shell.menu_actions import iter_menu_actions
from voicelab_gui.ui.shell.mode_stack import MODES
from voicelab_gui.ui.shell.projects import NewProjectDialog
from voicelab_gui.ui.shell.welcome_window import WelcomeWindow
from voicelab_gui.workflows.demo import prepare_demo


async def activate(window):
    window.activateWindow()
    await until(window.isActiveWindow)


async def search_palette(window, words):
    """Open the command palette, type `words` into it, and return the palette."""
    await activate(window)
    press(window, "Ctrl+K")
    palette = await dialog(window, CommandPalette)
    QTest.keyClicks(palette.search, words)
    return palette


def titles(palette):
    return [match.title for match in palette.matches]


def test_the_palette_finds_a_scenario_a_run_and_a_command(in_window, project):
    project.file("a.json", "scenario", **scenario("A greeting"))
    wanted = project.file("b.json", "scenario", **scenario("Reclamação <b>"))
    run = spoken_run(project)

    async def steps(window):
        palette = await search_palette(window, "spoken")
        await until(lambda: titles(palette) == ["Spoken"], 10)
        press(palette.search, "Return")
        page = await until(
            lambda: window.modes.current_name == "results" and window.results.run_page
        )
        assert page.run.path == run.path

        palette = await search_palette(window, "reclamacao")
        assert titles(palette) == ["Reclamação <b>"]
        press(palette.search, "Return")
        await until(lambda: window.build.isVisible() and window.build.document.path == wanted, 10)

        palette = await search_palette(window, "undo")  # There is nothing to undo.
        press(palette.search, "Return")
        assert (palette.isVisible(), palette.note.text()) == (True, "No matches.")
        press(palette.search, "Escape")

        palette = await search_palette(window, "file")
        while palette.selected_item.title != "Duplicate file":
            press(palette.search, "Down")
        press(palette.search, "Return")
        await until(lambda: len(window.workspace.files) == 3, 10)

    in_window(steps)


def test_standard_shortcuts_have_their_usual_effect(in_window, project):
    project.suite()

    async def steps(window):
        await activate(window)
        press(window, "Ctrl+\\")
        assert not window.build.tree.isVisible()
        press(window, "Ctrl+F")
        assert window.build.tree.isVisible()
        QTest.keyClicks(window.focusWidget(), "zzz")
        assert not window.build.tree.visible_paths
        press(window.focusWidget(), "Escape")
        assert window.build.tree.visible_paths
        press(window.focusWidget(), "Ctrl+E")
        assert window.settings.keys.isVisible()
        press(window, "Ctrl+W")
        await until(lambda: window.is_closed, 10)
        assert window.next_window.project is None

    in_window(steps)


def test_the_manual_lists_exactly_the_keys_of_the_menus_and_views(in_window):
    async def steps(window):
        rows = [
            f"| {group} | "
            + "; ".join(f"{action} `{keys}`" for action, keys in shortcuts.items())
            + " |"
            for group, shortcuts in help_dialogs.collect_shortcuts(window).items()
        ]
        page = (ROOT / "docs/window.md").read_text("utf-8")
        listed = [line for line in page.split("## Keys")[1].splitlines() if line.endswith("` |")]
        assert listed == rows, "docs/window.md should say:\n" + "\n".join(rows)

    in_window(steps)


def find_unnamed_controls(page):
    """Describe each control of `page` that has no name for a screen reader to speak."""

    def name(widget):
        if widget.accessibleName():
            return widget.accessibleName()
        # Qt gives a combo box's choice as its name, which does not say what is being chosen.
        spoken = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        return "" if widget.inherits("QComboBox") else spoken

    return {f"{type(w).__name__} in {type(page).__name__}" for w in controls(page) if not name(w)}


async def iter_pages(part):
    """Yield `part`, and then show and yield each of its tabs, including nested tabs."""
    await asyncio.sleep(0.02)
    yield part
    if tabs := next((child for child in part.findChildren(QTabWidget) if child.isVisible()), None):
        for number in range(tabs.count()):
            tabs.setCurrentIndex(number)
            async for page in iter_pages(tabs.currentWidget()):
                yield page


def test_in_every_view_each_control_has_a_name_and_no_key_does_two_things(in_window, project):
    prepare_demo(project.folder)
    desk_run(project, "pears", lines=("apples", "pears"))
    run = spoken_run(project)

    async def steps(window):
        window.show_mode("results")
        await window.results.refresh()
        await window.results.show_call(run.path, "call-1")
        missing, visited = find_unnamed_controls(window), set()
        for mode in MODES:
            window.show_mode(mode)
            async for page in iter_pages(window.modes.current_mode):
                missing |= find_unnamed_controls(page)
                visited |= controls(page)
        for other in (
            WelcomeWindow(),
            CommandPalette(window),
            NewProjectDialog(window, "A"),
            help_dialogs.ShortcutsDialog(window),
            help_dialogs.LogDialog(window),
        ):
            other.show()
            missing |= find_unnamed_controls(other)
            other.close()
            other.deleteLater()
        assert len(visited) > 100
        assert missing == set()

        in_menus = Counter(
            keys.toString()
            for _, action in iter_menu_actions(window.menuBar())
            for keys in action.shortcuts()
        )
        assert [keys for keys, uses in in_menus.items() if uses > 1] == []
        in_views = {shortcut.key().toString() for shortcut in window.findChildren(QShortcut)}
        assert in_views & in_menus.keys() == set()
        listed = {keys for view in help_dialogs.VIEW_SHORTCUTS.values() for keys in view.values()}
        # Down moves from a search box to its results, and is not listed.
        assert in_views - listed <= {"Down"}
        for menu in (window.menuBar(), *window.menuBar().findChildren(QMenu)):
            mnemonics = re.findall(
                r"&(\w)", " ".join(action.text() for action in menu.actions()).lower()
            )
            assert len(mnemonics) == len(set(mnemonics)), mnemonics

    in_window(steps)
