"""The "All runs" tab of Results mode: a list of runs, with charts and tables that compare them."""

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

_FILTER_VALUES: dict[str, Callable[[AgentSummary], list[str]]] = {
    "suites": lambda entry: [entry.suite],
    "models": lambda entry: [entry.system.model],
    "providers": lambda entry: entry.system.providers,
    "pipelines": lambda entry: [entry.system.pipeline],
}
"""For each filter, a function that returns the filter values that an agent's results match."""
_MAX_CHARTS = 40
_MAX_HEADING_LINE_LENGTH = 32


class AllRunsPage(QWidget):
    """Lists the runs that match the filters, and compares their agents in several tabs."""

    run_chosen = Signal(Path)
    call_requested = Signal(Path, str)
    """Emitted with a run's folder and the id of the call to open."""

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._tasks = tasks
        self._runs: Mapping[Path, IndexedRun] = {}
        self._preferences: RunPreferences | None = None
        self.entries: list[AgentSummary] = []
        self._summary = MultiRunSummary([])
        self.filters = {name: ComboBox(name.capitalize()) for name in (*_FILTER_VALUES, "tags")}
        for picker in self.filters.values():
            picker.activated.connect(self._apply_filters)
            picker.view().setMinimumWidth(300)
        self.list = QListWidget()
        self.list.setAccessibleName("Runs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for signal in (self.list.itemClicked, self.list.itemActivated):
            signal.connect(
                lambda item: self.run_chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))
            )
        self.folder_button = button("Add folder…", None, "folder-plus-outline")
        self.folder_button.setToolTip(
            "List the runs in another folder, made by Voice Lab or by EVA, a voice agent benchmark"
        )
        self.report_button = button("Report…", None, "file-chart-outline")
        self.report_button.setToolTip("Save a report on the runs in this list")
        self.tabs = QTabWidget()
        self.ranking_tab = add_lazy_tab(self.tabs, "Ranking", self._make_ranking_tab)
        self._lazy_tabs = [
            self.ranking_tab,
            add_lazy_tab(self.tabs, "Trade-offs", self._make_trade_offs_tab),
            add_lazy_tab(self.tabs, "Metrics", self._make_metrics_tab),
            add_lazy_tab(self.tabs, "Trend", self._make_trend_tab),
            add_lazy_tab(self.tabs, "Scenarios", self._make_scenarios_tab),
        ]
        self.compare_tab = add_lazy_tab(self.tabs, "Compare", self._make_compare_tab)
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

    def show_runs(self, runs: Mapping[Path, IndexedRun], preferences: RunPreferences) -> None:
        """Display a new list of runs, keeping each filter choice that still matches a run."""
        self._runs, self._preferences = runs, preferences
        entries = [entry for run in runs.values() for entry in run.entries]
        options = {
            name: {value for entry in entries for value in get_values(entry)}
            for name, get_values in _FILTER_VALUES.items()
        }
        options["tags"] = {tag for run in runs.values() for tag in run.summary.tags}
        for name, picker in self.filters.items():
            chosen = picker.currentData()
            picker.clear()
            picker.addItem(f"All {name}", "")
            for value in sorted(filter(None, options[name])):
                picker.addItem(value, value)
            picker.setCurrentIndex(max(0, picker.findData(chosen)))
        self._apply_filters()

    @property
    def filtered_runs(self) -> list[IndexedRun]:
        """The runs that match the filters, newest first."""
        return [self._runs[path] for path in dict.fromkeys(entry.run for entry in self.entries)]

    def _apply_filters(self) -> None:
        assert self._preferences
        chosen = {name: picker.currentData() for name, picker in self.filters.items()}
        self.entries = [
            entry
            for run in sorted(
                self._runs.values(), key=lambda run: run.summary.started, reverse=True
            )
            for entry in run.entries_with_tag(chosen["tags"])
            if all(
                chosen[name] in ("", *get_values(entry))
                for name, get_values in _FILTER_VALUES.items()
            )
        ]
        self._summary = MultiRunSummary(self.entries, self._preferences.baseline)
        self.list.clear()
        for summary in (run.summary for run in self.filtered_runs):
            is_pinned = summary.path == self._preferences.baseline
            name = self._preferences.custom_name(summary.path) or summary.name
            if is_pinned:
                name += " (baseline)"
            result = summary.counts_text if summary.is_finished else "unfinished"
            text = f"{name}\n{summary.started.astimezone():%d %b %H:%M} · {result}"
            outcome_icon = status_icon(summary.worst_outcome if summary.is_finished else "waiting")
            QListWidgetItem(icon("pin") if is_pinned else outcome_icon, text, self.list).setData(
                Qt.ItemDataRole.UserRole, str(summary.path)
            )
        self.report_button.setEnabled(bool(self.entries))
        for page in self._lazy_tabs:
            page.invalidate()

    def _make_empty_state(self) -> QWidget:
        if self._runs:
            return empty_state("No matching runs", "Change or clear the filters above.")
        return empty_state(
            "No runs yet",
            "Run a suite, or add a folder of runs made by Voice Lab or by EVA, "
            "a voice agent benchmark.",
        )

    def _make_ranking_tab(self) -> QWidget:
        if not self.entries:
            return self._make_empty_state()
        page = RankingPage(self._summary.latest_entries, self._tasks)
        page.comparison_requested.connect(self._show_comparison)
        return page

    def _show_comparison(self, a: AgentSummary, b: AgentSummary) -> None:
        """Compare two agents in the Compare tab. If `a` is `b`, open that agent's run instead."""
        if a is b:
            self.run_chosen.emit(a.run)
            return
        self.tabs.setCurrentWidget(self.compare_tab)
        if isinstance(self.compare_tab.body, ComparePage):
            self.compare_tab.body.choose(a, b)

    def _make_trade_offs_tab(self) -> QWidget:
        if not self.entries:
            return self._make_empty_state()
        page = ScrollPage(spacing=10)
        aggregation_picker = ComboBox(
            "How to combine a scenario's repeats in the accuracy and caller experience chart"
        )
        aggregation_picker.setToolTip(
            "Choose how a scenario's repeats are combined in the chart of accuracy and caller "
            "experience.\n"
            "mean: the average score\n"
            "pass@1: the chance that a single call passes\n"
            "pass@k: the chance that at least one repeat passes\n"
            "pass^k: the chance that every repeat passes"
        )
        for aggregation in AGGREGATIONS:
            aggregation_picker.addItem(aggregation, aggregation)
        aggregation_picker.setFixedWidth(110)

        def make_charts() -> QWidget:
            plots = self._summary.build_trade_off_plots(aggregation_picker.currentData())
            return make_grid([make_chart_card(plot) for plot in plots], 3)

        charts = LazyWidget(make_charts)
        aggregation_picker.activated.connect(charts.invalidate)
        page.add(
            frame(
                row(
                    make_selectable(label(self._summary.describe_cheapest_agent(), wrap=True)),
                    margin=10,
                ),
                "notice",
            )
        )
        page.add(charts)
        hint = label(
            "Each point is an agent's latest run. Circled points are the best trade-offs: no other "
            "agent in the suite is better on one axis without being worse on the other.",
            "hint",
        )
        page.add(frame(row(hint, STRETCH, label("Combine repeats:", "hint"), aggregation_picker)))
        page.add(make_legend(self._summary.series_names))
        return page

    def _make_metrics_tab(self) -> QWidget:
        if not self.entries:
            return self._make_empty_state()
        if not (charts := self._summary.build_metric_charts()):
            return empty_state(
                "No scores",
                "No metric applied to any call in these runs, so there is nothing to chart.",
            )
        page = ScrollPage(spacing=10)
        hint = (
            "The bars show mean scores in each agent's latest run, with 95% confidence intervals. "
            "100% is best."
        )
        if len(charts) > _MAX_CHARTS:
            hint += (
                f" Only the first {_MAX_CHARTS} of {len(charts):,} metrics are shown. "
                "Use the filters to see others."
            )
        page.add(label(hint, "hint", wrap=True))
        for chart in charts[:_MAX_CHARTS]:
            page.add(make_chart_card(chart))
        return page

    def _make_trend_tab(self) -> QWidget:
        if not self.entries:
            return self._make_empty_state()
        page = ScrollPage(spacing=10)
        page.add(make_chart_card(self._summary.build_trend_plot(), 330))
        page.add(make_legend(self._summary.series_names))
        return page

    def _make_scenarios_tab(self) -> QWidget:
        if not self.entries:
            return self._make_empty_state()
        summary = self._summary
        rates = [
            TableCell("Pass rate"),
            *(TableCell(str(entry.rate or "–")) for entry in summary.latest_entries),
        ]
        rows = [
            [TableCell(name), *map(_make_grid_cell, cells)]
            for name, cells in summary.build_scenario_grid().items()
        ]
        titles = [
            textwrap.fill(name, _MAX_HEADING_LINE_LENGTH, break_on_hyphens=False)
            for name in summary.series_names
        ]
        view = make_static_table("Scenarios", ["Scenario", *titles], [rates, *rows], (200, 190))
        for number, title in enumerate(titles, 1):
            fit_column(view, number, [title], 160)
        view.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)
        view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)

        def open_cell(index: QModelIndex) -> None:
            if index.row() and index.column():
                self._open_scenario_call(
                    summary.latest_entries[index.column() - 1], rows[index.row() - 1][0].text
                )

        view.activated.connect(open_cell)
        hint = label(
            (
                "2/3 means that 2 of 3 calls passed. An arrow marks a change since the baseline "
                "or, without one, the previous run. Double-click a cell to open a call."
            ),
            "hint",
            wrap=True,
        )
        return frame(column(row(hint, margin=8), view, spacing=0))

    def _open_scenario_call(self, entry: AgentSummary, scenario: str) -> None:
        """Open a call that an agent made for `scenario`, preferring a call that did not pass."""
        rows = [
            row
            for row in self._runs[entry.run].index.read_rows()
            if (row.scenario, row.agent) == (scenario, entry.system.agent)
        ]
        if rows:
            self.call_requested.emit(entry.run, min(rows, key=lambda row: row.outcome == "pass").id)

    def _make_compare_tab(self) -> QWidget:
        if len(self.entries) < 2 or not (preferences := self._preferences):
            return empty_state(
                "Nothing to compare", "A comparison needs two runs, or one run with two agents."
            )
        titles = [
            f"{entry.system.agent} · {entry.started.astimezone():%d %b %H:%M:%S} · "
            f"{preferences.custom_name(entry.run) or entry.suite}"
            for entry in self.entries
        ]
        runs = self._runs
        page = ComparePage(
            self.entries, titles, preferences.baseline, lambda path: runs[path].folder, self._tasks
        )
        page.call_requested.connect(self.call_requested)
        return page


def _make_grid_cell(cell: GridCell | None) -> TableCell:
    if cell is None:
        return TableCell("")
    if cell.now.rate == 1:
        return TableCell(str(cell), "pass")
    return TableCell(str(cell), "flaky" if cell.now.rate else "fail")
