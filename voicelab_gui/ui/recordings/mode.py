"""Recordings mode: analyse some, and list each analysis with its worst calls first."""

import asyncio
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QTabWidget, QWidget

from voicelab_gui.audio.media_files import AUDIO_SUFFIXES
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.recordings.analysis import FINDING_KIND_NAMES
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.recordings.reports import (
    SUMMARY_COLUMNS,
    build_replay_json,
    format_summary_cells,
    format_timestamp,
    summarise_analysis,
)
from voicelab_gui.recordings.sources import TRANSCRIPT_SUFFIXES
from voicelab_gui.store.run_folder import RunFolder, find_runs, new_run_path
from voicelab_gui.ui.recordings.options_dialog import AnalysisOptionsDialog
from voicelab_gui.ui.recordings.recording_page import RecordingPage
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ComboBox,
    button,
    column,
    delete_widget,
    empty_state,
    escape_ampersands,
    frame,
    row,
)
from voicelab_gui.ui.widgets.jobs import SubprocessJobRunner
from voicelab_gui.ui.widgets.tables import ReadOnlyTableModel, TableCell, make_table_view
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import format_json, write_atomically
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.recordings import batch

_PATTERN = "Recordings and transcripts ({});;All files (*)".format(
    " ".join(f"*{suffix}" for suffix in (*AUDIO_SUFFIXES, *TRANSCRIPT_SUFFIXES))
)
_LOOK_EVERY_S = 2
_FIGURES = (
    "unnatural",
    *(f"{kind}s" for kind in FINDING_KIND_NAMES),
    "agent_mean_latency_ms",
    "agent_worst_latency_ms",
)
_USUAL_ORDER = 2
"""The column of unnatural findings."""


def _figure(entry: batch.AnalysedRecording, column: int) -> float:
    """What is unknown comes last."""
    if not (found := entry.analysis):
        return -math.inf
    value = found.duration if column == 1 else summarise_analysis(found)[_FIGURES[column - 2]]
    return -1 if value is None else float(value)


