"""The main view of Recordings mode, which analyses recordings and lists them worst first."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QMenu, QStackedWidget, QTabWidget

from voicelab_gui.audio.media_files import AUDIO_SUFFIXES
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.recordings.reports import (
    SUMMARY_COLUMNS,
    build_replay_json,
    format_summary_cells,
)
from voicelab_gui.recordings.sources import TRANSCRIPT_SUFFIXES
from voicelab_gui.store.run_folder import new_run_path
from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.recordings.options_dialog import AnalysisOptionsDialog
from voicelab_gui.ui.recordings.recording_page import RecordingPage
from voicelab_gui.ui.recordings.recordings_model import (
    DEFAULT_SORT_FIGURE,
    SORT_FIGURES,
    RecordingsModel,
)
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
from voicelab_gui.util.text import format_count, format_duration
from voicelab_gui.workflows.recordings import batch

_FILE_FILTER = "Recordings and transcripts ({});;All files (*)".format(
    " ".join(f"*{suffix}" for suffix in (*AUDIO_SUFFIXES, *TRANSCRIPT_SUFFIXES))
)
_POLL_INTERVAL_S = 2
_TITLES = ("Recording", "Length", *SUMMARY_COLUMNS, "Note")
_WIDTHS = (220, 96, 96, 108, 78, 90, 104, 116, 116, 140)
_NOTE_COLUMN = len(_TITLES) - 1
_FIGURE_COLUMNS = {figure: number for number, figure in enumerate(SORT_FIGURES, 1)}
"""The number of the column that shows each figure."""


class RecordingsMode(Mode):
    """The view that analyses recorded calls for slow replies, pauses and overlaps."""

    SHOWS_RUN_BAR = False

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = RecordingsModel(workspace.folder)
        self.page: RecordingPage | None = None
        self._browse_folder = workspace.folder if workspace.files else Path.home()
        """The folder that the file dialogs open in."""
        make_callback = partial(self.tasks.make_callback, self)
        add_buttons = [
            button(
                "Analyse files…", make_callback(self._add_files), "file-music-outline", "primary"
            ),
            button("Analyse folder…", make_callback(self._add_folder), "folder-outline"),
            button("Analyse URL…", make_callback(self._add_address), "link-variant"),
        ]
        self.run_picker = ComboBox("Batch of analysed recordings to show")
        self.run_picker.setMinimumWidth(300)
        self.run_picker.activated.connect(self._select_run)
        self.metric_button = button("Apply a metric", None, "ruler")
        self.metric_button.setToolTip("Score these recordings with one of the project's metrics.")
        menu = QMenu(self)
        self.metric_button.setMenu(menu)
        menu.aboutToShow.connect(partial(self._fill_metric_menu, menu))
        self._job_runner = SubprocessJobRunner(workspace, [*add_buttons, self.metric_button])
        self.cancel_button = self._job_runner.cancel_button
        self.export_button = button("Save findings…", make_callback(self._export), "export")
        self.export_button.setToolTip(
            "Save the findings as JSON, in the format of Replay, another call analysis tool."
        )
        self.table_model = ReadOnlyTableModel(_TITLES, 0, self._make_cell)
        self.table = make_table_view("Recordings", self.table_model, _WIDTHS)
        self.table.horizontalHeader().setSortIndicatorShown(True)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by_column)
        self.table.clicked.connect(self.open_recording)
        self.table.activated.connect(self.open_recording)
        self._table_pages = QStackedWidget()
        self._table_pages.addWidget(
            empty_state(
                "Find the worst moments in real calls",
                "Choose recordings or drop them here. Voice Lab finds slow replies, pauses, "
                "overlaps and repeated speech. It runs on this machine and needs no API key.",
            )
        )
        self._table_pages.addWidget(self.table)
        self._recording_pages = QStackedWidget()
        self._recording_pages.addWidget(
            empty_state("No recording is open", "Click a recording on the All recordings tab.")
        )
        self._run_controls = (self.run_picker, self.metric_button, self.export_button)
        bar = row(*add_buttons, self.cancel_button, STRETCH, *self._run_controls, margin=8)
        self.tabs = QTabWidget()
        self.tabs.addTab(
            frame(column(bar, self._table_pages, spacing=0), "panel"), "All recordings"
        )
        self.tabs.addTab(self._recording_pages, "Recording details")
        self.setLayout(column(self.tabs))

        self.model.runs_changed.add(self._show_runs)
        self.model.recordings_changed.add(self._show_recordings)
        self._show_recordings()

    async def refresh(self) -> None:
        await self.model.refresh()

    def shutdown(self) -> None:
        self._close_page()

    def accepts_files(self, paths: list[Path]) -> bool:
        return True

    async def open_files(self, paths: list[Path]) -> None:
        await self.analyse([str(path) for path in paths])

    async def analyse(self, sources: Sequence[str]) -> None:
        """Ask for options, and then analyse these files, folders or web addresses."""
        self._job_runner.require_idle()
        request = await self._ask_for_request(sources)
        if request is None:
            return
        model = self.model
        self.tabs.setCurrentIndex(0)
        model.unfinished_run = request.out
        polling = self.tasks.start(self, self._poll_analysis(request.out))
        try:
            result = await self._job_runner.run(batch.analyse_recordings, request)
        finally:
            self.tasks.cancel(polling)
            model.unfinished_run = None
            batch.close_cancelled_run(request.out)
        await model.refresh(request.out)
        if result is None:
            return
        run = model.selected_run
        stop_reason = run.info.stopped if result.recordings_run and run else None
        if errors := "\n".join(filter(None, (stop_reason, *result.notes))):
            self.banner.show_error(errors)
        if result.transcripts_run and not result.recordings_run:
            self.results_requested.emit(result.transcripts_run)
        elif result.transcripts_run and not errors:
            self.banner.show_message(
                "These files are transcripts with no audio, so they open in the Results view."
            )
        if result.recordings_run and len(model.recordings) == 1:
            self.open_recording(self.table_model.index(0, 0))

    def open_recording(self, index: QModelIndex) -> None:
        """Open the recording in a row of the table, or say why it could not be analysed."""
        recording = self.model.recordings[index.row()]
        run = self.model.selected_run
        if recording.analysis is None or run is None:
            self.banner.show_error(f"{recording.call.scenario}: {recording.verdict.reason}")
            return
        self._close_page()
        page = self.page = RecordingPage(self.workspace, run, recording.call, recording.analysis)
        page.test_created.connect(self.file_requested)
        page.corrected.connect(lambda: self.tasks.start(self, self.model.load_recordings()))
        self._recording_pages.setCurrentIndex(self._recording_pages.addWidget(page))
        self.tabs.setCurrentWidget(self._recording_pages)
        page.tabs.setFocus()
        page.use_chosen_speakers()

    def _close_page(self) -> None:
        if self.page:
            self.page.release()
            self._recording_pages.removeWidget(self.page)
            delete_widget(self.page)
        self.page = None

    async def _ask_for_request(self, sources: Sequence[str]) -> batch.AnalysisRequest | None:
        """Ask for analysis options, and return the request or None if the user cancels."""
        workspace = self.workspace
        if "://" not in sources[0]:
            self._browse_folder = Path(sources[0]).parent
        dialog = AnalysisOptionsDialog(self.window(), workspace, sources, self.model.options)
        if not await dialogs.run_dialog(dialog):
            return None
        self.model.options = dialog.value
        roles = dict(workspace.settings.models)
        # Detect the language of each recording, unless the settings specify a language.
        if (stt := roles.get("stt", {})) is not None:
            roles["stt"] = {"language": "auto"} | ({"model": stt} if isinstance(stt, str) else stt)
        return batch.AnalysisRequest(
            sources,
            workspace.folder,
            new_run_path(workspace.folder, batch.make_run_title(sources)),
            dialog.value,
            Models.model_validate(roles),
            dialog.rttm,
            dialog.single_call_checkbox.isChecked(),
        )

    async def _poll_analysis(self, path: Path) -> None:
        """Keep reloading the list of recordings while an analysis runs, to show each new result.

        The list is reloaded less often as it gets longer.
        """
        model = self.model
        while not model.has_run(path):
            await asyncio.sleep(_POLL_INTERVAL_S)
            await model.refresh(path if path.exists() else None)
        while True:
            await asyncio.sleep(_POLL_INTERVAL_S + len(model.recordings) / 20)
            if model.selected_run and model.selected_run.path == path:
                await model.load_recordings()

    def _select_run(self, index: int) -> None:
        self.tasks.start(self, self.model.select_run(self.model.runs[index]))

    def _sort_by_column(self, clicked: int) -> None:
        figures = (figure for figure, number in _FIGURE_COLUMNS.items() if number == clicked)
        self.model.sort_by(next(figures, DEFAULT_SORT_FIGURE))

    def _show_runs(self) -> None:
        model = self.model
        self.run_picker.clear()
        for run in model.runs:
            self.run_picker.addItem(
                f"{run.info.name} · {run.info.started.astimezone():%d %b %H:%M}"
            )
        if model.selected_run:
            self.run_picker.setCurrentIndex(model.runs.index(model.selected_run))
        self._table_pages.setCurrentIndex(1 if model.runs else 0)
        for control in self._run_controls:
            control.setVisible(bool(model.runs))
        open_call = self.page.current_call if self.page else None
        if open_call and not model.has_run(open_call[0].path):
            self._close_page()

    def _show_recordings(self) -> None:
        self.table.horizontalHeader().setSortIndicator(
            _FIGURE_COLUMNS[self.model.sort_figure], Qt.SortOrder.DescendingOrder
        )
        self.table_model.reset(len(self.model.recordings))

    def _make_cell(self, row_number: int, column_number: int) -> TableCell:
        recording = self.model.recordings[row_number]
        analysis = recording.analysis
        if column_number == 0:
            return TableCell(recording.call.scenario, recording.verdict.outcome)
        if analysis is None:
            return TableCell(recording.verdict.reason if column_number == _NOTE_COLUMN else "")
        if column_number == _NOTE_COLUMN:
            return TableCell(" ".join(analysis.warnings) or analysis.speaker_summary)
        figures = (format_duration(analysis.duration), *format_summary_cells(analysis))
        return TableCell(figures[column_number - 1])

    async def _add_files(self) -> None:
        if paths := await dialogs.ask_files(
            self, "Choose recordings", self._browse_folder, _FILE_FILTER
        ):
            await self.open_files(paths)

    async def _add_folder(self) -> None:
        if folder := await dialogs.ask_folder(
            self, "Choose a folder of recordings", self._browse_folder
        ):
            await self.open_files([folder])

    async def _add_address(self) -> None:
        if address := await dialogs.ask_text(self, "Analyse a recording from the web", "URL"):
            await self.analyse([address])

    def _fill_metric_menu(self, menu: QMenu) -> None:
        menu.clear()
        for file in self.workspace.files_of_kind("metric"):
            menu.addAction(
                escape_ampersands(file.name),
                self.tasks.make_callback(self, partial(self._apply_metric, file.path)),
            )
        if menu.isEmpty():
            menu.addAction(
                "No metrics yet. Create one in the Build view with New › Metric."
            ).setEnabled(False)

    async def _apply_metric(self, metric: Path) -> None:
        if metric in self.workspace.edits.unsaved:
            raise InputError(f"{metric.name} has unsaved changes. Save it before you apply it.")
        run = self.model.selected_run
        if run and (notes := await self._job_runner.run(batch.apply_metrics, run.path, [metric])):
            self._close_page()
            await self.refresh()
            self.banner.show_message(" ".join(notes))

    async def _export(self) -> None:
        """Save the findings as JSON: an object for a single recording, and otherwise a list."""
        recordings = self.model.recordings
        findings = [build_replay_json(entry.analysis) for entry in recordings if entry.analysis]
        is_single = len(recordings) == len(findings) == 1
        suggestion = self.workspace.folder / "evaluation_results.json"
        if path := await dialogs.ask_output_path(self, "Save the findings", suggestion):
            write_atomically(path, format_json(findings[0] if is_single else findings))
            self.banner.show_message(
                f"Saved the findings of {format_count(len(findings), 'recording')}."
            )
