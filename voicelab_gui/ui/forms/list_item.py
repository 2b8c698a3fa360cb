"""One entry of a list: a line, a file that is named, or an object in a card that folds."""

from collections.abc import Callable
from textwrap import shorten
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from voicelab_gui.ui.forms.base import Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.value_editors import format_field_value
from voicelab_gui.ui.theme import KIND_ICONS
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

ListItemCommand = tuple[str, str, Callable[[], object]]
"""Its title, its keys and what it does."""


class FileLink(Editor):
    def __init__(self, value: str, context: EditorContext) -> None:
        super().__init__(value)
        path = context.resolve_reference(value)
        file = context.workspace.files.get(path)
        image = KIND_ICONS[file.kind] if file else "file-outline"
        self.field = link_button(
            (file.name if file else value)[:80], lambda: context.open_file(path), image
        )
        self.field.setToolTip("Open this file")
        where = ElidedLabel(value if file else "", "muted")
        self.setLayout(row(self.field, where, STRETCH))
        self.setFocusProxy(self.field)


def format_item_title(value: dict[str, Any]) -> str:
    """Enough to know a folded object by."""
    for key in ("name", "tool", "model", "text"):
        if value.get(key):
            return str(value[key])[:70]
    when = value.get("when")
    pairs = (f"{key} is {item}" for key, item in (when.items() if isinstance(when, dict) else ()))
    return f"When {text}"[:70] if (text := ", ".join(pairs)) else "New"


def format_item_summary(value: dict[str, Any]) -> str:
    """What a folded object mostly says, beyond its caption."""
    keys = ("text", "tool", "criterion", "description", "prompt", "error", "returns")
    found = (
        value[key] for key in keys if value.get(key) and value[key] != format_item_title(value)
    )
    gist = f"{value['max_ms']} ms" if "max_ms" in value else format_field_value(next(found, ""))
    return ("Never: " if value.get("never") else "") + shorten(gist[:400], 80, placeholder="…")


class ListItem(QWidget):
    def __init__(
        self,
        make: Callable[[], Editor],
        card: dict[str, Any] | None,
        commands: list[ListItemCommand],
        remove: Callable[[], object],
    ) -> None:
        """With an object for a `card`, its editor is not made until it is opened."""
        super().__init__()
        self._make = make
        self._slot: FieldContainer | None = None
        menu = QMenu(self)
        for title, keys, command in commands:
            menu.addAction(f"{title}\t{keys}", command)
        self.commands = {keys: command for _, keys, command in commands}
        self.menu_button = with_menu(icon_button("dots-vertical", "Move or duplicate", None), menu)
        controls = (self.menu_button, icon_button("close", "Remove", remove))
        self.section = (
            None
            if card is None
            else CollapsibleSection(
                format_item_title(card), self._build, format_item_summary(card), controls
            )
        )
        if self.section:
            self.setLayout(column(frame(column(self.section, margin=6), "card")))
            self.setFocusProxy(self.section)
            return
        layout = row(self._build(), spacing=0)
        layout.setStretch(0, 1)
        for control in controls:
            layout.addWidget(control, alignment=Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self.setFocusProxy(self.open_container())

    def open_container(self) -> FieldContainer:
        if self.section:
            self.section.expand()
        assert self._slot
        return self._slot

    def _build(self) -> FieldContainer:
        self._slot = FieldContainer(self._make())
        return self._slot
