"""Run mode, which lists a run's calls and shows the selected call as it happens."""

from pathlib import Path

from PySide6.QtCore import QModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QListView, QStackedWidget

from voicelab_gui.call.human_takeover import TakeoverCommand, TakeoverState
from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.runner.updates import RunEnded
from voicelab_gui.store.run_folder import RunFolder, find_runs
from voicelab_gui.ui.live.call_list import CallListModel
from voicelab_gui.ui.live.call_view import CallView
from voicelab_gui.ui.live.run_model import RunModel
from voicelab_gui.ui.live.run_notes import RunNotes
from voicelab_gui.ui.live.takeover_bar import TakeoverBar
from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.widgets.basic import ComboBox, column, empty_state, frame, label
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import run_in_thread

_FOLLOW_DELAY_MS = 120
"""The delay before the next call is shown.

Drawing the next call at the same time as the previous call's verdict would stall the window.
"""


class RunMode(Mode):
    """Shows the run that a RunModel holds: its calls at the left, and one call at the right."""

    resume_requested = Signal(Path)
    """Asks the window to make the missing calls of the run in this folder."""

    def __init__(self, workspace: Workspace, model: RunModel) -> None:
        super().__init__(workspace)
        self._model = model
        self._is_following = True
        """Whether each call is selected as it begins. Selecting a finished call turns this off."""
        self._latest_begun_row = 0
        self._follow_timer = QTimer(self, singleShot=True, interval=_FOLLOW_DELAY_MS)
        self._follow_timer.timeout.connect(self._follow_latest_call)

        self.run_picker = ComboBox("Stored runs")
        self.run_picker.setPlaceholderText("No runs yet")
        self.run_picker.activated.connect(self._open_picked_run)
        self.counts_label = label(role="muted", wrap=True)
        self.notes = RunNotes(model)
        self.notes.resume_requested.connect(self._request_resume)
        self.calls = CallListModel(model)
        self.list = QListView(uniformItemSizes=True)
        self.list.setIconSize(QSize(20, 20))
        self.list.setAccessibleName("Calls")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setModel(self.calls)
        self.list.selectionModel().currentChanged.connect(self._show_call)
        self.list.pressed.connect(self._follow_if_live)
        self.takeover_bar = TakeoverBar(workspace, model.send_command)
        self.call_view = CallView(workspace, self.takeover_bar)
        self.call_view.take_over_button.clicked.connect(self.take_over_or_hand_back)
        self.call_view.test_created.connect(self.file_requested)
        self.call_view.run_requested.connect(self.run_requested)
        self._idle_page = empty_state(
            "No calls yet",
            "Choose a suite above and press Run. You will see and hear each call here.",
        )
        self._starting_page = empty_state(
            "Preparing the run",
            "Calls begin once the speech and language models have loaded. "
            "A model is downloaded only the first time it is used.",
        )
        self._pages = QStackedWidget()
        for page in (self._idle_page, self._starting_page, self.call_view):
            self._pages.addWidget(page)
        header = column(
            label("Runs", "heading"), self.run_picker, self.counts_label, self.notes, margin=8
        )
        sidebar = frame(column(header, self.list, spacing=0))
        splitter = PersistentSplitter(
            "RunMode horizontal",
            Qt.Orientation.Horizontal,
            (sidebar, 250),
            (self._pages, 960),
            stretch_index=1,
        )
        self.setLayout(column(splitter))

        model.running_changed.add(self._show_running)
        model.run_changed.add(self._show_run)
        model.status_changed.add(self._show_status)
        model.notices_changed.add(self._keep_selection_in_view)
        model.takeover_changed.add(self._show_takeover)
        model.takeover_started.add(self.show_requested.emit)
        model.progress_reported.add(self.banner.show_progress)
        model.progress_ended.add(self.banner.end_progress)
        model.run_ended.add(self._show_ending)
        self.tasks.start(self, self._open_latest_run())

    async def refresh(self) -> None:
        """Play calls through the output device that is currently chosen in Settings."""
        self.call_view.use_chosen_speakers()

    def shutdown(self) -> None:
        self.call_view.release()

    def take_over_or_hand_back(self) -> None:
        """Toggle whether the user or the automated caller speaks in the selected call."""
        if not self._model.is_running:
            return
        if not self._model.can_take_over:
            self.banner.show_message(
                "You cannot take the caller's place, because this call runs on a cluster. "
                "To take over a call, run it on this machine."
            )
        elif call_id := self._shown_call_id:
            self._model.send_command(
                TakeoverCommand(
                    call_id=call_id, action="hand_back" if self._model.takeovers else "take_over"
                )
            )

    @property
    def _shown_call_id(self) -> str | None:
        return self.call_view.current_call[1].id if self.call_view.current_call else None

    @property
    def _can_follow(self) -> bool:
        """Whether the list may automatically select a call that has just started.

        To avoid disturbing the user, this is false while the selected call is unfinished, and while
        a person is acting as a caller.
        """
        model = self._model
        if not self._is_following or model.takeovers or not model.is_running or not model.run:
            return False
        return model.statuses[self.list.currentIndex().row()] in OUTCOMES

    def _show_running(self) -> None:
        is_running = self._model.is_running
        self.run_picker.setEnabled(not is_running)
        self.call_view.can_take_over = self._model.can_take_over
        if is_running:
            self._is_following = True
            return
        if self._model.run is None:
            self._pages.setCurrentWidget(self._idle_page)
        self.tasks.start(self, self._list_runs())

    def _show_run(self) -> None:
        model = self._model
        self._follow_timer.stop()
        self.call_view.release()
        if model.run is None:
            self.counts_label.clear()
            self.run_picker.setCurrentIndex(-1)
            self._pages.setCurrentWidget(
                self._starting_page if model.is_running else self._idle_page
            )
            return
        self.counts_label.setText(model.format_counts())
        self._select_in_picker(model.run)
        if model.is_running:
            rows = (row for row, status in enumerate(model.statuses) if status == "waiting")
        else:
            rows = (row for row, status in enumerate(model.statuses) if status != "pass")
        self._select_row(next(rows, 0))

    def _show_status(self, row: int) -> None:
        status = self._model.statuses[row]
        self.counts_label.setText(self._model.format_counts())
        if row == self.list.currentIndex().row():
            self.call_view.set_status(status)
        elif status == "calling" and self._can_follow:
            self._latest_begun_row = row
            if not self._follow_timer.isActive():
                self._follow_timer.start()

    def _show_takeover(self, call_id: str, state: TakeoverState) -> None:
        """Update the view when a person takes the caller's place in a call or hands the call back.

        No other call can be selected until the call is handed back. If several calls have been
        taken over, the earliest of them is selected.
        """
        takeovers = self._model.takeovers
        self.list.setEnabled(not takeovers)
        if not state.held and call_id == self._shown_call_id:
            self.call_view.show_takeover_state(state)
        if takeovers:
            first_id = next(iter(takeovers))
            self._select_row(self._model.get_call_index(first_id))
            self.call_view.show_takeover_state(takeovers[first_id])

    def _show_ending(self, ending: RunEnded) -> None:
        model = self._model
        if message := ending.stop_reason:
            if model.run and model.run.info.can_be_resumed:
                message += " Press Resume to finish the run."
            if ending.was_cancelled:
                self.banner.show_message(message)
            else:
                self.banner.show_error(message)
        if self._is_following and "fail" in model.statuses:
            self._select_row(model.statuses.index("fail"))

    def _keep_selection_in_view(self) -> None:
        # Scroll after the next layout pass, because the run's notes take height from the list.
        QTimer.singleShot(0, self, lambda: self.list.scrollTo(self.list.currentIndex()))

    def _follow_latest_call(self) -> None:
        if self._can_follow:
            self._select_row(self._latest_begun_row)

    def _follow_if_live(self, index: QModelIndex) -> None:
        self._is_following = self._model.statuses[index.row()] == "calling"

    def _select_row(self, row: int) -> None:
        self.list.setCurrentIndex(self.calls.index(row))

    def _show_call(self, index: QModelIndex) -> None:
        model = self._model
        if model.run and index.isValid():
            self._pages.setCurrentWidget(self.call_view)
            row = index.row()
            self.call_view.show_call(model.run, model.calls[row], model.statuses[row])

    def _request_resume(self) -> None:
        if self._model.run:
            self.resume_requested.emit(self._model.run.path)

    def _open_picked_run(self) -> None:
        self.tasks.start(self, self._model.open_run(Path(self.run_picker.currentData())))

    async def _open_latest_run(self) -> None:
        runs = await self._list_runs()
        if runs and not self._model.is_running and self._model.run is None:
            await self._model.open_run(runs[0].path)

    async def _list_runs(self) -> list[RunFolder]:
        """Fill the picker with the project's stored runs, and return them, newest first."""
        runs = await run_in_thread(lambda: find_runs(self.workspace.folder))
        self.run_picker.clear()
        self.run_picker.setPlaceholderText("Choose a run" if runs else "No runs yet")
        for run in runs:
            self.run_picker.addItem(_format_run_title(run), str(run.path))
        self.run_picker.view().setMinimumWidth(520)
        if self._model.run:
            self._select_in_picker(self._model.run)
        return runs

    def _select_in_picker(self, run: RunFolder) -> None:
        if self.run_picker.findData(str(run.path)) < 0:
            self.run_picker.insertItem(0, _format_run_title(run), str(run.path))
        self.run_picker.setCurrentIndex(self.run_picker.findData(str(run.path)))


def _format_run_title(run: RunFolder) -> str:
    info = run.info
    started = f"{info.started.astimezone():%d %b %H:%M:%S}"
    return f"{started} · {info.name} · {info.mode} · {info.result_text}"
