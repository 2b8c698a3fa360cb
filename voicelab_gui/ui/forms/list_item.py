"""The widget for one item of a list: a plain value, a link to a file, or a collapsible card."""

from collections.abc import Callable
from textwrap import shorten
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from voicelab_gui.ui.forms.base import Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.value_editors import format_field_value
from voicelab_gui.ui.icons import KIND_ICONS
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    CollapsibleSection,
    ElidedLabel,
    column,
    frame,
    icon_button,
    link_button,
    row,
    with_menu,
)
from voicelab_gui.util.text import format_duration

_MAX_SUMMARY_MS = 1e12

ListItemCommand = tuple[str, str, Callable[[], object]]
"""The title, keyboard shortcut and handler of a command in a list item's menu."""


class FileLink(Editor):
    """Shows a reference to a file as a link that opens the file."""

    def __init__(self, value: str, context: EditorContext) -> None:
        super().__init__(value)
        path = context.resolve_reference(value)
        file = context.workspace.files.get(path)
        image = KIND_ICONS[file.kind] if file else "file-outline"
        self.field = link_button(
            (file.name if file else value)[:80], lambda: context.open_file(path), image
        )
        self.field.setToolTip("Open this file")
        path_label = ElidedLabel(value if file else "", "muted")
        self.setLayout(row(self.field, path_label, STRETCH))
        self.setFocusProxy(self.field)


def format_item_title(value: dict[str, Any]) -> str:
    """Return the heading to show for a list item while it is collapsed, such as its name."""
    for key in ("name", "tool", "model", "text"):
        if value.get(key):
            return str(value[key])[:70]
    when = value.get("when")
    pairs = (f"{key} is {item}" for key, item in (when.items() if isinstance(when, dict) else ()))
    return f"When {text}"[:70] if (text := ", ".join(pairs)) else "New item"


def format_item_summary(value: dict[str, Any]) -> str:
    """Return a short summary of a list item, shown next to its heading while it is collapsed."""
    if "max_ms" in value:
        limit_ms = value["max_ms"]
        # The file may be unfinished, so the limit can be any value.
        is_duration = isinstance(limit_ms, int | float) and abs(limit_ms) < _MAX_SUMMARY_MS
        summary = format_duration(limit_ms / 1000, exact=True) if is_duration else str(limit_ms)
    else:
        keys = ("text", "tool", "criterion", "description", "prompt", "error", "returns")
        title = format_item_title(value)
        settings = (value[key] for key in keys if value.get(key) and value[key] != title)
        summary = format_field_value(next(settings, ""))
    prefix = "Must not happen: " if value.get("never") else ""
    return prefix + shorten(summary[:400], 80, placeholder="…")


class ListItem(QWidget):
    """One item of a list, with a menu of commands and a button that removes the item.

    `make` is a function that creates the item's editor. `card` is the item's value, if the item
    should start as a collapsed summary. In that case, `make` is called only when it is expanded.
    """

    def __init__(
        self,
        make: Callable[[], Editor],
        card: dict[str, Any] | None,
        commands: list[ListItemCommand],
        remove: Callable[[], object],
    ) -> None:
        super().__init__()
        self._make_editor = make
        self._container: FieldContainer | None = None
        menu = QMenu(self)
        for title, keys, command in commands:
            menu.addAction(f"{title}\t{keys}", command)
        self.commands = {keys: command for _, keys, command in commands}
        self.menu_button = with_menu(
            icon_button("dots-vertical", "Move or duplicate this item", None), menu
        )
        controls = (self.menu_button, icon_button("close", "Remove", remove))
        self.section = (
            None
            if card is None
            else CollapsibleSection(
                format_item_title(card), self._build_container, format_item_summary(card), controls
            )
        )
        if self.section:
            self.setLayout(column(frame(column(self.section, margin=6), "card")))
            self.setFocusProxy(self.section)
            return
        layout = row(self._build_container(), spacing=0)
        layout.setStretch(0, 1)
        for control in controls:
            layout.addWidget(control, alignment=Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self.setFocusProxy(self.open_container())

    def open_container(self) -> FieldContainer:
        """Expand this list item, and return the widget that holds its input fields."""
        if self.section:
            self.section.expand()
        assert self._container
        return self._container

    def _build_container(self) -> FieldContainer:
        self._container = FieldContainer(self._make_editor())
        return self._container
