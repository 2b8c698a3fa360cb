"""A run in progress, on standard error: a bar on a terminal, plain lines in a CI log."""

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

_MOST_LOG_LINES = 50
_QUIET_S = 10


class ProgressPrinter:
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
        self._calls = 0
        self._outcomes: Counter[str] = Counter()
        self._last_step: tuple[str, int] | None = None
        self._events: list[ev.Event] = []
        self._quiet_until = 0.0
        self._awaited: set[str] = set()

    def __call__(self, update: RunUpdate) -> None:
        match update:
            case ProgressUpdate():
                self._show_work(update)
            case RunStarted():
                self._begin(update)
            case Notice():
                stderr_console.print(safe_text(update.text, "warning"))
            case CallProgressed(event=ev.Waited() as wait):
                self._show_wait(wait)
            case CallProgressed() if self._calls == 1:
                self._follow(update.event)
            case CallScored():
                self._count(update)

    def _begin(self, run: RunStarted) -> None:
        self._calls, done = run.calls, len(run.finished)
        self._outcomes.update(run.finished.values())
        self.bar.reset(self._task, total=run.calls, completed=done, description="Calling")
        kept = f", to go with the {done:,} finished before" if done else ""
        stderr_console.print(f"Running {format_count(run.calls - done, 'call')}{kept}")

    def _show_wait(self, wait: ev.Waited) -> None:
        """A limit holds up many calls at once, and once is enough to say so."""
        if wait.seconds >= 0.5 and time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_S * (self._calls > 1)
            stderr_console.print(safe_text(wait.reason, "warning"))

    def _show_work(self, work: ProgressUpdate) -> None:
        if not self._calls:
            done, text = work.fraction, make_printable(work.text)
            self.bar.update(self._task, description=text, completed=done or 0, total=1)
        # A terminal has the bar; a log gets a line for each fifth.
        fifths = 0 if stderr_console.is_terminal else int((work.fraction or 0) * 5)
        if (work.text, fifths) != self._last_step:
            self._last_step = work.text, fifths
            stderr_console.print(
                safe_text(f"{work.text} {fifths * 20}%" if fifths else work.text, "dim")
            )

    def _follow(self, event: ev.Event) -> None:
        """With only one call, show what is said."""
        if isinstance(event, ev.CallStarted) and self._events:
            stderr_console.print(safe_text("That attempt was invalid. Trying again.", "invalid"))
            self._events = []
        self._events.append(event)
        record = CallRecord(self._events)
        if isinstance(event, ev.TurnEnded):
            stderr_console.print(format_transcript_entry(record.turns[event.turn]))
        elif isinstance(event, ev.TurnHeard) and record.turns[event.turn].is_misheard:
            stderr_console.print(format_heard_text(record.turns[event.turn]))
        elif isinstance(event, ev.ToolReturned):
            stderr_console.print(format_transcript_entry(record.tool_calls[event.number]))

    def _count(self, scored: CallScored) -> None:
        if scored.verdict.is_awaited and scored.call_id not in self._awaited:
            self._awaited.add(scored.call_id)
            self.bar.update(self._task, description=f"{len(self._awaited):,} to be judged")
        if scored.verdict.is_awaited:
            return
        outcome = scored.verdict.outcome
        self._outcomes[outcome] += 1
        done = self._outcomes.total()
        tally = ", ".join(f"{count} {name}" for name, count in self._outcomes.items())
        self.bar.update(self._task, completed=done, description=tally)
        if not stderr_console.is_terminal and done % (self._calls // _MOST_LOG_LINES + 1) == 0:
            stderr_console.print(f"[{done}/{self._calls}] {outcome}: {scored.call_id}")
