"""A table of a run's calls and their scores, which can be searched, filtered and sorted."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.reports.charts import ChartUnit, format_chart_value
from voicelab_gui.store.index import SORT_COLUMNS, IndexQuery, IndexRow
from voicelab_gui.ui.icons import STATUS_LABELS
from voicelab_gui.ui.widgets.banner import Banner
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    column,
    escape_ampersands,
    label,
    link_button,
    row,
)
from voicelab_gui.ui.widgets.tables import (
    AnyModelIndex,
    ReadOnlyTableModel,
    TableCell,
    TableColumn,
    fit_column,
    make_table_view,
)
from voicelab_gui.ui.widgets.text_fields import search_field
from voicelab_gui.util.text import format_duration
from voicelab_gui.workflows.results.catalogue import IndexedRun

_ROWS_PER_PAGE = 50
_METRIC_COLUMN_WIDTH = 150


def _make_outcome_cell(call: IndexRow) -> TableCell:
    text = STATUS_LABELS[call.outcome]
    return TableCell(f"{text}, flaky" if call.flaky else text, call.outcome)


def _make_duration_cell(call: IndexRow) -> TableCell:
    return TableCell("–" if call.seconds is None else format_duration(call.seconds))


def _make_number_cell(value: float | None, unit: ChartUnit) -> TableCell:
    return TableCell("–" if value is None else format_chart_value(value, unit))


def _make_latency_cell(call: IndexRow) -> TableCell:
    if not call.is_timing_reliable:
        return TableCell("unreliable")
    return _make_number_cell(call.latency_ms, "ms")


def _make_score_cell(metric: str, call: IndexRow) -> TableCell:
    score = call.scores.get(metric)
    if score is None:
        return TableCell("")
    if score.value is None:
        text = STATUS_LABELS[score.status]
    else:
        text = format_chart_value(score.value, "number")
    return TableCell(text, "advisory" if score.advisory else score.status)


_COLUMNS: dict[str, TableColumn[IndexRow]] = {
    "outcome": TableColumn("Outcome", 130, _make_outcome_cell),
    "scenario": TableColumn("Scenario", 220, lambda call: TableCell(call.scenario)),
    "agent": TableColumn("Agent", 160, lambda call: TableCell(call.agent)),
    "repeat": TableColumn("Repeat", 72, lambda call: TableCell(str(call.repeat))),
    "seconds": TableColumn("Duration", 96, _make_duration_cell),
    "latency_ms": TableColumn("Median latency", 125, _make_latency_cell),
    "cost_usd": TableColumn("Cost", 80, lambda call: _make_number_cell(call.cost_usd, "usd")),
    "cause": TableColumn("Cause of failure", 200, lambda call: TableCell(call.cause)),
}
"""The columns that every run has. Each key is the column's sort key in the run's index."""


class CallTable(QWidget):
    """Lists a run's calls with a column for each metric. Rows are read as they come into view."""

    call_chosen = Signal(str)
    """Emitted with the id of the call to open."""

    def __init__(self, run: IndexedRun, banner: Banner) -> None:
        super().__init__()
        self._run = run
        self._banner = banner
        self.query = IndexQuery()
        self._pages: dict[int, list[IndexRow]] = {}
        self.search = search_field("Search transcripts, tools and reasons")
        self.search.textChanged.connect(
            lambda text: self.set_query(replace(self.query, search=text))
        )
        self.outcome_filter = ComboBox("Outcome")
        self.agent_filter = ComboBox("Agent")
        for title, value in (
            ("All outcomes", ""),
            *((STATUS_LABELS[outcome], outcome) for outcome in OUTCOMES),
            ("Flaky scenarios", "flaky"),
        ):
            self.outcome_filter.addItem(title, value)
        self.agent_filter.addItem("All agents", "")
        for name in run.summary.agents:
            self.agent_filter.addItem(name, name)
        self.outcome_filter.currentIndexChanged.connect(
            lambda: self.set_query(replace(self.query, outcome=self.outcome_filter.currentData()))
        )
        self.agent_filter.currentIndexChanged.connect(
            lambda: self.set_query(replace(self.query, agent=self.agent_filter.currentData()))
        )
        self.outcome_filter.setMinimumWidth(140)
        self.agent_filter.setMinimumWidth(200)
        self.agent_filter.view().setMinimumWidth(340)
        self._clear_cause_button = link_button(
            "", lambda: self.set_query(replace(self.query, cause="")), "close"
        )
        self._clear_cause_button.setToolTip(
            "Stop showing only the calls with this cause of failure"
        )
        self.count_label = label(role="hint")
        self._columns = [_COLUMNS[name] for name in SORT_COLUMNS] + [
            TableColumn(metric, _METRIC_COLUMN_WIDTH, partial(_make_score_cell, metric))
            for metric in run.summary.metrics
        ]
        titles = [table_column.title for table_column in self._columns]
        widths = [table_column.width for table_column in self._columns]
        self.model = ReadOnlyTableModel(titles, 0, self._make_cell)
        self.view = make_table_view("Calls", self.model, widths)
        fit_column(self.view, SORT_COLUMNS.index("agent"), run.summary.agents, 100)
        self.view.activated.connect(self._open_call)
        header = self.view.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort)
        filter_row = row(
            self.search,
            self.outcome_filter,
            self.agent_filter,
            self._clear_cause_button,
            self.count_label,
            margin=8,
            spacing=8,
        )
        filter_row.setStretch(0, 1)
        self.setLayout(column(filter_row, self.view, spacing=0))
        self.agent_filter.setVisible(len(run.summary.agents) > 1)
        self.set_query(self.query)

    def show_only_cause(self, cause: str) -> None:
        """List only the calls that did not pass for the reason `cause`, clearing other filters."""
        self.search.clear()
        self.outcome_filter.setCurrentIndex(0)
        self.agent_filter.setCurrentIndex(0)
        self.set_query(replace(self.query, cause=cause))

    def set_query(self, query: IndexQuery) -> None:
        """List the calls that match a query, in the query's order."""
        self.query = query
        self._pages = {}
        try:
            self.model.reset(self._run.index.count(self.query))
        except InputError as error:
            self._banner.show_error(str(error))
        self._clear_cause_button.setText(escape_ampersands(self.query.cause[:40]))
        self._clear_cause_button.setVisible(bool(self.query.cause))
        self.count_label.setText(
            f"{self.model.row_count:,} of "
            f"{sum(self._run.summary.counts.values()):,}  ·  double-click to open"
        )

    def row_at(self, number: int) -> IndexRow | None:
        """Return the call in a row of the table, or None if the row is missing or unreadable."""
        page, offset = divmod(number, _ROWS_PER_PAGE)
        if page not in self._pages:
            try:
                self._pages[page] = self._run.index.read_page(
                    self.query, page * _ROWS_PER_PAGE, _ROWS_PER_PAGE
                )
            except InputError:
                return None
        return self._pages[page][offset] if offset < len(self._pages[page]) else None

    def _open_call(self, index: AnyModelIndex) -> None:
        if call := self.row_at(index.row()):
            self.call_chosen.emit(call.id)

    def _sort(self, number: int, order: Qt.SortOrder) -> None:
        name = [*SORT_COLUMNS, *self._run.summary.metrics][number]
        by_metric = number >= len(SORT_COLUMNS)
        descending = order == Qt.SortOrder.DescendingOrder
        self.set_query(
            replace(self.query, sort_by=name, by_metric=by_metric, descending=descending)
        )

    def _make_cell(self, row_number: int, column_number: int) -> TableCell:
        call = self.row_at(row_number)
        return self._columns[column_number].make_cell(call) if call else TableCell("")
