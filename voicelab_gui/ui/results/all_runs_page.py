"""All the runs that a filter lets through, in charts."""

import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QTabWidget, QWidget

from voicelab_gui.reports.multi_run import AGGREGATIONS, GridCell, MultiRunSummary
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.store.run_preferences import RunPreferences
from voicelab_gui.ui.icons import icon, status_icon
from voicelab_gui.ui.plots.charts import make_chart_card, make_grid, make_legend
from voicelab_gui.ui.results.compare_page import ComparePage
from voicelab_gui.ui.results.ranking_page import RankingPage
from voicelab_gui.ui.tasks import TaskRunner
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ComboBox,
    ScrollPage,
    button,
    column,
    empty_state,
    frame,
    label,
    make_selectable,
    row,
)
from voicelab_gui.ui.widgets.lazy import LazyWidget, add_lazy_tab
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.widgets.tables import TableCell, fit_column, make_static_table
from voicelab_gui.workflows.results.catalogue import IndexedRun

_FACETS: dict[str, Callable[[AgentSummary], list[str]]] = {
    "suites": lambda entry: [entry.suite],
    "models": lambda entry: [entry.system.model],
    "providers": lambda entry: entry.system.providers,
    "pipelines": lambda entry: [entry.system.pipeline],
}
_MOST_CHARTS = 40
_MAX_HEADING_LINE_LENGTH = 32


