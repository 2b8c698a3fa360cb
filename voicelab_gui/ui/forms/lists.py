"""The editor for a list: add, reorder and remove."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from voicelab_gui.ui.forms.editor import ABSENT, Editor, Slot, Surroundings
from voicelab_gui.ui.forms.objects import ObjectEditor
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.forms.unions import options_of
from voicelab_gui.ui.theme import icon
from voicelab_gui.ui.widgets import STRETCH, column, discard, frame, icon_button, link, literal, row

# In a longer list each named object starts folded: easier to scan, and quicker to build.
_MOST_UNFOLDED = 4


class _Item(QWidget):
    def __init__(self, owner: "ListEditor", value: Any, *, folded: bool) -> None:
        super().__init__()
        self.value = value
        self._owner = owner
        self._slot: Slot | None = None
        self._row = row(spacing=0)
        self.setLayout(self._row)
        self._body = column()
        self._row.addLayout(self._body, 1)
        self._cover = link(str(value["name"])[:80], self.slot, "chevron-right") if folded else None
        if self._cover:
            self._body.addWidget(self._cover)
        else:
            self.slot()
        for control in (
            icon_button("arrow-up", "Move up", partial(owner.shift, self, -1)),
            icon_button("arrow-down", "Move down", partial(owner.shift, self, 1)),
            icon_button("close", "Remove", partial(owner.remove, self)),
        ):
            self._row.addWidget(control, alignment=Qt.AlignmentFlag.AlignTop)

    def slot(self) -> Slot:
        if self._slot is None:
            editor = self._owner.item_editor(self.value)
            editor.changed.connect(lambda: self._update(editor.value))
            slot = self._slot = Slot(editor)
            boxed = isinstance(editor, ObjectEditor)
            self._body.addWidget(frame(column(slot, margin=10), "card") if boxed else slot)
            if self._cover:
                self._cover.hide()
        return self._slot

    def _update(self, value: Any) -> None:
        self.value = "" if value is ABSENT else value
        self._owner.collect()


class ListEditor(Editor):
    compact = False

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self._node = node
        self._around = around
        self._items: list[_Item] = []
        self._column = column(spacing=8)
        self.add_button = link("Add", None, "plus")
        self.add_button.setAccessibleName(f"Add to {node.title}")
        self.setLayout(column(self._column, row(self.add_button, STRETCH), spacing=4))
        self.setFocusProxy(self.add_button)
        values = value if isinstance(value, list) else []
        for item in values:
            is_named = isinstance(item, dict) and "name" in item
            self._append(item, folded=is_named and len(values) > _MOST_UNFOLDED)

        variants = node.items.variants()
        if any(variant.get("x-file-kind") for variant in variants):
            menu = QMenu(self)
            menu.aboutToShow.connect(partial(self._offer, menu))
            self.add_button.setMenu(menu)
            self.add_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        else:
            self.add_button.clicked.connect(
                lambda: self.add({} if variants[0].get("properties") else "")
            )

    def item_editor(self, value: Any) -> Editor:
        return self._around.editor(self._node.items, value)

    def slot(self, key: str | int) -> Slot | None:
        return self._items[key].slot() if isinstance(key, int) and key < len(self._items) else None

    def add(self, value: Any) -> None:
        slot = self._append(value, folded=False).slot()
        self.collect()
        first = slot.find_slot(("name",))
        first.setFocus()

    def shift(self, item: _Item, step: int) -> None:
        index = self._items.index(item) + step
        if 0 <= index < len(self._items):
            self._items.remove(item)
            self._items.insert(index, item)
            self._column.removeWidget(item)
            self._column.insertWidget(index, item)
            self.collect()

    def remove(self, item: _Item) -> None:
        self._items.remove(item)
        self._column.removeWidget(item)
        self.add_button.setFocus()
        discard(item)
        self.collect()

    def collect(self) -> None:
        self.commit([item.value for item in self._items])

    def _append(self, value: Any, *, folded: bool) -> _Item:
        item = _Item(self, value, folded=folded)
        self._items.append(item)
        self._column.addWidget(item)
        return item

    def _offer(self, menu: QMenu) -> None:
        menu.clear()
        options = options_of(self._node.items, self._around)
        for option in sorted(options, key=lambda option: not option.is_file):
            if option.is_file and any(item.value == option.start for item in self._items):
                continue
            image = icon("file-outline" if option.is_file else "pencil-outline")
            menu.addAction(image, literal(option.title), partial(self.add, option.start))
