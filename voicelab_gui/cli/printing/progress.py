"""Shows the progress of a run on standard error."""

import time
from collections import Counter

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from voicelab_gui.cli.printing.console import safe_text, stderr_console
from voicelab_gui.cli.printing.transcript import format_heard_text, format_transcript_entry
from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord
from voicelab_gui.runner.updates import (
    CallProgressed,
    CallScored,
    Notice,
    ProgressUpdate,
    RunStarted,
    RunUpdate,
)
from voicelab_gui.util.printable import make_printable
from voicelab_gui.util.text import format_count

_MAX_LOG_LINES = 50
_WAIT_NOTICE_INTERVAL_S = 10


class ProgressPrinter:
    """Shows a run's updates as a progress bar in a terminal, or as plain lines in a CI log.

    Call the instance with each update, inside `with printer.bar:`.
    """

    def __init__(self) -> None:
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=stderr_console,
            transient=True,
            disable=not stderr_console.is_terminal,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self.bar.add_task("Starting", total=None)
        self._call_count = 0
        self._outcomes: Counter[str] = Counter()
        self._last_step: tuple[str, int] | None = None
        self._events: list[ev.Event] = []
        self._next_wait_notice_at = 0.0
        self._awaiting_judge: set[str] = set()

    def __call__(self, update: RunUpdate) -> None:
        match update:
            case ProgressUpdate():
                self._show_step(update)
            case RunStarted():
                self._show_start(update)
            case Notice():
                stderr_console.print(safe_text(update.text, "warning"))
            case CallProgressed(event=ev.Waited() as wait):
                self._show_wait(wait)
            case CallProgressed() if self._call_count == 1:
                self._show_live_transcript(update.event)
            case CallScored():
                self._show_outcome(update)

    def _show_start(self, run: RunStarted) -> None:
        self._call_count = run.calls
        done = len(run.finished)
        self._outcomes.update(run.finished.values())
        self.bar.reset(self._task, total=run.calls, completed=done, description="Calling")
        earlier = f"; {done:,} had already finished" if done else ""
        stderr_console.print(f"Running {format_count(run.calls - done, 'call')}{earlier}")

    def _show_wait(self, wait: ev.Waited) -> None:
        """Print why a call is waiting, for example for a provider's rate limit.

        In a run of several calls, these messages are throttled, because one rate limit delays many
        calls at once.
        """
        if wait.seconds >= 0.5 and time.monotonic() > self._next_wait_notice_at:
            if self._call_count > 1:
                self._next_wait_notice_at = time.monotonic() + _WAIT_NOTICE_INTERVAL_S
            stderr_console.print(safe_text(wait.reason, "warning"))

    def _show_step(self, step: ProgressUpdate) -> None:
        """Show the progress of work other than calls, such as downloading a model."""
        if not self._call_count:
            text = make_printable(step.text)
            self.bar.update(self._task, description=text, completed=step.fraction or 0, total=1)
        # A terminal shows the bar. A log gets a line for every 20% instead.
        fifths = 0 if stderr_console.is_terminal else int((step.fraction or 0) * 5)
        if (step.text, fifths) != self._last_step:
            self._last_step = step.text, fifths
            stderr_console.print(
                safe_text(f"{step.text} {fifths * 20}%" if fifths else step.text, "dim")
            )

    def _show_live_transcript(self, event: ev.Event) -> None:
        """Print each turn and tool call as it happens. This is used in a run of one call."""
        if isinstance(event, ev.CallStarted) and self._events:
            stderr_console.print(
                safe_text(
                    "That call was invalid: the simulated caller did not follow its "
                    "instructions. Trying again.",
                    "invalid",
                )
            )
            self._events = []
        self._events.append(event)
        record = CallRecord(self._events)
        if isinstance(event, ev.TurnEnded):
            stderr_console.print(format_transcript_entry(record.turns[event.turn]))
        elif isinstance(event, ev.TurnHeard) and record.turns[event.turn].is_misheard:
            stderr_console.print(format_heard_text(record.turns[event.turn]))
        elif isinstance(event, ev.ToolReturned):
            stderr_console.print(format_transcript_entry(record.tool_calls[event.number]))

    def _show_outcome(self, scored: CallScored) -> None:
        if scored.verdict.is_awaited and scored.call_id not in self._awaiting_judge:
            self._awaiting_judge.add(scored.call_id)
            self.bar.update(
                self._task, description=f"{len(self._awaiting_judge):,} waiting for the judge"
            )
        if scored.verdict.is_awaited:
            return
        outcome = scored.verdict.outcome
        self._outcomes[outcome] += 1
        done = self._outcomes.total()
        tally = ", ".join(f"{count} {name}" for name, count in self._outcomes.items())
        self.bar.update(self._task, completed=done, description=tally)
        if not stderr_console.is_terminal and done % (self._call_count // _MAX_LOG_LINES + 1) == 0:
            stderr_console.print(f"[{done}/{self._call_count}] {outcome}: {scored.call_id}")
