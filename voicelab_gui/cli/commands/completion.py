"""The `voicelab completion` command, which sets up tab completion in a shell."""

from typing import Annotated, Literal

from typer import Argument

from voicelab_gui.cli.printing.console import stdout_console

COMPLETION_ENV_VAR = "_VOICELAB_COMPLETE"
"""The environment variable that the shell sets when it runs `voicelab` to ask for completions."""


def completion(
    shell: Annotated[
        Literal["bash", "zsh", "fish", "powershell"],
        Argument(case_sensitive=False, help="Print the tab completion script for this shell."),
    ],
) -> None:
    """Print a shell script that adds tab completion for commands and options."""
    from typer.completion import get_completion_script

    script = get_completion_script(
        prog_name="voicelab", complete_var=COMPLETION_ENV_VAR, shell=shell
    )
    print(script, file=stdout_console.file)
