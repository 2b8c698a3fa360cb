"""A command's standard output and standard error, which may be closed, full or unread."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from voicelab_gui.util.print_filter import PrintFilter


class TolerantStream:
    """A text stream that notes a failed write, so that the command can go on to its reports."""

    def __init__(self, stream: TextIO | None) -> None:
        """`stream` is None if it was closed before the command began."""
        self.stream = stream
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        if not self.error:
            try:
                if self.stream:
                    self.stream.write(text)
                elif text:
                    raise OSError(errno.EBADF, "It is closed")
            except OSError as error:
                self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            if self.stream and not self.error:
                self.stream.flush()
        except OSError as error:
            self._give_up(error)

    def isatty(self) -> bool:
        return bool(self.stream and self.stream.isatty())

    def _give_up(self, error: OSError) -> None:
        self.error = error
        # Python would try what is in the buffer again as it exits, and then exit with status 120.
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            if self.stream:
                os.dup2(nowhere.fileno(), self.stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class CommandStreams:
    """Stands in for `sys.stdout` and `sys.stderr` from when it is made until it is closed."""

    current: "CommandStreams | None" = None

    def __init__(self) -> None:
        _fill_closed_descriptors()
        self._before = sys.stdout, sys.stderr
        self._filter: PrintFilter | None = None
        sys.stdout = self.stdout = TolerantStream(sys.stdout)
        sys.stderr = self.stderr = TolerantStream(sys.stderr)
        CommandStreams.current = self

    def reserve_stdout(self) -> None:
        """Send whatever else is printed to standard error, through the filter."""
        if self._filter:
            return
        self.stdout.flush()
        self.stderr.flush()
        sys.stdout, sys.stderr = self._before
        self._filter = PrintFilter(all_to_stderr=True)
        self.stdout.stream, self.stderr.stream = self._filter.stdout, self._filter.stderr

    def close(self, *, is_exiting: bool) -> None:
        """Flush everything. Unless the process is exiting, give it its own streams back."""
        self.stdout.flush()
        self.stderr.flush()
        if is_exiting:
            if self._filter:
                self._filter.stop_before_exit()
            return
        if self._filter:
            self._filter.stop()
        sys.stdout, sys.stderr = self._before
        CommandStreams.current = None


def _fill_closed_descriptors() -> None:
    """Otherwise the next file to be opened would take the number, and be printed into."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
