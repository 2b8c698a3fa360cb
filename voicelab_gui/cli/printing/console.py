"""Results go to standard output, everything else to standard error."""

from collections.abc import Iterable
from typing import IO, Annotated, Any, TypeVar, cast

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Option

from voicelab_gui.cli.printing.streams import CommandStreams
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.util.printable import format_printable_json, make_printable

Model = TypeVar("Model")


class _CommandConsole(Console):
    """Prints to the command's own streams, and makes every plain string safe to print."""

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

JsonOption = Annotated[bool, Option("--json", help="Print one JSON document on standard output.")]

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


def safe_text(text: object, style: str = "") -> Text:
    """Somebody else's words, with no key, terminal escape or CI command in them."""
    return Text(make_printable(text), STYLES.get(style, style))


def print_json(document: Any) -> None:
    print(format_printable_json(document), file=stdout_console.file, flush=True)


def problems_to_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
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
    for problem in problems:
        line = safe_text(problem)
        line.highlight_words(
            [f" {problem.severity}:"], "red" if problem.severity == "error" else "yellow"
        )
        console.print(line)


def new_table(*columns: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    return table


def print_table(table: Table) -> None:
    # A log has no edge, and rows that are not wrapped can be searched.
    if not stdout_console.is_terminal:
        stdout_console.width = 240
    for line in stdout_console.render_lines(table):
        row = Text.assemble(*((part.text, part.style or "") for part in line))
        row.rstrip()
        # Wrapping a cell can bring the middle of its text to the start of a line.
        stdout_console.print(
            row if make_printable(row.plain) == row.plain else safe_text(row.plain)
        )


def reserve_stdout() -> None:
    """From now on, whatever agents and models print is filtered, and goes to standard error."""
    if streams := CommandStreams.current:
        streams.reserve_stdout()


def validate_options(model: type[Model], **values: Any) -> Model:
    from pydantic import ValidationError

    from voicelab_gui.config.loading.validation_errors import explain_validation_error

    try:
        return model(**values)
    except ValidationError as error:
        place, message, fix = next(explain_validation_error(error))
        name = " ".join(map(str, place)).replace("_", "-")
        raise InputError(f"{name}: {message} {fix}".strip(": ")) from None
