"""The entry point of every child process that runs calls or models.

Its one argument is the role: `engine` runs a whole run for the window, `worker` runs some of a
run's calls, and `job` runs one function.
"""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, assert_never, cast

from voicelab_gui.runner.ipc.channel import ChildRole, ParentChannel
from voicelab_gui.runner.ipc.child_output import printing_to_parent
from voicelab_gui.util.exit_guard import exit_now


def _import_server(role: ChildRole) -> Callable[[ParentChannel[Any, Any]], None]:
    """Import and return the main function for a kind of child process, such as "worker".

    The code for the other kinds is not imported, so that the child starts quickly.
    """
    if role == "engine":
        from voicelab_gui.runner.ipc.engine_server import serve_run

        return serve_run
    if role == "worker":
        from voicelab_gui.runner.ipc.worker_server import serve_worker

        return serve_worker
    if role == "job":
        from voicelab_gui.runner.ipc.subprocess_job import serve_job

        return serve_job
    assert_never(role)


def main(role: ChildRole) -> None:
    """Run this child process as an "engine", "worker" or "job", and exit when its work is done."""
    # The channel uses copied descriptors, so an agent's print() and input() cannot corrupt it.
    channel = ParentChannel[Any, Any](os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with printing_to_parent():
        _import_server(role)(channel)
    exit_now(0)  # A model's thread may still be busy, and would crash an orderly exit.


if __name__ == "__main__":
    main(cast(ChildRole, sys.argv[1]))
