"""The command line's entry point. It turns every error into one message and an exit status."""

import gc
import io
import os
import sys
import threading
from pathlib import Path
from typing import Any

from voicelab_gui.util.garbage_collection import pause_garbage_collection

with pause_garbage_collection():
    import typer

    from voicelab_gui.cli.app import app
    from voicelab_gui.cli.commands.completion import COMPLETION_ENV_VAR
    from voicelab_gui.cli.printing.console import (
        print_error,
        safe_text,
        stderr_console,
    )
    from voicelab_gui.cli.printing.streams import CommandStreams
    from voicelab_gui.core.errors import (
        ExitStatus,
        FileError,
        VoiceLabError,
        WriteError,
        describe_error,
    )
    from voicelab_gui.util.exit_guard import ExitGuard, exit_now


def main() -> None:
    """Run the command in `sys.argv`, and end the process with its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The guard is never stopped, because an agent's thread or exit handler can outlive its call.
    guard = ExitGuard().start()
    streams = CommandStreams()
    try:
        status = _adjust_status(_run_command(sys.argv[1:]), guard, streams)
    finally:
        streams.close(is_exiting=True)
    if threading.active_count() > 1:
        # A model or an agent may still be busy in a thread, which would block or crash the exit.
        exit_now(status)
    gc.freeze()  # Otherwise Python searches every loaded module for garbage as it exits.
    sys.exit(status)


def execute(arguments: list[str]) -> int:
    """Run one command and return its exit status, without ending the process."""
    with ExitGuard() as guard:
        streams = CommandStreams()
        try:
            return _adjust_status(_run_command(arguments), guard, streams)
        finally:
            streams.close(is_exiting=False)


def _adjust_status(status: int, guard: ExitGuard, streams: CommandStreams) -> int:
    """Return the exit status to use for a command that ended with `status`.

    The result is an error status instead of `status` if standard output could not be written, or if
    the command would have passed but the user's Python code called `sys.exit`.
    """
    streams.stdout.flush()
    if (error := streams.stdout.error) and status != ExitStatus.BAD_INPUT:
        stderr_console.print(
            safe_text(f"Could not write standard output: {error.strerror}.", "red")
        )
        return ExitStatus.NOT_WRITTEN
    if guard.last_attempt_message and status == ExitStatus.PASSED:
        stderr_console.print(safe_text(guard.last_attempt_message, "red"))
        return ExitStatus.NOT_JUDGED
    return status


def _run_command(arguments: list[str]) -> int:
    """Run the command that `arguments` name, print any error, and return the exit status.

    With no arguments, or with a folder in place of a command, this runs `open`.
    """
    if os.environ.get(COMPLETION_ENV_VAR):
        from typer.completion import completion_init

        completion_init()
    command = typer.main.get_command(app)
    names = getattr(command, "commands", {})
    _hide_flag_metavars(command)
    if not arguments or (arguments[0] not in names and _looks_like_folder(arguments[0])):
        arguments = ["open", *arguments]
    try:
        return int(command.main(arguments, "voicelab", standalone_mode=False) or 0)
    except typer.TyperException as error:
        cause = error.format_message().replace("Value error, ", "")  # pydantic adds this prefix.
        topic = f"{arguments[0]} " if arguments[0] in names else ""
        return _report_error(error, f"{cause}\nSee voicelab {topic}--help.", arguments)
    except (VoiceLabError, OSError) as error:
        return _report_error(error, describe_error(error), arguments)
    except SystemExit as error:
        if os.environ.get(COMPLETION_ENV_VAR):
            raise
        message = f"The project's Python code called sys.exit({error.code!r})."
        _report_error(error, message, arguments)
        return ExitStatus.NOT_JUDGED
    except Exception as error:  # Python would exit with status 1, which means that a test failed.
        _report_error(error, f"Internal error in Voice Lab: {describe_error(error)}", arguments)
        return ExitStatus.NOT_JUDGED


def _hide_flag_metavars(command: Any) -> None:
    """Stop Typer's help from showing a flag as "--json <bool>", as if the flag took a value."""
    for option in command.params:
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_flag_metavars(subcommand)


def _looks_like_folder(argument: str) -> bool:
    return not argument.startswith("-") and (
        Path(argument).exists() or Path(argument).name != argument
    )


def _report_error(error: BaseException, message: str, arguments: list[str]) -> int:
    """Print an error, also as JSON if `--json` was given, and return its exit status."""
    problems = error.problems if isinstance(error, FileError) else []
    print_error(message, problems, as_json="--json" in arguments)
    return ExitStatus.NOT_WRITTEN if isinstance(error, WriteError) else ExitStatus.BAD_INPUT
