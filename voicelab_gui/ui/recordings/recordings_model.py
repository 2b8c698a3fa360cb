"""Holds the analyses and recordings that Recordings mode lists. This module does not use Qt."""

import math
from functools import partial
from pathlib import Path

from voicelab_gui.recordings.analysis import FINDING_KIND_NAMES
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.recordings.reports import summarise_analysis
from voicelab_gui.store.run_folder import RunFolder, find_runs
from voicelab_gui.ui.callbacks import Callbacks
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.recordings import batch

SORT_FIGURES = (
    "duration",
    "unnatural",
    *(f"{kind}s" for kind in FINDING_KIND_NAMES),
    "agent_mean_latency_ms",
    "agent_worst_latency_ms",
)
"""The values that recordings can be sorted by: the duration, and each key of the summary."""
DEFAULT_SORT_FIGURE = "unnatural"


class RecordingsModel:
    """Holds a project's batches of analysed recordings, and the selected batch's contents."""

    def __init__(self, project: Path) -> None:
        self.runs: list[RunFolder] = []
        """The runs that hold analysed recordings, newest first."""
        self.selected_run: RunFolder | None = None
        self.recordings: list[batch.AnalysedRecording] = []
        """The selected run's recordings, with the highest `sort_figure` first."""
        self.sort_figure = DEFAULT_SORT_FIGURE
        self.unfinished_run: Path | None = None
        """The folder of the analysis in progress. Only its finished recordings are listed."""
        self.options = AnalysisOptions()
        """The options of the last analysis. They are the defaults for the next analysis."""
        self.runs_changed: Callbacks[[]] = Callbacks()
        self.recordings_changed: Callbacks[[]] = Callbacks()
        self._project = project
        self._worst_first: list[batch.AnalysedRecording] = []

    def has_run(self, path: Path) -> bool:
        return any(run.path == path for run in self.runs)

    async def refresh(self, path_to_select: Path | None = None) -> None:
        """Reload the list of analysis runs, and read the recordings of the selected run.

        An analysis run is a batch of recordings that were analysed together. The run at
        `path_to_select` is selected if that is given, and otherwise the selection is kept. If that
        run does not exist, the newest run is selected.
        """
        runs = await run_in_thread(partial(find_runs, self._project))
        if path_to_select is None and self.selected_run:
            path_to_select = self.selected_run.path
        self.runs = list(filter(batch.is_analysis_run, runs))
        matches = [run for run in self.runs if run.path == path_to_select]
        self.selected_run = next(iter(matches or self.runs), None)
        self.runs_changed.notify()
        await self.load_recordings()

    async def select_run(self, run: RunFolder) -> None:
        self.selected_run = run
        await self.load_recordings()

    async def load_recordings(self) -> None:
        """Reload from disk the recordings that belong to the selected analysis."""
        run = self.selected_run
        recordings = []
        if run:
            recordings = await run_in_thread(partial(batch.load_recordings_worst_first, run))
            if run.path == self.unfinished_run:
                recordings = [recording for recording in recordings if recording.analysis]
        if run is self.selected_run and recordings != self._worst_first:
            self._worst_first = recordings
            self.sort_by(self.sort_figure)

    def sort_by(self, figure: str) -> None:
        """Sort the recordings by a measurement in SORT_FIGURES, such as duration, highest first."""
        self.sort_figure = figure
        self.recordings = sorted(
            self._worst_first, key=lambda recording: -_get_figure(recording, figure)
        )
        self.recordings_changed.notify()


def _get_figure(recording: batch.AnalysedRecording, figure: str) -> float:
    """Return a recording's value for the measurement `figure`, such as "duration", for sorting.

    A missing value is returned as a negative number, so that it is last when sorted highest first.
    """
    analysis = recording.analysis
    if analysis is None:
        return -math.inf
    value = analysis.duration if figure == "duration" else summarise_analysis(analysis)[figure]
    return -1 if value is None else float(value)
