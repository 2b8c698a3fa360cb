"""The consoles that commands print to, with functions for printing text, tables and JSON.

A command's result goes to standard output. Everything else goes to standard error.
"""

from collections.abc import Iterable
from typing import IO, Any, cast

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from voicelab_gui.cli.printing.streams import CommandStreams
from voicelab_gui.core.problems import Problem
from voicelab_gui.util.printable import format_printable_json, make_printable
from voicelab_gui.util.secrets import redact


class _CommandConsole(Console):
    """A Rich console that prints to the running command's standard output or standard error.

    It hides API keys and disables terminal escapes in the plain strings that it prints.
    """

    @property
    def file(self) -> IO[str]:
        if streams := CommandStreams.current:
            return cast(IO[str], streams.stderr if self.stderr else streams.stdout)
        return super().file

    @file.setter
    def file(self, stream: IO[str]) -> None:
        self._file = stream

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(make_printable(text), **options)


stdout_console = _CommandConsole(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr_console = _CommandConsole(
    markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True
)

STYLES = {
    "pass": "green",
    "ok": "green",
    "fail": "red",
    "invalid": "magenta",
    "ambiguous": "magenta",
    "error": "yellow",
    "warning": "yellow",
    "caller": "blue",
    "agent": "dark_orange3",
}
"""The colour in which each outcome, status and speaker is printed."""


def safe_text(text: object, style: str = "") -> Text:
    """Return styled text that is safe to print in a terminal or a CI log.

    API keys are hidden, and terminal escapes and text that a CI service would run as a command are
    disabled. Use it for all text from users, agents or models. `style` is a key of `STYLES`, or a
    Rich style.
    """
    return Text(make_printable(text), STYLES.get(style, style))


def print_json(document: Any) -> None:
    """Print a JSON document on standard output, escaped so that it is safe in a CI log."""
    print(format_printable_json(document), file=stdout_console.file, flush=True)


def problems_to_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    """Return problems in project files as the objects that `--json` prints."""
    return [
        {
            "severity": problem.severity,
            "file": str(problem.file),
            "line": problem.line,
            "pointer": problem.pointer,
            "message": problem.message_with_fix,
        }
        for problem in problems
    ]


def print_problems(problems: Iterable[Problem], console: Console = stderr_console) -> None:
    """Print each problem on a separate line, with its severity in colour."""
    for problem in problems:
        line = safe_text(problem)
        line.highlight_words(
            [f" {problem.severity}:"], "red" if problem.severity == "error" else "yellow"
        )
        console.print(line)


def new_table(*columns: str) -> Table:
    """Return an empty table with these column headings. Long cells wrap and are never cut off."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    return table


def print_table(table: Table) -> None:
    """Print a table on standard output."""
    # A log file has no width limit, and rows are easier to search when they are not wrapped.
    if not stdout_console.is_terminal:
        stdout_console.width = 240
    for line in stdout_console.render_lines(table):
        row = Text.assemble(*((part.text, part.style or "") for part in line))
        row.rstrip()
        # Wrapping a cell can move a CI command to the start of a line, so sanitise the row again.
        stdout_console.print(
            row if make_printable(row.plain) == row.plain else safe_text(row.plain)
        )


def reserve_stdout() -> None:
    """Reserve standard output for the command's result.

    From then on, anything that agents and models print goes to standard error, with API keys
    hidden.
    """
    if streams := CommandStreams.current:
        streams.reserve_stdout()


def print_error(message: str, problems: list[Problem], *, as_json: bool) -> None:
    """Print why a command could not run, on standard error.

    With `as_json`, the error is also printed as a JSON object on standard output.
    """
    if problems:
        print_problems(problems)
    else:
        stderr_console.print(safe_text(message, "red"))
    if as_json:
        print_json({"error": redact(message), "problems": problems_to_json(problems)})
