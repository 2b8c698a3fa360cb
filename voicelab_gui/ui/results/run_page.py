"""One run: its counts, its calls, and how they break down."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QTabWidget, QWidget

from voicelab_gui.reports.charts import format_chart_value
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.reports.run_overview import RunOverview, build_run_overview
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.plots.charts import make_chart_card, make_grid
from voicelab_gui.ui.results.call_table import CallTable
from voicelab_gui.ui.widgets.banner import Banner
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ElidedLabel,
    ScrollPage,
    button,
    column,
    frame,
    icon_label,
    label,
    link_button,
    make_selectable,
    row,
    stat_card,
    with_role,
)
from voicelab_gui.ui.widgets.lazy import add_lazy_tab
from voicelab_gui.ui.widgets.metric_summary import MetricSummaryNote
from voicelab_gui.ui.widgets.tables import TableCell, fit_column, make_static_table
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.results.catalogue import IndexedRun

_MOST_CAUSES, _MOST_PROBLEMS = 50, 3

_ROLES = {"stt": "for hearing", "tts": "for speaking"}


class RunPage(QFrame):
    """Shows one run. The owner of the page connects its buttons."""

    def __init__(self, run: IndexedRun, banner: Banner) -> None:
        super().__init__()
        self.run = run
        self._tasks = banner.tasks
        head = run.summary
        self.title = ElidedLabel(role="title")
        self.rerun_button = button("Run failed calls again", None, "replay")
        self.report_button = button("Report…", None, "file-chart-outline")
        self.baseline_button = button("Pin as baseline", None, "pin-outline")
        self.rename_button = button("Rename…", None, "pencil-outline")
        self.delete_button = button("Delete…", None, "delete-outline")
        self.unlist_button = button("Remove from the list", None, "folder-remove-outline")
        top = row(
            self.title,
            self.rerun_button,
            self.report_button,
            self.baseline_button,
            self.rename_button,
            self.delete_button,
            self.unlist_button,
        )
        top.setStretch(0, 1)
        counts = row(spacing=6)
        for outcome, count in head.counts.items():
            counts.addWidget(icon_label(status_icon(outcome), 18))
            counts.addWidget(
                label(
                    f"{count:,} {STATUS_LABELS[outcome].lower()}    ",
                    "heading" if count else "hint",
                )
            )
        about = ElidedLabel(
            f"{head.started.astimezone():%d %b %Y %H:%M} · {head.mode} · {head.path.name}", "hint"
        )
        counts.addWidget(make_selectable(about), 1)
        more = [f"And {len(head.problems) - _MOST_PROBLEMS:,} more; each call lists its own."] * (
            len(head.problems) > _MOST_PROBLEMS
        )
        problems = (
            label(text, "warning", wrap=True) for text in (*head.problems[:_MOST_PROBLEMS], *more)
        )
        self.metrics_note = MetricSummaryNote()
        self.metrics_note.show_summary(head.checks)
        self.call_table, self.tabs = CallTable(run, banner), QTabWidget()
        self.tabs.addTab(self.call_table, "Calls")
        add_lazy_tab(self.tabs, "Summary", partial(self._when_read, self._summary))
        add_lazy_tab(self.tabs, "Failures", partial(self._when_read, self._failures))
        with_role(self, "panel").setLayout(
            column(
                column(top, counts, self.metrics_note, *problems, margin=12, spacing=8),
                self.tabs,
                spacing=0,
            )
        )
        self.rerun_button.setVisible(
            head.is_ours and head.counts["pass"] < sum(head.counts.values())
        )

    def update_header(self, name: str, *, is_baseline: bool) -> None:
        self.title.setText(name)
        self.baseline_button.setText("Unpin baseline" if is_baseline else "Pin as baseline")

    def _when_read(self, fill: Callable[[ScrollPage, RunOverview], None]) -> QWidget:
        page = ScrollPage(spacing=10)
        page.add(label("Reading…", "hint"))

        async def read() -> None:
            found = await run_in_thread(
                lambda: build_run_overview(list(self.run.index.read_rows()))
            )
            page.clear()
            fill(page, found)

        self._tasks.start(page, read())
        return page

    def _summary(self, page: ScrollPage, found: RunOverview) -> None:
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
            make_static_table(
                "Agents",
                titles,
                list(map(_figures, self.run.entries)),
                (270, 185, 125, 145, 160, 125, 110, 110),
            )
        )
        fit_column(agents, 0, (entry.system.agent for entry in self.run.entries), 180)
        agents.setFixedHeight(32 + 26 * min(8, len(self.run.entries)))
        page.add(
            make_grid(
                [*map(make_chart_card, found.breakdowns), *map(make_chart_card, found.histograms)],
                2,
            )
        )
        costs = [
            stat_card(format_chart_value(cost, "usd"), _ROLES.get(role, f"for the {role}"))
            for role, cost in sorted(found.costs.items())
        ]
        page.add(label("Model cost" if costs else "No model's use was recorded.", "heading"))
        page.add(frame(row(*costs, STRETCH, spacing=10)))

    def _failures(self, page: ScrollPage, found: RunOverview) -> None:
        if not found.causes:
            page.add(label("Every call passed.", "title"))
        for cause in found.causes[:_MOST_CAUSES]:
            more = f" and {len(cause.scenarios) - 4:,} more" * (len(cause.scenarios) > 4)
            show = link_button(
                f"Show {format_count(cause.calls, 'call')}", partial(self._show_cause, cause.name)
            )
            head = row(
                icon_label(status_icon(cause.outcome)),
                label(cause.name, "heading", wrap=True),
                show,
            )
            head.setStretch(1, 1)
            text = f"In {', '.join(cause.scenarios[:4])}{more}.\nFor example: {cause.example[:500]}"
            page.add(
                frame(
                    column(head, make_selectable(label(text, "hint", wrap=True)), margin=10), "card"
                )
            )
        if len(found.causes) > _MOST_CAUSES:
            page.add(label("There are more. Sort the calls by cause to see them all.", "hint"))

    def _show_cause(self, name: str) -> None:
        self.call_table.show_only_cause(name)
        self.tabs.setCurrentWidget(self.call_table)


def _figures(entry: AgentSummary) -> list[TableCell]:
    texts = [
        entry.system.agent,
        str(entry.rate or "–"),
        entry.coverage_text,
        f"{format_chart_value(entry.pass_at_k, 'share')} (pass@{entry.k})" if entry.k else "–",
        f"{format_chart_value(entry.pass_power_k, 'share')} (pass^{entry.k})" if entry.k else "–",
        f"{len(entry.flaky_scenarios):,}",
        format_chart_value(entry.latency_ms, "ms"),
        format_chart_value(entry.cost_usd, "usd"),
    ]
    return list(map(TableCell, texts))
