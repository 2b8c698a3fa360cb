"""The bar that chooses a suite, and runs or exports it."""

from collections import Counter
from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QToolBar, QWidget

from voicelab_gui.config.suite import Suite
from voicelab_gui.core.events import Mode
from voicelab_gui.ui.build.workspace import Workspace
from voicelab_gui.ui.theme import icon
from voicelab_gui.ui.widgets import Choices, button, label


class RunBar(QToolBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Run", movable=False)
        self._workspace = workspace
        self._running = False
        self.suite_picker = Choices("Suite")
        self.suite_picker.setPlaceholderText("No suites yet")
        self.suite_picker.setMinimumWidth(300)
        self.mode_picker = Choices("Mode for this run")
        self.mode_picker.setMinimumWidth(150)
        for title, mode in (("Suite's mode", None), ("As text", "text"), ("As voice", "voice")):
            self.mode_picker.addItem(title, mode)
        self.run_button = button("Run", None, "play", "primary")
        self.run_button.setFixedWidth(90)
        self.export_button = button("Export for CI", None, "export")
        self._size = label(role="hint")
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        controls = (self.suite_picker, self.mode_picker, self.run_button, self._size)
        for widget in (label(" Suite"), *controls, gap, self.export_button):
            self.addWidget(widget)
        workspace.files_changed.connect(self._list_suites)
        workspace.checked.connect(self._refresh)
        self.suite_picker.currentIndexChanged.connect(self._refresh)
        self.mode_picker.currentIndexChanged.connect(self._refresh)
        self._refresh()

    @property
    def suite(self) -> Path | None:
        chosen = self.suite_picker.currentData()
        return Path(chosen) if chosen else None

    @property
    def mode(self) -> Mode | None:
        mode: Mode | None = self.mode_picker.currentData()
        return mode

    def choose(self, suite: Path) -> None:
        if (index := self.suite_picker.findData(str(suite))) >= 0:
            self.suite_picker.setCurrentIndex(index)

    def set_running(self, running: bool) -> None:
        self._running = running
        self.run_button.setText("Stop" if running else "Run")
        self.run_button.setIcon(icon("stop" if running else "play", "#ffffff"))
        self._refresh()

    def _list_suites(self) -> None:
        chosen = self.suite
        self.suite_picker.clear()
        suites = self._workspace.of_kind("suite")
        names = Counter(file.name for file in suites)
        for file in suites:
            title = file.name if names[file.name] == 1 else f"{file.name} ({file.path.name})"
            self.suite_picker.addItem(title, str(file.path))
        self.suite_picker.setCurrentIndex(max(0, self.suite_picker.findData(str(chosen))))

    def _refresh(self) -> None:
        self.run_button.setEnabled(self._running or self.suite is not None)
        self.export_button.setEnabled(self.suite is not None)
        suite = self._workspace.documents.get(self.suite) if self.suite else None
        if isinstance(suite, Suite):
            plural = "" if suite.call_count == 1 else "s"
            self._size.setText(f"{suite.call_count:,} {self.mode or suite.mode} call{plural}")
        else:
            self._size.clear()
