"""Every call of a run and each of its metrics. Only the rows in view are read."""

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
from voicelab_gui.workflows.results.catalogue import IndexedRun

_PAGE = 50
_METRIC_COLUMN_WIDTH = 150


def _make_outcome_cell(call: IndexRow) -> TableCell:
    text = STATUS_LABELS[call.outcome]
    return TableCell(f"{text}, flaky" if call.flaky else text, call.outcome)


def _make_length_cell(call: IndexRow) -> TableCell:
    return TableCell("–" if call.seconds is None else f"{call.seconds:,.1f} s")


def _make_figure_cell(value: float | None, unit: ChartUnit) -> TableCell:
    return TableCell("–" if value is None else format_chart_value(value, unit))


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
    "repeat": TableColumn("#", 44, lambda call: TableCell(str(call.repeat))),
    "seconds": TableColumn("Length", 76, _make_length_cell),
    "latency_ms": TableColumn(
        "Median reply", 110, lambda call: _make_figure_cell(call.latency_ms, "ms")
    ),
    "cost_usd": TableColumn("Cost", 80, lambda call: _make_figure_cell(call.cost_usd, "usd")),
    "cause": TableColumn("Cause", 200, lambda call: TableCell(call.cause)),
}
"""The columns that every run has, by the name that the run's index sorts them by."""


class CallTable(QWidget):
    call_chosen = Signal(str)

    def __init__(self, run: IndexedRun, banner: Banner) -> None:
        super().__init__()
        self._run, self._banner, self.query = run, banner, IndexQuery()
        self._pages: dict[int, list[IndexRow]] = {}
        self.search = search_field("Search transcripts, tools and reasons")
        self.search.textChanged.connect(
            lambda text: self.set_query(replace(self.query, search=text))
        )
        self.outcome_filter, self.agent_filter = ComboBox("Outcome"), ComboBox("Agent")
        for title, value in (
            ("All outcomes", ""),
            *((STATUS_LABELS[each], each) for each in OUTCOMES),
            ("Flaky", "flaky"),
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
        self._cause = link_button(
            "", lambda: self.set_query(replace(self.query, cause="")), "close"
        )
        self.count_label = label(role="hint")
        self._columns = [_COLUMNS[name] for name in SORT_COLUMNS] + [
            TableColumn(metric, _METRIC_COLUMN_WIDTH, partial(_make_score_cell, metric))
            for metric in run.summary.metrics
        ]
        titles = [table_column.title for table_column in self._columns]
        widths = [table_column.width for table_column in self._columns]
        self.model = ReadOnlyTableModel(titles, 0, self._cell)
        self.view = make_table_view("Calls", self.model, widths)
        fit_column(self.view, SORT_COLUMNS.index("agent"), run.summary.agents, 100)
        self.view.activated.connect(self._open)
        header = self.view.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort)
        bar = row(
            self.search,
            self.outcome_filter,
            self.agent_filter,
            self._cause,
            self.count_label,
            margin=8,
            spacing=8,
        )
        bar.setStretch(0, 1)
        self.setLayout(column(bar, self.view, spacing=0))
        self.agent_filter.setVisible(len(run.summary.agents) > 1)
        self.set_query(self.query)

    def show_only_cause(self, cause: str) -> None:
        """Clear the search and the filters, and list the calls that have this cause."""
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
        self._cause.setText(escape_ampersands(self.query.cause[:40]))
        self._cause.setVisible(bool(self.query.cause))
        self.count_label.setText(
            f"{self.model.row_count:,} of "
            f"{sum(self._run.summary.counts.values()):,}  ·  double-click to open"
        )

    def row_at(self, number: int) -> IndexRow | None:
        page, place = divmod(number, _PAGE)
        if page not in self._pages:
            try:
                self._pages[page] = self._run.index.read_page(self.query, page * _PAGE, _PAGE)
            except InputError:
                return None
        return self._pages[page][place] if place < len(self._pages[page]) else None

    def _open(self, index: AnyModelIndex) -> None:
        if found := self.row_at(index.row()):
            self.call_chosen.emit(found.id)

    def _sort(self, number: int, order: Qt.SortOrder) -> None:
        name = [*SORT_COLUMNS, *self._run.summary.metrics][number]
        by_metric = number >= len(SORT_COLUMNS)
        descending = order == Qt.SortOrder.DescendingOrder
        self.set_query(
            replace(self.query, sort_by=name, by_metric=by_metric, descending=descending)
        )

    def _cell(self, number: int, at: int) -> TableCell:
        call = self.row_at(number)
        return self._columns[at].make_cell(call) if call else TableCell("")
