"""What a child process prints: it hides the keys that it knows, and its parent logs the rest."""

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

_LONGEST_LINE = 2**20


@contextmanager
def logged_output(source: str) -> Iterator[int]:
    """A `stderr` to start a process with. Each line is logged as `voicelab_gui.SOURCE`.

    Not a pipe of asyncio's, which would wait for any process that the user's code leaves running.
    """
    reading, writing = os.pipe()
    log = logging.getLogger(f"voicelab_gui.{source}")

    def pass_on() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(_LONGEST_LINE):
                log.info("%s", line.rstrip())

    threading.Thread(target=pass_on, daemon=True).start()
    try:
        yield writing
    finally:
        os.close(writing)


@contextmanager
def printing_to_parent() -> Iterator[None]:
    """In the child: filter all printing and send it to stderr, which leaves stdout for messages.

    The process must exit when this ends.
    """
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8")
    print_filter = PrintFilter(all_to_stderr=True)
    try:
        yield
    finally:
        print_filter.stop_before_exit()


def print_if_unexpected(error: Exception) -> None:
    if not isinstance(unwrap_exception_group(error), VoiceLabError):
        traceback.print_exception(error)
