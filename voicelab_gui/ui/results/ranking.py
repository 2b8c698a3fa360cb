"""Which agent to ship: for each suite, its agents in order."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTableView

from voicelab_gui.core.threads import in_thread
from voicelab_gui.reports.charts import shown
from voicelab_gui.reports.digest import Entry
from voicelab_gui.reports.ranking import Placing, Ranking, rankings
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.checks_note import warnings_text
from voicelab_gui.ui.results.tables import Shown, fit_column, listed
from voicelab_gui.ui.widgets import Page, frame, label, row, selectable

_TITLES = (
    "Agent",
    "Pass rate (95% interval)",
    "Beside the first",
    "Checks that ran",
    "Median reply",
    "Cost of a call",
)
_MOST_SUITES, _MOST_ROWS = 20, 12
_MARKS = {"worse": "fail", "same": "pass", "better": "pass", "inconclusive": "ambiguous"}


class RankingPage(Page):
    chosen = Signal(object, object)
    """A and B to compare: the first of a suite and the one that was opened, in either order."""

    def __init__(self, latest: Sequence[Entry], banner: Banner) -> None:
        super().__init__(spacing=10)
        self.add(label("Reading…", "hint"))
        task = banner.start(self._read(latest), expendable=True)
        self.destroyed.connect(lambda: task.cancel())

    async def _read(self, latest: Sequence[Entry]) -> None:
        found = await in_thread(lambda: list(islice(rankings(latest), _MOST_SUITES + 1)))
        self.clear()
        for ranking in found[:_MOST_SUITES]:
            self.add(label(ranking.suite, "title", wrap=True))
            conclusion = selectable(label(ranking.conclusion, wrap=True))
            self.add(frame(row(conclusion, margin=10), "notice"))
            self.add(self._table(ranking))
            unapplied = [check for each in ranking.placings for check in each.entry.never_applied]
            if unapplied:
                self.add(selectable(label(warnings_text(unapplied), "warning", wrap=True)))
        advice = "Each agent's latest run. Double-click one to compare it with the first."
        more = " A filter shows older suites." * (len(found) > _MOST_SUITES)
        self.add(label(advice + more, "hint", wrap=True))

    def _table(self, ranking: Ranking) -> QTableView:
        placings = ranking.placings
        rows = [_cells(each, is_first=each is placings[0]) for each in placings]
        view = listed(f"Agents on {ranking.suite}", _TITLES, rows, (100,))
        view.setFixedHeight(40 + 26 * min(_MOST_ROWS, len(rows)))
        for number, title in enumerate(_TITLES):
            fit_column(view, number, (title, *(cells[number].text for cells in rows)))
        view.activated.connect(lambda at: self._choose(placings[0], placings[at.row()]))
        return view

    def _choose(self, first: Placing, other: Placing) -> None:
        # A comparison names the scenarios in which B is worse, so such an agent must be B.
        a, b = (first, other) if other.is_worse_only_in_part else (other, first)
        self.chosen.emit(a.entry, b.entry)


def _cells(placing: Placing, *, is_first: bool) -> list[Shown]:
    entry, gap = placing.entry, placing.gap
    unjudged = [f"{n:,} {kind}" for kind in ("invalid", "error") if (n := entry.counts[kind])]
    return [
        Shown(placing.name),
        Shown(", ".join([str(entry.rate or "–"), *unjudged]), "error" if unjudged else ""),
        Shown("") if is_first else Shown(placing.standing, _MARKS[gap.verdict] if gap else ""),
        Shown(entry.checks, "error" if entry.never_applied else ""),
        Shown(shown(entry.latency_ms, "ms")),
        Shown(shown(entry.cost_usd, "usd")),
    ]
