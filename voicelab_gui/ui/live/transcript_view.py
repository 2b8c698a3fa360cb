"""Shows a call as a conversation, built from the events of a live or stored call."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, assert_never

from PySide6.QtCore import Signal
from PySide6.QtGui import QFontDatabase, QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel

from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.latency import AgentReply, collect_reported_stages, find_replies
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
from voicelab_gui.util.text import format_duration, format_timestamp

_INDENT = 56
_REVISED_TURNS = 4
_MIN_SHOWN_WAIT_S = 0.5
_MAX_CHARACTERS_SHOWN = 4000


def _shorten(text: str) -> str:
    """Truncate long text, and add zero-width spaces so that a label can wrap very long words."""
    text = text if len(text) <= _MAX_CHARACTERS_SHOWN else f"{text[:_MAX_CHARACTERS_SHOWN]}…"
    return re.sub(r"\S{40}(?=\S)", "\\g<0>\u200b", text)


class TurnBubble(QFrame):
    """Shows one turn of a call: its speaker, words, timing and any notes."""

    clicked = Signal()
    fork_requested = Signal()

    def __init__(self, speaker: ev.Speaker) -> None:
        super().__init__()
        self.text_label = make_selectable(label(wrap=True))
        self.timing = label(role="muted")
        self._remarks_label = label(role="muted", wrap=True)
        self._remarks_label.hide()
        self._annotation_label = label(role="muted")
        self.fork_button = icon_button(
            "source-fork", "Fork: continue from this turn in a new call", self.fork_requested.emit
        )
        self.fork_button.hide()
        header = row(
            label(speaker.capitalize(), speaker),
            self._annotation_label,
            STRETCH,
            self.timing,
            self.fork_button,
        )
        self.reasoning: CollapsibleSection | None = None
        """The section that shows the model's reasoning, or None if the turn has no reasoning."""
        self._reasoning_text = ""
        layout = self._layout = column(header, self.text_label, self._remarks_label, spacing=2)
        layout.setContentsMargins(10, 5, 10, 6)
        with_role(self, f"{speaker}-turn").setLayout(layout)

    def show_turn(self, turn: Turn, reply: AgentReply | None, *, has_timing: bool) -> None:
        """Show a turn's words, timing and notes.

        If this turn is the start of a reply from the agent, `reply` gives that reply's latency.
        """
        if not turn.is_finished:
            placeholder = "…"
        elif turn.reasoning:
            placeholder = "(no words)"
        else:
            placeholder = "(not transcribed)"
        self.text_label.setText(_shorten(turn.intended.strip() or turn.text) or placeholder)
        timing_parts = [f"turn {turn.number}"]
        if has_timing:
            timing_parts.append(format_timestamp(turn.start, 1))
        if reply:
            timing_parts.append(reply.describe_latency())
        self.timing.setText("  ·  ".join(timing_parts))
        self._annotation_label.setText(turn.annotation)
        remarks = []
        if turn.played is not None and turn.played.strip() != turn.intended.strip():
            remarks.append(
                f"Cut off after saying: {turn.text}"
                if turn.text
                else "This turn was cut off before any of it was spoken."
            )
        elif turn.cut_off:
            remarks.append("This turn was cut off.")
        if turn.is_misheard:
            remarks.append(f"Transcribed as: {turn.heard or '(nothing)'}")
        if reply:
            remarks += reply.explain_waits()
        if reply and (stages := collect_reported_stages(reply.conversation.record, reply)):
            stage_times = ", ".join(
                f"{name} {format_duration(ms / 1000)}" for name, ms in stages.items()
            )
            remarks.append(f"Processing times reported by the agent: {stage_times}")
        self._remarks_label.setText(_shorten("\n".join(remarks)))
        self._remarks_label.setVisible(bool(remarks))
        if turn.reasoning:
            self._show_reasoning(turn.reasoning)

    def _show_reasoning(self, text: str) -> None:
        if self.reasoning is None:
            self.reasoning = CollapsibleSection(
                "Model's reasoning (not spoken)", self._make_reasoning_label
            )
            self._layout.addWidget(self.reasoning)
        self._reasoning_text = _shorten(text)
        if isinstance(body := self.reasoning.body, QLabel):
            body.setText(self._reasoning_text)

    def _make_reasoning_label(self) -> QLabel:
        return make_selectable(label(self._reasoning_text, "muted", wrap=True))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()


class ToolCard(QFrame):
    """Shows one tool call: the tool's name, the arguments and the result."""

    def __init__(self, call: ev.ToolInvoked) -> None:
        super().__init__()
        self.name = label(call.name, "heading", wrap=True)
        self.arguments = _make_code_label(f"Arguments: {_format_json(call.arguments)}")
        self.result = _make_code_label("…")
        text = column(self.name, self.arguments, self.result, spacing=2)
        with_role(self, "tool").setLayout(row(icon_label(icon("wrench-outline")), text, margin=8))


def _format_json(value: Any) -> str:
    return _shorten(json.dumps(value, ensure_ascii=False))


def _make_code_label(text: str) -> QLabel:
    code_label = make_selectable(label(text, "muted", wrap=True))
    code_label.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    return code_label


