"""One call, live or stored. Both are read from the call's folder, so both look the same."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from voicelab_gui.audio.peaks import Peaks
from voicelab_gui.call.booth import BoothState
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.outcomes import OUTCOMES, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.store.calls import CallFolder
from voicelab_gui.store.runs import PlannedCall, RunFolder
from voicelab_gui.ui.live.booth_bar import BoothBar
from voicelab_gui.ui.live.diagnosis import WhyButton
from voicelab_gui.ui.live.transcript import Transcript
from voicelab_gui.ui.live.transport import Transport
from voicelab_gui.ui.live.verdict import VerdictPane
from voicelab_gui.ui.plots.waveform import Waveform
from voicelab_gui.ui.widgets import Choices, button, column, frame, label, row, splitter
from voicelab_gui.ui.workspace import Workspace

_POLL_MS = 80


class CallView(QWidget):
    fork_wanted = Signal(int)

    def __init__(self, workspace: Workspace, booth: BoothBar) -> None:
        super().__init__()
        self._workspace = workspace
        self.booth = booth
        self.take_over_button = button("Take over", None, "account-voice", "primary")
        self.take_over_button.setToolTip("Speak or type in the caller's place (Ctrl+M)")
        self.save_button = button("Save as test…", None, "content-save-plus-outline")
        self.as_heard = QCheckBox("As the agent heard it")
        self.as_heard.toggled.connect(self._choose_tracks)
        self.attempt = Choices("Attempt")
        self.attempt.setMinimumWidth(130)
        self.attempt.activated.connect(self._show_attempt)
        self._title = label(role="heading")
        self._title.setMinimumWidth(1)
        head = row(
            self._title, self.attempt, self.as_heard, self.take_over_button, self.save_button
        )
        head.setStretch(0, 1)
        head.setContentsMargins(14, 6, 14, 2)
        self.transcript, self.verdict = Transcript(), VerdictPane()
        self.waveform, self.transport = Waveform(), Transport()
        talk = frame(column(head, self.transcript, booth, spacing=0), "panel")
        self._sound = frame(column(self.transport, self.waveform, spacing=0), "panel")
        self._middle = splitter(Qt.Orientation.Vertical, (talk, 400), (self._sound, 220), grows=0)
        both = splitter(
            Qt.Orientation.Horizontal, (self._middle, 680), (self.verdict, 280), grows=0
        )
        self.setLayout(column(both))

        self.record = CallRecord([])
        self.shown: tuple[RunFolder, PlannedCall] | None = None
        self._attempts: list[CallFolder] = []
        self._status = "waiting"
        self._offset = 0
        self._is_damaged = False
        self._spoken = True
        self._peaks: dict[Speaker, Peaks] = {}
        self._poller = QTimer(self, interval=_POLL_MS)
        self._poller.timeout.connect(self._catch_up)

        self.transcript.turn_chosen.connect(self.go_to_turn)
        self.verdict.turn_chosen.connect(self.go_to_turn)
        self.waveform.clicked.connect(self.transport.seek)
        self.transport.moved.connect(self._show_moment)
        self.transport.fit_wanted.connect(self.waveform.fit)
        self.transcript.fork_wanted.connect(self.fork_wanted)
        self.waveform.menu_wanted.connect(self._offer_fork)
        self._space = QShortcut(
            QKeySequence(Qt.Key.Key_Space), self, self.transport.play_button.click
        )
        self._space.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def show_booth(self, state: BoothState) -> None:
        """For the call that is in view."""
        assert self.shown
        run, call = self.shown
        was_held = self.booth.state.held
        self.booth.show_state(
            state, spoken=self._spoken, can_hand_back=run.info.caller_type(call) != "human"
        )
        self.transport.stand_aside(state.microphone_open)
        self._space.setEnabled(not state.held)  # It is push to talk then.
        if state.held != was_held:
            self.set_status(self._status)

    def show_call(self, run: RunFolder, call: PlannedCall, status: str) -> None:
        self.shown, self._attempts = (run, call), run.attempts(call.id)
        count = len(self._attempts)
        self.attempt.clear()
        self.attempt.addItems([f"Attempt {number + 1} of {count}" for number in range(count)])
        self.attempt.setCurrentIndex(count - 1)
        self._status = status
        self._show_attempt()

    @property
    def _folder(self) -> CallFolder:
        return self._attempts[self.attempt.currentIndex()]

    def _show_attempt(self) -> None:
        assert self.shown
        (run, call), folder, status = self.shown, self._folder, self._status
        spoken, self._offset, self.record = run.info.mode == "voice", 0, CallRecord([])
        self._peaks = {who: Peaks(folder.track(who)) for who in SPEAKERS if spoken}
        self._title.setText(f"{call.scenario}  ·  {call.agent}  ·  repeat {call.repeat}")
        self._is_damaged = False
        self.transcript.begin(live=status not in OUTCOMES)
        self._choose_tracks()
        self.waveform.begin(self._peaks)
        if spoken != self._spoken:  # Otherwise the user's own division stands.
            self._spoken = spoken
            self._middle.setSizes([400, 220] if spoken else [510, 110])
        self.set_status(status)

    def set_status(self, status: str) -> None:
        assert self.shown
        run, call = self.shown
        if len(run.attempts(call.id)) > len(self._attempts):
            self.show_call(run, call, status)
            return
        self._status = status
        is_over, is_held = status in OUTCOMES, self.booth.state.held
        self.take_over_button.setVisible(status == "calling" and not is_held)
        is_last = self._folder == self._attempts[-1]
        self.attempt.setVisible(len(self._attempts) > 1)
        self.attempt.setEnabled(is_over)
        self.save_button.setVisible(is_over and is_last)
        self.as_heard.setVisible(is_over and self._folder.line_track.exists())
        self.verdict.show_pending(status, [])
        self._poller.start()
        self._catch_up()
        if is_over and not self._is_damaged:
            verdict = run.verdict_in(self._folder)
            can_tell = (
                verdict.outcome == "fail" and self._spoken and not self._folder.had_a_person()
            )
            self.verdict.show_verdict(
                verdict, *([WhyButton(self._workspace, run, call)] if can_tell else [])
            )
            if is_last:
                self.transcript.offer_forks()
        elif not self._is_damaged:
            brief = self.record.opening.brief.caller_notes if is_held else ""
            self.verdict.show_pending(status, run.info.metric_names(call), brief)
        self.verdict.show_figures(self.record)

    def go_to_turn(self, number: int) -> None:
        self.transport.seek(self.record.turns[number].start)
        self.transcript.highlight(number)

    def release(self) -> None:
        self._poller.stop()
        self.transport.begin([])
        self.transport.set_length(0, live=False)
        self.shown = None

    def _choose_tracks(self) -> None:
        if self.shown:
            folder = self._folder
            tracks = [folder.track(who) for who in self._peaks]
            if self.as_heard.isChecked() and folder.line_track.exists():
                tracks[0] = folder.line_track
            self.transport.begin(tracks)

    def _offer_fork(self, seconds: float) -> None:
        if self._status in OUTCOMES and self.record.turns:
            turn = min(
                self.record.turns, key=lambda turn: max(turn.start - seconds, seconds - turn.end)
            )
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(
                f"Fork from turn {turn.number}…", lambda: self.fork_wanted.emit(turn.number)
            )
            menu.popup(QCursor.pos())

    def _catch_up(self) -> None:
        try:
            events, self._offset = self._folder.events(self._offset)
        except InputError as error:
            self._poller.stop()
            self._is_damaged = True
            self.verdict.show_verdict(Verdict(outcome="error", reason=str(error)))
            return
        if events:
            self.record = CallRecord([*self.record.events, *events])
            self.transcript.take(events, self.record)
            self.verdict.show_figures(self.record)
        grew = sum(peaks.catch_up() for peaks in self._peaks.values())
        last_event = self.record.events[-1].at if self.record.events else 0.0
        seconds = max([last_event, *(peaks.seconds for peaks in self._peaks.values())])
        live = self._status == "calling"
        self.waveform.show_call(
            self.record, seconds, growing=self._status in ("waiting", "calling")
        )
        self.transport.set_length(seconds, live=live)
        if not live and not grew:
            self._poller.stop()

    def _show_moment(self, seconds: float) -> None:
        self.waveform.set_cursor(seconds)
        if self._status != "calling":
            begun = [turn.number for turn in self.record.turns if turn.start <= seconds]
            self.transcript.highlight(begun[-1] if begun else None)