class RecordingsMode(QWidget):
    test_created = Signal(Path)
    run_chosen = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._banner, start = (
            workspace,
            workspace.banner,
            workspace.banner.make_job_callback,
        )
        self.runs: list[RunFolder] = []
        self.entries: list[batch.AnalysedRecording] = []
        self._worst_first: list[batch.AnalysedRecording] = []
        self._unfinished: Path | None = None
        self.page: RecordingPage | None = None
        self._options = AnalysisOptions()
        self._near = workspace.folder if workspace.files else Path.home()
        """Where to look for recordings first."""
        self._adders = [
            button("Analyse files…", start(self._add_files), "file-music-outline", "primary"),
            button("A folder…", start(self._add_folder), "folder-outline"),
            button("An address…", start(self._add_address), "link-variant"),
        ]
        self.run_picker = ComboBox("Analysis")
        self.run_picker.setMinimumWidth(300)
        self.run_picker.activated.connect(lambda _: self._banner.start_job(self._show_run()))
        self.metric_button = button("Apply a metric", None, "ruler")
        self.metric_button.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._offer_metrics, menu))
        self._errands = SubprocessJobRunner(workspace, [*self._adders, self.metric_button])
        self.cancel_button = self._errands.cancel_button
        self.export_button = button("Save JSON…", start(self._export), "export")
        self.export_button.setToolTip("With Replay's keys")
        self.model = ReadOnlyTableModel(
            ("Recording", "Length", *SUMMARY_COLUMNS, "Note"), 0, self._cell
        )
        self.table = make_table_view(
            "Recordings", self.model, (220, 76, 96, 108, 78, 90, 84, 116, 116, 160)
        )
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(_USUAL_ORDER, Qt.SortOrder.DescendingOrder)
        header.sectionClicked.connect(self._choose_order)
        self.table.clicked.connect(self.open_entry)
        self.table.activated.connect(self.open_entry)
        self._list, self._slot = QStackedWidget(), QStackedWidget()
        self._list.addWidget(
            empty_state(
                "Find the worst moments in real calls",
                "Choose recordings or drop them here. Voice Lab finds slow replies, pauses, "
                "overlaps and repeats, on this machine and with no key.",
            )
        )
        self._list.addWidget(self.table)
        self._slot.addWidget(empty_state("No recording is open", "Choose one under Worst first."))
        self._about_run = (self.run_picker, self.metric_button, self.export_button)
        bar = row(*self._adders, self.cancel_button, STRETCH, *self._about_run, margin=8)
        self.tabs = QTabWidget()
        self.tabs.addTab(frame(column(bar, self._list, spacing=0), "panel"), "Worst first")
        self.tabs.addTab(self._slot, "One recording")
        self.setLayout(column(self.tabs))

    @property
    def run(self) -> RunFolder | None:
        return self.runs[self.run_picker.currentIndex()] if self.runs else None

    async def refresh(self, wanted: Path | None = None) -> None:
        wanted = wanted or (self.run.path if self.run else None)
        found = await run_in_thread(partial(find_runs, self._workspace.folder))
        self.runs = list(filter(batch.is_analysis_run, found))
        self.run_picker.clear()
        for run in self.runs:
            self.run_picker.addItem(
                f"{run.info.name} · {run.info.started.astimezone():%d %b %H:%M}"
            )
        paths = [run.path for run in self.runs]
        self.run_picker.setCurrentIndex(paths.index(wanted) if wanted in paths else 0)
        if self.page and self.page.current_call and self.page.current_call[0].path not in paths:
            self.shutdown()
        await self._show_run()

    async def analyse(self, sources: Sequence[str]) -> None:
        workspace = self._workspace
        self._errands.require_idle()
        if "://" not in sources[0]:
            self._near = Path(sources[0]).parent
        dialog = AnalysisOptionsDialog(self.window(), workspace, sources, self._options)
        if not await dialogs.run_dialog(dialog):
            return
        self._options, roles = dialog.value, dict(workspace.settings.models)
        if (stt := roles.get("stt", {})) is not None:
            roles["stt"] = {"language": "auto"} | ({"model": stt} if isinstance(stt, str) else stt)
        request = batch.AnalysisRequest(
            sources,
            workspace.folder,
            new_run_path(workspace.folder, batch.make_run_title(sources)),
            dialog.value,
            Models.model_validate(roles),
            dialog.rttm,
            dialog.single_call_checkbox.isChecked(),
        )
        self.tabs.setCurrentIndex(0)
        self._unfinished = request.out
        following = self._banner.start_job(self._follow(request.out), cancel_on_close=True)
        try:
            made = await self._errands.run(batch.analyse_recordings, request)
        finally:
            following.cancel()
            self._unfinished = None
            batch.close_cancelled_run(request.out)
        await self.refresh(request.out)
        if made is None:
            return
        stopped = self.run.info.stopped if made.recordings_run and self.run else None
        if troubles := "\n".join(filter(None, (stopped, *made.notes))):
            self._banner.show_error(troubles)
        if made.transcripts_run and not made.recordings_run:
            self.run_chosen.emit(made.transcripts_run)
        elif made.transcripts_run and not troubles:
            self._banner.show_message("The transcripts have no sound, so they are under Results.")
        if made.recordings_run and len(self.entries) == 1:
            self.open_entry(self.model.index(0, 0))

    def open_entry(self, index: QModelIndex) -> None:
        entry = self.entries[index.row()]
        if not (entry.analysis and self.run):
            self._banner.show_error(f"{entry.call.scenario}: {entry.verdict.reason}")
            return
        self.shutdown()
        page = self.page = RecordingPage(self._workspace, self.run, entry.call, entry.analysis)
        page.test_created.connect(self.test_created)
        page.corrected.connect(lambda: self._banner.start_job(self._show_run()))
        self._slot.setCurrentIndex(self._slot.addWidget(page))
        self.tabs.setCurrentWidget(self._slot)
        page.tabs.setFocus()
        device = self._workspace.settings.output_device
        self._speakers = self._banner.start_job(
            page.playback_controls.set_output_device(device), cancel_on_close=True
        )

    def shutdown(self) -> None:
        if self.page:
            self._speakers.cancel()
            self.page.release()
            self._slot.removeWidget(self.page)
            delete_widget(self.page)
        self.page = None

    async def _follow(self, path: Path) -> None:
        """Lists each recording once it is done. Reading a long list is done less often."""
        while not any(run.path == path for run in self.runs):
            await asyncio.sleep(_LOOK_EVERY_S)
            await self.refresh(path if path.exists() else None)
        while True:
            await asyncio.sleep(_LOOK_EVERY_S + len(self.entries) / 20)
            if self.run and self.run.path == path:
                await self._show_run()

    def _choose_order(self, number: int) -> None:
        has_figures = 0 < number <= len(SUMMARY_COLUMNS) + 1
        header = self.table.horizontalHeader()
        header.setSortIndicator(
            number if has_figures else _USUAL_ORDER, Qt.SortOrder.DescendingOrder
        )
        self._sort()

    def _sort(self) -> None:
        number = self.table.horizontalHeader().sortIndicatorSection()
        self.entries = sorted(self._worst_first, key=lambda each: -_figure(each, number))
        self.model.reset(len(self.entries))

    async def _show_run(self) -> None:
        run = self.run
        entries = (
            await run_in_thread(partial(batch.load_recordings_worst_first, run)) if run else []
        )
        if run and run.path == self._unfinished:
            entries = [each for each in entries if each.analysis]
        if run is self.run:
            if entries != self._worst_first:
                self._worst_first = entries
                self._sort()
            self._list.setCurrentIndex(bool(run))
            for each in self._about_run:
                each.setVisible(bool(run))

    def _cell(self, number: int, column: int) -> TableCell:
        entry = self.entries[number]
        if column == 0:
            return TableCell(entry.call.scenario, entry.verdict.outcome)
        if not (found := entry.analysis):
            return TableCell(entry.verdict.reason if column == len(SUMMARY_COLUMNS) + 2 else "")
        note = " ".join(found.warnings) or found.speaker_summary
        return TableCell(
            (format_timestamp(found.duration), *format_summary_cells(found), note)[column - 1]
        )

    def _start(self, named: Sequence[object]) -> None:
        if named:
            self._banner.start_job(self.analyse(list(map(str, named))), cancel_on_close=True)

    async def _add_files(self) -> None:
        self._start(await dialogs.ask_files(self, "Recordings", self._near, _PATTERN))

    async def _add_folder(self) -> None:
        folder = await dialogs.ask_folder(self, "A folder of recordings", self._near)
        self._start([folder] if folder else [])

    async def _add_address(self) -> None:
        address = await dialogs.ask_text(self, "A recording on the web", "Its address")
        self._start([address] if address else [])

    def _offer_metrics(self, menu: QMenu) -> None:
        menu.clear()
        for file in self._workspace.files_of_kind("metric"):
            menu.addAction(escape_ampersands(file.name), partial(self._start_applying, file.path))
        if menu.isEmpty():
            menu.addAction("Make one under Build, with New › Metric").setEnabled(False)

    def _start_applying(self, metric: Path) -> None:
        self._banner.start_job(self._apply(metric), cancel_on_close=True)

    async def _apply(self, metric: Path) -> None:
        if metric in self._workspace.edits.unsaved:
            raise InputError(f"Save {metric.name} first.")
        if self.run and (
            notes := await self._errands.run(batch.apply_metrics, self.run.path, [metric])
        ):
            self.shutdown()
            await self.refresh()
            self._banner.show_message(" ".join(notes))

    async def _export(self) -> None:
        found = [build_replay_json(each.analysis) for each in self.entries if each.analysis]
        suggestion = self._workspace.folder / "evaluation_results.json"
        if path := await dialogs.ask_output_path(self, "Save the findings", suggestion):
            write_atomically(
                path, format_json(found[0] if len(self.entries) == len(found) == 1 else found)
            )
            self._banner.show_message(
                f"Saved the findings of {format_count(len(found), 'recording')}."
            )
