"""The state of Review mode: its judge metrics and calls to label. This module does not use Qt."""

from pathlib import Path

from voicelab_gui.store.labels import Rating, ReviewLabel
from voicelab_gui.store.run_folder import find_runs
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.review.caller_comparison import (
    CallerComparison,
    compare_human_and_simulated_callers,
)
from voicelab_gui.workflows.review.judge_review import (
    JudgedCall,
    JudgeReview,
    collect_judge_reviews,
)


class ReviewModel:
    """Holds the data for Review mode, where the user checks a judge's scores.

    The data is the calls that each judge scored, the selected metric, and the pass rates of calls
    with human callers and of calls with simulated callers.
    """

    def __init__(self, project: Path) -> None:
        self.judge_reviews: list[JudgeReview] = []
        """The judged calls of every run, grouped by metric and judge model."""
        self.caller_comparisons: list[CallerComparison] = []
        self.selected: JudgeReview | None = None
        self._project = project

    async def refresh(self) -> list[str]:
        """Read the stored runs again, and return an error message for anything unreadable.

        The same metric and judge model stay selected if they still exist. Otherwise the first
        judge metric is selected.
        """

        def read() -> tuple[list[JudgeReview], list[str], list[CallerComparison]]:
            runs = find_runs(self._project)
            reviews, errors = collect_judge_reviews(runs)
            return reviews, errors, compare_human_and_simulated_callers(runs)

        self.judge_reviews, errors, self.caller_comparisons = await run_in_thread(read)
        previous = self.selected
        matches = [
            review
            for review in self.judge_reviews
            if previous and (review.metric, review.model) == (previous.metric, previous.model)
        ]
        self.selected = next(iter(matches or self.judge_reviews), None)
        return errors


class LabellingQueue:
    """A queue of the calls that the user has yet to label for one judge metric.

    A call stays in the queue once it is labelled, so that the user can go back and correct it.
    """

    def __init__(self, review: JudgeReview) -> None:
        self.review = review
        self.calls = review.unlabelled_calls()
        self.position = 0
        """The index of the current call. It equals the number of calls at the end of the queue."""

    @property
    def current_call(self) -> JudgedCall | None:
        return self.calls[self.position] if self.position < len(self.calls) else None

    def move(self, step: int) -> None:
        """Move forwards or backwards by `step` calls, stopping at either end."""
        self.position = min(max(self.position + step, 0), len(self.calls))

    def label_current_call(self, rating: Rating, reason: str) -> None:
        """Save a label for the current call, and move to the next call.

        If the label cannot be saved, this raises VoiceLabError and the queue does not move.
        """
        if call := self.current_call:
            self.review.set_label(call, ReviewLabel(rating=rating, why=reason.strip()))
            self.move(1)