class AllRunsPage(QWidget):
    run_chosen = Signal(Path)
    call_requested = Signal(Path, str)

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._tasks = tasks
        self._runs: Mapping[Path, IndexedRun] = {}
        self._shelf: RunPreferences | None = None
        self.entries: list[AgentSummary] = []
        self._across = MultiRunSummary([])
        self.filters = {name: ComboBox(name.capitalize()) for name in (*_FACETS, "tags")}
        for choice in self.filters.values():
            choice.activated.connect(self._narrow)
            choice.view().setMinimumWidth(300)
        self.list = QListWidget()
        self.list.setAccessibleName("Runs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.list.itemClicked, self.list.itemActivated):
            signal.connect(
                lambda item: self.run_chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))
            )
        self.folder_button = button("Add a folder…", None, "folder-plus-outline")
        self.folder_button.setToolTip("One that holds runs of Voice Lab or EVA")
        self.report_button = button("Report…", None, "file-chart-outline")
        self.tabs = QTabWidget()
        self.ranking_tab = add_lazy_tab(self.tabs, "Ranking", self._ranking)
        self._lazy_tabs = [
            self.ranking_tab,
            add_lazy_tab(self.tabs, "Trade-offs", self._trade_offs),
            add_lazy_tab(self.tabs, "Metrics", self._metrics),
            add_lazy_tab(self.tabs, "Trend", self._trend),
            add_lazy_tab(self.tabs, "Scenarios", self._grid),
        ]
        self.compare_tab = add_lazy_tab(self.tabs, "Compare", self._compare)
        self._lazy_tabs.append(self.compare_tab)
        side = frame(
            column(self.list, row(self.folder_button, self.report_button, margin=8), spacing=0)
        )
        main = frame(
            column(row(*self.filters.values(), margin=8, spacing=8), self.tabs, spacing=0), "panel"
        )
        self.setLayout(
            column(
                PersistentSplitter(
                    "AcrossPage horizontal",
                    Qt.Orientation.Horizontal,
                    (side, 290),
                    (main, 920),
                    stretch_index=1,
                )
            )
        )

    def show_runs(self, runs: Mapping[Path, IndexedRun], shelf: RunPreferences) -> None:
        self._runs, self._shelf = runs, shelf
        entries = [entry for run in runs.values() for entry in run.entries]
        offered = {
            name: {value for entry in entries for value in of(entry)}
            for name, of in _FACETS.items()
        }
        offered["tags"] = {tag for run in runs.values() for tag in run.summary.tags}
        for name, choice in self.filters.items():
            chosen = choice.currentData()
            choice.clear()
            choice.addItem(f"All {name}", "")
            for value in sorted(filter(None, offered[name])):
                choice.addItem(value, value)
            choice.setCurrentIndex(max(0, choice.findData(chosen)))
        self._narrow()

    @property
    def filtered_runs(self) -> list[IndexedRun]:
        """The newest first."""
        return [self._runs[path] for path in dict.fromkeys(entry.run for entry in self.entries)]

    def _narrow(self) -> None:
        assert self._shelf
        chosen = {name: choice.currentData() for name, choice in self.filters.items()}
        self.entries = [
            entry
            for run in sorted(
                self._runs.values(), key=lambda run: run.summary.started, reverse=True
            )
            for entry in run.entries_with_tag(chosen["tags"])
            if all(chosen[name] in ("", *of(entry)) for name, of in _FACETS.items())
        ]
        self._across = MultiRunSummary(self.entries, self._shelf.baseline)
        self.list.clear()
        for head in (run.summary for run in self.filtered_runs):
            is_pinned = head.path == self._shelf.baseline
            name = (self._shelf.custom_name(head.path) or head.name) + " (baseline)" * is_pinned
            result = head.counts_text if head.is_finished else "unfinished"
            text = f"{name}\n{head.started.astimezone():%d %b %H:%M} · {result}"
            look = status_icon(head.worst_outcome if head.is_finished else "waiting")
            QListWidgetItem(icon("pin") if is_pinned else look, text, self.list).setData(
                Qt.ItemDataRole.UserRole, str(head.path)
            )
        self.report_button.setEnabled(bool(self.entries))
        for page in self._lazy_tabs:
            page.invalidate()

    def _nothing(self) -> QWidget:
        if self._runs:
            return empty_state("No run fits", "Loosen the filters above.")
        return empty_state(
            "No runs yet", "Run a suite, or add a folder that holds runs of Voice Lab or EVA."
        )

    def _ranking(self) -> QWidget:
        if not self.entries:
            return self._nothing()
        page = RankingPage(self._across.latest_entries, self._tasks)
        page.comparison_requested.connect(self._compare_with_first)
        return page

    def _compare_with_first(self, a: AgentSummary, b: AgentSummary) -> None:
        if a is b:
            self.run_chosen.emit(a.run)
            return
        self.tabs.setCurrentWidget(self.compare_tab)
        if isinstance(self.compare_tab.body, ComparePage):
            self.compare_tab.body.choose(a, b)

    def _trade_offs(self) -> QWidget:
        if not self.entries:
            return self._nothing()
        page, way = ScrollPage(spacing=10), ComboBox("How to count accuracy and experience")
        for aggregation in AGGREGATIONS:
            way.addItem(aggregation, aggregation)
        way.setFixedWidth(110)
        charts = LazyWidget(
            lambda: make_grid(
                list(map(make_chart_card, self._across.build_trade_off_plots(way.currentData()))), 3
            )
        )
        way.activated.connect(charts.invalidate)
        page.add(
            frame(
                row(
                    make_selectable(label(self._across.describe_cheapest_agent(), wrap=True)),
                    margin=10,
                ),
                "notice",
            )
        )
        page.add(charts)
        hint = label(
            "Each agent's latest run. A ring marks the best trade-offs of a suite.", "hint"
        )
        page.add(frame(row(hint, STRETCH, label("Accuracy and experience as", "hint"), way)))
        page.add(make_legend(self._across.series_names))
        return page

    def _metrics(self) -> QWidget:
        if not (charts := self._across.build_metric_charts()):
            return (
                self._nothing()
                if not self.entries
                else empty_state("No scores", "No metric applied in these runs.")
            )
        page = ScrollPage(spacing=10)
        more = f" The first {_MOST_CHARTS} of {len(charts):,}; a filter shows others." * (
            len(charts) > _MOST_CHARTS
        )
        page.add(
            label(
                f"Mean scores in each agent's latest run, with 95% intervals. 100% is best.{more}",
                "hint",
                wrap=True,
            )
        )
        for chart in charts[:_MOST_CHARTS]:
            page.add(make_chart_card(chart))
        return page

    def _trend(self) -> QWidget:
        if not self.entries:
            return self._nothing()
        page = ScrollPage(spacing=10)
        page.add(make_chart_card(self._across.build_trend_plot(), 330))
        page.add(make_legend(self._across.series_names))
        return page

    def _grid(self) -> QWidget:
        if not self.entries:
            return self._nothing()
        across = self._across
        rates = [
            TableCell("Pass rate"),
            *(TableCell(str(entry.rate or "–")) for entry in across.latest_entries),
        ]
        rows = [
            [TableCell(name), *map(_grid_cell, cells)]
            for name, cells in across.build_scenario_grid().items()
        ]
        titles = [
            textwrap.fill(name, _MAX_HEADING_LINE_LENGTH, break_on_hyphens=False)
            for name in across.series_names
        ]
        view = make_static_table("Scenarios", ["Scenario", *titles], [rates, *rows], (200, 190))
        for number, title in enumerate(titles, 1):
            fit_column(view, number, [title], 160)
        view.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)

        def open_cell(at: QModelIndex) -> None:
            if at.row() and at.column():
                self._open_cell(across.latest_entries[at.column() - 1], rows[at.row() - 1][0].text)

        view.activated.connect(open_cell)
        hint = label(
            (
                "Passes of calls. Arrows mark a change since the baseline, or the run before. "
                "Double-click to open."
            ),
            "hint",
            wrap=True,
        )
        return frame(column(row(hint, margin=8), view, spacing=0))

    def _open_cell(self, entry: AgentSummary, scenario: str) -> None:
        rows = [
            row
            for row in self._runs[entry.run].index.read_rows()
            if (row.scenario, row.agent) == (scenario, entry.system.agent)
        ]
        if rows:
            self.call_requested.emit(entry.run, min(rows, key=lambda row: row.outcome == "pass").id)

    def _compare(self) -> QWidget:
        if len(self.entries) < 2 or not (shelf := self._shelf):
            return empty_state("Nothing to compare", "That takes two runs, or one with two agents.")
        titles = [
            f"{each.system.agent} · {each.started.astimezone():%d %b %H:%M:%S} · "
            f"{shelf.custom_name(each.run) or each.suite}"
            for each in self.entries
        ]
        runs = self._runs
        page = ComparePage(
            self.entries, titles, shelf.baseline, lambda path: runs[path].folder, self._tasks
        )
        page.call_requested.connect(self.call_requested)
        return page


def _grid_cell(cell: GridCell | None) -> TableCell:
    if cell is None:
        return TableCell("")
    return TableCell(
        str(cell), "pass" if cell.now.rate == 1 else "flaky" if cell.now.rate else "fail"
    )
