"""The pane that lists the problems in the project's files."""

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

_MAX_PROBLEMS_LISTED = 200
_MAX_VISIBLE_ROWS = 4
_ROW_HEIGHT = 24


class ProblemsPane(QFrame):
    """A list of the problems in the project's files. Clicking a problem goes to its field."""

    problem_selected = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._priority_file: Path | None = None
        self._problems: list[Problem] | None = None
        self.heading = label("Checking the project's files…", "hint")
        self.list = QListWidget()
        self.list.setIconSize(QSize(16, 16))
        self.list.setWordWrap(True)
        self.list.setAccessibleName("Problems")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.hide()
        self.list.itemClicked.connect(self._emit_problem_selected)
        self.list.itemActivated.connect(self._emit_problem_selected)
        self.setLayout(column(self.heading, self.list, margin=8, spacing=4))
        workspace.validated.connect(self._refresh)

    def _emit_problem_selected(self, item: QListWidgetItem) -> None:
        self.problem_selected.emit((self._problems or [])[self.list.row(item)])

    def prioritise_file(self, path: Path) -> None:
        """List the problems of the file `path` above other files' problems of the same severity.

        This does nothing while the list has the focus, so that rows do not move while the user is
        choosing one.
        """
        if path != self._priority_file and not self.list.hasFocus():
            self._priority_file = path
            if self._problems:
                self._refresh()

    def _refresh(self) -> None:
        # Errors come before warnings, so that a long list of warnings cannot hide an error.
        # Within each severity, the open file's problems come first.
        problems = sorted(
            self._workspace.problems,
            key=lambda problem: (problem.severity, problem.file != self._priority_file),
        )
        self._problems = problems
        counts = Counter(problem.severity for problem in problems)
        summary = ", ".join(format_count(number, severity) for severity, number in counts.items())
        self.heading.setText(summary or "No problems")
        row = self.list.currentRow()
        self.list.clear()
        self.list.setVisible(bool(problems))
        self.list.setFixedHeight(min(len(problems) + 1, _MAX_VISIBLE_ROWS) * _ROW_HEIGHT)
        for problem in problems[:_MAX_PROBLEMS_LISTED]:
            file = self._workspace.files.get(problem.file)
            location = file.name if file else relative_path(problem.file, self._workspace.folder)
            image = status_icon("fail" if problem.severity == "error" else "error")
            steps = (f"#{key + 1}" if isinstance(key, int) else key for key in problem.place)
            if not problem.place:
                location += f", line {problem.line}"
            self.list.addItem(
                QListWidgetItem(
                    image, f"{' › '.join([location, *steps])}:  {problem.message_with_fix}"
                )
            )
        self.list.setCurrentRow(
            max(0, min(row, self.list.count() - 1)), QItemSelectionModel.SelectionFlag.NoUpdate
        )
