"""The entry point: turns every expected error into one message and an exit status."""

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

    from voicelab_gui.cli.app import COMPLETION_ENV_VAR, app
    from voicelab_gui.cli.printing.console import (
        print_json,
        print_problems,
        problems_to_json,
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
    from voicelab_gui.util.secrets import redact


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # The guard stays to the end, since an agent's thread or exit handler can outlive its call.
    guard, streams = ExitGuard().start(), CommandStreams()
    try:
        status = _final_status(_run_command(sys.argv[1:]), guard, streams)
    finally:
        streams.close(is_exiting=True)
    if threading.active_count() > 1:
        # A model or an agent may still be busy in a thread, and would hold or crash the exit.
        exit_now(status)
    gc.freeze()  # Or Python searches every loaded module for garbage on its way out.
    sys.exit(status)


def execute(arguments: list[str]) -> int:
    """Run one command in a process that goes on afterwards, and return its exit status."""
    with ExitGuard() as guard:
        streams = CommandStreams()
        try:
            return _final_status(_run_command(arguments), guard, streams)
        finally:
            streams.close(is_exiting=False)


def _final_status(status: int, guard: ExitGuard, streams: CommandStreams) -> int:
    """Correct a command's status for lost output, or for code that tried to end the process."""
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
    if os.environ.get(COMPLETION_ENV_VAR):
        from typer.completion import completion_init

        completion_init()
    command = typer.main.get_command(app)
    names = getattr(command, "commands", {})
    _show_no_value_for_flags(command)
    if not arguments or (arguments[0] not in names and _looks_like_folder(arguments[0])):
        arguments = ["open", *arguments]
    try:
        return int(command.main(arguments, "voicelab", standalone_mode=False) or 0)
    except typer.TyperException as error:
        cause = error.format_message().replace("Value error, ", "")
        topic = f"{arguments[0]} " if arguments[0] in names else ""
        return _refuse(error, f"{cause}\nSee voicelab {topic}--help.", arguments)
    except (VoiceLabError, OSError) as error:
        return _refuse(error, describe_error(error), arguments)
    except SystemExit as error:
        if os.environ.get(COMPLETION_ENV_VAR):
            raise
        _refuse(error, f"The project's Python code called sys.exit({error.code!r}).", arguments)
        return ExitStatus.NOT_JUDGED
    except Exception as error:  # Python's own status, 1, would read as a failed test.
        _refuse(error, f"Voice Lab has a fault of its own: {describe_error(error)}", arguments)
        return ExitStatus.NOT_JUDGED


def _show_no_value_for_flags(command: Any) -> None:
    """Typer's help would have "--json <bool>", as if it took one."""
    for option in command.params:
        if getattr(option, "is_flag", False):
            option.metavar = ""
    for each in getattr(command, "commands", {}).values():
        _show_no_value_for_flags(each)


def _looks_like_folder(word: str) -> bool:
    return not word.startswith("-") and (Path(word).exists() or Path(word).name != word)


def _refuse(error: BaseException, message: str, arguments: list[str]) -> int:
    problems = error.problems if isinstance(error, FileError) else []
    if problems:
        print_problems(problems)
    else:
        stderr_console.print(safe_text(message, "red"))
    if "--json" in arguments:
        print_json({"error": redact(message), "problems": problems_to_json(problems)})
    return ExitStatus.NOT_WRITTEN if isinstance(error, WriteError) else ExitStatus.BAD_INPUT
