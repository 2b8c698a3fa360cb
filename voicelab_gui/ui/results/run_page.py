"""The "One run" tab of Results mode: a run's outcome counts, calls, summary and failures."""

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

_MAX_CAUSES = 50
_MAX_WARNINGS = 3
_MAX_SCENARIOS_PER_CAUSE = 4

_COST_CAPTIONS = {"stt": "for speech-to-text", "tts": "for text-to-speech"}


class RunPage(QFrame):
    """The page that shows one run's calls, summary and failures.

    The page only creates its buttons, such as Rename. Its owner, ResultsMode, handles their clicks.
    """

    def __init__(self, run: IndexedRun, banner: Banner) -> None:
        super().__init__()
        self.run = run
        self._tasks = banner.tasks
        summary = run.summary
        self.title = ElidedLabel(role="title")
        self.rerun_button = button("Run failed calls again", None, "replay")
        self.report_button = button("Report…", None, "file-chart-outline")
        self.baseline_button = button("Pin as baseline", None, "pin-outline")
        self.baseline_button.setToolTip("The baseline is the run that other runs are compared with")
        self.rename_button = button("Rename…", None, "pencil-outline")
        self.delete_button = button("Delete…", None, "delete-outline")
        self.unlist_button = button("Remove from list", None, "folder-remove-outline")
        self.unlist_button.setToolTip(
            "Stop listing this run and any others from the same added folder. No files are deleted."
        )
        title_row = row(
            self.title,
            self.rerun_button,
            self.report_button,
            self.baseline_button,
            self.rename_button,
            self.delete_button,
            self.unlist_button,
        )
        title_row.setStretch(0, 1)
        counts = row(spacing=6)
        for outcome, count in summary.counts.items():
            counts.addWidget(icon_label(status_icon(outcome), 18))
            counts.addWidget(
                label(
                    f"{count:,} {STATUS_LABELS[outcome].lower()}    ",
                    "heading" if count else "hint",
                )
            )
        subtitle = ElidedLabel(
            f"{summary.started.astimezone():%d %b %Y %H:%M} · {summary.mode} · {summary.path.name}",
            "hint",
        )
        counts.addWidget(make_selectable(subtitle), 1)
        warnings = list(summary.problems[:_MAX_WARNINGS])
        if (hidden_count := len(summary.problems) - _MAX_WARNINGS) > 0:
            warnings.append(
                f"{format_count(hidden_count, 'more warning')} not shown. "
                "Open a call to see its warnings."
            )
        warning_labels = [label(text, "warning", wrap=True) for text in warnings]
        self.metrics_note = MetricSummaryNote()
        self.metrics_note.show_summary(summary.checks)
        self.call_table = CallTable(run, banner)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.call_table, "Calls")
        add_lazy_tab(self.tabs, "Summary", partial(self._make_overview_tab, self._fill_summary_tab))
        add_lazy_tab(
            self.tabs, "Failures", partial(self._make_overview_tab, self._fill_failures_tab)
        )
        with_role(self, "panel").setLayout(
            column(
                column(title_row, counts, self.metrics_note, *warning_labels, margin=12, spacing=8),
                self.tabs,
                spacing=0,
            )
        )
        self.rerun_button.setVisible(
            summary.is_ours and summary.counts["pass"] < sum(summary.counts.values())
        )

    def update_header(self, name: str, *, is_baseline: bool) -> None:
        self.title.setText(name)
        self.baseline_button.setText("Unpin baseline" if is_baseline else "Pin as baseline")

    def _make_overview_tab(self, fill: Callable[[ScrollPage, RunOverview], None]) -> QWidget:
        """Return a tab that shows "Loading…" while the run is summarised in a thread.

        `fill` is then called with the tab and the summary, to add the tab's content.
        """
        page = ScrollPage(spacing=10)
        page.add(label("Loading…", "hint"))

        async def read() -> None:
            overview = await run_in_thread(
                lambda: build_run_overview(list(self.run.index.read_rows()))
            )
            page.clear()
            fill(page, overview)

        self._tasks.start(page, read())
        return page

    def _fill_summary_tab(self, page: ScrollPage, overview: RunOverview) -> None:
        titles = (
            "Agent",
            "Pass rate (95% interval)",
            "Metrics that ran",
            "Passed at least once",
            "Passed every repeat",
            "Flaky scenarios",
            "Median latency",
            "Cost per call",
        )
        agents = page.add(
            make_static_table(
                "Agents",
                titles,
                list(map(_make_agent_row, self.run.entries)),
                (270, 185, 130, 160, 160, 125, 125, 110),
            )
        )
        fit_column(agents, 0, (entry.system.agent for entry in self.run.entries), 180)
        agents.setFixedHeight(32 + 26 * min(8, len(self.run.entries)))
        page.add(
            make_grid(
                [
                    *map(make_chart_card, overview.breakdowns),
                    *map(make_chart_card, overview.histograms),
                ],
                2,
            )
        )
        costs = [
            stat_card(format_chart_value(cost, "usd"), _COST_CAPTIONS.get(role, f"for the {role}"))
            for role, cost in sorted(overview.costs.items())
        ]
        page.add(
            label(
                "Model cost" if costs else "No AI model usage was recorded for this run.", "heading"
            )
        )
        page.add(frame(row(*costs, STRETCH, spacing=10)))

    def _fill_failures_tab(self, page: ScrollPage, overview: RunOverview) -> None:
        if not overview.causes:
            page.add(label("Every call passed.", "title"))
        for cause in overview.causes[:_MAX_CAUSES]:
            show_button = link_button(
                f"Show {format_count(cause.calls, 'call')}", partial(self._show_cause, cause.name)
            )
            header = row(
                icon_label(status_icon(cause.outcome)),
                label(cause.name, "heading", wrap=True),
                show_button,
            )
            header.setStretch(1, 1)
            scenarios = ", ".join(cause.scenarios[:_MAX_SCENARIOS_PER_CAUSE])
            if (hidden_count := len(cause.scenarios) - _MAX_SCENARIOS_PER_CAUSE) > 0:
                scenarios += f" and {hidden_count:,} more"
            text = f"Scenarios: {scenarios}\nExample: {cause.example[:500]}"
            details = make_selectable(label(text, "hint", wrap=True))
            page.add(frame(column(header, details, margin=10), "card"))
        if len(overview.causes) > _MAX_CAUSES:
            page.add(
                label(
                    "Some causes of failure are not listed. "
                    "To see them all, sort the Calls tab by cause.",
                    "hint",
                )
            )

    def _show_cause(self, name: str) -> None:
        self.call_table.show_only_cause(name)
        self.tabs.setCurrentWidget(self.call_table)


def _make_agent_row(entry: AgentSummary) -> list[TableCell]:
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
