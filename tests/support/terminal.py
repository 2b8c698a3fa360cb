"""Runs the command line inside the test process, which saves a second or two per command."""

from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from tempfile import TemporaryFile

from voicelab_gui.cli.main import execute
from voicelab_gui.cli.printing.console import stdout_console


def voicelab_here(*arguments, cwd=None):
    """Run a command in this process, and fail if it reports an internal error."""
    with (
        TemporaryFile("w+", encoding="utf-8") as out,
        TemporaryFile("w+", encoding="utf-8") as err,
    ):
        try:
            with chdir(cwd) if cwd else nullcontext(), redirect_stdout(out), redirect_stderr(err):
                status = execute([str(argument) for argument in arguments])
        finally:
            stdout_console.width = None
        out.seek(0)
        err.seek(0)
        done = CompletedProcess(arguments, status, out.read(), err.read())
    assert "Internal error in Voice Lab" not in done.stderr, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done
