"""A call as a conversation. It is fed events, so a live call and a stored one look the same."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, assert_never

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase, QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel

from voicelab_gui.analysis.latency import collect_reported_stages, find_replies
from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    CollapsibleSection,
    ScrollPage,
    column,
    frame,
    icon_button,
    icon_label,
    label,
    make_selectable,
    row,
    set_style_property,
    with_role,
)

_INDENT = 56
_MIN_SHOWN_WAIT_S = 0.5
_LONGEST_SHOWN = 4000


def _shortened(text: str) -> str:
    """Also lets a very long word wrap, which a label does only at a space."""
    text = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
    return re.sub(r"\S{40}(?=\S)", "\\g<0>\u200b", text)


class TurnBubble(QFrame):
    clicked = Signal()
    fork_requested = Signal()

    def __init__(self, speaker: ev.Speaker) -> None:
        super().__init__()
        self.text_label = make_selectable(label(wrap=True))
        self.timing = label(role="muted")
        self._remark = label(role="muted", wrap=True)
        self._remark.hide()
        self._manner = label(role="muted")
        self.fork_button = icon_button("source-fork", "Fork from here", self.fork_requested.emit)
        self.fork_button.hide()
        head = row(
            label(speaker.capitalize(), speaker),
            self._manner,
            STRETCH,
            self.timing,
            self.fork_button,
        )
        self.reasoning: CollapsibleSection | None = None
        """Made only for a turn that has any."""
        self._reasoning_text = ""
        layout = self._layout = column(head, self.text_label, self._remark, spacing=2)
        layout.setContentsMargins(10, 5, 10, 6)
        with_role(self, f"{speaker}-turn").setLayout(layout)

    def show_turn(
        self, turn: Turn, latency_ms: int | None, stages: dict[str, int], *, has_timing: bool
    ) -> None:
        wordless = "(no words)" if turn.reasoning else "(not transcribed)"
        wordless = wordless if turn.is_finished else "…"
        self.text_label.setText(_shortened(turn.intended.strip() or turn.text) or wordless)
        waited = "" if latency_ms is None else f"  ·  after {latency_ms:,} ms"
        when = f"  ·  {turn.start:.1f} s" if has_timing else ""
        self.timing.setText(f"turn {turn.number}{when}{waited}")
        self._manner.setText(turn.annotation)
        remarks = []
        if turn.played is not None and turn.played.strip() != turn.intended.strip():
            remarks.append(
                f"Cut off after: {turn.text}" if turn.text else "This did not reach the line."
            )
        elif turn.cut_off:
            remarks.append("Cut off.")
        if turn.is_misheard:
            remarks.append(f"Heard as: {turn.heard or '(nothing)'}")
        if stages:
            said = ", ".join(f"{name} {ms:,} ms" for name, ms in stages.items())
            remarks.append(f"By its own account: {said}")
        self._remark.setText(_shortened("\n".join(remarks)))
        self._remark.setVisible(bool(remarks))
        if turn.reasoning:
            self._show_reasoning(turn.reasoning)

    def _show_reasoning(self, text: str) -> None:
        if self.reasoning is None:
            self.reasoning = CollapsibleSection("Reasoning (not spoken)", self._reasoning_label)
            self._layout.addWidget(self.reasoning)
        self._reasoning_text = _shortened(text)
        if isinstance(shown := self.reasoning.body, QLabel):
            shown.setText(self._reasoning_text)

    def _reasoning_label(self) -> QLabel:
        return make_selectable(label(self._reasoning_text, "muted", wrap=True))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class ToolCard(QFrame):
    def __init__(self, call: ev.ToolInvoked) -> None:
        super().__init__()
        self.name = label(call.name, "heading", wrap=True)
        self.arguments, self.result = _code(f"with {_json(call.arguments)}"), _code("…")
        text = column(self.name, self.arguments, self.result, spacing=2)
        with_role(self, "tool").setLayout(row(icon_label(icon("wrench-outline")), text, margin=8))


def _json(value: Any) -> str:
    return _shortened(json.dumps(value, ensure_ascii=False))


def _code(text: str) -> QLabel:
    made = make_selectable(label(text, "muted", wrap=True))
    made.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    return made


class TranscriptView(ScrollPage):
    turn_chosen = Signal(int)
    fork_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__(margin=12, spacing=6)
        self.setAccessibleName("Transcript")
        self.bubbles: dict[int, TurnBubble] = {}
        self.tool_cards: dict[int, ToolCard] = {}
        self._current: int | None = None
        self._at_end = False
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._keep_to_end)
        bar.actionTriggered.connect(self._note_scrolling)

    def reset(self, *, live: bool) -> None:
        self.clear()
        self.bubbles, self.tool_cards, self._current, self._at_end = {}, {}, None, live

    def add_events(self, events: Sequence[ev.Event], record: CallRecord) -> None:
        """`record` is the whole call so far, these events included."""
        touched = set()
        for event in events:
            match event:
                case ev.TurnStarted():
                    number = event.turn
                    bubble = self.bubbles[number] = TurnBubble(event.speaker)
                    bubble.clicked.connect(lambda number=number: self.turn_chosen.emit(number))
                    bubble.fork_requested.connect(partial(self.fork_requested.emit, number))
                    self._place(bubble, event.speaker)
                    touched.add(number)
                case ev.TextArrived() | ev.TurnEnded() | ev.TurnHeard() | ev.AgentHeard():
                    touched.add(event.turn)
                case ev.Reasoned():
                    if event.turn is None:
                        self._remark(
                            "information-outline", "The model wrote only reasoning, and no words."
                        )
                    else:
                        touched.add(event.turn)
                case ev.ToolInvoked():
                    self.tool_cards[event.number] = ToolCard(event)
                    self._place(self.tool_cards[event.number], "agent")
                case ev.ToolReturned():
                    self.tool_cards[event.number].result.setText(f"gave {_json(event.result)}")
                case ev.Waited():
                    if event.seconds >= _MIN_SHOWN_WAIT_S:
                        self._remark("timer-sand", event.reason)
                case ev.ControlChanged():
                    if event.device_delay_ms is None:
                        is_human = event.holder == "human"
                        text = "A person took the call." if is_human else "They handed it back."
                        self._remark("account-voice" if is_human else "robot-outline", text)
                case ev.Noted():
                    self._remark("information-outline", event.text)
                case ev.CallEnded():
                    self._remark("phone-hangup", event.message)
                case (
                    ev.CallStarted()
                    | ev.StateReported()
                    | ev.StageReported()
                    | ev.Unobserved()
                    | ev.PassedOver()
                    | ev.ModelUsed()
                    | ev.Logged()
                    | ev.Paced()
                ):
                    pass  # These events are not part of the conversation.
                case _:
                    assert_never(event)
        answers = {reply.turn.number: reply for reply in find_replies(record)}
        for number in touched:
            turn = record.turns[number]
            reply = answers.get(number) if turn.is_finished else None
            latency, stages = (
                (reply.latency_ms, collect_reported_stages(record, reply)) if reply else (None, {})
            )
            self.bubbles[number].show_turn(
                turn, latency, stages, has_timing=record.start_event.timed
            )

    def show_fork_buttons(self) -> None:
        for bubble in self.bubbles.values():
            bubble.fork_button.show()

    def highlight(self, number: int | None) -> None:
        if number == self._current:
            return
        for each, is_current in ((self._current, False), (number, True)):
            if each is not None and each in self.bubbles:
                set_style_property(self.bubbles[each], "current", is_current)
        self._current = number
        if number is not None and number in self.bubbles:
            self._at_end = False
            self.ensureWidgetVisible(self.bubbles[number], 0, 40)

    def _place(self, widget: QFrame, speaker: ev.Speaker) -> None:
        layout = row(widget)
        layout.setContentsMargins(
            *((0, 0, _INDENT, 0) if speaker == "caller" else (_INDENT, 0, 0, 0))
        )
        self.add(frame(layout))

    def _remark(self, icon_name: str, text: str) -> None:
        words = make_selectable(label(_shortened(text), "hint", wrap=True))
        self.add(frame(row(icon_label(icon(icon_name)), words, margin=4)))

    def _keep_to_end(self, start: int, end: int) -> None:
        if self._at_end:
            self.verticalScrollBar().setValue(end)

    def _note_scrolling(self) -> None:
        bar = self.verticalScrollBar()
        self._at_end = bar.sliderPosition() >= bar.maximum()
