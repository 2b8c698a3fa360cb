"""Review mode: the project's judge metrics, and the chosen one's queue and agreement."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget, QWidget

from voicelab_gui.store.run_folder import find_runs
from voicelab_gui.ui.review.agreement_page import AgreementPage
from voicelab_gui.ui.review.labelling_page import LabellingPage
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ScrollPage,
    column,
    empty_state,
    frame,
    label,
    row,
    stat_card,
)
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.review.caller_comparison import (
    CallerComparison,
    compare_human_and_simulated_callers,
)
from voicelab_gui.workflows.review.judge_review import JudgeReview, collect_judge_reviews

_PEOPLE = "Simulated callers\nbeside people"


class ReviewMode(QWidget):
    call_requested = Signal(Path, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.judge_metrics: list[JudgeReview] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Judge metrics")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show)
        self.labelling, self.agreement = LabellingPage(workspace.banner), AgreementPage(workspace)
        self.list.clicked.connect(self.labelling.take_focus)
        self.list.activated.connect(self.labelling.take_focus)
        self.labelling.labelled.connect(self._count)
        self.agreement.call_requested.connect(self.call_requested)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.labelling, "&Label")
        self.tabs.addTab(self.agreement, "&Agreement")
        self.tabs.currentChanged.connect(self._show_tab)
        self.caller_comparison_page = ScrollPage(margin=16, spacing=10)
        self._nothing = empty_state(
            "Nothing to review yet",
            "Run a suite that has a judged metric. Then label its calls here, without seeing "
            "the verdicts, to learn how far you can trust the judge.",
        )
        self._pages = QStackedWidget()
        for page in (self._nothing, self.tabs, self.caller_comparison_page):
            self._pages.addWidget(page)
        side = frame(
            column(column(label("What to check", "heading"), margin=8), self.list, spacing=0)
        )
        self.setLayout(
            column(
                PersistentSplitter(
                    "ReviewMode horizontal",
                    Qt.Orientation.Horizontal,
                    (side, 250),
                    (self._pages, 960),
                    stretch_index=1,
                )
            )
        )

    async def refresh(self) -> None:
        def read() -> tuple[list[JudgeReview], list[str], list[CallerComparison]]:
            runs = find_runs(self._workspace.folder)
            return *collect_judge_reviews(runs), compare_human_and_simulated_callers(runs)

        rubrics, troubles, callers = await run_in_thread(read)
        chosen = [(each.metric, each.model) for each in self.judge_metrics][
            self.list.currentRow() :
        ][:1]
        self.list.clear()
        self.judge_metrics = rubrics
        self.list.addItems([*map(_title, rubrics), _PEOPLE])
        self._show_people(callers)
        again = (n for n, each in enumerate(rubrics) if [(each.metric, each.model)] == chosen)
        self.list.setCurrentRow(next(again, 0) if rubrics or callers else -1)
        if self.isVisible():
            self._show_tab()
        if troubles:
            self._workspace.banner.show_error("\n".join(troubles))

    @property
    def _rubric(self) -> JudgeReview | None:
        number = self.list.currentRow()
        return self.judge_metrics[number] if 0 <= number < len(self.judge_metrics) else None

    def _show(self, number: int) -> None:
        if rubric := self._rubric:
            self.labelling.show_metric(rubric)
            self.agreement.show_metric(rubric)
        self._pages.setCurrentWidget(
            self.tabs if rubric else self.caller_comparison_page if number >= 0 else self._nothing
        )

    def _show_tab(self) -> None:
        if rubric := self._rubric:
            if self.tabs.currentWidget() is self.agreement:
                self.agreement.show_metric(rubric)
            else:
                self.labelling.take_focus()

    def _count(self) -> None:
        if rubric := self._rubric:
            self.list.currentItem().setText(_title(rubric))

    def _show_people(self, callers: list[CallerComparison]) -> None:
        self.caller_comparison_page.clear()
        self.caller_comparison_page.add(label("Do simulated callers stand for people?", "title"))
        advice = (
            "Passes over all of this project's runs, with 95% intervals."
            if callers
            else (
                "No scenario has been played both ways yet. "
                "Open one, and choose Run › Play this scenario's caller."
            )
        )
        self.caller_comparison_page.add(label(advice, "hint", wrap=True))
        for each in callers:
            self.caller_comparison_page.add(
                label(f"{each.scenario} · {each.agent} · {each.mode}", "heading", wrap=True)
            )
            rates = (
                stat_card(str(each.human), "with a person"),
                stat_card(str(each.simulated), "simulated or scripted"),
            )
            self.caller_comparison_page.add(frame(row(*rates, STRETCH, spacing=10)))


def _title(rubric: JudgeReview) -> str:
    done = sum(each.label is not None for each in rubric.calls)
    examples = f", {len(rubric.metric.examples)} examples" * bool(rubric.metric.examples)
    return (
        f"{rubric.metric.name}\n{rubric.model}{examples}\n{done:,} "
        f"of {len(rubric.calls):,} labelled"
    )
