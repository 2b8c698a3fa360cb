"""Every call of a run and each of its metrics. Only the rows in view are read."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.reports.charts import format_chart_value
from voicelab_gui.store.index import SORT_COLUMNS, IndexQuery, IndexRow
from voicelab_gui.ui.theme import STATUS_LABELS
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
    fit_column,
    make_table_view,
)
from voicelab_gui.ui.widgets.text_fields import search_field
from voicelab_gui.workflows.results.catalogue import IndexedRun

_PAGE = 50
_TITLES = ("Outcome", "Scenario", "Agent", "#", "Length", "Median reply", "Cost", "Cause")
_WIDTHS = (130, 220, 160, 44, 76, 110, 80, 200, 150)


class CallTable(QWidget):
    call_chosen = Signal(str)

    def __init__(self, run: IndexedRun, banner: Banner) -> None:
        super().__init__()
        self._run, self._banner, self.query = run, banner, IndexQuery()
        self._pages: dict[int, list[IndexRow]] = {}
        self.search = search_field("Search transcripts, tools and reasons")
        self.search.textChanged.connect(lambda text: self.update_query(search=text))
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
            lambda: self.update_query(outcome=self.outcome_filter.currentData())
        )
        self.agent_filter.currentIndexChanged.connect(
            lambda: self.update_query(agent=self.agent_filter.currentData())
        )
        self.outcome_filter.setMinimumWidth(140)
        self.agent_filter.setMinimumWidth(200)
        self.agent_filter.view().setMinimumWidth(340)
        self._cause = link_button("", lambda: self.update_query(cause=""), "close")
        self.count_label = label(role="hint")
        self.model = ReadOnlyTableModel([*_TITLES, *run.summary.metrics], 0, self._cell)
        self.view = make_table_view("Calls", self.model, _WIDTHS)
        fit_column(self.view, _TITLES.index("Agent"), run.summary.agents, 100)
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
        self.update_query()

    def update_query(self, **changes: str | bool) -> None:
        self.query, self._pages = replace(self.query, **changes), {}  # type: ignore[arg-type]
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
        self.update_query(
            sort_by=name,
            by_metric=number >= len(SORT_COLUMNS),
            descending=order == Qt.SortOrder.DescendingOrder,
        )

    def _cell(self, number: int, at: int) -> TableCell:
        if not (call := self.row_at(number)):
            return TableCell("")
        if at >= len(SORT_COLUMNS):
            if not (cell := call.scores.get(self.model.titles[at])):
                return TableCell("")
            text = (
                STATUS_LABELS[cell.status]
                if cell.value is None
                else format_chart_value(cell.value, "number")
            )
            return TableCell(text, "advisory" if cell.advisory else cell.status)
        match SORT_COLUMNS[at], getattr(call, SORT_COLUMNS[at]):
            case "outcome", outcome:
                return TableCell(STATUS_LABELS[outcome] + ", flaky" * call.flaky, outcome)
            case _, None:
                return TableCell("–")
            case "seconds", value:
                return TableCell(f"{value:,.1f} s")
            case "latency_ms" | "cost_usd" as name, value:
                return TableCell(format_chart_value(value, "ms" if name == "latency_ms" else "usd"))
        return TableCell(str(getattr(call, SORT_COLUMNS[at])))
