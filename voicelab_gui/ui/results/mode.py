"""Results mode: all runs, one run and one call, and what can be done to a run."""

import asyncio
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFile, Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from voicelab_gui.core.errors import InputError, VoiceLabError, WriteError
from voicelab_gui.runner.planning.suite_source import RERUN_SUFFIX
from voicelab_gui.runner.request import Rerun, RunRequest
from voicelab_gui.store.run_folder import PlannedCall
from voicelab_gui.store.run_preferences import RunPreferences
from voicelab_gui.ui.results.all_runs_page import AllRunsPage
from voicelab_gui.ui.results.call_page import CallPage
from voicelab_gui.ui.results.report_dialog import make_report
from voicelab_gui.ui.results.run_page import RunPage
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import column, delete_widget, empty_state
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.results.catalogue import (
    IndexedRun,
    compute_run_fingerprint,
    find_run_paths,
    find_visible_runs,
)

_CALLS_KEPT = 12


class ResultsMode(QWidget):
    run_requested = Signal(object)
    test_created = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._banner = workspace, workspace.banner
        self.runs: dict[Path, IndexedRun] = {}
        self.run_page: RunPage | None = None
        self._seen: dict[tuple[Path, str], CallPage] = {}
        """The call that was looked at last comes last."""
        self._looking = asyncio.Lock()
        self.all_runs_page = AllRunsPage(self._banner)
        self.all_runs_page.run_chosen.connect(self.show_run)
        self.all_runs_page.call_requested.connect(self._start_call)
        self.all_runs_page.folder_button.clicked.connect(
            self._banner.make_job_callback(self.add_folder)
        )
        self.all_runs_page.report_button.clicked.connect(
            self._banner.make_job_callback(
                lambda: make_report(self, workspace, self.all_runs_page.filtered_runs[::-1])
            )
        )
        self._run_slot, self.call_pages = QStackedWidget(), QStackedWidget()
        self._run_slot.addWidget(empty_state("No run is open", "Choose one under All runs."))
        self.call_pages.addWidget(
            empty_state("No call is open", "Double-click one in a run's table.")
        )
        self.tabs = QTabWidget()
        for page, title in (
            (self.all_runs_page, "All runs"),
            (self._run_slot, "One run"),
            (self.call_pages, "One call"),
        ):
            self.tabs.addTab(page, title)
        self.setLayout(column(self.tabs))

    async def refresh(self) -> None:
        """Only runs that have changed are read again."""
        async with self._looking:
            shelf, found = self._shelf(), {}
            paths, troubles = await run_in_thread(
                partial(find_visible_runs, self._workspace.folder, shelf)
            )
            for path in paths:
                try:
                    found[path] = await self._indexed(path)
                except VoiceLabError as error:
                    troubles.append(str(error))
            self._banner.end_progress()
            has_changed, self.runs = found != self.runs or not found, found
            if has_changed:
                self.all_runs_page.show_runs(found, shelf)
                self._drop_outdated()
            if troubles:
                self._banner.show_error("\n".join(troubles))

    async def add_folder(self, folder: Path | None = None) -> None:
        if not (
            folder := folder
            or await dialogs.ask_folder(self, "A folder of runs", self._workspace.folder)
        ):
            return
        if not (paths := await run_in_thread(partial(find_run_paths, folder))):
            raise InputError(
                f"{folder} holds no run. Choose a run's own folder, or the one that "
                "holds your runs, such as EVA's output."
            )
        if not all(path in self.runs or self._workspace.folder in path.parents for path in paths):
            shelf = self._shelf()
            shelf.set_extra_folders([*shelf.extra_folders, folder.resolve()])
        await self.refresh()
        if len(paths) == 1 and paths[0] in self.runs:
            self.show_run(paths[0])

    def show_run(self, path: Path, *, switch_tab: bool = True) -> None:
        if not self.run_page or self.run_page.run is not self.runs[path]:
            self._close_run()
            page = self.run_page = RunPage(self.runs[path], self._banner)
            page.call_table.call_chosen.connect(partial(self._start_call, path))
            page.action_requested.connect(
                lambda name: self._banner.start_job(getattr(self, f"_{name}")(page.run))
            )
            self._run_slot.setCurrentIndex(self._run_slot.addWidget(page))
            is_added = any(map(path.is_relative_to, self._shelf().extra_folders))
            page.buttons["unlist"].setVisible(is_added)
            page.buttons["delete"].setVisible((path / "calls").is_dir() and not is_added)
            self._show_shelf()
        if switch_tab:
            self.tabs.setCurrentWidget(self._run_slot)

    async def show_call(self, path: Path, call_id: str) -> None:
        run = self.runs[path]

        def read() -> tuple[PlannedCall, list[tuple[PlannedCall, str]]]:
            calls = run.folder.info.calls
            call = next(each for each in calls if each.id == call_id)
            alike = (
                each for each in calls if (each.scenario, each.agent) == (call.scenario, call.agent)
            )
            return call, [(each, run.folder.load_verdict(each.id).outcome) for each in alike]

        if (path, call_id) not in self._seen:
            found = await run_in_thread(read)
            if (path, call_id) not in self._seen:
                self._keep(path, CallPage(self._workspace, run.folder, *found), call_id)
        page = self._seen[path, call_id] = self._seen.pop((path, call_id))
        self.call_pages.setCurrentWidget(page)
        self.tabs.setCurrentWidget(self.call_pages)
        self.show_run(path, switch_tab=False)
        page.transcript.setFocus()
        await page.playback_controls.set_output_device(self._workspace.settings.output_device)

    def shutdown(self) -> None:
        for key in list(self._seen):
            self._forget_call(key)

    def _shelf(self) -> RunPreferences:
        """Read afresh, so that another window's changes stand."""
        return RunPreferences(self._workspace.folder)

    async def _indexed(self, path: Path) -> IndexedRun:
        known, loop, shown = self.runs.get(path), asyncio.get_running_loop(), 0

        def on_progress(share: float) -> None:
            nonlocal shown
            if shown < (shown := int(20 * share)) < 20:
                loop.call_soon_threadsafe(self._banner.show_progress, f"Reading {path.name}", share)

        if (
            known
            and known.summary.is_finished
            and known.fingerprint == await run_in_thread(partial(compute_run_fingerprint, path))
        ):
            return known
        return await run_in_thread(partial(IndexedRun, path, on_progress))

    def _start_call(self, path: Path, call_id: str) -> None:
        self._banner.start_job(self.show_call(path, call_id), cancel_on_close=True)

    def _keep(self, path: Path, page: CallPage, call_id: str) -> None:
        page.repeat_chosen.connect(partial(self._start_call, path))
        page.run_requested.connect(self.run_requested)
        page.test_created.connect(self.test_created)
        self._seen[path, call_id] = page
        self.call_pages.addWidget(page)
        for key in list(self._seen)[:-_CALLS_KEPT]:
            self._forget_call(key)

    def _forget_call(self, key: tuple[Path, str]) -> None:
        page = self._seen.pop(key)
        page.release()
        self.call_pages.removeWidget(page)
        delete_widget(page)

    def _close_run(self) -> None:
        if self.run_page:
            self._run_slot.removeWidget(self.run_page)
            delete_widget(self.run_page)
        self.run_page = None

    def _drop_outdated(self) -> None:
        for (path, call_id), page in list(self._seen.items()):
            if (
                path not in self.runs
                or not page.current_call
                or page.current_call[0] is not vars(self.runs[path]).get("folder")
            ):
                self._forget_call((path, call_id))
        if self.run_page and (path := self.run_page.run.path) in self.runs:
            self.show_run(path, switch_tab=False)
        else:
            self._close_run()

    def _show_shelf(self) -> None:
        if page := self.run_page:
            shelf, path = self._shelf(), page.run.path
            page.update_header(
                shelf.custom_name(path) or page.run.summary.name, is_baseline=shelf.baseline == path
            )

    def _shelf_changed(self) -> None:
        self._show_shelf()
        self.all_runs_page.show_runs(self.runs, self._shelf())

    async def _again(self, run: IndexedRun) -> None:
        """With the suite as it is now, since the point is to see whether a fix has worked."""
        named = [
            file.path
            for file in self._workspace.files_of_kind("suite")
            if file.name == run.summary.name.removesuffix(RERUN_SUFFIX)
        ]
        suite = named[0] if len(named) == 1 else None
        self.run_requested.emit(RunRequest(Rerun(run.path, suite), self._workspace.folder))

    async def _report(self, run: IndexedRun) -> None:
        baseline = self.runs.get(self._shelf().baseline or run.path)
        await make_report(self, self._workspace, [run], None if baseline is run else baseline)

    async def _pin(self, run: IndexedRun) -> None:
        shelf = self._shelf()
        shelf.set_baseline(None if shelf.baseline == run.path else run.path)
        self._shelf_changed()

    async def _rename(self, run: IndexedRun) -> None:
        if name := await dialogs.ask_text(
            self, "Rename the run", "Name", self._shelf().custom_name(run.path) or run.summary.name
        ):
            self._shelf().rename(run.path, name)
            self._shelf_changed()

    async def _unlist(self, run: IndexedRun) -> None:
        """With the other runs of the folder that it came from. No file of theirs is touched."""
        shelf = self._shelf()
        shelf.set_extra_folders(
            [each for each in shelf.extra_folders if not run.path.is_relative_to(each)]
        )
        self.tabs.setCurrentWidget(self.all_runs_page)
        await self.refresh()

    async def _delete(self, run: IndexedRun) -> None:
        doubt = " It did not finish, and may still be going on." * (not run.summary.is_finished)
        question = f"Move {run.path.name} to the trash, with its recordings and labels?{doubt}"
        if not await dialogs.confirm(self, question, "Move to the trash"):
            return
        for key in [key for key in self._seen if key[0] == run.path]:
            self._forget_call(key)
        if not await run_in_thread(QFile(run.path).moveToTrash):
            raise WriteError(f"{run.path} could not be moved to the trash, and is still there.")
        run.index.delete()
        self.tabs.setCurrentWidget(self.all_runs_page)
        await self.refresh()
