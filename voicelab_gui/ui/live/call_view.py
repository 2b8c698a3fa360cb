"""One call, live or stored. Both are read from the call's folder, so both look the same."""

from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QFrame, QMenu, QTabWidget, QWidget

from voicelab_gui.call.human_takeover import TakeoverState
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import OUTCOMES, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.live.audio_panel import AudioPanel
from voicelab_gui.ui.live.fork_dialog import ask_for_fork
from voicelab_gui.ui.live.run_model import CallStatus
from voicelab_gui.ui.live.save_as_test_dialog import save_as_test
from voicelab_gui.ui.live.takeover_bar import TakeoverBar
from voicelab_gui.ui.live.transcript_view import TranscriptView
from voicelab_gui.ui.live.verdict_pane import VerdictPane
from voicelab_gui.ui.widgets.basic import (
    ComboBox,
    ElidedLabel,
    button,
    column,
    frame,
    label,
    row,
)
from voicelab_gui.ui.widgets.jobs import JobButton
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.workflows.diagnosis import diagnose_call_job

_POLL_MS = 80


class DiagnoseButton(QFrame):
    """Choosing another call cancels it. The steps that it finished are stored as runs."""

    def __init__(self, workspace: Workspace, run: RunFolder, call: PlannedCall) -> None:
        super().__init__()
        self._arguments = run.path, call.id, workspace.folder
        self.button = JobButton(
            "Why did it fail?", "stethoscope", workspace, self._diagnose, success_role=""
        )
        self.button.setToolTip("Calls again as text, on a clean line and on its own line")
        self.setLayout(column(self.button, self.button.message_label))

    async def _diagnose(self) -> str:
        return (
            await self.button.run_in_subprocess(diagnose_call_job, *self._arguments)
        ).summary_text


