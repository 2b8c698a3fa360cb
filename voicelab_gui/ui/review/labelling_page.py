"""The queue of calls to label. Nothing here shows what the judge said."""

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

_VERDICTS: list[tuple[str, str, Rating]] = [
    ("P", "Pass (P)", "pass"),
    ("F", "Fail (F)", "fail"),
    ("N", "Not applicable (N)", "not_applicable"),
]
_LONGEST_BRIEF = 4000


class LabellingPage(QStackedWidget):
    labelled = Signal()

    def __init__(self, banner: Banner) -> None:
        super().__init__()
        self._banner = banner
        self._queue: LabellingQueue | None = None
        self.transcript, self._about = TranscriptView(), ScrollPage()
        self._about.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.reason_field = QLineEdit(placeholderText="Why? Optional; it goes into examples (W)")
        self.reason_field.setAccessibleName("Why")
        self.reason_field.setProperty("scratch", True)
        self.reason_field.returnPressed.connect(self.transcript.setFocus)
        self.progress = label(role="hint")
        self._choices = QWidget()
        self._back = button("Back", partial(self._move, -1), "arrow-left")
        self._back.setToolTip("Left arrow")
        skip = button("Skip", partial(self._move, 1), "arrow-right")
        skip.setToolTip("Right arrow")
        self._bar = row(self._choices, STRETCH, self.progress, self._back, skip, spacing=8)
        both = PersistentSplitter(
            "Labelling horizontal",
            Qt.Orientation.Horizontal,
            (self.transcript, 620),
            (self._about, 340),
            stretch_index=0,
        )
        foot = frame(column(self.reason_field, self._bar, margin=10, spacing=8))
        self._work = frame(column(both, foot, spacing=0), "panel")
        self._work.layout().setStretch(0, 1)  # type: ignore[union-attr]
        self._done = empty_state(
            "Nothing left to label",
            "The Agreement tab shows how the judge did.",
            button("Back", partial(self._move, -1), "arrow-left"),
        )
        self.addWidget(self._work)
        self.addWidget(self._done)
        self._keys: list[QShortcut] = []
        for keys, action in (
            ("Left", partial(self._move, -1)),
            ("Right", partial(self._move, 1)),
            ("W", self.reason_field.setFocus),
        ):
            self._shortcut(keys).activated.connect(action)

    def show_metric(self, review: JudgeReview) -> None:
        self._queue = LabellingQueue(review)
        for old in self._keys:
            old.setEnabled(False)
            old.deleteLater()
        self._keys, buttons = [], []
        for keys, text, rating in _on(review.metric.scale) if review.metric.scale else _VERDICTS:
            buttons.append(button(text, partial(self._rate, rating)))
            self._keys.append(self._shortcut(keys))
            self._keys[-1].activated.connect(partial(self._rate, rating))
        choices = frame(row(*buttons))
        self._bar.replaceWidget(self._choices, choices)
        delete_widget(self._choices)
        self._choices = choices
        self._show()

    def take_focus(self) -> None:
        (self.transcript if self.currentWidget() is self._work else self).setFocus()

    def _shortcut(self, keys: str) -> QShortcut:
        made = QShortcut(QKeySequence(keys), self, autoRepeat=False)
        made.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        return made

    def _rate(self, rating: Rating) -> None:
        if self._queue is None or self._queue.current_call is None:
            return
        try:
            self._queue.label_current_call(rating, self.reason_field.text())
        except VoiceLabError as error:
            self._banner.show_error(describe_error(error))
            return
        self.labelled.emit()
        self._show()
        self.take_focus()

    def _move(self, step: int) -> None:
        if self._queue:
            self._queue.move(step)
            self._show()
            self.take_focus()

    def _show(self) -> None:
        queue = self._queue
        assert queue
        judged = queue.current_call
        if judged is None:
            self.setCurrentWidget(self._done)
            return
        self.setCurrentWidget(self._work)
        metric = queue.review.metric
        try:
            record = judged.folder.load_record()
        except VoiceLabError as error:
            record = CallRecord([])
            self._banner.show_error(describe_error(error))
        self.transcript.reset(live=False)
        self.transcript.add_events(record.events, record)
        given = f"You said {judged.label.rating_text}  ·  " if judged.label else ""
        self.progress.setText(f"{given}{queue.position + 1:,} of {len(queue.calls):,}")
        self.reason_field.setText(judged.label.why if judged.label else "")
        self._back.setEnabled(queue.position > 0)
        brief = record.start_event.brief
        self._about.clear()
        for title, text in (
            (
                "Is this true of every reply?"
                if metric.each_reply and not metric.scale
                else "The criterion",
                metric.criterion,
            ),
            ("The caller's goal", brief.caller_goal),
            ("Expected outcome", brief.expected_outcome),
            ("The agent's instructions", brief.agent_instructions),
        ):
            if text:
                self._about.add(label(title, "heading"))
                self._about.add(make_selectable(label(text[:_LONGEST_BRIEF], wrap=True)))


def _on(scale: JudgeScale) -> list[tuple[str, str, Rating]]:
    """A key for each score, or five keys spread over a scale that has more."""
    low, high = float(scale.min), float(scale.max)
    if low.is_integer() and high.is_integer() and low >= 0 and 1 < high <= 9:
        steps = {str(score): float(score) for score in range(int(low), int(high) + 1)}
    else:
        steps = {str(step + 1): low + (high - low) * step / 4 for step in range(5)}
    ends = {low: ", worst", high: ", best"}
    return [
        (key, f"{score:g}{ends.get(score, '')}" + f" ({key})" * (key != f"{score:g}"), score)
        for key, score in steps.items()
    ]
