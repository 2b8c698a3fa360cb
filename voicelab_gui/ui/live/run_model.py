"""The state of the run that is in progress or open in Run mode. This module does not use Qt.

The window imports this module at start-up. To keep start-up fast, modules that are slow to import
are imported inside the functions that need them.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, assert_never

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import OUTCOMES, Outcome
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall
from voicelab_gui.ui.callbacks import Callbacks
from voicelab_gui.ui.completion import run_to_completion
from voicelab_gui.util.threads import run_in_thread

if TYPE_CHECKING:
    from voicelab_gui.call.human_takeover import TakeoverCommand, TakeoverState
    from voicelab_gui.reports.metric_coverage import MetricCoverage
    from voicelab_gui.runner import updates
    from voicelab_gui.runner.ipc.engine_client import EngineProcess

CallStatus = Literal["waiting", "calling", "scoring"] | Outcome
"""The phase that a call is in, or its outcome once it has been scored."""


@dataclass(frozen=True)
class RunTotals:
    """Counts for one run: how many calls are unfinished, and which metrics scored the calls.

    Computing the counts is slow, because every call must be read from disk.
    """

    metric_summary: "MetricCoverage"
    unfinished_count: int

    @classmethod
    def read(cls, run: RunFolder) -> "RunTotals":
        """Compute a run's totals by reading all its calls. This is slow, so use a thread."""
        from voicelab_gui.reports.metric_coverage import summarise_metric_coverage

        return cls(summarise_metric_coverage(run), run.count_unfinished())


