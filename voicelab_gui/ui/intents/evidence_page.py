"""The Evidence log tab, which lists past runs of test sets, plots their trend and compares them."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QTabWidget, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.intents import history
from voicelab_gui.intents.evidence_log import (
    DEFAULT_LOG_PATH,
    EvidenceEntry,
    EvidenceLog,
    format_entries_csv,
)
from voicelab_gui.reports.charts import Plot, PlotPoint
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.plots.charts import make_chart_card, make_legend
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import ScrollPage, button, column, label, row
from voicelab_gui.ui.widgets.lazy import LazyWidget
from voicelab_gui.ui.widgets.tables import (
    ReadOnlyTableModel,
    TableCell,
    make_static_table,
    make_table_view,
)
from voicelab_gui.ui.widgets.text_fields import matches_query, search_field
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.text import format_count, shorten_path
from voicelab_gui.util.threads import run_in_thread

_TITLES = (
    "Date",
    "Test set",
    "Classifier",
    "Pass rate",
    "Score",
    "Pass",
    "Fail",
    "Ambiguous",
    "Error",
    "Note",
)
_MAX_SERIES = 8
_MAX_POINTS_PER_SERIES = 200


class EvidencePage(QWidget):
    """Shows the runs in an evidence log, which is the file that records each run of a test set."""

    entry_selected = Signal(object, object)
    """Emitted with the EvidenceLog and the EvidenceEntry when the user opens a run."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        make_callback = partial(workspace.tasks.make_callback, self)
        self.evidence = EvidenceLog(workspace.folder / DEFAULT_LOG_PATH)
        self._entries: list[EvidenceEntry] = []
        self.visible_entries: list[EvidenceEntry] = []
        self.search = search_field("Filter by test set, classifier, date or note")
        self.search.textChanged.connect(self._apply_filter)
        self.model = ReadOnlyTableModel(_TITLES, 0, self._make_cell)
        self.table = make_table_view(
            "Runs", self.model, (135, 210, 140, 76, 56, 56, 56, 86, 52, 120)
        )
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.activated.connect(
            lambda index: self.entry_selected.emit(self.evidence, self.visible_entries[index.row()])
        )
        self._trend = LazyWidget(self._make_trend_page)
        self.tabs = QTabWidget()
        self.status = label(role="hint", wrap=True)
        self.tabs.addTab(self.table, "Runs")
        self.tabs.addTab(self._trend, "Trend")
        compare_button = button("Compare runs", make_callback(self._compare), "compare-horizontal")
        compare_button.setToolTip("Compare two selected runs. Ctrl+click selects the second run.")
        export_button = button("Export…", make_callback(self._export), "export")
        export_button.setToolTip("Save the listed runs as a CSV file.")
        archive_button = button("Archive log", make_callback(self._archive), "archive-outline")
        archive_button.setToolTip(
            "Move this log of past runs to the archive, and record future runs in a new log."
        )
        open_button = button("Open log…", make_callback(self._open_log), "folder-outline")
        open_button.setToolTip("Open another log of past test set runs, such as an archived log.")
        tools = row(
            self.search, compare_button, export_button, archive_button, open_button, margin=8
        )
        self.setLayout(column(tools, self.tabs, row(self.status, margin=8), spacing=0))

    async def load_log(self, log: Path | None = None) -> None:
        """List the past test set runs that the file `log` records, newest first.

        By default, `log` is the file to which the results of new runs are appended.
        """
        evidence = EvidenceLog(log or self.evidence.path)
        entries = await run_in_thread(evidence.read_entries)
        self.evidence = evidence
        self._entries = entries[::-1]
        if entries:
            status = (
                f"{format_count(len(entries), 'run')} in {evidence.path.name}. "
                "Double-click a run to open it."
            )
            if evidence.damaged_lines:
                status += f" Skipped {format_count(len(evidence.damaged_lines), 'damaged line')}."
        else:
            status = "No runs have been logged yet. Run a test set to add one."
        self.status.setText(status)
        self._apply_filter()

    def _apply_filter(self) -> None:
        query = self.search.text()
        self.visible_entries = [
            entry
            for entry in self._entries
            if not query or matches_query(query, _get_searchable_text(entry))
        ]
        self.model.reset(len(self.visible_entries))
        self._trend.invalidate()

    def _make_cell(self, row_number: int, column_number: int) -> TableCell:
        entry = self.visible_entries[row_number]
        counts = (entry.passes, entry.fails, entry.ambiguous, entry.errors)
        texts = (
            _format_date(entry),
            entry.test_set_id,
            entry.classifier_label,
            "" if entry.pass_rate is None else f"{entry.pass_rate:.1%}",
            "" if entry.score is None else f"{entry.score:.1f}",
            *(f"{count:,}" for count in counts),
            entry.note or "",
        )
        return TableCell(texts[column_number])

    def _make_trend_page(self) -> QWidget:
        series = list(history.group_into_series(self.visible_entries[::-1]).items())[-_MAX_SERIES:]
        points = [
            PlotPoint(entry.timestamp.timestamp(), entry.pass_rate or 0, name, number)
            for number, (name, entries) in enumerate(series)
            for entry in entries[-_MAX_POINTS_PER_SERIES:]
        ]
        plot = Plot("Pass rate over time", "", "time", points, "There are no runs to plot.")
        trends = [f"{name}: {history.describe_trend(entries)}" for name, entries in series]
        page = ScrollPage(spacing=10)
        page.add(make_chart_card(plot, 280))
        page.add(make_legend(trends))
        return page

    async def _compare(self) -> None:
        """Show the utterances that pass in one of the two selected runs but not in the other."""
        selected = self.table.selectionModel().selectedRows()
        rows = sorted((index.row() for index in selected), reverse=True)
        if len(rows) != 2:
            raise InputError("Select two runs to compare. Hold Ctrl to select the second run.")
        earlier, later = (self.visible_entries[number] for number in rows)
        comparison = await run_in_thread(
            lambda: history.compare_results(*map(self.evidence.read_results, (earlier, later)))
        )
        cells = [
            [
                TableCell(new.text),
                TableCell(new.expected),
                *(TableCell(result.predicted or "", result.outcome) for result in (old, new)),
            ]
            for old, new in (*comparison.broke, *comparison.mended)
        ]
        dialog = dialogs.Dialog(self.window(), "Compare runs", "Close", (900, 520))
        view = make_static_table(
            "Changes",
            ("Utterance", "Expected intent", earlier.classifier_label, later.classifier_label),
            cells,
            (360, 160, 170, 170),
        )
        subtitle = f"Earlier run: {earlier.classifier_label} · Later run: {later.classifier_label}"
        dialog.set_content(
            label(subtitle, "hint"), label(str(comparison), "heading", wrap=True), view
        )
        dialog.cancel_button.hide()
        await dialogs.run_dialog(dialog)

    async def _export(self) -> None:
        suggestion = self._workspace.folder / f"evidence-export-{datetime.now():%Y%m%d-%H%M%S}.csv"
        if path := await dialogs.ask_output_path(self, "Export the listed runs", suggestion):
            write_atomically(path, format_entries_csv(self.visible_entries[::-1]))

    async def _archive(self) -> None:
        if await dialogs.confirm(
            self, "Archive this log of past runs and start a new log?", "Archive"
        ):
            archived_path = await write_in_thread(self.evidence.archive)
            self._workspace.banner.show_message(
                f'Log archived as {shorten_path(archived_path)}. Use "Open log…" to see it.'
            )
            await self.load_log()

    async def _open_log(self) -> None:
        pattern = "Logs of test set runs (*.jsonl *.csv);;All files (*)"
        if path := await dialogs.ask_file(
            self, "Open a log of past test set runs", self._workspace.folder, pattern
        ):
            await self.load_log(path)


def _format_date(entry: EvidenceEntry) -> str:
    return f"{entry.timestamp.astimezone():%Y-%m-%d %H:%M}"


def _get_searchable_text(entry: EvidenceEntry) -> str:
    return f"{_format_date(entry)} {entry.test_set_id} {entry.classifier_label} {entry.note}"
