"""Every problem in the project. Choosing one goes to its field."""

from collections import Counter
from pathlib import Path

from PySide6.QtCore import QItemSelectionModel, QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.icons import status_icon
from voicelab_gui.ui.widgets.basic import column, label
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import relative_path
from voicelab_gui.util.text import format_count

_MOST_SHOWN = 200
_MOST_IN_VIEW = 4
_ROW_HEIGHT = 24


class ProblemsPane(QFrame):
    problem_selected = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._first: Path | None = None
        self._listed: list[Problem] | None = None
        self.heading = label("Checking…", "hint")
        self.list = QListWidget()
        self.list.setIconSize(QSize(16, 16))
        self.list.setWordWrap(True)
        self.list.setAccessibleName("Problems")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.hide()
        self.list.itemClicked.connect(self._announce)
        self.list.itemActivated.connect(self._announce)
        self.setLayout(column(self.heading, self.list, margin=8, spacing=4))
        workspace.validated.connect(self._refresh)

    def _announce(self, item: QListWidgetItem) -> None:
        self.problem_selected.emit((self._listed or [])[self.list.row(item)])

    def prioritise_file(self, path: Path) -> None:
        """Not while the user is working down the list."""
        if path != self._first and not self.list.hasFocus():
            self._first = path
            if self._listed:
                self._refresh()

    def _refresh(self) -> None:
        # Errors first, so that no number of warnings can hide one; then the open file's.
        problems = sorted(
            self._workspace.problems, key=lambda p: (p.severity, p.file != self._first)
        )
        self._listed = problems
        counts = Counter(problem.severity for problem in problems)
        found = ", ".join(format_count(number, severity) for severity, number in counts.items())
        self.heading.setText(found or "No problems")
        row = self.list.currentRow()
        self.list.clear()
        self.list.setVisible(bool(problems))
        self.list.setFixedHeight(min(len(problems) + 1, _MOST_IN_VIEW) * _ROW_HEIGHT)
        for problem in problems[:_MOST_SHOWN]:
            file = self._workspace.files.get(problem.file)
            where = file.name if file else relative_path(problem.file, self._workspace.folder)
            image = status_icon("fail" if problem.severity == "error" else "error")
            steps = (f"#{key + 1}" if isinstance(key, int) else key for key in problem.place)
            where += "" if problem.place else f", line {problem.line}"
            self.list.addItem(
                QListWidgetItem(
                    image, f"{' › '.join([where, *steps])}:  {problem.message_with_fix}"
                )
            )
        self.list.setCurrentRow(
            max(0, min(row, self.list.count() - 1)), QItemSelectionModel.SelectionFlag.NoUpdate
        )
