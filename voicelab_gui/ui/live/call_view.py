"""The view of one call. Live and stored calls are both read from the call's folder."""

from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QFrame, QMenu, QTabWidget, QWidget

from voicelab_gui.analysis.timing import TimedSpan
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
_MOMENT_MARGIN_S = 1


class DiagnoseButton(QFrame):
    """A button that reruns a failed voice call to find out whether audio caused the failure.

    The call is rerun in up to three ways: as text, with clean audio, and with its original noise or
    packet loss. Each finished rerun is stored as a run. Selecting another call cancels the
    remaining reruns.
    """

    def __init__(self, workspace: Workspace, run: RunFolder, call: PlannedCall) -> None:
        super().__init__()
        self._arguments = run.path, call.id, workspace.folder
        self.button = JobButton(
            "Why did it fail?", "stethoscope", workspace, self._diagnose, success_role=""
        )
        self.button.setToolTip(
            "Find out whether audio caused the failure. The call is run again as a text call, "
            "then with clean audio, then with its original line condition (such as noise)."
        )
        self.setLayout(column(self.button, self.button.message_label))

    async def _diagnose(self) -> str:
        diagnosis = await self.button.run_in_subprocess(diagnose_call_job, *self._arguments)
        return diagnosis.summary_text


class CallView(QWidget):
    """Shows one call's transcript, audio and verdict."""

    SPLITTER_KEY: ClassVar[str] = "CallView"
    """The name under which window.json stores the pane sizes of this kind of view."""

    run_requested = Signal(object)
    """Emitted with the RunRequest for a fork of this call."""
    test_created = Signal(Path)
    """Emitted with the path of the scenario that was made from this call."""

    def __init__(self, workspace: Workspace, takeover_bar: TakeoverBar | None = None) -> None:
        super().__init__()
        self._workspace = workspace
        self.takeover_bar = takeover_bar
        self.can_take_over = True
        self.take_over_button = button("Take over call", None, "account-voice", "primary")
        self.take_over_button.setToolTip("Speak or type in the caller's place (Ctrl+M)")
        self.save_button = button(
            "Save as test…",
            workspace.tasks.make_callback(self, self._save_as_test),
            "content-save-plus-outline",
        )
        self.attempt_picker = ComboBox("Which attempt to show, for a call that was retried")
        self.attempt_picker.setMinimumWidth(130)
        self.attempt_picker.activated.connect(self._show_attempt)
        self.title_label = ElidedLabel(role="heading")
        self.header_layout = row(
            self.title_label, self.attempt_picker, self.take_over_button, self.save_button
        )
        self.header_layout.setStretch(0, 1)
        self.header_layout.setContentsMargins(14, 6, 14, 2)
        self.transcript = TranscriptView()
        self.verdict_pane = VerdictPane()
        self.tabs = QTabWidget(tabBarAutoHide=True)
        self.tabs.addTab(self.transcript, "Transcript")
        self.audio_panel = AudioPanel(workspace, self)
        self.waveform = self.audio_panel.waveform
        self.playback_controls = self.audio_panel.playback_controls
        conversation_layout = column(self.header_layout, self.tabs, spacing=0)
        if takeover_bar:
            conversation_layout.addWidget(takeover_bar)
        self._vertical_splitter = PersistentSplitter(
            f"{self.SPLITTER_KEY} vertical",
            Qt.Orientation.Vertical,
            (frame(conversation_layout, "panel"), 400),
            (self.audio_panel, 220),
            stretch_index=0,
        )
        self.setLayout(
            column(
                PersistentSplitter(
                    f"{self.SPLITTER_KEY} horizontal",
                    Qt.Orientation.Horizontal,
                    (self._vertical_splitter, 680),
                    (self.verdict_pane, 280),
                    stretch_index=0,
                )
            )
        )

        self.record = CallRecord([])
        self.current_call: tuple[RunFolder, PlannedCall] | None = None
        self._attempts: list[CallFolder] = []
        self._status: CallStatus = "waiting"
        self._events_offset = 0
        self._is_damaged = False
        self._has_audio = True
        self._poll_timer = QTimer(self, interval=_POLL_MS)
        self._poll_timer.timeout.connect(self._read_new_events)

        self.transcript.turn_chosen.connect(self.go_to_turn)
        self.verdict_pane.turn_chosen.connect(self.go_to_turn)
        self.verdict_pane.moment_chosen.connect(self.go_to_moment)
        self.playback_controls.position_changed.connect(self._highlight_turn_at)
        self.transcript.fork_requested.connect(self._start_fork)
        self.waveform.menu_requested.connect(self.show_timeline_menu)
        self.audio_panel.tracks_loaded.connect(self._poll_timer.start)

    @property
    def folder(self) -> CallFolder:
        """The folder with the displayed call's files. A retried call has a folder per attempt."""
        return self._attempts[self.attempt_picker.currentIndex()]

    def show_takeover_state(self, state: TakeoverState) -> None:
        """Update the controls to show whether a person is speaking in the caller's place."""
        assert self.current_call and self.takeover_bar
        run, call = self.current_call
        was_taken_over = self.takeover_bar.state.held
        self.takeover_bar.show_state(
            call.id,
            state,
            is_voice=self._has_audio,
            can_hand_back=run.info.caller_type(call) != "human",
        )
        self.playback_controls.set_suspended(state.microphone_open)
        for shortcut in self.audio_panel.shortcuts:
            shortcut.setEnabled(not state.held)  # A takeover uses Space for push to talk.
        if state.held != was_taken_over:
            self.set_status(self._status)

    def show_call(self, run: RunFolder, call: PlannedCall, status: CallStatus) -> None:
        """Show the latest attempt of a call."""
        self.current_call = run, call
        self._attempts = run.attempts(call.id)
        self._status = status
        count = len(self._attempts)
        self.attempt_picker.clear()
        self.attempt_picker.addItems(
            [f"Attempt {number + 1} of {count}" for number in range(count)]
        )
        self.attempt_picker.setCurrentIndex(count - 1)
        self.title_label.setText(f"{call.scenario}  ·  {call.agent}  ·  repeat {call.repeat}")
        self._show_attempt()

    def set_status(self, status: CallStatus) -> None:
        """Show the call's new status. If the call is being retried, display the new attempt."""
        assert self.current_call
        run, call = self.current_call
        if len(run.attempts(call.id)) > len(self._attempts):
            self.show_call(run, call, status)
            return
        self._status = status
        is_over = status in OUTCOMES
        is_taken_over = bool(self.takeover_bar and self.takeover_bar.state.held)
        self.take_over_button.setVisible(
            status == "calling" and self.can_take_over and not is_taken_over
        )
        self.attempt_picker.setVisible(len(self._attempts) > 1)
        self.attempt_picker.setEnabled(is_over)
        self.save_button.setVisible(self._can_reuse)
        self._poll_timer.start()
        self._read_new_events()
        if is_over and not self._is_damaged:
            self._show_final_verdict(run, call)
        elif not self._is_damaged:
            instructions = self.record.start_event.brief.caller_notes if is_taken_over else ""
            self.verdict_pane.show_pending(status, run.info.metric_names(call), instructions)
        self.verdict_pane.show_statistics(self.record, is_usage_complete=not run.is_read_only)

    def use_chosen_speakers(self) -> None:
        """Switch playback to the output device that is chosen in Settings."""
        controls = self.playback_controls
        device = self._workspace.settings.output_device
        self._workspace.tasks.start(controls, controls.set_output_device(device))

    def go_to_turn(self, number: int) -> None:
        """Highlight a turn in the transcript, and move playback to the start of that turn."""
        self.tabs.setCurrentWidget(self.transcript)
        self.playback_controls.seek(self.record.turns[number].start)
        self.transcript.highlight(number)

    def go_to_moment(self, moment: TimedSpan) -> None:
        """Select a measured period on the timeline, such as a silence, and highlight its turn."""
        start = max(0.0, moment.start - _MOMENT_MARGIN_S)
        end = moment.start + moment.duration_ms / 1000 + _MOMENT_MARGIN_S
        self.waveform.select(start, end)
        self.waveform.view.setXRange(start, end, padding=0.5)
        self.playback_controls.seek(start)
        self.transcript.highlight(moment.turn.number)

    def release(self) -> None:
        """Stop polling the call's files for updates, and stop playing its audio."""
        self._poll_timer.stop()
        self.audio_panel.release()
        self.current_call = None

    @property
    def _can_reuse(self) -> bool:
        """Whether the displayed call can be saved as a test or continued from one of its turns.

        The call must be finished, its last attempt must be displayed, and its run must be writable.
        """
        is_writable = self.current_call is not None and not self.current_call[0].is_read_only
        return is_writable and self._status in OUTCOMES and self.folder == self._attempts[-1]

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
        is_voice = run.info.mode == "voice"
        self._events_offset = 0
        self.record = CallRecord([])
        self._is_damaged = False
        self.transcript.reset(live=self._status not in OUTCOMES)
        self.audio_panel.load_call(self.folder, is_voice=is_voice, is_external=run.is_read_only)
        has_audio = is_voice and bool(self.folder.playable_tracks() or not run.is_read_only)
        if has_audio != self._has_audio:  # Keep the user's pane sizes between similar calls.
            self._has_audio = has_audio
            self._vertical_splitter.setSizes([400, 220] if has_audio else [480, 140])
        self.set_status(self._status)

    def _show_final_verdict(self, run: RunFolder, call: PlannedCall) -> None:
        verdict = run.load_folder_verdict(self.folder)
        extra_widgets: list[QWidget] = [
            label(text, "warning", wrap=True)
            for text in self.folder.describe_missing_files(self.record)
        ]
        if self._can_fork:
            self.transcript.show_fork_buttons()
            if verdict.outcome == "fail" and self._has_audio and not self.folder.has_human_turn():
                extra_widgets.append(DiagnoseButton(self._workspace, run, call))
        self.verdict_pane.show_verdict(verdict, self.record, *extra_widgets)
        self.audio_panel.finish(verdict, is_external=run.is_read_only)
        self._poll_timer.start()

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
            menu.addAction(
                f"Fork the call from turn {turn.number}…", lambda: self._start_fork(turn.number)
            )
            menu.popup(QCursor.pos())

    def _read_new_events(self) -> None:
        """Show the events and audio that were added to the call's files since the last poll.

        Polling stops once the call is not in progress and its files have been read to the end.
        """
        assert self.current_call
        try:
            events, self._events_offset = self.folder.read_events(self._events_offset)
            record = (
                self.folder.build_record([*self.record.events, *events]) if events else self.record
            )
        except InputError as error:
            self._poll_timer.stop()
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
            self._poll_timer.stop()

    def _highlight_turn_at(self, seconds: float) -> None:
        if self._status != "calling":
            started_turns = [turn for turn in self.record.turns if turn.start <= seconds]
            self.transcript.highlight(
                max(started_turns, key=lambda turn: (turn.start, turn.number)).number
                if started_turns
                else None
            )
