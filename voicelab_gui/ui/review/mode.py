"""Review mode, which lists the judge metrics and shows the Label and Agreement tabs for each."""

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
from voicelab_gui.util.text import format_count
from voicelab_gui.workflows.review.caller_comparison import CallerComparison
from voicelab_gui.workflows.review.judge_review import JudgeReview

_CALLER_COMPARISON_TITLE = "Compare simulated\nand human callers"


class ReviewMode(Mode):
    """Lists the judge metrics, and shows the selected metric's labelling and agreement tabs."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.model = ReviewModel(workspace.folder)
        self.list = QListWidget()
        self.list.setAccessibleName("Judge metrics")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._select_row)
        self.labelling = LabellingPage(workspace.banner)
        self.agreement = AgreementPage(workspace)
        self.list.clicked.connect(self.labelling.take_focus)
        self.list.activated.connect(self.labelling.take_focus)
        self.labelling.labelled.connect(self._update_selected_title)
        self.agreement.call_requested.connect(self.call_requested)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.labelling, "&Label")
        self.tabs.addTab(self.agreement, "&Agreement")
        self.tabs.currentChanged.connect(self._show_tab)
        self.caller_comparison_page = ScrollPage(margin=16, spacing=10)
        self._empty_page = empty_state(
            "Nothing to review yet",
            "Run a suite that has a judge metric. Then label its calls here, without seeing "
            "the judge's scores, to learn how far you can trust the judge.",
        )
        self._pages = QStackedWidget()
        for page in (self._empty_page, self.tabs, self.caller_comparison_page):
            self._pages.addWidget(page)
        side = frame(
            column(column(label("What to review", "heading"), margin=8), self.list, spacing=0)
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
        self.list.addItems([*map(_format_list_item, model.judge_reviews), _CALLER_COMPARISON_TITLE])
        self.list.blockSignals(False)
        self._show_caller_comparisons(model.caller_comparisons)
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
        """Show the page for the selected row of the sidebar.

        Each row is a judge metric, except the last, which compares human and simulated callers.
        """
        reviews = self.model.judge_reviews
        self.model.selected = reviews[row_number] if 0 <= row_number < len(reviews) else None
        if review := self.model.selected:
            self.labelling.show_metric(review)
            self.agreement.show_metric(review)
            self._pages.setCurrentWidget(self.tabs)
        elif row_number >= 0:
            self._pages.setCurrentWidget(self.caller_comparison_page)
        else:
            self._pages.setCurrentWidget(self._empty_page)

    def _show_tab(self) -> None:
        if review := self.model.selected:
            if self.tabs.currentWidget() is self.agreement:
                self.agreement.show_metric(review)
            else:
                self.labelling.take_focus()

    def _update_selected_title(self) -> None:
        if review := self.model.selected:
            self.list.currentItem().setText(_format_list_item(review))

    def _show_caller_comparisons(self, comparisons: list[CallerComparison]) -> None:
        page = self.caller_comparison_page
        page.clear()
        page.add(label("Do simulated and human callers get the same results?", "title"))
        if comparisons:
            hint = (
                "Each card shows how many calls passed across all of this project's runs, "
                "with the 95% confidence interval of the pass rate."
            )
        else:
            hint = (
                "No scenario has been run with both a human and a simulated caller yet. "
                "Open a scenario, then choose Run › Play this scenario's caller yourself."
            )
        page.add(label(hint, "hint", wrap=True))
        for comparison in comparisons:
            heading = f"{comparison.scenario} · {comparison.agent} · {comparison.mode}"
            page.add(label(heading, "heading", wrap=True))
            cards = (
                stat_card(str(comparison.human), "with a human caller"),
                stat_card(str(comparison.simulated), "with a simulated or scripted caller"),
            )
            page.add(frame(row(*cards, STRETCH, spacing=10)))


def _format_list_item(review: JudgeReview) -> str:
    """Return three lines of text: a metric's name, its judge model and its labelling progress."""
    labelled_count = sum(call.label is not None for call in review.calls)
    judge = review.model
    if review.metric.examples:
        judge += f", {format_count(len(review.metric.examples), 'example')}"
    return f"{review.metric.name}\n{judge}\n{labelled_count:,} of {len(review.calls):,} labelled"
