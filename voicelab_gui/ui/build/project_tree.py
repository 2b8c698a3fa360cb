"""The project's files, grouped by kind, with a search over their names and contents."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from voicelab_gui.ui.icons import KIND_ICONS, icon, status_icon
from voicelab_gui.ui.widgets.text_fields import matches_query
from voicelab_gui.ui.workspace import Workspace

_PATH = Qt.ItemDataRole.UserRole
_LONGEST_OPEN_GROUP = 200


class ProjectTree(QTreeWidget):
    file_selected = Signal(Path)
    enter_pressed = Signal()
    delete_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self._workspace = workspace
        self._rows: dict[Path, QTreeWidgetItem] = {}
        self._groups: dict[str, QTreeWidgetItem] = {}
        self._broken: set[Path] = set()
        self._marked_unsaved: set[Path] = set()
        self._query = ""
        self.setAccessibleName("Project files")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for kind in KIND_ICONS:
            group = self._groups[kind] = QTreeWidgetItem(self)
            group.setFlags(Qt.ItemFlag.ItemIsEnabled)
            font = group.font(0)
            font.setBold(True)
            group.setFont(0, font)
            group.setExpanded(True)
            group.setHidden(True)
        self._nothing = QTreeWidgetItem(self, ["No file has those words."])
        self._nothing.setFlags(Qt.ItemFlag.NoItemFlags)
        self._nothing.setHidden(True)
        self.currentItemChanged.connect(self._announce)
        workspace.files_changed.connect(self._rebuild)
        workspace.edited.connect(lambda paths, source: self._label(paths))
        workspace.saved.connect(lambda: self._label(list(self._marked_unsaved)))
        workspace.validated.connect(self._mark_broken)

    def select(self, path: Path) -> None:
        if path in self._rows:
            self.setCurrentItem(self._rows[path])

    @property
    def visible_paths(self) -> list[Path]:
        return [path for path, item in self._rows.items() if not item.isHidden()]

    def search(self, query: str) -> None:
        self._query = query
        counts = dict.fromkeys(self._groups, 0)
        for path, item in self._rows.items():
            file = self._workspace.files[path]
            is_found = not query or matches_query(query, f"{file.name} {path.name} {file.text}")
            counts[file.kind] += is_found
            if item.isHidden() == is_found:
                item.setHidden(not is_found)
        self._nothing.setHidden(not query or any(counts.values()))
        for kind, group in self._groups.items():
            group.setHidden(not counts[kind])
            group.setText(0, f"{kind.capitalize()}s  {counts[kind]:,}")
            if query and counts[kind] <= _LONGEST_OPEN_GROUP:
                group.setExpanded(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if is_plain and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.enter_pressed.emit()
        elif event.key() == Qt.Key.Key_Delete and self._path_of(self.currentItem()):
            self.delete_requested.emit()
        else:
            super().keyPressEvent(event)

    def _announce(self, item: QTreeWidgetItem | None) -> None:
        if path := self._path_of(item):
            self.file_selected.emit(path)

    def _path_of(self, item: QTreeWidgetItem | None) -> Path | None:
        name = item.data(0, _PATH) if item else None
        return Path(name) if name else None

    def _rebuild(self) -> None:
        current, scrolled = self._path_of(self.currentItem()), self.verticalScrollBar().value()
        self.blockSignals(True)
        self.setCurrentItem(self._groups["suite"])
        self._rows = {}
        for kind, group in self._groups.items():
            group.takeChildren()
            files = sorted(
                self._workspace.files_of_kind(kind), key=lambda file: file.name.casefold()
            )
            items = [QTreeWidgetItem() for _ in files]
            for file, item in zip(files, items, strict=True):
                item.setData(0, _PATH, str(file.path))
                self._rows[file.path] = item
            self._label([file.path for file in files])
            group.addChildren(items)
        self.search(self._query)
        if current:
            self.select(current)
        self.verticalScrollBar().setValue(scrolled)
        self.blockSignals(False)

    def _label(self, paths: list[Path]) -> None:
        files, unsaved = self._workspace.files, self._workspace.edits.unsaved
        for path in paths:
            if (item := self._rows.get(path)) and (file := files.get(path)):
                item.setText(0, f"● {file.name}" if path in unsaved else file.name)
                is_broken = path in self._broken
                item.setIcon(0, status_icon("fail") if is_broken else icon(KIND_ICONS[file.kind]))
        self._marked_unsaved = set(unsaved)

    def _mark_broken(self) -> None:
        problems, before = self._workspace.problems, self._broken
        self._broken = {problem.file for problem in problems if problem.severity == "error"}
        self._label(list(before ^ self._broken))