class CallView(QWidget):
    """Shows one call's transcript, audio and verdict."""

    SPLITTER_KEY: ClassVar[str] = "CallView"
    """The name under which window.json stores the pane sizes of this kind of view."""

    run_requested = Signal(object)
    test_created = Signal(Path)

    def __init__(self, workspace: Workspace, takeover_bar: TakeoverBar | None = None) -> None:
        super().__init__()
        self._workspace = workspace
        self.takeover_bar = takeover_bar
        self.can_take_over = True
        self.take_over_button = button("Take over", None, "account-voice", "primary")
        self.take_over_button.setToolTip("Speak or type in the caller's place (Ctrl+M)")
        self.save_button = button(
            "Save as test…",
            workspace.tasks.make_callback(self, self._save_as_test),
            "content-save-plus-outline",
        )
        self.attempt_picker = ComboBox("Attempt")
        self.attempt_picker.setMinimumWidth(130)
        self.attempt_picker.activated.connect(self._show_attempt)
        self.title_label = ElidedLabel(role="heading")
        self.header_layout = row(
            self.title_label, self.attempt_picker, self.take_over_button, self.save_button
        )
        self.header_layout.setStretch(0, 1)
        self.header_layout.setContentsMargins(14, 6, 14, 2)
        self.transcript, self.verdict_pane = TranscriptView(), VerdictPane()
        self.tabs = QTabWidget(tabBarAutoHide=True)
        self.tabs.addTab(self.transcript, "Transcript")
        self.audio_panel = AudioPanel(workspace, self)
        self.waveform, self.playback_controls = (
            self.audio_panel.waveform,
            self.audio_panel.playback_controls,
        )
        talk = frame(
            column(self.header_layout, self.tabs, *[takeover_bar] * bool(takeover_bar), spacing=0),
            "panel",
        )
        self._middle = PersistentSplitter(
            f"{self.SPLITTER_KEY} vertical",
            Qt.Orientation.Vertical,
            (talk, 400),
            (self.audio_panel, 220),
            stretch_index=0,
        )
        self.setLayout(
            column(
                PersistentSplitter(
                    f"{self.SPLITTER_KEY} horizontal",
                    Qt.Orientation.Horizontal,
                    (self._middle, 680),
                    (self.verdict_pane, 280),
                    stretch_index=0,
                )
            )
        )

        self.record = CallRecord([])
        self.current_call: tuple[RunFolder, PlannedCall] | None = None
        self._attempts: list[CallFolder] = []
        self._status: CallStatus = "waiting"
        self._offset = 0
        self._is_damaged = False
        self._spoken = True
        self._poller = QTimer(self, interval=_POLL_MS)
        self._poller.timeout.connect(self._catch_up)

        self.transcript.turn_chosen.connect(self.go_to_turn)
        self.verdict_pane.turn_chosen.connect(self.go_to_turn)
        self.playback_controls.position_changed.connect(self._show_moment)
        self.transcript.fork_requested.connect(self._start_fork)
        self.waveform.menu_requested.connect(self.show_timeline_menu)
        self.audio_panel.tracks_loaded.connect(self._poller.start)

    @property
    def folder(self) -> CallFolder:
        return self._attempts[self.attempt_picker.currentIndex()]

    def show_takeover_state(self, state: TakeoverState) -> None:
        """For the call that is in view."""
        assert self.current_call and self.takeover_bar
        run, call = self.current_call
        was_held = self.takeover_bar.state.held
        self.takeover_bar.show_state(
            call.id,
            state,
            is_voice=self._spoken,
            can_hand_back=run.info.caller_type(call) != "human",
        )
        self.playback_controls.set_suspended(state.microphone_open)
        for shortcut in self.audio_panel.shortcuts:
            shortcut.setEnabled(not state.held)  # Space is push to talk then.
        if state.held != was_held:
            self.set_status(self._status)

    def show_call(self, run: RunFolder, call: PlannedCall, status: CallStatus) -> None:
        self.current_call, self._attempts, self._status = (run, call), run.attempts(call.id), status
        count = len(self._attempts)
        self.attempt_picker.clear()
        self.attempt_picker.addItems(
            [f"Attempt {number + 1} of {count}" for number in range(count)]
        )
        self.attempt_picker.setCurrentIndex(count - 1)
        self.title_label.setText(f"{call.scenario}  ·  {call.agent}  ·  repeat {call.repeat}")
        self._show_attempt()

    def set_status(self, status: CallStatus) -> None:
        assert self.current_call
        run, call = self.current_call
        if len(run.attempts(call.id)) > len(self._attempts):
            self.show_call(run, call, status)
            return
        self._status = status
        is_over, is_held = (
            status in OUTCOMES,
            bool(self.takeover_bar and self.takeover_bar.state.held),
        )
        self.take_over_button.setVisible(status == "calling" and self.can_take_over and not is_held)
        self.attempt_picker.setVisible(len(self._attempts) > 1)
        self.attempt_picker.setEnabled(is_over)
        self.save_button.setVisible(self._can_reuse)
        self._poller.start()
        self._catch_up()
        if is_over and not self._is_damaged:
            self._conclude(run, call)
        elif not self._is_damaged:
            brief = self.record.start_event.brief.caller_notes if is_held else ""
            self.verdict_pane.show_pending(status, run.info.metric_names(call), brief)
        self.verdict_pane.show_statistics(self.record, is_usage_complete=not run.is_read_only)

    def use_chosen_speakers(self) -> None:
        """Play through the speakers that are chosen in Settings, once they have been found."""
        controls = self.playback_controls
        device = self._workspace.settings.output_device
        self._workspace.tasks.start(controls, controls.set_output_device(device))

    def go_to_turn(self, number: int) -> None:
        self.tabs.setCurrentWidget(self.transcript)
        self.playback_controls.seek(self.record.turns[number].start)
        self.transcript.highlight(number)

    def release(self) -> None:
        self._poller.stop()
        self.audio_panel.release()
        self.current_call = None

    @property
    def _can_reuse(self) -> bool:
        is_ours = self.current_call is not None and not self.current_call[0].is_read_only
        return is_ours and self._status in OUTCOMES and self.folder == self._attempts[-1]

    @property
    def _can_fork(self) -> bool:
        return (
            self._can_reuse
            and self.current_call is not None
            and not self.current_call[0].info.is_imported
        )

    def _show_attempt(self) -> None:
        assert self.current_call
        run = self.current_call[0]
        spoken, self._offset, self.record = run.info.mode == "voice", 0, CallRecord([])
        self._is_damaged = False
        self.transcript.reset(live=self._status not in OUTCOMES)
        self.audio_panel.load_call(self.folder, is_voice=spoken, is_external=run.is_read_only)
        has_sound = spoken and bool(self.folder.playable_tracks() or not run.is_read_only)
        if has_sound != self._spoken:  # Otherwise the user's own division stands.
            self._spoken = has_sound
            self._middle.setSizes([400, 220] if has_sound else [480, 140])
        self.set_status(self._status)

    def _conclude(self, run: RunFolder, call: PlannedCall) -> None:
        verdict = run.load_folder_verdict(self.folder)
        extras: list[QWidget] = [
            label(text, "warning", wrap=True)
            for text in self.folder.describe_missing_files(self.record)
        ]
        if self._can_fork:
            self.transcript.show_fork_buttons()
            if verdict.outcome == "fail" and self._spoken and not self.folder.has_human_turn():
                extras.append(DiagnoseButton(self._workspace, run, call))
        self.verdict_pane.show_verdict(verdict, self.record, *extras)
        self.audio_panel.finish(verdict, is_external=run.is_read_only)
        self._poller.start()

    async def _save_as_test(self) -> None:
        if self.current_call and (
            path := await save_as_test(self, self._workspace, *self.current_call)
        ):
            self.test_created.emit(path)

    def _start_fork(self, turn: int) -> None:
        async def fork() -> None:
            if self.current_call and (
                request := await ask_for_fork(self, self._workspace, *self.current_call, turn)
            ):
                self.run_requested.emit(request)

        self._workspace.tasks.start(self, fork())

    def show_timeline_menu(self, seconds: float) -> None:
        """Show the context menu for the moment of the call that was right-clicked."""
        if self._can_fork and self.record.turns:
            turn = min(
                self.record.turns, key=lambda turn: max(turn.start - seconds, seconds - turn.end)
            )
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(f"Fork from turn {turn.number}…", lambda: self._start_fork(turn.number))
            menu.popup(QCursor.pos())

    def _catch_up(self) -> None:
        assert self.current_call
        try:
            events, self._offset = self.folder.read_events(self._offset)
            record = (
                self.folder.build_record([*self.record.events, *events]) if events else self.record
            )
        except InputError as error:
            self._poller.stop()
            self._is_damaged = True
            self.verdict_pane.show_verdict(Verdict(outcome="error", reason=str(error)), self.record)
            return
        if events:
            self.record = record
            self.transcript.add_events(events, record)
            self.verdict_pane.show_statistics(
                record, is_usage_complete=not self.current_call[0].is_read_only
            )
        if not self.audio_panel.read_new_audio(record, self._status) and self._status != "calling":
            self._poller.stop()

    def _show_moment(self, seconds: float) -> None:
        if self._status != "calling":
            begun = [turn for turn in self.record.turns if turn.start <= seconds]
            self.transcript.highlight(
                max(begun, key=lambda turn: (turn.start, turn.number)).number if begun else None
            )
