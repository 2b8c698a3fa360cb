"""The tree of project files in Build mode's sidebar."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from voicelab_gui.ui.icons import KIND_ICONS, icon, status_icon
from voicelab_gui.ui.widgets.text_fields import matches_query
from voicelab_gui.ui.workspace import Workspace

_PATH_ROLE = Qt.ItemDataRole.UserRole
_MAX_MATCHES_TO_EXPAND = 200


class ProjectTree(QTreeWidget):
    """A searchable tree of the project's files, grouped by kind."""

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
        self._paths_with_errors: set[Path] = set()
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
        self._no_match_item = QTreeWidgetItem(self, ["No matching files"])
        self._no_match_item.setFlags(Qt.ItemFlag.NoItemFlags)
        self._no_match_item.setHidden(True)
        self.currentItemChanged.connect(self._emit_file_selected)
        workspace.files_changed.connect(self._rebuild)
        workspace.edited.connect(lambda paths, source: self._update_rows(paths))
        workspace.saved.connect(lambda: self._update_rows(list(self._marked_unsaved)))
        workspace.validated.connect(self._mark_errors)

    def select(self, path: Path) -> None:
        if path in self._rows:
            self.setCurrentItem(self._rows[path])

    @property
    def visible_paths(self) -> list[Path]:
        return [path for path, item in self._rows.items() if not item.isHidden()]

    def search(self, query: str) -> None:
        """Show only the files whose name or contents match `query`. An empty query shows all."""
        self._query = query
        counts = dict.fromkeys(self._groups, 0)
        for path, item in self._rows.items():
            file = self._workspace.files[path]
            is_match = not query or matches_query(query, f"{file.name} {path.name} {file.text}")
            if is_match:
                counts[file.kind] += 1
            if item.isHidden() == is_match:
                item.setHidden(not is_match)
        self._no_match_item.setHidden(not query or any(counts.values()))
        for kind, group in self._groups.items():
            group.setHidden(not counts[kind])
            group.setText(0, f"{kind.capitalize()}s  {counts[kind]:,}")
            if query and counts[kind] <= _MAX_MATCHES_TO_EXPAND:
                group.setExpanded(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        has_no_modifiers = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if has_no_modifiers and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.enter_pressed.emit()
        elif event.key() == Qt.Key.Key_Delete and self._get_path(self.currentItem()):
            self.delete_requested.emit()
        else:
            super().keyPressEvent(event)

    def _emit_file_selected(self, item: QTreeWidgetItem | None) -> None:
        if path := self._get_path(item):
            self.file_selected.emit(path)

    def _get_path(self, item: QTreeWidgetItem | None) -> Path | None:
        name = item.data(0, _PATH_ROLE) if item else None
        return Path(name) if name else None

    def _rebuild(self) -> None:
        current = self._get_path(self.currentItem())
        scroll_position = self.verticalScrollBar().value()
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
                item.setData(0, _PATH_ROLE, str(file.path))
                self._rows[file.path] = item
            self._update_rows([file.path for file in files])
            group.addChildren(items)
        self.search(self._query)
        if current:
            self.select(current)
        self.verticalScrollBar().setValue(scroll_position)
        self.blockSignals(False)

    def _update_rows(self, paths: list[Path]) -> None:
        """Update the name, unsaved marker and icon in the row of each given file."""
        files = self._workspace.files
        unsaved = self._workspace.edits.unsaved
        for path in paths:
            if (item := self._rows.get(path)) and (file := files.get(path)):
                item.setText(0, f"● {file.name}" if path in unsaved else file.name)
                has_errors = path in self._paths_with_errors
                item.setIcon(0, status_icon("fail") if has_errors else icon(KIND_ICONS[file.kind]))
        self._marked_unsaved = set(unsaved)

    def _mark_errors(self) -> None:
        problems = self._workspace.problems
        before = self._paths_with_errors
        self._paths_with_errors = {
            problem.file for problem in problems if problem.severity == "error"
        }
        self._update_rows(list(before ^ self._paths_with_errors))
