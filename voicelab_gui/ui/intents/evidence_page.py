"""The evidence log: every run, the trend, and two runs compared."""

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
    "When",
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
_MOST_SERIES, _MOST_POINTS = 8, 200


class EvidencePage(QWidget):
    entry_selected = Signal(object, object)
    """The log, and one of its runs."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        start = partial(workspace.tasks.make_callback, self)
        self.evidence = EvidenceLog(workspace.folder / DEFAULT_LOG_PATH)
        self._entries: list[EvidenceEntry] = []
        self.visible_entries: list[EvidenceEntry] = []
        self.search = search_field("Filter by set, classifier, date or note")
        self.search.textChanged.connect(self._narrow)
        self.model = ReadOnlyTableModel(_TITLES, 0, self._cell)
        self.table = make_table_view(
            "Runs", self.model, (135, 210, 140, 76, 56, 56, 56, 86, 52, 120)
        )
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.activated.connect(
            lambda at: self.entry_selected.emit(self.evidence, self.visible_entries[at.row()])
        )
        self._trend, self.tabs, self.status = (
            LazyWidget(self._plot),
            QTabWidget(),
            label(role="hint", wrap=True),
        )
        self.tabs.addTab(self.table, "Runs")
        self.tabs.addTab(self._trend, "Trend")
        tools = row(
            self.search,
            button("Compare two", start(self._compare), "compare-horizontal"),
            button("Export…", start(self._export), "export"),
            button("Archive", start(self._archive), "archive-outline"),
            button("Open a log…", start(self._open), "folder-outline"),
            margin=8,
        )
        self.setLayout(column(tools, self.tabs, row(self.status, margin=8), spacing=0))

    async def load_log(self, log: Path | None = None) -> None:
        evidence = EvidenceLog(log or self.evidence.path)
        self._entries, self.evidence = (await run_in_thread(evidence.read_entries))[::-1], evidence
        damaged = (
            f" Passed over {format_count(len(evidence.damaged_lines), 'damaged line')}."
            * bool(evidence.damaged_lines)
        )
        self.status.setText(
            f"{format_count(len(self._entries), 'run')} in {evidence.path.name}. "
            f"Double-click one to open it.{damaged}"
            if self._entries
            else "Nothing is logged yet. Run a test set."
        )
        self._narrow()

    def _narrow(self) -> None:
        text = self.search.text()
        self.visible_entries = [
            each
            for each in self._entries
            if not text
            or matches_query(
                text, f"{_when(each)} {each.test_set_id} {each.classifier_label} {each.note}"
            )
        ]
        self.model.reset(len(self.visible_entries))
        self._trend.invalidate()

    def _cell(self, number: int, column: int) -> TableCell:
        each = self.visible_entries[number]
        rate = "" if each.pass_rate is None else f"{each.pass_rate:.1%}"
        counts = (f"{count:,}" for count in (each.passes, each.fails, each.ambiguous, each.errors))
        score = "" if each.score is None else f"{each.score:.1f}"
        return TableCell(
            (
                _when(each),
                each.test_set_id,
                each.classifier_label,
                rate,
                score,
                *counts,
                each.note or "",
            )[column]
        )

    def _plot(self) -> QWidget:
        series = list(history.group_into_series(self.visible_entries[::-1]).items())[-_MOST_SERIES:]
        points = [
            PlotPoint(each.timestamp.timestamp(), each.pass_rate or 0, name, number)
            for number, (name, own) in enumerate(series)
            for each in own[-_MOST_POINTS:]
        ]
        page = ScrollPage(spacing=10)
        page.add(
            make_chart_card(Plot("Pass rate over time", "", "time", points, "No run yet."), 280)
        )
        page.add(make_legend([f"{name}: {history.describe_trend(own)}" for name, own in series]))
        return page

    async def _compare(self) -> None:
        rows = sorted((at.row() for at in self.table.selectionModel().selectedRows()), reverse=True)
        if len(rows) != 2:
            raise InputError("Select two runs to compare, holding Ctrl for the second.")
        a, b = (self.visible_entries[number] for number in rows)
        change = await run_in_thread(
            lambda: history.compare_results(*map(self.evidence.read_results, (a, b)))
        )
        cells = [
            [
                TableCell(new.text),
                TableCell(new.expected),
                *(TableCell(r.predicted or "", r.outcome) for r in (old, new)),
            ]
            for old, new in (*change.broke, *change.mended)
        ]
        dialog = dialogs.Dialog(self.window(), "Two runs", "Close", (900, 520))
        view = make_static_table(
            "Changes",
            ("Said", "Expected", a.classifier_label, b.classifier_label),
            cells,
            (360, 160, 170, 170),
        )
        dialog.set_content(
            label(f"From {a.classifier_label} to {b.classifier_label}", "hint"),
            label(str(change), "heading", wrap=True),
            view,
        )
        dialog.cancel_button.hide()
        await dialogs.run_dialog(dialog)

    async def _export(self) -> None:
        suggestion = self._workspace.folder / f"evidence-export-{datetime.now():%Y%m%d-%H%M%S}.csv"
        if path := await dialogs.ask_output_path(self, "Export these runs", suggestion):
            write_atomically(path, format_entries_csv(self.visible_entries[::-1]))

    async def _archive(self) -> None:
        if await dialogs.confirm(
            self, "Move this log to the archive, and begin a new one?", "Archive"
        ):
            moved = await write_in_thread(self.evidence.archive)
            self._workspace.banner.show_message(
                f"It is now {shorten_path(moved)}. Open a log reads it."
            )
            await self.load_log()

    async def _open(self) -> None:
        pattern = "Evidence (*.jsonl *.csv);;All files (*)"
        if path := await dialogs.ask_file(self, "An evidence log", self._workspace.folder, pattern):
            await self.load_log(path)


def _when(entry: EvidenceEntry) -> str:
    return f"{entry.timestamp.astimezone():%Y-%m-%d %H:%M}"
