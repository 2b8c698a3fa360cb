"""The project's files, grouped by kind."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from voicelab_gui.ui.build.workspace import Workspace
from voicelab_gui.ui.theme import icon, status_icon

KIND_ICONS = {
    "suite": "playlist-check",
    "scenario": "script-text-outline",
    "agent": "robot-outline",
    "persona": "account-outline",
    "tool": "wrench-outline",
    "metric": "checkbox-marked-circle-outline",
}


class ProjectTree(QTreeWidget):
    chosen = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._rows: dict[Path, QTreeWidgetItem] = {}
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setAccessibleName("Project files")
        self.currentItemChanged.connect(self._announce)
        workspace.files_changed.connect(self._rebuild)
        workspace.edited.connect(self._mark)
        workspace.checked.connect(self._mark)

    def select(self, path: Path) -> None:
        if path in self._rows:
            self.setCurrentItem(self._rows[path])

    def _announce(self, item: QTreeWidgetItem | None) -> None:
        if path := self._path_of(item):
            self.chosen.emit(path)

    def _path_of(self, item: QTreeWidgetItem | None) -> Path | None:
        name = item.data(0, Qt.ItemDataRole.UserRole) if item else None
        return Path(name) if name else None

    def _rebuild(self) -> None:
        current = self._path_of(self.currentItem())
        self.blockSignals(True)
        self.clear()
        self._rows = {}
        for kind in KIND_ICONS:
            if not (files := self._workspace.of_kind(kind)):
                continue
            group = QTreeWidgetItem(self, [f"{kind.capitalize()}s"])
            group.setFlags(Qt.ItemFlag.ItemIsEnabled)
            font = group.font(0)
            font.setBold(True)
            group.setFont(0, font)
            group.setExpanded(True)
            for file in files:
                self._rows[file.path] = QTreeWidgetItem(group)
                self._rows[file.path].setData(0, Qt.ItemDataRole.UserRole, str(file.path))
        if current:
            self.select(current)
        self.blockSignals(False)
        self._mark()

    def _mark(self) -> None:
        workspace = self._workspace
        unsaved = {draft.path for draft in workspace.unsaved}
        broken = {problem.file for problem in workspace.problems if problem.severity == "error"}
        for file in workspace.files:
            document = workspace.documents.get(file.path)
            name = document.name if document else file.name
            item = self._rows[file.path]
            item.setText(0, f"● {name}" if file.path in unsaved else name)
            item.setIcon(
                0, status_icon("fail") if file.path in broken else icon(KIND_ICONS[file.kind])
            )