class RunModel:
    """Starts runs in a child process (the engine), and holds the state of the displayed run.

    Each window has one RunModel, which is the only record of whether a run is in progress. Widgets
    read its attributes, and add callbacks to learn of changes.
    """

    def __init__(self) -> None:
        self.run: RunFolder | None = None
        """The run that is shown. It is None until a new run has created its folder."""
        self.statuses: list[CallStatus] = []
        """The status of each call, in the same order as `calls`."""
        self.status_counts: Counter[CallStatus] = Counter()
        self.notices: list[str] = []
        """Warnings about the run as a whole, such as a lost worker."""
        self.totals: RunTotals | None = None
        """The run's totals, or None while the run is in progress in this window."""
        self.takeovers: dict[str, TakeoverState] = {}
        """The state of each call that a person has taken over, by call id, oldest first."""
        self.can_take_over = True
        """Whether the current run's calls can be taken over. Calls on a cluster cannot."""

        self.running_changed: Callbacks[[]] = Callbacks()
        self.run_changed: Callbacks[[]] = Callbacks()
        """Notified when `run` is replaced, and with it every call and status."""
        self.status_changed: Callbacks[[int]] = Callbacks()
        """Notified with the index of the call whose status changed."""
        self.notices_changed: Callbacks[[]] = Callbacks()
        """Notified when `notices` or `totals` changes."""
        self.takeover_changed: Callbacks[[str, TakeoverState]] = Callbacks()
        """Notified with a call's id and its new takeover state."""
        self.takeover_started: Callbacks[[]] = Callbacks()
        self.progress_reported: Callbacks[[str, float | None]] = Callbacks()
        """Notified with a description of slow work, and the fraction done if that is known."""
        self.progress_ended: Callbacks[[]] = Callbacks()
        self.run_ended: Callbacks[[updates.RunEnded]] = Callbacks()
        """Notified with the engine's last update, once every call has an outcome."""

        self._engine: EngineProcess | None = None
        self._call_indexes: dict[str, int] = {}
        self._is_shut_down = False

    @property
    def is_running(self) -> bool:
        return self._engine is not None

    @property
    def calls(self) -> list[PlannedCall]:
        return self.run.info.calls if self.run else []

    def get_call_index(self, call_id: str) -> int:
        return self._call_indexes[call_id]

    def format_counts(self) -> str:
        """Return how many calls have each outcome, as "3 pass · 1 fail · 0 invalid · 0 error"."""
        return " · ".join(f"{self.status_counts[outcome]:,} {outcome}" for outcome in OUTCOMES)

    def require_idle(self) -> None:
        """Raise InputError if a run is in progress."""
        if self.is_running:
            raise InputError("A run is in progress. Stop it, or wait for it to end.")

    async def execute(self, request: RunRequest) -> None:
        """Run the requested calls in a new child process (the engine), and wait for the end.

        Cancelling this stops the run, and waits until the engine has hung up its calls.
        """
        from voicelab_gui.call.human_takeover import TakeoverState
        from voicelab_gui.runner.ipc.engine_client import EngineProcess

        self.require_idle()
        if self._is_shut_down:
            return
        engine = self._engine = EngineProcess(request)
        try:
            self.can_take_over = not request.is_on_cluster
            self.running_changed.notify()
            self._set_run(None, [], [])
            self.progress_reported.notify("Starting the run", None)
            await run_to_completion(engine.run(self.apply_update), on_cancel=engine.stop)
            if run := self.run:
                self.totals = await run_in_thread(lambda: RunTotals.read(run))
                self.notices = list(run.info.notes)
                self.notices_changed.notify()
        finally:
            self._engine = None
            for call_id in list(self.takeovers):
                self._set_takeover(call_id, TakeoverState())
            self.running_changed.notify()

    def stop(self) -> None:
        """Ask the process that runs the calls to hang them all up and end the current run."""
        if self._engine:
            self._engine.stop()

    def send_command(self, command: "TakeoverCommand") -> None:
        """Pass a human caller's command, such as hanging up, to the process that runs the calls.

        The command is dropped if no run is in progress.
        """
        if self._engine:
            self._engine.send(command)

    def shutdown(self) -> None:
        """Prepare for the window to close: stop the run and ignore its further updates."""
        self._is_shut_down = True
        self.stop()
        self.takeovers.clear()
        self._set_run(None, [], [])

    async def open_run(self, path: Path) -> None:
        """Load the stored run at `path` and make it the displayed run.

        If the user starts a new run during loading, the new run is displayed instead.
        """

        def read() -> tuple[RunFolder, list[CallStatus], RunTotals]:
            run = RunFolder.open(path)
            outcomes: list[CallStatus] = [
                run.load_verdict(call.id).outcome for call in run.info.calls
            ]
            return run, outcomes, RunTotals.read(run)

        run, outcomes, totals = await run_in_thread(read)
        if not self.is_running and not self._is_shut_down:
            self._set_run(run, outcomes, list(run.info.notes), totals)

    def apply_update(self, update: "updates.RunUpdate") -> None:
        """Record one progress update from the process that runs the calls."""
        from voicelab_gui.runner import updates

        if self._is_shut_down:
            return
        match update:
            case updates.ProgressUpdate():
                self.progress_reported.notify(update.text, update.fraction)
            case updates.RunStarted():
                self.progress_ended.notify()
                run = RunFolder.open(update.folder)
                statuses: list[CallStatus] = [
                    update.finished.get(call.id, "waiting") for call in run.info.calls
                ]
                # Some notices arrive before the run has a folder.
                self._set_run(run, statuses, [*run.info.notes, *self.notices])
            case updates.Notice():
                self.notices.append(update.text)
                self.notices_changed.notify()
            case updates.CallProgressed():
                # The engine passes on only the first and the last event of each call.
                has_begun = update.event.kind == "call_started"
                self._set_status(update.call_id, "calling" if has_begun else "scoring")
            case updates.CallScored():
                self.progress_ended.notify()
                self._set_status(update.call_id, update.verdict.outcome)
            case updates.TakeoverChanged():
                self.progress_ended.notify()  # Typing can load a voice in the middle of a call.
                self._set_takeover(update.call_id, update.state)
            case updates.RunEnded():
                self.progress_ended.notify()
                self._read_final_state()
                self.run_ended.notify(update)
            case _:
                assert_never(update)

    def _set_run(
        self,
        run: RunFolder | None,
        statuses: list[CallStatus],
        notices: list[str],
        totals: RunTotals | None = None,
    ) -> None:
        self.run = run
        self.statuses = statuses
        self.status_counts = Counter(statuses)
        self.notices = notices
        self.totals = totals
        self._call_indexes = {call.id: index for index, call in enumerate(self.calls)}
        self.run_changed.notify()
        self.notices_changed.notify()

    def _set_status(self, call_id: str, status: CallStatus) -> None:
        index = self.get_call_index(call_id)
        self.status_counts[self.statuses[index]] -= 1
        self.status_counts[status] += 1
        self.statuses[index] = status
        self.status_changed.notify(index)

    def _set_takeover(self, call_id: str, state: "TakeoverState") -> None:
        is_new = state.held and call_id not in self.takeovers
        if state.held:
            self.takeovers[call_id] = state
        else:
            self.takeovers.pop(call_id, None)
        self.takeover_changed.notify(call_id, state)
        if is_new:
            self.takeover_started.notify()

    def _read_final_state(self) -> None:
        """After a run ends, read its status and any missing call outcomes from its folder."""
        if self.run is None:
            return
        self.run.info = RunFolder.open(self.run.path).info
        for call, status in zip(self.calls, self.statuses, strict=True):
            if status not in OUTCOMES:
                self._set_status(call.id, self.run.load_verdict(call.id).outcome)
