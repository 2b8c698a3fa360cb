"""Builds menus from a table of commands, and lists the actions that the menus contain."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

ShortcutKeys = str | QKeySequence.StandardKey
MenuEntry = tuple[str, Sequence[ShortcutKeys], Callable[[], object]] | QAction | QMenu | None
"""A menu entry: (title, shortcuts, callback), an action, a submenu, or None for a separator."""


def fill_menus(bar: QMenuBar, table: Mapping[str, Sequence[MenuEntry]]) -> None:
    """Add a menu to the menu bar for each title in the table, with that title's entries."""
    for title, entries in table.items():
        menu = bar.addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, QMenu):
                menu.addMenu(entry)
            elif isinstance(entry, QAction):
                menu.addAction(entry)
            else:
                text, shortcuts, callback = entry
                menu.addAction(text, callback).setShortcuts(to_key_sequences(*shortcuts))


def to_key_sequences(*keys: ShortcutKeys) -> list[QKeySequence]:
    """Convert shortcuts to key sequences, without duplicates.

    Duplicates are removed because Qt ignores a key that is bound twice.
    """
    sequences = (
        sequence
        for key in keys
        for sequence in (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        )
    )
    return list({sequence.toString(): sequence for sequence in sequences}.values())


def iter_menu_actions(
    menu: QMenuBar | QMenu, parent_titles: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], QAction]]:
    """Yield every action in a menu and its submenus, with its path, such as ("File", "Quit")."""
    for action in menu.actions():
        titles = (*parent_titles, re.sub(r"&(.)", r"\1", action.text()))
        if submenu := QMenu.menuInAction(action):
            submenu.aboutToShow.emit()  # Some submenus are filled only when this signal fires.
            yield from iter_menu_actions(submenu, titles)
        elif not action.isSeparator():
            yield titles, action


def format_shortcut(action: QAction) -> str:
    """Return an action's shortcut as this platform writes it, or an empty string if it has none."""
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