class TranscriptView(ScrollPage):
    """A scrolling list of a call's turns, tool calls and notes."""

    turn_chosen = Signal(int)
    fork_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__(margin=12, spacing=6)
        self.setAccessibleName("Transcript")
        self.bubbles: dict[int, TurnBubble] = {}
        self.tool_cards: dict[int, ToolCard] = {}
        self._highlighted_turn: int | None = None
        self._follows_end = False
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._scroll_to_end_if_following)
        bar.actionTriggered.connect(self._update_following)

    def reset(self, *, live: bool) -> None:
        """Clear the transcript. If `live` is true, the view scrolls to each new turn."""
        self.clear()
        self.bubbles = {}
        self.tool_cards = {}
        self._highlighted_turn = None
        self._follows_end = live

    def add_events(self, events: Sequence[ev.Event], record: CallRecord) -> None:
        """Show new events. `record` must hold the whole call so far, including those events."""
        changed_turns = set()
        for event in events:
            match event:
                case ev.TurnStarted():
                    number = event.turn
                    bubble = self.bubbles[number] = TurnBubble(event.speaker)
                    bubble.clicked.connect(lambda number=number: self.turn_chosen.emit(number))
                    bubble.fork_requested.connect(partial(self.fork_requested.emit, number))
                    self._add_for_speaker(bubble, event.speaker)
                    changed_turns.add(number)
                case ev.TextArrived() | ev.TurnEnded() | ev.TurnHeard() | ev.AgentHeard():
                    changed_turns.add(event.turn)
                case ev.Reasoned():
                    if event.turn is None:
                        self._add_remark(
                            "information-outline",
                            "The language model returned only its reasoning, with no reply to say.",
                        )
                    else:
                        changed_turns.add(event.turn)
                case ev.ToolInvoked():
                    self.tool_cards[event.number] = ToolCard(event)
                    self._add_for_speaker(self.tool_cards[event.number], "agent")
                case ev.ToolReturned():
                    self.tool_cards[event.number].result.setText(
                        f"Result: {_format_json(event.result)}"
                    )
                case ev.Waited():
                    if event.seconds >= _MIN_SHOWN_WAIT_S:
                        self._add_remark("timer-sand", event.reason)
                case ev.ControlChanged():
                    if event.device_delay_ms is None:
                        is_human = event.holder == "human"
                        text = (
                            "A person took over the call."
                            if is_human
                            else "The person handed the call back to the automated caller."
                        )
                        self._add_remark("account-voice" if is_human else "robot-outline", text)
                case ev.Noted():
                    self._add_remark("information-outline", event.text)
                case ev.CallEnded():
                    self._add_remark("phone-hangup", event.message)
                case (
                    ev.CallStarted()
                    | ev.StateReported()
                    | ev.StageReported()
                    | ev.Unobserved()
                    | ev.PassedOver()
                    | ev.ModelUsed()
                    | ev.Logged()
                    | ev.Paced()
                    | ev.SoundHeard()
                ):
                    pass  # These events are not part of the conversation.
                case _:
                    assert_never(event)
        replies = {reply.turn.number: reply for reply in find_replies(record)}
        manners = Conversation(record).manners
        if changed_turns:
            # A new turn can change what the turns just before it mean, as an answer does a filler.
            changed_turns.update(
                range(max(0, min(changed_turns) - _REVISED_TURNS), max(changed_turns))
            )
        for number in changed_turns:
            turn = replace(record.turns[number], manner=manners[number])
            reply = replies.get(number) if turn.is_finished else None
            self.bubbles[number].show_turn(turn, reply, has_timing=record.start_event.timed)

    def show_fork_buttons(self) -> None:
        for bubble in self.bubbles.values():
            bubble.fork_button.show()

    def highlight(self, number: int | None) -> None:
        """Highlight a turn and scroll to it. None removes the highlight."""
        if number == self._highlighted_turn:
            return
        for turn_number, is_current in ((self._highlighted_turn, False), (number, True)):
            if turn_number is not None and turn_number in self.bubbles:
                set_style_property(self.bubbles[turn_number], "current", is_current)
        self._highlighted_turn = number
        if number is not None and number in self.bubbles:
            self._follows_end = False
            self.ensureWidgetVisible(self.bubbles[number], 0, 40)

    def _add_for_speaker(self, widget: QFrame, speaker: ev.Speaker) -> None:
        layout = row(widget)
        layout.setContentsMargins(
            *((0, 0, _INDENT, 0) if speaker == "caller" else (_INDENT, 0, 0, 0))
        )
        self.add(frame(layout))

    def _add_remark(self, icon_name: str, text: str) -> None:
        text_label = make_selectable(label(_shorten(text), "hint", wrap=True))
        self.add(frame(row(icon_label(icon(icon_name)), text_label, margin=4)))

    def _scroll_to_end_if_following(self, start: int, end: int) -> None:
        if self._follows_end:
            self.verticalScrollBar().setValue(end)

    def _update_following(self) -> None:
        bar = self.verticalScrollBar()
        self._follows_end = bar.sliderPosition() >= bar.maximum()
