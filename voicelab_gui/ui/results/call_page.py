"""The "One call" tab of Results mode, which replays a stored call and shows its details."""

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

_MAX_TEXT_LENGTH = 20_000
_MAX_DIFFERENCES = 200


class CallPage(CallView):
    """Shows a stored call, with tabs for its event trace, tool data, instructions and settings."""

    SPLITTER_KEY = "CallPage"

    repeat_chosen = Signal(str)
    """Emitted with the call id of the repeat that the user wants to see."""

    def __init__(
        self,
        workspace: Workspace,
        run: RunFolder,
        call: PlannedCall,
        repeats: list[tuple[PlannedCall, Outcome]],
    ) -> None:
        """Create the page for `call`.

        `repeats` lists every call of the same scenario and agent in this run, with its outcome.
        """
        super().__init__(workspace)
        self._run = run
        self._call = call
        self.repeat_picker = ComboBox("Repeat")
        self.repeat_picker.setMinimumWidth(190)
        for repeat, outcome in repeats:
            self.repeat_picker.addItem(
                status_icon(outcome),
                f"Repeat {repeat.repeat}: {STATUS_LABELS[outcome].lower()}",
                repeat.id,
            )
        self._repeat_index = self.repeat_picker.findData(call.id)
        self.repeat_picker.setCurrentIndex(self._repeat_index)
        self.repeat_picker.activated.connect(self._choose_repeat)
        self.header_layout.insertWidget(1, self.repeat_picker)
        self.repeat_picker.setVisible(len(repeats) > 1)
        self.trace_tab = add_lazy_tab(self.tabs, "Trace", self._make_trace_tab)
        self._lazy_tabs = [
            self.trace_tab,
            add_lazy_tab(self.tabs, "State", self._make_state_tab),
            add_lazy_tab(self.tabs, "Instructions", self._make_instructions_tab),
            add_lazy_tab(self.tabs, "Call settings", self._make_settings_tab),
        ]
        tooltips = (
            "The call's turns, tool calls, model requests and log entries, on a timeline",
            "The tools' data after the call, compared with the data that was expected",
            "What the caller and the agent were told to do",
            "The settings with which this call was made",
        )
        for tab, tooltip in zip(self._lazy_tabs, tooltips, strict=True):
            self.tabs.setTabToolTip(self.tabs.indexOf(tab), tooltip)
        self.attempt_picker.activated.connect(self._invalidate_tabs)
        self.show_call(run, call, repeats[self._repeat_index][1])

    def hideEvent(self, event: object) -> None:
        self.playback_controls.pause()

    def _invalidate_tabs(self) -> None:
        for page in self._lazy_tabs:
            page.invalidate()

    def _choose_repeat(self) -> None:
        chosen = self.repeat_picker.currentData()
        # The chosen repeat opens in another page, so this page's picker must still name its call.
        self.repeat_picker.setCurrentIndex(self._repeat_index)
        self.repeat_chosen.emit(chosen)

    def _make_trace_tab(self) -> QWidget:
        view = TraceView(self.record)
        view.time_chosen.connect(self.playback_controls.seek)
        return view

    def _make_state_tab(self) -> QWidget:
        actual = self.record.reported_state
        try:
            expected = self._run.expected_state(self._call)
        except InputError as error:
            return empty_state("The scenario's expected state cannot be read", str(error))
        if actual is None and expected is None:
            return empty_state(
                "This call has no state",
                "State is the data that tools read and change, such as bookings. The scenario "
                "defines no state, and the agent did not report any.",
            )
        metrics = self._run.settings.metrics(self._call.axes.get("scenario", self._call.scenario))
        names = [
            "task_completion",  # An EVA run has this score but no settings for its metric.
            *(name for name, metric in metrics.items() if find_metric_class(metric).CHECKS_STATE),
        ]
        scores = self._run.load_folder_verdict(self.folder).scores
        reference_title = "Expected state"
        reference_state: object = expected
        if expected is None:
            reference_title = "State before the call"
            reference_state = self.record.start_event.initial_state
            differences = [
                "The scenario does not say what the tools' data should be after the call."
            ]
        elif any(scores[name].status == "pass" for name in names if name in scores):
            differences = ["After the call, the tools' data matched what the scenario expects."]
        else:
            metric_details = [
                line
                for name in names
                if name in scores and name in metrics
                for line in scores[name].details
            ]
            differences = metric_details or list(StateComparer().find_differences(expected, actual))
        panes = (
            _make_pane(
                "Differences", "\n".join(differences[:_MAX_DIFFERENCES]) or "No differences."
            ),
            _make_pane(reference_title, _format_json(reference_state)),
            _make_pane("Actual state", _format_json(actual)),
        )
        return frame(row(*panes, margin=8, spacing=8))

    def _make_instructions_tab(self) -> QWidget:
        brief = self.record.start_event.brief
        page = ScrollPage()
        for title, text in (
            ("Caller's goal", brief.caller_goal),
            (
                "Caller's persona and facts",
                brief.caller_notes if brief.caller_notes != brief.caller_goal else "",
            ),
            ("Expected outcome", brief.expected_outcome),
            ("Agent's instructions", brief.agent_instructions),
        ):
            page.add(label(title, "heading"))
            page.add(
                make_selectable(
                    label(
                        text[:_MAX_TEXT_LENGTH]
                        or "This information was not recorded for this call.",
                        "" if text else "hint",
                        wrap=True,
                    )
                )
            )
        return page

    def _make_settings_tab(self) -> QWidget:
        call = self._call
        settings = self._run.settings.call_settings(call.scenario, call.agent, call.axes)
        if not self._run.is_read_only:
            settings = settings | self._run.info.model_dump(
                include={"seed", "versions", "git_commit"}
            )
        return frame(
            row(_make_pane("Settings used for this call", _format_json(settings)), margin=8)
        )


def _make_pane(title: str, text: str) -> QFrame:
    area = TextArea(text, title, monospace=True)
    area.setReadOnly(True)
    return frame(column(label(title, "heading"), area, spacing=4))


def _format_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)
