"""A dialog for choosing files of one kind, such as personas, from the project or the library."""

from collections.abc import Collection
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QWidget

from voicelab_gui.ui.icons import KIND_ICONS, icon
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import label
from voicelab_gui.ui.widgets.text_fields import matches_query, search_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import relative_path
from voicelab_gui.workflows.library import LIBRARY_FOLDER, list_library_files, plan_library_copy

_PATH_ROLE = Qt.ItemDataRole.UserRole


class FilePickerDialog(dialogs.Dialog):
    """A dialog with a searchable list of files, from which the user chooses one or several."""

    def __init__(self, parent: QWidget, title: str, *, multiple: bool) -> None:
        super().__init__(parent, title, "Add" if multiple else "Choose", (680, 520))
        self.search = search_field("Search")
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setProperty("role", "field")
        self.list.setAccessibleName(title)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if multiple:
            self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        advice = (
            "Files with a bookshelf icon come with Voice Lab. Choosing one copies it into your "
            "project."
        )
        if multiple:
            advice += " Hold Ctrl or Shift to select several files."
        self.set_content(self.search, self.list, label(advice, "muted", wrap=True))
        self.ok_button.setEnabled(False)
        self.search.textChanged.connect(self._filter)
        self.list.itemActivated.connect(self.accept)
        self.list.itemSelectionChanged.connect(
            lambda: self.ok_button.setEnabled(bool(self.selected_paths))
        )
        down = QShortcut(QKeySequence(Qt.Key.Key_Down), self.search, self.list.setFocus)
        down.setContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def selected_paths(self) -> list[Path]:
        items = sorted(self.list.selectedItems(), key=self.list.row)
        return [Path(item.data(_PATH_ROLE)) for item in items if not item.isHidden()]

    def add_file(self, path: Path, name: str, description: str, icon_name: str) -> None:
        item = QListWidgetItem(icon(icon_name), f"{name}\n{description}", self.list)
        item.setData(_PATH_ROLE, str(path))

    def _filter(self, query: str) -> None:
        items = [self.list.item(row) for row in range(self.list.count())]
        for item in items:
            item.setHidden(not matches_query(query, item.text()))
        self.list.clearSelection()
        if first := next((item for item in items if not item.isHidden()), None):
            self.list.setCurrentItem(first)


async def pick_files(
    parent: QWidget,
    workspace: Workspace,
    kind: str,
    *,
    multiple: bool = True,
    exclude: Collection[Path] = (),
) -> list[Path]:
    """Ask the user to choose files of one kind, such as personas, and return their project paths.

    The dialog also offers Voice Lab's library of ready-made files, and copies a chosen library file
    into the project. Project files in `exclude` are not offered. The list is empty if the user
    cancels.
    """
    article = "an" if kind[0] in "aeiou" else "a"
    title = f"Choose {kind}s" if multiple else f"Choose {article} {kind}"
    picker = FilePickerDialog(parent.window(), title, multiple=multiple)
    for file in workspace.files_of_kind(kind):
        if file.path not in exclude:
            location = relative_path(file.path, workspace.folder)
            picker.add_file(file.path, file.name, location, KIND_ICONS[kind])
    for entry in list_library_files(kind):
        picker.add_file(entry.path, entry.name, entry.description, "bookshelf")
    if not await dialogs.run_dialog(picker):
        return []
    library_paths = [
        path
        for path in picker.selected_paths
        if path.is_relative_to(LIBRARY_FOLDER) and path not in workspace.files
    ]
    copy_paths, texts = plan_library_copy(library_paths, workspace.folder, workspace.edits.text)
    workspace.apply_edit("copying from the library", texts)
    copies = dict(zip(library_paths, copy_paths, strict=True))
    return [copies.get(path, path) for path in picker.selected_paths]
