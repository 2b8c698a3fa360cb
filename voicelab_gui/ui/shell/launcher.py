"""Starts runs and exports from the window, after saving and validating the project."""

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
        """Stop the test run that is in progress, or else run the suite selected in the toolbar."""
        if self._run_model.is_running:
            self._run_model.stop()
        elif request := self._run_bar.build_request():
            await self.run(request)

    def start(self, request: RunRequest) -> None:
        """Save the project and start a run in the background."""
        self._workspace.tasks.start(self._window, self.save_and_execute(request))

    def resume(self, run: Path) -> None:
        """Continue the unfinished run that is stored in the folder `run`."""
        options = RunOptions(cluster=self._run_bar.cluster)
        self.start(RunRequest(UnfinishedRun(run), self._workspace.folder, options))

    async def try_scenario(self, *, by_hand: bool = False) -> None:
        """Run one call of the scenario that is open in the editor.

        If `by_hand` is set, the user speaks or types as the caller.

        The agent and settings come from a suite that includes the scenario, preferably the selected
        suite. If no suite includes it, they come from the selected suite. If the project has no
        suite, the project's first agent is called.
        """
        workspace = self._workspace
        path = self._build.document.path
        if path is None or workspace.files[path].kind != "scenario":
            raise InputError("No scenario is open. Open a scenario to try it.")
        if not await self._build.save_all():
            return
        await workspace.validate()
        self._require_valid(path, "This scenario cannot be tried")
        referring_files = workspace.begin_change().find_referring_files(path)
        suite_or_agent = self._run_bar.suite
        if referring_files and suite_or_agent not in referring_files:
            suite_or_agent = referring_files[0]
        if suite_or_agent is None and (agents := workspace.files_of_kind("agent")):
            suite_or_agent = agents[0].path
        if suite_or_agent is None:
            raise InputError("There is no agent to call. Create one with New › Agent.")
        try:
            trial_suite(workspace.loader, suite_or_agent, path)
        except InputError:
            self._require_valid(suite_or_agent, "This scenario cannot be tried")
            raise
        mode = self._run_bar.mode_picker.currentData()
        options = RunOptions(mode=mode, first_call_only=True, starts_with_human=by_hand)
        await self._execute(
            RunRequest(ScenarioTrial(suite_or_agent, path), workspace.folder, options)
        )

    async def start_manual_call(self) -> None:
        """Start a call in which the user talks to an agent, with no scenario.

        It calls the agent whose file is open in the editor. If none is open, it calls the selected
        suite's first agent, or else the project's first agent.
        """
        workspace = self._workspace
        path = self._build.document.path
        agents = [file.path for file in workspace.files_of_kind("agent")]
        is_agent_open = path in agents and self._build.isVisible()
        selected = path if is_agent_open else self._run_bar.suite
        suite_or_agent = selected or next(iter(agents), None)
        if suite_or_agent is None:
            raise InputError("There is no agent to call. Create one with New › Agent.")
        mode = self._run_bar.mode_picker.currentData() or "voice"
        options = RunOptions(mode=mode, first_call_only=True, starts_with_human=True)
        await self.save_and_execute(
            RunRequest(ScenarioTrial(suite_or_agent), workspace.folder, options)
        )

    def take_over_or_hand_back(self) -> None:
        if self._run_model.is_running:
            self._modes.live.take_over_or_hand_back()

    async def run(self, request: RunRequest) -> None:
        """Save and validate the project, and then make the test calls that `request` describes.

        Edits are saved first because a run reads the files on disk, as it does in CI.
        """
        assert request.config_file
        if await self._save_and_validate(request.config_file):
            await self._execute(request)

    async def export(self) -> None:
        """Validate the selected suite, and open the export dialog for it."""
        if not (suite := self._run_bar.suite):
            return
        await self._workspace.validate()
        self._require_valid(suite, "The suite cannot be exported")
        dialog = ExportDialog(self._window, self._workspace, suite, self._build.save_all)
        if await dialogs.run_dialog(dialog):
            self._banner.show_message(dialog.report)
            # Expand the report, because it lists what the user must still set up in CI.
            if self._banner.show_all_button.isVisible():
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

    async def _save_and_validate(self, suite: Path) -> bool:
        """Save all edits and validate the suite. Return False if the edits were not saved."""
        if not await self._build.save_all():
            return False
        await self._workspace.validate()
        self._require_valid(suite, "The suite cannot be run")
        return True

    def _require_valid(self, path: Path, refusal: str) -> None:
        """If a file has errors that prevent a run, go to the first error and raise InputError.

        `refusal` is the start of the error message, such as "The suite cannot be run".
        """
        if errors := self._workspace.loader.blocking_errors(path):
            self._modes.show_mode("build")
            self._build.go_to_problem(errors[0])
            raise InputError(f"{refusal} until its errors are fixed.")
