"""The run bar, which selects a suite, shows its size and cost, and runs or exports it."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QFrame

from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.planning.overrides import apply_options
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.ui.editors.suite_size import SuiteSizeLabel
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.live.run_model import RunModel
from voicelab_gui.ui.widgets.basic import ComboBox, button, label, row, with_role
from voicelab_gui.ui.workspace import Workspace


class RunBar(QFrame):
    """The toolbar at the top of the window, for choosing a suite and running or exporting it."""

    def __init__(self, workspace: Workspace, run_model: RunModel) -> None:
        super().__init__()
        self._workspace = workspace
        self._run_model = run_model
        self._planned: tuple[object, RunRequest | None, Suite | None] = (None, None, None)
        """A cache of the suite, the request, and the suite with the request's options applied."""
        self.suite_picker = ComboBox("Suite")
        self.suite_picker.setPlaceholderText("No suites yet")
        self.suite_picker.setMinimumWidth(220)
        self.tag_picker = ComboBox("Run only the scenarios with this tag")
        self.tag_picker.setMinimumWidth(140)
        self.tag_picker.hide()
        self.mode_picker = ComboBox("Run as text calls or voice calls")
        self.mode_picker.setMinimumWidth(140)
        for title, mode in (
            ("As in the suite", None),
            ("As text", "text"),
            ("As voice", "voice"),
        ):
            self.mode_picker.addItem(title, mode)
        self.cluster_picker = ComboBox("Where to run the calls")
        self.cluster_picker.setMinimumWidth(140)
        self.cluster_picker.hide()
        workspace.settings_changed.connect(self._list_run_locations)
        self.run_button = button("Run", None, "play", "primary")
        self.run_button.setFixedWidth(90)
        self.call_button = button("Call it yourself", None, "account-voice")
        self.call_button.setToolTip(
            "Talk to an agent yourself (Ctrl+Shift+M). This calls the agent that is open in the "
            "editor. If none is open, it calls the selected suite's first agent."
        )
        self.microphone_indicator = label("●  Microphone on", "on-air")
        self.microphone_indicator.hide()
        self.export_button = button("Export for CI", None, "export")
        workspace.validated.connect(self._list_tags)
        self.size_label = SuiteSizeLabel(workspace, self._get_planned_suite)
        pickers = (self.suite_picker, self.tag_picker, self.mode_picker, self.cluster_picker)
        layout = row(
            label(" Suite"), *pickers, self.run_button, self.call_button, margin=6, spacing=8
        )
        layout.addWidget(self.size_label, 1)
        layout.addWidget(self.microphone_indicator)
        layout.addWidget(self.export_button)
        with_role(self, "bar").setLayout(layout)
        workspace.files_changed.connect(self._list_suites)
        workspace.validated.connect(self._list_suites)
        for picker in pickers:
            picker.currentIndexChanged.connect(self._refresh)
        self.suite_picker.currentIndexChanged.connect(self._list_tags)
        run_model.running_changed.add(self._show_running)
        self._refresh()

    @property
    def suite(self) -> Path | None:
        selected = self.suite_picker.currentData()
        return Path(selected) if selected else None

    @property
    def cluster(self) -> str | None:
        return self.cluster_picker.currentData() or None

    def build_request(self) -> RunRequest | None:
        """Return a request to run the selected suite with the toolbar's options.

        The result is None if no suite is selected.
        """
        if self.suite is None:
            return None
        tag = self.tag_picker.currentData()
        options = RunOptions(
            mode=self.mode_picker.currentData(), tags=(tag,) if tag else (), cluster=self.cluster
        )
        return RunRequest(SuiteFile(self.suite), self._workspace.folder, options)

    def select_suite(self, suite: Path) -> None:
        if (index := self.suite_picker.findData(str(suite))) >= 0:
            self.suite_picker.setCurrentIndex(index)

    def _show_running(self) -> None:
        running = self._run_model.is_running
        self.run_button.setText("Stop" if running else "Run")
        self.run_button.setIcon(icon("stop" if running else "play", "#ffffff"))
        self._refresh()

    def _get_loaded_suite(self) -> Suite | None:
        suite = self._workspace.loader.get_cached(self.suite) if self.suite else None
        return suite if isinstance(suite, Suite) else None

    def _get_planned_suite(self) -> Suite | None:
        """Return the selected suite with the toolbar's options, such as a tag filter, applied.

        The result is None if no valid suite is selected, or if the options cannot be applied. The
        result is cached, so that the toolbar does not estimate the run's cost again until something
        changes.
        """
        if (suite := self._get_loaded_suite()) is None or (request := self.build_request()) is None:
            return None
        if self._planned[0] is not suite or self._planned[1] != request:
            self._planned = suite, request, None
            with suppress(InputError):
                self._planned = suite, request, apply_options(suite, request.options)
        return self._planned[2]

    def _list_suites(self) -> None:
        suites = self._workspace.files_of_kind("suite")
        names = Counter(file.name for file in suites)
        entries = [
            (
                file.name if names[file.name] == 1 else f"{file.name} ({file.path.name})",
                str(file.path),
            )
            for file in suites
        ]
        _replace_entries(self.suite_picker, entries)
        self._refresh()

    def _list_tags(self) -> None:
        if (suite := self._get_loaded_suite()) or self.suite is None:
            tags = suite.known_tags if suite else []
            default_title = "Tags set in suite" if suite and suite.tags else "All tags"
            _replace_entries(self.tag_picker, [(default_title, ""), *((tag, tag) for tag in tags)])
            self.tag_picker.setVisible(bool(tags))
            self._refresh()

    def _list_run_locations(self) -> None:
        address = self._workspace.settings.cluster
        entries = [("On this machine", "")]
        if address:
            entries.append(("On the cluster", address))
        _replace_entries(self.cluster_picker, entries)
        self.cluster_picker.setToolTip(address)
        self.cluster_picker.setVisible(bool(address))

    def _refresh(self) -> None:
        self._workspace.selected_suite = self.suite
        self.run_button.setEnabled(self._run_model.is_running or self.suite is not None)
        self.call_button.setVisible(not self._run_model.is_running)
        self.export_button.setEnabled(self.suite is not None)
        self.size_label.refresh()


def _replace_entries(picker: ComboBox, entries: list[tuple[str, str]]) -> None:
    """Replace a picker's entries, keeping the selected entry if it is still listed."""
    if entries == [
        (picker.itemText(index), picker.itemData(index)) for index in range(picker.count())
    ]:
        return
    selected = picker.currentData()
    picker.blockSignals(True)
    picker.clear()
    for title, value in entries:
        picker.addItem(title, value)
    picker.setCurrentIndex(max(0, picker.findData(selected)))
    picker.blockSignals(False)
