"""Builds the Typer application, with the commands in the order that `--help` lists them."""

from typing import Annotated

from typer import Exit, Option, Typer

from voicelab_gui import __version__
from voicelab_gui.cli.commands import intents
from voicelab_gui.cli.commands.agreement import agreement
from voicelab_gui.cli.commands.analyze import analyze
from voicelab_gui.cli.commands.compare import compare
from voicelab_gui.cli.commands.completion import completion
from voicelab_gui.cli.commands.demo import demo
from voicelab_gui.cli.commands.diagnose import diagnose
from voicelab_gui.cli.commands.doctor import doctor
from voicelab_gui.cli.commands.draft import draft
from voicelab_gui.cli.commands.export import export
from voicelab_gui.cli.commands.import_ import import_
from voicelab_gui.cli.commands.list import list_project
from voicelab_gui.cli.commands.measure_judge import measure_judge
from voicelab_gui.cli.commands.merge import merge
from voicelab_gui.cli.commands.open import open_project
from voicelab_gui.cli.commands.report import report
from voicelab_gui.cli.commands.rescore import rescore
from voicelab_gui.cli.commands.run import run
from voicelab_gui.cli.commands.schemas import schemas
from voicelab_gui.cli.commands.show import show
from voicelab_gui.cli.commands.validate import validate
from voicelab_gui.cli.printing.console import stdout_console

app = Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        stdout_console.print(f"Voice Lab {__version__}")
        raise Exit


@app.callback()
def voicelab(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    # This flag does nothing. It is accepted so that commands for the Memoriant tester still work.
    verbose: Annotated[bool, Option("--verbose", "-v", hidden=True)] = False,
) -> None:
    """Test voice agents. With no command, `voicelab FOLDER` opens that project in the window.

    The exit status is 0 if everything passed, 1 if a test failed, 2 for bad input,
    3 if something could not be judged, and 4 if a result could not be written.
    """


app.command("open")(open_project)
app.command("demo")(demo)
app.command("validate")(validate)
app.command("import")(import_)
app.command("export")(export)
app.command("draft")(draft)
app.command("list")(list_project)
app.command("doctor")(doctor)
app.command("schemas")(schemas)
app.command("completion")(completion)
app.command("run")(run)
app.command("merge")(merge)
app.command("show")(show)
app.command("rescore")(rescore)
app.command("compare")(compare)
app.command("report")(report)
app.command("diagnose")(diagnose)
app.command("agreement")(agreement)
app.command("measure-judge")(measure_judge)
app.command("analyze")(analyze)

_intents_app = Typer(
    help="Test how well an intent classifier copes with noisy, hesitant or reworded speech.",
    no_args_is_help=True,
)
_intents_app.command("noise")(intents.noise)
_intents_app.command("score")(intents.score)
_intents_app.command("audio")(intents.audio)
_intents_app.command("evidence")(intents.evidence)
app.add_typer(_intents_app, name="intents")
