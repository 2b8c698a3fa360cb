"""Run mode: starts the engine, lists a run's calls, and shows the chosen one."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QListView, QStackedWidget, QWidget

from voicelab_gui.call.human_takeover import TakeoverCommand, TakeoverState
from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.runner import updates
from voicelab_gui.runner.ipc.engine_client import EngineProcess
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.store.run_folder import RunFolder, find_runs
from voicelab_gui.ui.live.call_view import CallView
from voicelab_gui.ui.live.sidebar import CallListModel, RunNotes, RunTotals
from voicelab_gui.ui.live.takeover_bar import TakeoverBar
from voicelab_gui.ui.widgets.basic import ComboBox, column, empty_state, frame, label
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread

_LINGER_MS = 120
"""So that a verdict and the next call are not drawn in one go, which would stall the window."""


class RunMode(QWidget):
    running_changed = Signal(bool)
    takeover_started = Signal()
    run_requested = Signal(object)
    resume_requested = Signal(Path)
    test_created = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._project = workspace.folder
        self._banner = banner = workspace.banner
        self._held: dict[str, TakeoverState] = {}
        """The calls that are waiting on the person. The first is the one in view."""
        self._engine: EngineProcess | None = None
        self.run: RunFolder | None = None
        self._early_notes: list[str] = []
        """Those that came before the run had a folder."""
        self._is_shut = False
        self._follows = True
        """Whether to move on to each call as it begins. Choosing one by hand turns this off."""
        self._latest_begun = 0
        self._lingering = QTimer(self, singleShot=True, interval=_LINGER_MS)
        self._lingering.timeout.connect(self._move_on)

        self.run_picker = ComboBox("Stored runs")
        self.run_picker.setPlaceholderText("No runs yet")
        self.run_picker.activated.connect(
            lambda: banner.start_job(self.open_run(Path(self.run_picker.currentData())))
        )
        self.counts_label = label(role="muted", wrap=True)
        self.notes = RunNotes()
        self.notes.resume_requested.connect(
            lambda: self.run and self.resume_requested.emit(self.run.path)
        )
        self.calls = CallListModel()
        self.list = QListView(uniformItemSizes=True)
        self.list.setIconSize(QSize(20, 20))
        self.list.setAccessibleName("Calls")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self.calls)
        self.list.selectionModel().currentChanged.connect(self._show_call)
        self.list.pressed.connect(self._stop_following)
        self.takeover_bar = TakeoverBar(workspace, self._send)
        self.call_view = CallView(workspace, self.takeover_bar)
        self.call_view.take_over_button.clicked.connect(self.take_over_or_hand_back)
        self.call_view.test_created.connect(self.test_created)
        self.call_view.run_requested.connect(self.run_requested)
        self._idle = empty_state(
            "No calls yet",
            "Choose a suite above and press Run. You will see and hear each call here.",
        )
        self._starting = empty_state(
            "Getting ready",
            "Models are fetched the first time only. The calls begin once they are loaded.",
        )
        self._pages = QStackedWidget()
        for page in (self._idle, self._starting, self.call_view):
            self._pages.addWidget(page)
        head = column(
            label("Runs", "heading"), self.run_picker, self.counts_label, self.notes, margin=8
        )
        side = frame(column(head, self.list, spacing=0))
        self.setLayout(
            column(
                PersistentSplitter(
                    "RunMode horizontal",
                    Qt.Orientation.Horizontal,
                    (side, 250),
                    (self._pages, 960),
                    stretch_index=1,
                )
            )
        )

    @property
    def is_running(self) -> bool:
        return self._engine is not None

    async def refresh(self) -> None:
        """Find the stored runs, and show the latest."""
        runs = await self._list_runs()
        if runs and not self.is_running and self.run is None:
            await self.open_run(runs[0].path)

    async def execute(self, request: RunRequest) -> None:
        self._engine, self._early_notes = EngineProcess(request), []
        self.call_view.can_take_over = not request.is_on_cluster
        self._set_running(True)
        self._clear()
        self._pages.setCurrentWidget(self._starting)
        self._banner.show_progress("Starting the engine", None)
        try:
            await self._engine.run(self._take)
            if run := self.run:
                self.notes.show_run(run, await run_in_thread(lambda: RunTotals.read(run)))
                # The notes make the list shorter, once they have been laid out.
                QTimer.singleShot(0, self, lambda: self.list.scrollTo(self.list.currentIndex()))
        finally:
            self._engine = None
            for call_id in list(self._held):
                self._show_booth(call_id, TakeoverState())
            self._set_running(False)
        await self._list_runs()

    def stop(self) -> None:
        if self._engine:
            self._engine.stop()

    def take_over_or_hand_back(self) -> None:
        if self.call_view.can_take_over:
            self._send("hand_back" if self._held else "take_over")
        elif self.is_running:
            self._banner.show_message(
                "A call on the cluster cannot be taken over. Run it here for that."
            )

    def shutdown(self) -> None:
        """The window is closing: hang up, and show nothing more."""
        self._is_shut = True
        self.stop()
        self._clear()

    async def open_run(self, path: Path) -> None:
        def read() -> tuple[RunFolder, list[str], RunTotals]:
            run = RunFolder.open(path)
            return (
                run,
                [run.load_verdict(call.id).outcome for call in run.info.calls],
                RunTotals.read(run),
            )

        run, outcomes, totals = await run_in_thread(read)
        if not self.is_running and not self._is_shut:
            self._show_run(run, outcomes, totals)
            self._select(next((n for n, outcome in enumerate(outcomes) if outcome != "pass"), 0))

    def _take(self, update: updates.RunUpdate) -> None:
        if self._is_shut:
            return
        match update:
            case updates.ProgressUpdate():
                self._banner.show_progress(update.text, update.fraction)
            case updates.RunStarted():
                self._banner.end_progress()
                self._follows = True
                run = RunFolder.open(update.folder)
                statuses = [update.finished.get(call.id, "waiting") for call in run.info.calls]
                self._show_run(run, statuses)
                self._select(statuses.index("waiting") if "waiting" in statuses else 0)
                for note in self._early_notes:
                    self.notes.add(note)
            case updates.Notice():
                (self.notes.add if self.run else self._early_notes.append)(update.text)
            case updates.CallProgressed():
                began = update.event.kind == "call_started"
                self._set_status(update.call_id, "calling" if began else "scoring")
            case updates.CallScored():
                self._banner.end_progress()
                self._set_status(update.call_id, update.verdict.outcome)
            case updates.TakeoverChanged():
                self._banner.end_progress()  # Typing can load a voice in mid-call.
                self._show_booth(update.call_id, update.state)
            case updates.RunEnded():
                self._conclude(update.stop_reason, was_cancelled=update.was_cancelled)

    def _send(self, action: str, **details: Any) -> None:
        if self._engine and self.call_view.current_call:
            self._engine.send(
                TakeoverCommand(call_id=self.call_view.current_call[1].id, action=action, **details)
            )

    def _show_booth(self, call_id: str, state: TakeoverState) -> None:
        is_new, self._held[call_id] = state.held and call_id not in self._held, state
        if not state.held:
            del self._held[call_id]
        self.list.setEnabled(not self._held)
        if (
            self.call_view.current_call
            and self.call_view.current_call[1].id == call_id
            and not state.held
        ):
            self.call_view.show_takeover_state(state)
        if self._held and not self._is_shut:
            first = next(iter(self._held))
            self._select([call.id for call in self.calls.calls].index(first))
            self.call_view.show_takeover_state(self._held[first])
        if is_new:
            self.takeover_started.emit()

    def _conclude(self, trouble: str | None, *, was_cancelled: bool) -> None:
        self._banner.end_progress()
        if self.run:
            self.run.info = RunFolder.open(self.run.path).info
        if trouble:
            offer = " Press Resume to finish the run." * bool(
                self.run and self.run.info.can_be_resumed
            )
            (self._banner.show_message if was_cancelled else self._banner.show_error)(
                trouble + offer
            )
        if self.run is None:
            self._pages.setCurrentWidget(self._idle)
            return
        for call, status in zip(self.calls.calls, self.calls.statuses, strict=True):
            if status not in OUTCOMES:
                self._set_status(call.id, self.run.load_verdict(call.id).outcome)
        if self._follows and "fail" in self.calls.statuses:
            self._select(self.calls.statuses.index("fail"))

    def _set_status(self, call_id: str, status: str) -> None:
        number, current = self.calls.set_status(call_id, status), self.list.currentIndex().row()
        self.counts_label.setText(self.calls.format_counts())
        if number == current:
            self.call_view.set_status(status)
        elif status == "calling" and self._can_move_on:
            self._latest_begun = number
            if not self._lingering.isActive():
                self._lingering.start()

    @property
    def _can_move_on(self) -> bool:
        is_free = self._follows and not self._held and self.is_running and self.run is not None
        return is_free and self.calls.statuses[self.list.currentIndex().row()] in OUTCOMES

    def _move_on(self) -> None:
        if self._can_move_on:
            self._select(self._latest_begun)

    def _set_running(self, running: bool) -> None:
        self.run_picker.setEnabled(not running)
        self.running_changed.emit(running)

    def _clear(self) -> None:
        self.run = None
        self._lingering.stop()
        self.call_view.release()
        self.calls.load([], [])
        self.counts_label.clear()
        self.notes.show_run(None)
        self.run_picker.setCurrentIndex(-1)

    def _show_run(
        self, run: RunFolder, statuses: list[str], totals: RunTotals | None = None
    ) -> None:
        self._clear()
        self.run = run
        self.calls.load(run.info.calls, statuses)
        self.counts_label.setText(self.calls.format_counts())
        self.notes.show_run(run, totals)
        self._point_picker_at(run)

    def _point_picker_at(self, run: RunFolder) -> None:
        if self.run_picker.findData(str(run.path)) < 0:
            self.run_picker.insertItem(0, _run_title(run), str(run.path))
        self.run_picker.setCurrentIndex(self.run_picker.findData(str(run.path)))

    async def _list_runs(self) -> list[RunFolder]:
        runs = await run_in_thread(lambda: find_runs(self._project))
        self.run_picker.clear()
        self.run_picker.setPlaceholderText("Choose a run" if runs else "No runs yet")
        for run in runs:
            self.run_picker.addItem(_run_title(run), str(run.path))
        self.run_picker.view().setMinimumWidth(520)
        if self.run:
            self._point_picker_at(self.run)
        return runs

    def _select(self, number: int) -> None:
        self.list.setCurrentIndex(self.calls.index(number))

    def _show_call(self, index: QModelIndex) -> None:
        if self.run and index.isValid():
            self._pages.setCurrentWidget(self.call_view)
            number = index.row()
            self.call_view.show_call(
                self.run, self.calls.calls[number], self.calls.statuses[number]
            )

    def _stop_following(self, index: QModelIndex) -> None:
        self._follows = self.calls.statuses[index.row()] == "calling"


def _run_title(run: RunFolder) -> str:
    info = run.info
    return f"{info.started.astimezone():%d %b %H:%M:%S} · {info.name} · {info.mode} · {info.result_text}"
