"""Choosing files of one kind, from the project or the library, by search."""

from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QWidget

from voicelab_gui.core.files import relative_path
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.fields import matches, search_field
from voicelab_gui.ui.theme import KIND_ICONS, icon
from voicelab_gui.ui.widgets import label
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.library import LIBRARY, library_copy, library_files

_PATH = Qt.ItemDataRole.UserRole


class Picker(dialogs.Dialog):
    def __init__(self, parent: QWidget, title: str, *, several: bool) -> None:
        super().__init__(parent, title, "Add" if several else "Choose", (680, 520))
        self.search = search_field("Search")
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setProperty("role", "field")
        self.list.setAccessibleName(title)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if several:
            self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        advice = "Those with a bookshelf are in the library, and are copied into the project."
        advice += " Hold Ctrl or Shift to take several." if several else ""
        self.fill(self.search, self.list, label(advice, "muted", wrap=True))
        self.ok.setEnabled(False)
        self.search.textChanged.connect(self._filter)
        self.list.itemActivated.connect(self.accept)
        self.list.itemSelectionChanged.connect(lambda: self.ok.setEnabled(bool(self.chosen)))
        down = QShortcut(QKeySequence(Qt.Key.Key_Down), self.search, self.list.setFocus)
        down.setContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def chosen(self) -> list[Path]:
        items = sorted(self.list.selectedItems(), key=self.list.row)
        return [Path(item.data(_PATH)) for item in items if not item.isHidden()]

    def offer(self, path: Path, name: str, about: str, icon_name: str) -> None:
        item = QListWidgetItem(icon(icon_name), f"{name}\n{about}", self.list)
        item.setData(_PATH, str(path))

    def _filter(self, query: str) -> None:
        items = [self.list.item(row) for row in range(self.list.count())]
        for item in items:
            item.setHidden(not matches(query, item.text()))
        self.list.clearSelection()
        if first := next((item for item in items if not item.isHidden()), None):
            self.list.setCurrentItem(first)


async def pick_files(
    parent: QWidget,
    workspace: Workspace,
    kind: str,
    *,
    several: bool = True,
    without: Collection[Path] = (),
) -> list[Path]:
    """Files of the project. Any chosen from the library have been copied into it."""
    picker = Picker(
        parent.window(), f"Choose {f'{kind}s' if several else f'a {kind}'}", several=several
    )
    for file in workspace.of_kind(kind):
        if file.path not in without:
            where = relative_path(file.path, workspace.folder)
            picker.offer(file.path, file.name, where, KIND_ICONS[kind])
    for entry in library_files(kind):
        picker.offer(entry.path, entry.name, entry.about, "bookshelf")
    if not await dialogs.answered(picker):
        return []
    borrowed = [
        path
        for path in picker.chosen
        if path.is_relative_to(LIBRARY) and path not in workspace.files
    ]
    places, texts = library_copy(borrowed, workspace.folder, workspace.edits.text)
    workspace.apply("copying from the library", texts)
    copies = dict(zip(borrowed, places, strict=True))
    return [copies.get(path, path) for path in picker.chosen]
