"""Turns a table of commands into menus, and reads them back for the palette and the key list."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

ShortcutKeys = str | QKeySequence.StandardKey
MenuEntry = tuple[str, Sequence[ShortcutKeys], Callable[[], object]] | QAction | QMenu | None
"""A title, its keys and what it does; something ready-made; or None for a line."""


def fill_menus(bar: QMenuBar, table: Mapping[str, Sequence[MenuEntry]]) -> None:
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
                menu.addAction(entry[0], entry[2]).setShortcuts(to_key_sequences(*entry[1]))


def to_key_sequences(*keys: ShortcutKeys) -> list[QKeySequence]:
    """Each only once, since Qt does nothing on a key that is bound twice."""
    found = (
        sequence
        for each in keys
        for sequence in (
            [QKeySequence(each)] if isinstance(each, str) else QKeySequence.keyBindings(each)
        )
    )
    return list({sequence.toString(): sequence for sequence in found}.values())


def iter_menu_actions(
    menu: QMenuBar | QMenu, parent_titles: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], QAction]]:
    """Each with its titles, from the top menu's down to its own."""
    for action in menu.actions():
        titles = (*parent_titles, re.sub(r"&(.)", r"\1", action.text()))
        if inner := QMenu.menuInAction(action):
            inner.aboutToShow.emit()  # Some are filled only then.
            yield from iter_menu_actions(inner, titles)
        elif not action.isSeparator():
            yield titles, action


def format_shortcut(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
