"""One call, live or stored. Both are read from the call's folder, so both look the same."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from voicelab_gui.audio.peaks import Peaks
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.outcomes import OUTCOMES, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.store.runs import PlannedCall, RunFolder
from voicelab_gui.ui.live.transcript import Transcript
from voicelab_gui.ui.live.transport import Transport
from voicelab_gui.ui.live.verdict import VerdictPane
from voicelab_gui.ui.plots.waveform import Waveform
from voicelab_gui.ui.widgets import column, frame, label, splitter

_POLL_MS = 80


class CallView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._title = label(role="heading")
        self._title.setMinimumWidth(1)
        self._title.setContentsMargins(14, 10, 14, 2)
        self.transcript, self.verdict = Transcript(), VerdictPane()
        self.waveform, self.transport = Waveform(), Transport()
        talk = frame(column(self._title, self.transcript, spacing=0), "panel")
        self._sound = frame(column(self.transport, self.waveform, spacing=0), "panel")
        self._middle = splitter(Qt.Orientation.Vertical, (talk, 400), (self._sound, 220), grows=0)
        both = splitter(
            Qt.Orientation.Horizontal, (self._middle, 680), (self.verdict, 280), grows=0
        )
        self.setLayout(column(both))

        self.record = CallRecord([])
        self._shown: tuple[RunFolder, PlannedCall] | None = None
        self._status = "waiting"
        self._offset = 0
        self._spoken = True
        self._peaks: dict[Speaker, Peaks] = {}
        self._poller = QTimer(self, interval=_POLL_MS)
        self._poller.timeout.connect(self._catch_up)

        self.transcript.turn_chosen.connect(self.go_to_turn)
        self.verdict.turn_chosen.connect(self.go_to_turn)
        self.waveform.clicked.connect(self.transport.seek)
        self.transport.moved.connect(self._show_moment)
        self.transport.fit_wanted.connect(self.waveform.fit)
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self, self.transport.play_button.click)
        space.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def show_call(self, run: RunFolder, call: PlannedCall, status: str) -> None:
        folder, spoken = run.call(call.id), run.info.mode == "voice"
        self._shown, self._offset, self.record = (run, call), 0, CallRecord([])
        self._peaks = {who: Peaks(folder.track(who)) for who in SPEAKERS if spoken}
        self._title.setText(f"{call.scenario}  ·  {call.agent}  ·  repeat {call.repeat}")
        self.transcript.begin(live=status not in OUTCOMES)
        self.transport.begin([folder.track(who) for who in self._peaks])
        self.waveform.begin(self._peaks)
        if spoken != self._spoken:  # Otherwise the user's own division stands.
            self._spoken = spoken
            self._middle.setSizes([400, 220] if spoken else [510, 110])
        self.set_status(status)

    def set_status(self, status: str) -> None:
        assert self._shown
        run, call = self._shown
        self._status = status
        if status in OUTCOMES:
            self.verdict.show_verdict(run.verdict(call.id))
        else:
            self.verdict.show_pending(status, run.info.metric_names(call))
        self._poller.start()
        self._catch_up()
        self.verdict.show_figures(self.record)

    def go_to_turn(self, number: int) -> None:
        self.transport.seek(self.record.turns[number].start)
        self.transcript.highlight(number)

    def release(self) -> None:
        self._poller.stop()
        self.transport.begin([])
        self.transport.set_length(0, live=False)
        self._shown = None

    def _catch_up(self) -> None:
        assert self._shown
        run, call = self._shown
        try:
            events, self._offset = run.call(call.id).events(self._offset)
        except InputError as error:
            self._poller.stop()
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
