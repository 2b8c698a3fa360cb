"""One stored call, with all that is known of it."""

import json
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from voicelab_gui.config.models.kind_bases import find_metric_class
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import Outcome
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.live.call_view import CallView
from voicelab_gui.ui.results.trace_view import TraceView
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    ScrollPage,
    column,
    empty_state,
    frame,
    label,
    make_selectable,
    row,
)
from voicelab_gui.ui.widgets.lazy import add_lazy_tab
from voicelab_gui.ui.widgets.text_fields import TextArea
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.state_diff import StateComparer

_LONGEST_TEXT = 20_000
_MOST_DIFFERENCES = 200


class CallPage(CallView):
    """A stored call, with extra tabs for its trace, state, instructions and settings."""

    SPLITTER_KEY = "CallPage"

    repeat_chosen = Signal(str)

    def __init__(
        self,
        workspace: Workspace,
        run: RunFolder,
        call: PlannedCall,
        repeats: list[tuple[PlannedCall, Outcome]],
    ) -> None:
        """Each of the `repeats` comes with its outcome."""
        super().__init__(workspace)
        self._run, self._call = run, call
        self.repeat_picker = ComboBox("Repeat")
        self.repeat_picker.setMinimumWidth(190)
        for each, outcome in repeats:
            self.repeat_picker.addItem(
                status_icon(outcome),
                f"Repeat {each.repeat}: {STATUS_LABELS[outcome].lower()}",
                each.id,
            )
        self._own = self.repeat_picker.findData(call.id)
        self.repeat_picker.setCurrentIndex(self._own)
        self.repeat_picker.activated.connect(self._choose_repeat)
        self.header_layout.insertWidget(1, self.repeat_picker)
        self.repeat_picker.setVisible(len(repeats) > 1)
        self.trace_tab = add_lazy_tab(self.tabs, "Trace", self._trace)
        self._lazy_tabs = [
            self.trace_tab,
            add_lazy_tab(self.tabs, "State", self._state),
            add_lazy_tab(self.tabs, "Brief", self._brief),
            add_lazy_tab(self.tabs, "Settings", self._settings),
        ]
        self.attempt_picker.activated.connect(self._forget_pages)
        self.show_call(run, call, repeats[self._own][1])

    def hideEvent(self, event: object) -> None:
        self.playback_controls.pause()

    def _forget_pages(self) -> None:
        for page in self._lazy_tabs:
            page.invalidate()

    def _choose_repeat(self) -> None:
        chosen = self.repeat_picker.currentData()
        self.repeat_picker.setCurrentIndex(self._own)  # This page is kept, and stays this call's.
        self.repeat_chosen.emit(chosen)

    def _trace(self) -> QWidget:
        view = TraceView(self.record)
        view.time_chosen.connect(self.playback_controls.seek)
        return view

    def _state(self) -> QWidget:
        actual = self.record.reported_state
        try:
            expected = self._run.expected_state(self._call)
        except InputError as error:
            return empty_state("The expected state cannot be read", str(error))
        if actual is None and expected is None:
            return empty_state(
                "No state", "The scenario gives its tools none, and the agent reported none."
            )
        metrics = self._run.settings.metrics(self._call.axes.get("scenario", self._call.scenario))
        names = [
            "task_completion",  # An EVA run has this score, but no settings for it.
            *(name for name, each in metrics.items() if find_metric_class(each).CHECKS_STATE),
        ]
        scores = self._run.load_folder_verdict(self.folder).scores
        if expected is None:
            first, found = (
                ("Before the call", self.record.start_event.initial_state),
                ["No state is expected."],
            )
        elif any(scores[name].status == "pass" for name in names if name in scores):
            first, found = ("Expected", expected), ["They match, by the metric's rules."]
        else:
            own = [
                line
                for name in names
                if name in scores and name in metrics
                for line in scores[name].details
            ]
            first, found = (
                ("Expected", expected),
                own or list(StateComparer().find_differences(expected, actual)),
            )
        panes = (
            ("Differences", "\n".join(found[:_MOST_DIFFERENCES]) or "None."),
            (first[0], _json(first[1])),
            ("Actual", _json(actual)),
        )
        return frame(row(*(_pane(*each) for each in panes), margin=8, spacing=8))

    def _brief(self) -> QWidget:
        brief, page = self.record.start_event.brief, ScrollPage()
        for title, text in (
            ("Goal", brief.caller_goal),
            (
                "Persona and facts",
                brief.caller_notes if brief.caller_notes != brief.caller_goal else "",
            ),
            ("Ground truth", brief.expected_outcome),
            ("The agent's instructions", brief.agent_instructions),
        ):
            page.add(label(title, "heading"))
            page.add(
                make_selectable(
                    label(
                        text[:_LONGEST_TEXT] or "None was recorded.",
                        "" if text else "hint",
                        wrap=True,
                    )
                )
            )
        return page

    def _settings(self) -> QWidget:
        call, info = self._call, self._run.info
        settings = self._run.settings.call_settings(call.scenario, call.agent, call.axes)
        made = (
            {}
            if self._run.is_read_only
            else info.model_dump(include={"seed", "versions", "git_commit"})
        )
        return frame(row(_pane("As this call was made", _json(settings | made)), margin=8))


def _pane(title: str, text: str) -> QFrame:
    area = TextArea(text, title, monospace=True)
    area.setReadOnly(True)
    return frame(column(label(title, "heading"), area, spacing=4))


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)
