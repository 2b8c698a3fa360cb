"""Review mode: the project's judge metrics, and the chosen one's queue and agreement."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget

from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.review.agreement_page import AgreementPage
from voicelab_gui.ui.review.labelling_page import LabellingPage
from voicelab_gui.ui.review.review_model import ReviewModel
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
from voicelab_gui.workflows.review.caller_comparison import (
    CallerComparison,
)
from voicelab_gui.workflows.review.judge_review import JudgeReview

_PEOPLE = "Simulated callers\nbeside people"


class ReviewMode(Mode):
    """Lists the judge metrics, and shows the selected metric's labelling and agreement tabs."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = ReviewModel(workspace.folder)
        self.list = QListWidget()
        self.list.setAccessibleName("Judge metrics")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._select_row)
        self.labelling, self.agreement = LabellingPage(workspace.banner), AgreementPage(workspace)
        self.list.clicked.connect(self.labelling.take_focus)
        self.list.activated.connect(self.labelling.take_focus)
        self.labelling.labelled.connect(self._update_selected_title)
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
        """Read the stored runs and their labels again."""
        model = self.model
        errors = await model.refresh()
        self.list.blockSignals(True)  # Emptying the list must not clear the model's selection.
        self.list.clear()
        self.list.addItems([*map(_title, model.judge_reviews), _PEOPLE])
        self.list.blockSignals(False)
        self._show_people(model.caller_comparisons)
        if model.selected:
            self.list.setCurrentRow(model.judge_reviews.index(model.selected))
        elif model.caller_comparisons:
            self.list.setCurrentRow(0)
        else:
            self._select_row(-1)
        if self.isVisible():
            self._show_tab()
        if errors:
            self.banner.show_error("\n".join(errors))

    def _select_row(self, row_number: int) -> None:
        """Show a judge metric, or the comparison of callers, which follows them in the list."""
        reviews = self.model.judge_reviews
        self.model.selected = reviews[row_number] if 0 <= row_number < len(reviews) else None
        if review := self.model.selected:
            self.labelling.show_metric(review)
            self.agreement.show_metric(review)
            self._pages.setCurrentWidget(self.tabs)
        elif row_number >= 0:
            self._pages.setCurrentWidget(self.caller_comparison_page)
        else:
            self._pages.setCurrentWidget(self._nothing)

    def _show_tab(self) -> None:
        if review := self.model.selected:
            if self.tabs.currentWidget() is self.agreement:
                self.agreement.show_metric(review)
            else:
                self.labelling.take_focus()

    def _update_selected_title(self) -> None:
        if review := self.model.selected:
            self.list.currentItem().setText(_title(review))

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
