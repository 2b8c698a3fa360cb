"""Handles the printed output of a child process: the child hides API keys, the parent logs it."""

import io
import logging
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from voicelab_gui.core.errors import VoiceLabError, unwrap_exception_group
from voicelab_gui.util.print_filter import PrintFilter

_MAX_LINE_LENGTH = 2**20


@contextmanager
def logged_output(source: str) -> Iterator[int]:
    """Yield a file descriptor for a child's stderr, and log each line that is written to it.

    The logger is named `voicelab_gui.SOURCE`. An asyncio pipe is not used, because asyncio would
    then wait for any process that the user's code leaves running.
    """
    read_end, write_end = os.pipe()
    log = logging.getLogger(f"voicelab_gui.{source}")

    def log_lines() -> None:
        with os.fdopen(read_end, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(_MAX_LINE_LENGTH):
                log.info("%s", line.rstrip())

    threading.Thread(target=log_lines, daemon=True).start()
    try:
        yield write_end
    finally:
        os.close(write_end)


@contextmanager
def printing_to_parent() -> Iterator[None]:
    """Hide API keys in everything that this child process prints, and send it all to stderr.

    That leaves stdout free for messages. The process must exit when the `with` block ends.
    """
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8")
    print_filter = PrintFilter(all_to_stderr=True)
    try:
        yield
    finally:
        print_filter.stop_before_exit()


def print_if_unexpected(error: Exception) -> None:
    """Print an error's traceback, unless the error is an expected VoiceLabError."""
    if not isinstance(unwrap_exception_group(error), VoiceLabError):
        traceback.print_exception(error)
