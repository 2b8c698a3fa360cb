"""Wraps standard output and standard error, so that a command survives a failed write to them."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from voicelab_gui.util.print_filter import PrintFilter


class TolerantStream:
    """A text stream that records a failed write in `error` instead of raising an exception.

    A command can then still write its reports when its output is closed, full or a broken pipe.
    """

    def __init__(self, stream: TextIO | None) -> None:
        """Wrap `stream`, which is None if it was closed before the command began."""
        self.stream = stream
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        if not self.error:
            try:
                if self.stream:
                    self.stream.write(text)
                elif text:
                    raise OSError(errno.EBADF, "The output stream is closed")
            except OSError as error:
                self._stop_writing(error)
        return len(text)

    def flush(self) -> None:
        try:
            if self.stream and not self.error:
                self.stream.flush()
        except OSError as error:
            self._stop_writing(error)

    def isatty(self) -> bool:
        return bool(self.stream and self.stream.isatty())

    def _stop_writing(self, error: OSError) -> None:
        self.error = error
        # Redirect the stream to the null device. Otherwise Python would try to flush it again
        # at exit, fail, and exit with status 120.
        with suppress(OSError), Path(os.devnull).open("wb") as null_device:
            if self.stream:
                os.dup2(null_device.fileno(), self.stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class CommandStreams:
    """The output streams of the running command.

    Creating an instance replaces `sys.stdout` and `sys.stderr` until `close` is called.
    """

    current: "CommandStreams | None" = None

    def __init__(self) -> None:
        _fill_closed_descriptors()
        self._original_streams = sys.stdout, sys.stderr
        self._filter: PrintFilter | None = None
        sys.stdout = self.stdout = TolerantStream(sys.stdout)
        sys.stderr = self.stderr = TolerantStream(sys.stderr)
        CommandStreams.current = self

    def reserve_stdout(self) -> None:
        """Redirect `print` output to standard error, with API keys hidden.

        This keeps output from agents and libraries out of standard output, which then holds only
        the command's result.
        """
        if self._filter:
            return
        self.stdout.flush()
        self.stderr.flush()
        sys.stdout, sys.stderr = self._original_streams
        self._filter = PrintFilter(all_to_stderr=True)
        self.stdout.stream, self.stderr.stream = self._filter.stdout, self._filter.stderr

    def close(self, *, is_exiting: bool) -> None:
        """Flush both streams, and restore the original streams unless the process is exiting."""
        self.stdout.flush()
        self.stderr.flush()
        if is_exiting:
            if self._filter:
                self._filter.stop_before_exit()
            return
        if self._filter:
            self._filter.stop()
        sys.stdout, sys.stderr = self._original_streams
        CommandStreams.current = None


def _fill_closed_descriptors() -> None:
    """Open the null device on any of file descriptors 0, 1 and 2 that is closed.

    Otherwise the next file to be opened would get that descriptor, and receive printed text.
    """
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
