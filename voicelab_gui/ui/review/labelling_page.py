"""The Label tab of Review mode, where the user rates calls without seeing the judge's scores."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from voicelab_gui.core.errors import VoiceLabError, describe_error
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.metrics.judge import JudgeScale
from voicelab_gui.store.labels import Rating
from voicelab_gui.ui.live.transcript_view import TranscriptView
from voicelab_gui.ui.review.review_model import LabellingQueue
from voicelab_gui.ui.widgets.banner import Banner
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ScrollPage,
    button,
    column,
    delete_widget,
    empty_state,
    frame,
    label,
    make_selectable,
    row,
)
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.workflows.review.judge_review import JudgeReview

_PASS_FAIL_CHOICES: list[tuple[str, str, Rating]] = [
    ("P", "Pass (P)", "pass"),
    ("F", "Fail (F)", "fail"),
    ("N", "Not applicable (N)", "not_applicable"),
]
"""The shortcut key, button text and rating of each choice for a metric that has no scale."""
_MAX_TEXT_LENGTH = 4000


class LabellingPage(QStackedWidget):
    """Shows unlabelled calls one at a time, with buttons and shortcut keys to rate each call."""

    labelled = Signal()

    def __init__(self, banner: Banner) -> None:
        super().__init__()
        self._banner = banner
        self._queue: LabellingQueue | None = None
        self.transcript = TranscriptView()
        self._context_panel = ScrollPage()
        self._context_panel.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.reason_field = QLineEdit(placeholderText="Optional reason (press W to type here)")
        self.reason_field.setAccessibleName("Reason for your label")
        self.reason_field.setToolTip(
            "If you later use this call as an example to teach the judge model, "
            "the judge is shown your reason too"
        )
        self.reason_field.setProperty("scratch", True)
        self.reason_field.returnPressed.connect(self.transcript.setFocus)
        self.progress = label(role="hint")
        self._rating_buttons = QWidget()
        self._back_button = button("Back", partial(self._move, -1), "arrow-left")
        self._back_button.setToolTip("Previous call (Left arrow)")
        skip_button = button("Skip", partial(self._move, 1), "arrow-right")
        skip_button.setToolTip("Next call (Right arrow)")
        self._button_row = row(
            self._rating_buttons, STRETCH, self.progress, self._back_button, skip_button, spacing=8
        )
        splitter = PersistentSplitter(
            "Labelling horizontal",
            Qt.Orientation.Horizontal,
            (self.transcript, 620),
            (self._context_panel, 340),
            stretch_index=0,
        )
        footer = frame(column(self.reason_field, self._button_row, margin=10, spacing=8))
        self._call_page = frame(column(splitter, footer, spacing=0), "panel")
        self._call_page.layout().setStretch(0, 1)  # type: ignore[union-attr]
        self._finished_page = empty_state(
            "Nothing left to label",
            "Open the Agreement tab to see how often the judge agrees with your labels.",
            button("Back", partial(self._move, -1), "arrow-left"),
        )
        self.addWidget(self._call_page)
        self.addWidget(self._finished_page)
        self._rating_shortcuts: list[QShortcut] = []
        for keys, action in (
            ("Left", partial(self._move, -1)),
            ("Right", partial(self._move, 1)),
            ("W", self.reason_field.setFocus),
        ):
            self._make_shortcut(keys).activated.connect(action)

    def show_metric(self, review: JudgeReview) -> None:
        """Show the calls that the user has yet to rate for one AI-judged metric."""
        self._queue = LabellingQueue(review)
        for shortcut in self._rating_shortcuts:
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        self._rating_shortcuts = []
        buttons = []
        scale = review.metric.scale
        for key, text, rating in _make_scale_choices(scale) if scale else _PASS_FAIL_CHOICES:
            buttons.append(button(text, partial(self._rate, rating)))
            shortcut = self._make_shortcut(key)
            shortcut.activated.connect(partial(self._rate, rating))
            self._rating_shortcuts.append(shortcut)
        rating_buttons = frame(row(*buttons))
        self._button_row.replaceWidget(self._rating_buttons, rating_buttons)
        delete_widget(self._rating_buttons)
        self._rating_buttons = rating_buttons
        self._show_current_call()

    def take_focus(self) -> None:
        (self.transcript if self.currentWidget() is self._call_page else self).setFocus()

    def _make_shortcut(self, keys: str) -> QShortcut:
        shortcut = QShortcut(QKeySequence(keys), self, autoRepeat=False)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        return shortcut

    def _rate(self, rating: Rating) -> None:
        if self._queue is None or self._queue.current_call is None:
            return
        try:
            self._queue.label_current_call(rating, self.reason_field.text())
        except VoiceLabError as error:
            self._banner.show_error(describe_error(error))
            return
        self.labelled.emit()
        self._show_current_call()
        self.take_focus()

    def _move(self, step: int) -> None:
        if self._queue:
            self._queue.move(step)
            self._show_current_call()
            self.take_focus()

    def _show_current_call(self) -> None:
        queue = self._queue
        assert queue
        judged = queue.current_call
        if judged is None:
            self.setCurrentWidget(self._finished_page)
            return
        self.setCurrentWidget(self._call_page)
        metric = queue.review.metric
        try:
            record = judged.folder.load_record()
        except VoiceLabError as error:
            record = CallRecord([])
            self._banner.show_error(describe_error(error))
        self.transcript.reset(live=False)
        self.transcript.add_events(record.events, record)
        label_note = f"Your label: {judged.label.rating_text}  ·  " if judged.label else ""
        self.progress.setText(f"{label_note}{queue.position + 1:,} of {len(queue.calls):,}")
        self.reason_field.setText(judged.label.why if judged.label else "")
        self._back_button.setEnabled(queue.position > 0)
        brief = record.start_event.brief
        self._context_panel.clear()
        for title, text in (
            (
                "Does every reply from the agent meet this criterion?"
                if metric.each_reply and not metric.scale
                else "Criterion",
                metric.criterion,
            ),
            ("Caller's goal", brief.caller_goal),
            ("Expected outcome", brief.expected_outcome),
            ("Agent's instructions", brief.agent_instructions),
        ):
            if text:
                self._context_panel.add(label(title, "heading"))
                self._context_panel.add(make_selectable(label(text[:_MAX_TEXT_LENGTH], wrap=True)))


def _make_scale_choices(scale: JudgeScale) -> list[tuple[str, str, Rating]]:
    """Return the shortcut key, button text and rating of each choice on a judge's scale.

    A scale such as 1 to 5, whose scores are single digits, gets one choice per score. Other scales,
    such as 0 to 100 or 0 to 1, get five evenly spaced choices on the keys 1 to 5.
    """
    low, high = float(scale.min), float(scale.max)
    if low.is_integer() and high.is_integer() and low >= 0 and 1 < high <= 9:
        steps = {str(score): float(score) for score in range(int(low), int(high) + 1)}
    else:
        steps = {str(step + 1): low + (high - low) * step / 4 for step in range(5)}
    end_suffixes = {low: ", worst", high: ", best"}
    choices: list[tuple[str, str, Rating]] = []
    for key, score in steps.items():
        text = f"{score:g}{end_suffixes.get(score, '')}"
        if key != f"{score:g}":
            text += f" ({key})"
        choices.append((key, text, score))
    return choices
