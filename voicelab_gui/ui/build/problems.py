"""Every problem in the project. Choosing one goes to its field."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from voicelab_gui.core.files import relative_path
from voicelab_gui.ui.build.workspace import Workspace
from voicelab_gui.ui.theme import status_icon
from voicelab_gui.ui.widgets import column, label

_MOST_SHOWN = 200


class ProblemsPane(QFrame):
    chosen = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.heading = label("Checking…", "hint")
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setAccessibleName("Problems")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedHeight(78)
        self.list.hide()
        self.list.itemClicked.connect(self._announce)
        self.list.itemActivated.connect(self._announce)
        self.setLayout(column(self.heading, self.list, margin=8, spacing=4))
        workspace.checked.connect(self._refresh)

    def _announce(self, item: QListWidgetItem) -> None:
        self.chosen.emit(self._workspace.problems[self.list.row(item)])

    def _refresh(self) -> None:
        problems = self._workspace.problems
        self.heading.setText(f"Problems ({len(problems)})" if problems else "No problems")
        self.list.clear()
        self.list.setVisible(bool(problems))
        for problem in problems[:_MOST_SHOWN]:
            where = relative_path(problem.file, self._workspace.folder)
            image = status_icon("fail" if problem.severity == "error" else "error")
            steps = (f"#{key + 1}" if isinstance(key, int) else key for key in problem.place)
            self.list.addItem(
                QListWidgetItem(image, f"{' › '.join([where, *steps])}:  {problem.advice}")
            )
