"""The model behind Results mode, which finds and indexes runs. It does not import Qt."""

import asyncio
from functools import partial
from pathlib import Path

from voicelab_gui.core.errors import InputError, VoiceLabError
from voicelab_gui.core.outcomes import Outcome
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.store.run_preferences import RunPreferences
from voicelab_gui.ui.callbacks import Callbacks
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.results.catalogue import (
    IndexedRun,
    compute_run_fingerprint,
    find_run_paths,
    find_visible_runs,
)

_PROGRESS_STEPS = 20


class ResultsModel:
    """Finds a project's stored runs for Results mode, and saves the user's choices about them.

    The choices are run names, the baseline (the run to compare with) and extra folders to search.
    """

    def __init__(self, project: Path) -> None:
        self.runs: dict[Path, IndexedRun] = {}
        """The runs by folder. A finished run stays the same object until it changes on disk."""
        self.runs_changed: Callbacks[[]] = Callbacks()
        self.preferences_changed: Callbacks[[]] = Callbacks()
        """Notified when a run is renamed, or the baseline changes."""
        self.progress_reported: Callbacks[[str, float | None]] = Callbacks()
        """Notified with a description and the fraction done while a run is indexed."""
        self.progress_ended: Callbacks[[]] = Callbacks()
        self._project = project
        self._refresh_lock = asyncio.Lock()

    def load_preferences(self) -> RunPreferences:
        """Read the saved run names, baseline and extra run folders from disk.

        They are read each time, because another window may have changed them.
        """
        return RunPreferences(self._project)

    async def refresh(self) -> list[str]:
        """Find the runs, and read any that are new or have changed.

        Returns an error message for each run or folder that could not be read.
        """
        async with self._refresh_lock:
            paths, errors = await run_in_thread(
                partial(find_visible_runs, self._project, self.load_preferences())
            )
            runs = {}
            for path in paths:
                try:
                    runs[path] = await self._index_run(path)
                except VoiceLabError as error:
                    errors.append(str(error))
            self.progress_ended.notify()
            has_changed = runs != self.runs
            self.runs = runs
            if has_changed or not runs:  # With no runs, the view must still show its advice.
                self.runs_changed.notify()
            return errors

    async def add_folder(self, folder: Path) -> list[Path]:
        """Add a folder to those searched for runs, and return the paths of the runs in it.

        Raises InputError if the folder contains no runs.
        """
        paths = await run_in_thread(partial(find_run_paths, folder))
        if not paths:
            raise InputError(
                f"No runs were found in {folder}. Choose the folder of one run, or a folder "
                "that contains runs. Runs made by EVA, a voice agent benchmark, can also be read."
            )
        if not all(path in self.runs or self._project in path.parents for path in paths):
            preferences = self.load_preferences()
            preferences.set_extra_folders([*preferences.extra_folders, folder.resolve()])
        return paths

    def is_in_added_folder(self, run: IndexedRun) -> bool:
        return any(map(run.path.is_relative_to, self.load_preferences().extra_folders))

    def remove_added_folder(self, run: IndexedRun) -> None:
        """Undo `add_folder` for the folder that contains `run`. No files are deleted."""
        preferences = self.load_preferences()
        preferences.set_extra_folders(
            [folder for folder in preferences.extra_folders if not run.path.is_relative_to(folder)]
        )

    def can_delete(self, run: IndexedRun) -> bool:
        """Return whether the user may delete a run.

        Another tool's runs, and runs listed through "Add folder…", cannot be deleted.
        """
        return (run.path / "calls").is_dir() and not self.is_in_added_folder(run)

    def get_name(self, run: IndexedRun) -> str:
        """Return the name that the user gave a run, or else the name of its suite."""
        return self.load_preferences().custom_name(run.path) or run.summary.name

    def rename(self, run: IndexedRun, name: str) -> None:
        self.load_preferences().rename(run.path, name)
        self.preferences_changed.notify()

    @property
    def baseline(self) -> IndexedRun | None:
        """The run that the user chose to compare other runs with, or None if none is listed."""
        path = self.load_preferences().baseline
        return self.runs.get(path) if path else None

    def toggle_baseline(self, run: IndexedRun) -> None:
        """Make `run` the baseline to compare with. If it already is, leave no baseline set."""
        preferences = self.load_preferences()
        preferences.set_baseline(None if preferences.baseline == run.path else run.path)
        self.preferences_changed.notify()

    async def _index_run(self, path: Path) -> IndexedRun:
        """Load a run with its searchable index of calls, working in a thread.

        A run that was loaded before is not read again if it is finished and its files are
        unchanged.
        """
        known = self.runs.get(path)
        if known and known.summary.is_finished:
            fingerprint = await run_in_thread(partial(compute_run_fingerprint, path))
            if fingerprint == known.fingerprint:
                return known

        loop = asyncio.get_running_loop()
        last_step = 0
        is_awaited = True

        def report_progress(fraction: float) -> None:
            if is_awaited:  # The thread keeps running after this coroutine is cancelled.
                self.progress_reported.notify(f"Reading {path.name}", fraction)

        def on_progress(fraction: float) -> None:
            nonlocal last_step
            step = int(_PROGRESS_STEPS * fraction)
            if is_awaited and last_step < step < _PROGRESS_STEPS:
                loop.call_soon_threadsafe(report_progress, fraction)
            last_step = step

        try:
            return await run_in_thread(partial(IndexedRun, path, on_progress))
        finally:
            is_awaited = False


def read_call_and_repeats(
    run: IndexedRun, call_id: str
) -> tuple[PlannedCall, list[tuple[PlannedCall, Outcome]]]:
    """Read a call, and list the run's calls of the same scenario and agent with their outcomes."""
    calls = run.folder.info.calls
    call = next(candidate for candidate in calls if candidate.id == call_id)
    repeats = [
        (repeat, run.folder.load_verdict(repeat.id).outcome)
        for repeat in calls
        if (repeat.scenario, repeat.agent) == (call.scenario, call.agent)
    ]
    return call, repeats
