"""Results mode, with its "All runs", "One run" and "One call" tabs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFile
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from voicelab_gui.core.errors import WriteError
from voicelab_gui.runner.planning.suite_source import RERUN_SUFFIX
from voicelab_gui.runner.request import Rerun, RunRequest
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.results.all_runs_page import AllRunsPage
from voicelab_gui.ui.results.call_page import CallPage
from voicelab_gui.ui.results.report_dialog import make_report
from voicelab_gui.ui.results.results_model import ResultsModel, read_call_and_repeats
from voicelab_gui.ui.results.run_page import RunPage
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import column, delete_widget, empty_state
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.results.catalogue import IndexedRun

_MAX_OPEN_CALLS = 12


@dataclass(frozen=True)
class _OpenCall:
    """A cached page that shows one call, together with the run as it was when the page was made.

    If the run later changes on disk, it no longer matches the run kept here, so the page is closed.
    """

    run: IndexedRun
    page: CallPage


class ResultsMode(Mode):
    """The window's Results screen, for browsing, comparing and reporting on stored runs."""

    REFRESHES_AFTER_RUN = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = ResultsModel(workspace.folder)
        self.run_page: RunPage | None = None
        self._open_calls: dict[tuple[Path, str], _OpenCall] = {}
        """The open call pages by run folder and call id, with the most recently shown last."""
        self.all_runs_page = AllRunsPage(self.tasks)
        self.all_runs_page.run_chosen.connect(self.show_run)
        self.all_runs_page.call_requested.connect(self._start_showing_call)
        self.all_runs_page.folder_button.clicked.connect(
            self.tasks.make_callback(self, self.add_folder)
        )
        self.all_runs_page.report_button.clicked.connect(
            self.tasks.make_callback(self, self._report_on_filtered_runs)
        )
        self._run_pages = QStackedWidget()
        self._run_pages.addWidget(
            empty_state("No run is open", "Choose a run in the All runs tab.")
        )
        self.call_pages = QStackedWidget()
        self.call_pages.addWidget(
            empty_state("No call is open", "Open a run, then double-click a call in its table.")
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(self.all_runs_page, "All runs")
        self.tabs.addTab(self._run_pages, "One run")
        self.tabs.addTab(self.call_pages, "One call")
        self.setLayout(column(self.tabs))

        self.model.runs_changed.add(self._list_runs)
        self.model.runs_changed.add(self._replace_outdated_pages)
        self.model.preferences_changed.add(self._list_runs)
        self.model.preferences_changed.add(self._update_run_header)
        self.model.progress_reported.add(self.banner.show_progress)
        self.model.progress_ended.add(self.banner.end_progress)

    async def refresh(self) -> None:
        """Find the runs, and read any that are new or have changed."""
        if errors := await self.model.refresh():
            self.banner.show_error("\n".join(errors))

    def shutdown(self) -> None:
        for key in list(self._open_calls):
            self._close_call(key)

    async def add_folder(self, folder: Path | None = None) -> None:
        """List the runs in a folder, and open the run if there is only one.

        If `folder` is None, ask the user to choose a folder.
        """
        folder = folder or await dialogs.ask_folder(
            self, "Choose a folder of runs", self.workspace.folder
        )
        if folder is None:
            return
        paths = await self.model.add_folder(folder)
        await self.refresh()
        if len(paths) == 1 and paths[0] in self.model.runs:
            self.show_run(paths[0])

    def show_run(self, path: Path, *, switch_tab: bool = True) -> None:
        """Show a listed run in the "One run" tab."""
        run = self.model.runs[path]
        if self.run_page is None or self.run_page.run is not run:
            self._close_run()
            self.run_page = self._create_run_page(run)
            self._run_pages.setCurrentIndex(self._run_pages.addWidget(self.run_page))
            self._update_run_header()
        if switch_tab:
            self.tabs.setCurrentWidget(self._run_pages)

    async def show_call(self, path: Path, call_id: str) -> None:
        """Show a call in the "One call" tab. Nothing happens if its run is no longer listed."""
        key = (path, call_id)
        if key not in self._open_calls and (run := self.model.runs.get(path)):
            call, repeats = await run_in_thread(partial(read_call_and_repeats, run, call_id))
            if key not in self._open_calls and path in self.model.runs:
                self._add_call_page(key, run, CallPage(self.workspace, run.folder, call, repeats))
        if key not in self._open_calls:
            return
        self._open_calls[key] = self._open_calls.pop(key)
        page = self._open_calls[key].page
        self.call_pages.setCurrentWidget(page)
        self.tabs.setCurrentWidget(self.call_pages)
        self.show_run(path, switch_tab=False)
        page.transcript.setFocus()
        page.use_chosen_speakers()

    def _start_showing_call(self, path: Path, call_id: str) -> None:
        self.tasks.start(self, self.show_call(path, call_id))

    def _create_run_page(self, run: IndexedRun) -> RunPage:
        page = RunPage(run, self.banner)
        page.call_table.call_chosen.connect(partial(self._start_showing_call, run.path))
        page.rerun_button.clicked.connect(self.tasks.guard(partial(self._rerun, run)))
        page.baseline_button.clicked.connect(
            self.tasks.guard(partial(self.model.toggle_baseline, run))
        )
        # The mode owns these tasks, because some of them delete the page.
        for button, action in (
            (page.report_button, self._report_on_run),
            (page.rename_button, self._rename),
            (page.delete_button, self._delete),
            (page.unlist_button, self._remove_added_folder),
        ):
            button.clicked.connect(self.tasks.make_callback(self, partial(action, run)))
        page.unlist_button.setVisible(self.model.is_in_added_folder(run))
        page.delete_button.setVisible(self.model.can_delete(run))
        return page

    def _close_run(self) -> None:
        if self.run_page:
            self._run_pages.removeWidget(self.run_page)
            delete_widget(self.run_page)
        self.run_page = None

    def _add_call_page(self, key: tuple[Path, str], run: IndexedRun, page: CallPage) -> None:
        """Cache the page that shows a call, closing the oldest pages if the cache is full."""
        page.repeat_chosen.connect(partial(self._start_showing_call, run.path))
        page.run_requested.connect(self.run_requested)
        page.test_created.connect(self.file_requested)
        self._open_calls[key] = _OpenCall(run, page)
        self.call_pages.addWidget(page)
        for old_key in list(self._open_calls)[:-_MAX_OPEN_CALLS]:
            self._close_call(old_key)

    def _close_call(self, key: tuple[Path, str]) -> None:
        page = self._open_calls.pop(key).page
        page.release()
        self.call_pages.removeWidget(page)
        delete_widget(page)

    def _list_runs(self) -> None:
        self.all_runs_page.show_runs(self.model.runs, self.model.load_preferences())

    def _replace_outdated_pages(self) -> None:
        """Close the cached call pages of changed or deleted runs, and update the "One run" tab."""
        runs = self.model.runs
        for key, open_call in list(self._open_calls.items()):
            if runs.get(open_call.run.path) is not open_call.run:
                self._close_call(key)
        if self.run_page and self.run_page.run.path in runs:
            self.show_run(self.run_page.run.path, switch_tab=False)
        else:
            self._close_run()

    def _update_run_header(self) -> None:
        if page := self.run_page:
            page.update_header(
                self.model.get_name(page.run), is_baseline=self.model.baseline is page.run
            )

    def _rerun(self, run: IndexedRun) -> None:
        """Request a rerun of the calls that did not pass.

        If the project has exactly one suite with the run's name, the rerun uses that suite's
        current files, so that it tests any fixes made since the run.
        """
        # A run stores only its suite's name, to which the runner adds this suffix for a rerun.
        suite_name = run.summary.name.removesuffix(RERUN_SUFFIX)
        suites = [file for file in self.workspace.files_of_kind("suite") if file.name == suite_name]
        suite = suites[0].path if len(suites) == 1 else None
        self.run_requested.emit(RunRequest(Rerun(run.path, suite), self.workspace.folder))

    async def _report_on_filtered_runs(self) -> None:
        await make_report(self, self.workspace, self.all_runs_page.filtered_runs[::-1])

    async def _report_on_run(self, run: IndexedRun) -> None:
        baseline = self.model.baseline
        await make_report(self, self.workspace, [run], None if baseline is run else baseline)

    async def _rename(self, run: IndexedRun) -> None:
        if name := await dialogs.ask_text(self, "Rename the run", "Name", self.model.get_name(run)):
            self.model.rename(run, name)

    async def _remove_added_folder(self, run: IndexedRun) -> None:
        self.model.remove_added_folder(run)
        self.tabs.setCurrentWidget(self.all_runs_page)
        await self.refresh()

    async def _delete(self, run: IndexedRun) -> None:
        question = f"Move {run.path.name} to the trash, with its recordings and labels?"
        if not run.summary.is_finished:
            question += " This run has not finished and may still be running."
        if not await dialogs.confirm(self, question, "Move to the trash"):
            return
        for key, open_call in list(self._open_calls.items()):
            if open_call.run.path == run.path:
                self._close_call(key)
        if not await write_in_thread(QFile(run.path).moveToTrash):
            raise WriteError(
                f"{run.path} could not be moved to the trash. The run was not deleted."
            )
        run.index.delete()
        self.tabs.setCurrentWidget(self.all_runs_page)
        await self.refresh()
