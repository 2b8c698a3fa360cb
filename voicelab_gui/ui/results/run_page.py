"""One run: its counts, its calls, and how they break down."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QTabWidget, QWidget

from voicelab_gui.core.problems import counted
from voicelab_gui.core.threads import in_thread
from voicelab_gui.reports.charts import shown
from voicelab_gui.reports.digest import Entry
from voicelab_gui.reports.overview import Overview, overview
from voicelab_gui.ui.banner import Banner
from voicelab_gui.ui.checks_note import ChecksNote
from voicelab_gui.ui.plots.charts import chart_card, tiled
from voicelab_gui.ui.results.call_table import CallTable
from voicelab_gui.ui.results.tables import Shown, add_later, fit_column, listed
from voicelab_gui.ui.short_label import ShortLabel
from voicelab_gui.ui.theme import STATUS_WORDS, status_icon
from voicelab_gui.ui.widgets import (
    STRETCH,
    Page,
    button,
    column,
    figure,
    frame,
    label,
    link,
    picture,
    row,
    selectable,
    with_role,
)
from voicelab_gui.workflows.results.catalogue import IndexedRun

_MOST_CAUSES, _MOST_PROBLEMS = 50, 3

_ROLES = {"stt": "for hearing", "tts": "for speaking"}


class RunPage(QFrame):
    action_wanted = Signal(str)

    def __init__(self, run: IndexedRun, banner: Banner) -> None:
        super().__init__()
        self.run, self._banner, head = run, banner, run.head
        self.title = ShortLabel(role="title")
        self.buttons = {
            name: button(text, partial(self.action_wanted.emit, name), icon)
            for name, text, icon in (
                ("again", "Run failed calls again", "replay"),
                ("report", "Report…", "file-chart-outline"),
                ("pin", "Pin as baseline", "pin-outline"),
                ("rename", "Rename…", "pencil-outline"),
                ("delete", "Delete…", "delete-outline"),
                ("unlist", "Remove from the list", "folder-remove-outline"),
            )
        }
        top = row(self.title, *self.buttons.values())
        top.setStretch(0, 1)
        counts = row(spacing=6)
        for outcome, count in head.counts.items():
            counts.addWidget(picture(status_icon(outcome), 18))
            counts.addWidget(
                label(
                    f"{count:,} {STATUS_WORDS[outcome].lower()}    ", "heading" if count else "hint"
                )
            )
        about = ShortLabel(
            f"{head.started.astimezone():%d %b %Y %H:%M} · {head.mode} · {head.path.name}", "hint"
        )
        counts.addWidget(selectable(about), 1)
        more = [f"And {len(head.problems) - _MOST_PROBLEMS:,} more; each call lists its own."] * (
            len(head.problems) > _MOST_PROBLEMS
        )
        problems = (
            label(text, "warning", wrap=True) for text in (*head.problems[:_MOST_PROBLEMS], *more)
        )
        self.checks = ChecksNote()
        self.checks.show_checks(head.checks)
        self.calls, self.tabs = CallTable(run, banner), QTabWidget()
        self.tabs.addTab(self.calls, "Calls")
        self.pages = add_later(
            self.tabs,
            {
                "Summary": partial(self._when_read, self._summary),
                "Failures": partial(self._when_read, self._failures),
            },
        )
        with_role(self, "panel").setLayout(
            column(
                column(top, counts, self.checks, *problems, margin=12, spacing=8),
                self.tabs,
                spacing=0,
            )
        )
        self.buttons["again"].setVisible(
            head.is_ours and head.counts["pass"] < sum(head.counts.values())
        )

    def show_shelf(self, name: str, *, is_baseline: bool) -> None:
        self.title.setText(name)
        self.buttons["pin"].setText("Unpin baseline" if is_baseline else "Pin as baseline")

    def _when_read(self, fill: Callable[[Page, Overview], None]) -> QWidget:
        page = Page(spacing=10)
        page.add(label("Reading…", "hint"))

        async def read() -> None:
            found = await in_thread(lambda: overview(list(self.run.index.rows())))
            page.clear()
            fill(page, found)

        task = self._banner.start(read(), expendable=True)
        page.destroyed.connect(lambda: task.cancel())
        return page

    def _summary(self, page: Page, found: Overview) -> None:
        titles = (
            "Agent",
            "Pass rate (95% interval)",
            "Checks that ran",
            "Any repeat passes",
            "Every repeat passes",
            "Flaky scenarios",
            "Median reply",
            "Cost of a call",
        )
        agents = page.add(
            listed(
                "Agents",
                titles,
                list(map(_figures, self.run.entries)),
                (270, 185, 125, 145, 160, 125, 110, 110),
            )
        )
        fit_column(agents, 0, (entry.system.agent for entry in self.run.entries), 180)
        agents.setFixedHeight(32 + 26 * min(8, len(self.run.entries)))
        page.add(tiled([*map(chart_card, found.breakdowns), *map(chart_card, found.histograms)], 2))
        costs = [
            figure(shown(cost, "usd"), _ROLES.get(role, f"for the {role}"))
            for role, cost in sorted(found.costs.items())
        ]
        page.add(label("Model cost" if costs else "No model's use was recorded.", "heading"))
        page.add(frame(row(*costs, STRETCH, spacing=10)))

    def _failures(self, page: Page, found: Overview) -> None:
        if not found.causes:
            page.add(label("Every call passed.", "title"))
        for cause in found.causes[:_MOST_CAUSES]:
            more = f" and {len(cause.scenarios) - 4:,} more" * (len(cause.scenarios) > 4)
            show = link(
                f"Show {counted(cause.calls, 'call')}", partial(self._show_cause, cause.name)
            )
            head = row(
                picture(status_icon(cause.outcome)), label(cause.name, "heading", wrap=True), show
            )
            head.setStretch(1, 1)
            text = f"In {', '.join(cause.scenarios[:4])}{more}.\nFor example: {cause.example[:500]}"
            page.add(
                frame(column(head, selectable(label(text, "hint", wrap=True)), margin=10), "card")
            )
        if len(found.causes) > _MOST_CAUSES:
            page.add(label("There are more. Sort the calls by cause to see them all.", "hint"))

    def _show_cause(self, name: str) -> None:
        self.calls.search.clear()
        for choice in (self.calls.outcome, self.calls.agent):
            choice.setCurrentIndex(0)
        self.calls.narrow(cause=name)
        self.tabs.setCurrentWidget(self.calls)


def _figures(entry: Entry) -> list[Shown]:
    texts = [
        entry.system.agent,
        str(entry.rate or "–"),
        entry.checks,
        f"{shown(entry.pass_at_k, 'share')} (pass@{entry.k})" if entry.k else "–",
        f"{shown(entry.pass_power_k, 'share')} (pass^{entry.k})" if entry.k else "–",
        f"{len(entry.flaky):,}",
        shown(entry.latency_ms, "ms"),
        shown(entry.cost_usd, "usd"),
    ]
    return list(map(Shown, texts))
