"""Turns what is chosen in the window into a run or an export, once it is saved and valid."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.planning.suite_source import trial_suite
from voicelab_gui.runner.request import RunOptions, RunRequest, ScenarioTrial, UnfinishedRun
from voicelab_gui.ui.live.run_model import RunModel
from voicelab_gui.ui.shell.export_dialog import ExportDialog
from voicelab_gui.ui.shell.mode_stack import ModeStack
from voicelab_gui.ui.shell.run_bar import RunBar
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.workspace import Workspace


class RunLauncher:
    """Saves and validates the project, and then starts a run or an export of it."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        run_model: RunModel,
        modes: ModeStack,
        run_bar: RunBar,
    ) -> None:
        self._window = window
        self._workspace = workspace
        self._banner = workspace.banner
        self._run_model = run_model
        self._modes = modes
        self._build = modes.build
        self._run_bar = run_bar

    async def run_or_stop(self) -> None:
        """Stop the run that is in progress, or else run the suite that the run bar shows."""
        if self._run_model.is_running:
            self._run_model.stop()
        elif request := self._run_bar.build_request():
            await self.run(request)

    def start(self, request: RunRequest) -> None:
        self._workspace.tasks.start(self._window, self.save_and_execute(request))

    def resume(self, run: Path) -> None:
        folder, cluster = self._workspace.folder, self._run_bar.cluster
        self.start(RunRequest(UnfinishedRun(run), folder, RunOptions(cluster=cluster)))

    async def try_scenario(self, *, by_hand: bool = False) -> None:
        """One call, in the chosen suite's setting; with no suite, against the first agent."""
        workspace, path = self._workspace, self._build.document.path
        if path is None or workspace.files[path].kind != "scenario":
            raise InputError("Open a scenario to try it.")
        if not await self._build.save_all():
            return
        await workspace.validate()
        self._require_valid(path, "This scenario cannot be tried")
        users, agents = (
            workspace.begin_change().find_referring_files(path),
            workspace.files_of_kind("agent"),
        )
        setting = self._run_bar.suite if self._run_bar.suite in users or not users else users[0]
        if not (setting := setting or (agents[0].path if agents else None)):
            raise InputError("There is no agent to call. Make one with New › Agent.")
        try:
            trial_suite(workspace.loader, setting, path)
        except InputError:
            self._require_valid(setting, "This scenario cannot be tried")
            raise
        mode = self._run_bar.mode_picker.currentData()
        options = RunOptions(mode=mode, first_call_only=True, starts_with_human=by_hand)
        await self._execute(RunRequest(ScenarioTrial(setting, path), workspace.folder, options))

    async def start_manual_call(self) -> None:
        """The open agent, or else the chosen suite's first, with no scenario."""
        workspace, path = self._workspace, self._build.document.path
        agents = [file.path for file in workspace.files_of_kind("agent")]
        is_open = path in agents and self._build.isVisible()
        if not (setting := (path if is_open else self._run_bar.suite) or next(iter(agents), None)):
            raise InputError("There is no agent to call. Make one with New › Agent.")
        mode = self._run_bar.mode_picker.currentData() or "voice"
        options = RunOptions(mode=mode, first_call_only=True, starts_with_human=True)
        await self.save_and_execute(RunRequest(ScenarioTrial(setting), workspace.folder, options))

    def take_over_or_hand_back(self) -> None:
        if self._run_model.is_running:
            self._modes.live.take_over_or_hand_back()

    async def run(self, request: RunRequest) -> None:
        """The engine runs what is on disk, as CI would, so edits are saved first."""
        assert request.config_file
        if await self._saved_and_valid(request.config_file):
            await self._execute(request)

    async def export(self) -> None:
        if not (suite := self._run_bar.suite):
            return
        await self._workspace.validate()
        self._require_valid(suite, "The suite cannot be exported")
        dialog = ExportDialog(self._window, self._workspace, suite, self._build.save_all)
        if await dialogs.run_dialog(dialog):
            self._banner.show_message(dialog.report)
            if self._banner.show_all_button.isVisible():  # What CI still needs must not be missed.
                self._banner.show_all_button.click()

    async def save_and_execute(self, request: RunRequest) -> None:
        if await self._build.save_all():
            await self._execute(request)

    async def _execute(self, request: RunRequest) -> None:
        self._run_model.require_idle()
        if request.config_file:
            self._run_bar.select_suite(request.config_file)
        self._modes.show_mode("live")  # Run mode must exist to show the run from its start.
        await self._run_model.execute(request)

    async def _saved_and_valid(self, suite: Path) -> bool:
        if not await self._build.save_all():
            return False
        await self._workspace.validate()
        self._require_valid(suite, "The suite cannot be run")
        return True

    def _require_valid(self, path: Path, refusal: str) -> None:
        if errors := self._workspace.loader.blocking_errors(path):
            self._modes.show_mode("build")
            self._build.go_to_problem(errors[0])
            raise InputError(f"{refusal} until its errors are fixed.")
