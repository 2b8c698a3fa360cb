"""The evidence log: every run, the trend, and two runs compared."""

from datetime import datetime
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QTabWidget, QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import write_atomically
from voicelab_gui.core.problems import counted, short_path
from voicelab_gui.core.threads import in_thread
from voicelab_gui.intents import history
from voicelab_gui.intents.evidence import USUAL_LOG, Entry, Evidence, entries_csv
from voicelab_gui.reports.charts import Plot, Point
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.fields import matches, search_field
from voicelab_gui.ui.plots.charts import chart_card, legend
from voicelab_gui.ui.results.tables import Later, ReadOnlyModel, Shown, listed, table
from voicelab_gui.ui.widgets import Page, button, column, label, row
from voicelab_gui.ui.workspace import Workspace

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
    entry_chosen = Signal(object, object)
    """The log, and one of its runs."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, start = workspace, workspace.banner.starter
        self.evidence = Evidence(workspace.folder / USUAL_LOG)
        self._entries: list[Entry] = []
        self.shown: list[Entry] = []
        self.search = search_field("Filter by set, classifier, date or note")
        self.search.textChanged.connect(self._narrow)
        self.model = ReadOnlyModel(_TITLES, 0, self._cell)
        self.table = table("Runs", self.model, (135, 210, 140, 76, 56, 56, 56, 86, 52, 120))
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.activated.connect(
            lambda at: self.entry_chosen.emit(self.evidence, self.shown[at.row()])
        )
        self._trend, self.tabs, self.status = (
            Later(self._plot),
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

    async def read(self, log: Path | None = None) -> None:
        evidence = Evidence(log or self.evidence.log)
        self._entries, self.evidence = (await in_thread(evidence.entries))[::-1], evidence
        damaged = f" Passed over {counted(len(evidence.damaged), 'damaged line')}." * bool(
            evidence.damaged
        )
        self.status.setText(
            f"{counted(len(self._entries), 'run')} in {evidence.log.name}. "
            f"Double-click one to open it.{damaged}"
            if self._entries
            else "Nothing is logged yet. Run a test set."
        )
        self._narrow()

    def _narrow(self) -> None:
        text = self.search.text()
        self.shown = [
            each
            for each in self._entries
            if not text or matches(text, f"{_when(each)} {each.test_set_id} {each.by} {each.note}")
        ]
        self.model.reset(len(self.shown))
        self._trend.forget()

    def _cell(self, number: int, column: int) -> Shown:
        each = self.shown[number]
        rate = "" if each.pass_rate is None else f"{each.pass_rate:.1%}"
        counts = (f"{count:,}" for count in (each.passes, each.fails, each.ambiguous, each.errors))
        score = "" if each.score is None else f"{each.score:.1f}"
        return Shown(
            (_when(each), each.test_set_id, each.by, rate, score, *counts, each.note or "")[column]
        )

    def _plot(self) -> QWidget:
        series = list(history.series(self.shown[::-1]).items())[-_MOST_SERIES:]
        points = [
            Point(each.timestamp.timestamp(), each.pass_rate or 0, name, number)
            for number, (name, own) in enumerate(series)
            for each in own[-_MOST_POINTS:]
        ]
        page = Page(spacing=10)
        page.add(chart_card(Plot("Pass rate over time", "", "time", points, "No run yet."), 280))
        page.add(legend([f"{name}: {history.trend(own)}" for name, own in series]))
        return page

    async def _compare(self) -> None:
        rows = sorted((at.row() for at in self.table.selectionModel().selectedRows()), reverse=True)
        if len(rows) != 2:
            raise InputError("Select two runs to compare, holding Ctrl for the second.")
        a, b = (self.shown[number] for number in rows)
        change = await in_thread(lambda: history.compare(*map(self.evidence.results, (a, b))))
        cells = [
            [
                Shown(new.text),
                Shown(new.expected),
                *(Shown(r.predicted or "", r.outcome) for r in (old, new)),
            ]
            for old, new in (*change.broke, *change.mended)
        ]
        dialog = dialogs.Dialog(self.window(), "Two runs", "Close", (900, 520))
        view = listed("Changes", ("Said", "Expected", a.by, b.by), cells, (360, 160, 170, 170))
        dialog.fill(
            label(f"From {a.by} to {b.by}", "hint"), label(str(change), "heading", wrap=True), view
        )
        dialog.cancel.hide()
        await dialogs.answered(dialog)

    async def _export(self) -> None:
        suggestion = self._workspace.folder / f"evidence-export-{datetime.now():%Y%m%d-%H%M%S}.csv"
        if path := await dialogs.ask_where_to_save(self, "Export these runs", suggestion):
            write_atomically(path, entries_csv(self.shown[::-1]))

    async def _archive(self) -> None:
        if await dialogs.choose(
            self, "Move this log to the archive, and begin a new one?", "Archive"
        ):
            moved = await in_thread(self.evidence.archive)
            self._workspace.banner.tell(f"It is now {short_path(moved)}. Open a log reads it.")
            await self.read()

    async def _open(self) -> None:
        pattern = "Evidence (*.jsonl *.csv);;All files (*)"
        if path := await dialogs.ask_file(self, "An evidence log", self._workspace.folder, pattern):
            await self.read(path)


def _when(entry: Entry) -> str:
    return f"{entry.timestamp.astimezone():%Y-%m-%d %H:%M}"
