"""Filters the output of agents, libraries and their child processes.

The filter hides secrets. It also disables terminal escape codes, and log commands that a CI service
would obey, such as "::error::". `sys.stdout` and `sys.stderr` are replaced. File descriptors 1 and
2 are redirected into pipes, which also catches the output of `os.write`, C code and child
processes.
"""

import codecs
import ctypes
import faulthandler
import io
import os
import re
import socket
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from voicelab_gui.util.printable import make_printable, partial_ci_command_length
from voicelab_gui.util.secrets import REDACTED, partial_secret_length, redact

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CARRIAGE_RETURN = re.compile(r"\r\n?")
_PIPE_BYTES = 2**20
_MAX_VISIBLE_SECRET_PREFIX = 7
_DRAIN_TIMEOUT_S = 0.5


class FilteredStream:
    """A text stream that hides secrets and disables terminal escapes and CI log commands.

    A secret or command can be split across two writes. If a write ends with what could be the start
    of one, the stream holds that text back until more text arrives.
    """

    def __init__(self, target: TextIO | None, descriptor: int | None = None) -> None:
        """Create a stream that writes the filtered text to `target`.

        Bytes written through this stream's `buffer` or `fileno()` go straight to the file
        descriptor `descriptor`. This stream does not see them, so they need a separate filter.
        """
        self._target = target
        self._lock = threading.RLock()
        self._pending = ""
        self._descriptor_stream = None
        if descriptor is not None:
            raw = io.FileIO(descriptor, "w", closefd=False)
            self._descriptor_stream = io.TextIOWrapper(raw, "utf-8", write_through=True)

    def write(self, text: str) -> int:
        with self._lock:
            combined = _COLOUR.sub("", self._pending + text)
            end = len(combined) - partial_secret_length(combined)
            ready = redact(combined[:end])
            cut = len(ready) - (1 if ready.endswith("\r") else partial_ci_command_length(ready))
            self._pending = ready[cut:] + combined[end:]
            self._forward(ready[:cut])
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        """Do nothing: writes are already flushed, except text held back as a possible secret."""

    def finish(self) -> None:
        """Write the text that was held back in case it was the start of a secret.

        If that text matches a long prefix of a secret, a placeholder is written instead.
        """
        with self._lock:
            pending, self._pending = self._pending, ""
            self._forward(
                REDACTED if partial_secret_length(pending) > _MAX_VISIBLE_SECRET_PREFIX else pending
            )

    def _forward(self, text: str) -> None:
        # Errors are ignored so that calls can still hang up after the output has been closed.
        with suppress(OSError, ValueError):
            if self._target and text:
                self._target.write(make_printable(_CARRIAGE_RETURN.sub("\n", text)))
                self._target.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._descriptor_stream, name)


def _open_large_pipe() -> tuple[int, int]:
    """Open a pipe with a buffer of about a megabyte, and return its read and write ends.

    C code that prints while holding the interpreter lock would block forever on a full pipe.
    """
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        reading, writing = _winapi.CreatePipe(None, _PIPE_BYTES)
        return msvcrt.open_osfhandle(reading, os.O_RDONLY), msvcrt.open_osfhandle(writing, 0)
    if sys.platform == "linux":
        import fcntl

        ends = os.pipe()
        with suppress(OSError):
            fcntl.fcntl(ends[1], fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        return ends
    reader, writer = socket.socketpair()  # A pipe cannot be enlarged on macOS.
    with suppress(OSError):
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _PIPE_BYTES)
        writer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _PIPE_BYTES)
    return reader.detach(), writer.detach()


class _FilteredPipe:
    """A pipe whose thread hides secrets in the output and copies it to a file descriptor."""

    def __init__(self, destination: int, encoding: str | None) -> None:
        self._target = _open_text_stream(os.dup(destination), encoding)
        self._read_end, self.write_end = _open_large_pipe()
        self._thread = threading.Thread(target=self._copy, daemon=True)
        self._thread.start()

    def _copy(self) -> None:
        stream = FilteredStream(self._target)
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while chunk := os.read(self._read_end, _PIPE_BYTES):
            stream.write(decoder.decode(chunk))
        stream.finish()
        os.close(self._read_end)
        with suppress(OSError):
            self._target.close()

    def drain(self) -> None:
        """Close the pipe and wait for its contents to be copied.

        The wait has a time limit, because a child process that is still running keeps the pipe
        open.
        """
        os.close(self.write_end)
        self._thread.join(_DRAIN_TIMEOUT_S)


class PrintFilter:
    """Hides secrets in everything that this process prints, from its creation until `stop`.

    Its `stdout` and `stderr` attributes bypass the filter, and are for Voice Lab's own output.
    """

    def __init__(self, *, all_to_stderr: bool) -> None:
        _flush_buffers()
        self._original_streams = sys.stdout, sys.stderr
        self._original_descriptors = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        self.stdout, self.stderr = _open_unfiltered(sys.stdout), _open_unfiltered(sys.stderr)
        encoding = getattr(sys.__stderr__, "encoding", None)
        errors = _FilteredPipe(2, encoding)
        output = errors if all_to_stderr else _FilteredPipe(1, encoding)
        self._pipes = {output, errors}
        # Crash reports bypass the pipe, because no thread is left to empty it after a crash.
        # They contain no variable values, so they cannot reveal a secret.
        if all_to_stderr and faulthandler.is_enabled():
            faulthandler.enable(os.dup(2))
        os.dup2(output.write_end, 1)
        os.dup2(errors.write_end, 2)
        sys.stderr = filtered_errors = FilteredStream(self.stderr, 2)
        sys.stdout = filtered_output = (
            filtered_errors if all_to_stderr else FilteredStream(self.stdout, 1)
        )
        self._filters = {filtered_output, filtered_errors}

    def stop(self) -> None:
        """Stop filtering, and restore the original streams and file descriptors."""
        self._drain(self._original_descriptors)
        sys.stdout, sys.stderr = self._original_streams

    def stop_before_exit(self) -> None:
        """Write out pending output, and discard anything written to descriptors 1 and 2 later.

        The original streams are not restored, because an agent's thread may still be running and
        could print a secret.
        """
        self._drain({descriptor: os.open(os.devnull, os.O_WRONLY) for descriptor in (1, 2)})

    def _drain(self, replacements: dict[int, int]) -> None:
        _flush_buffers()
        for descriptor, replacement in replacements.items():
            os.dup2(replacement, descriptor)
            os.close(replacement)
        for pipe in self._pipes:
            pipe.drain()
        for stream in self._filters:
            stream.finish()


_shared_lock = threading.Lock()
_shared_filters: list[PrintFilter] = []
"""A stack that holds the one shared filter once for each open `filtered_printing` block."""


@contextmanager
def filtered_printing() -> Iterator[None]:
    """Filter printed output during a `with` block, when Voice Lab runs inside another program.

    Several blocks may be open at the same time.
    """
    if not (sys.__stdout__ and sys.__stderr__):  # A program without a console prints nothing.
        yield
        return
    with _shared_lock:
        _shared_filters.append(
            _shared_filters[0] if _shared_filters else PrintFilter(all_to_stderr=False)
        )
    try:
        yield
    finally:
        with _shared_lock:
            print_filter = _shared_filters.pop()
            if not _shared_filters:
                print_filter.stop()


def _open_unfiltered(stream: TextIO) -> TextIO:
    """Return a stream with the same destination as `stream` that bypasses the filter's pipes."""
    with suppress(OSError, ValueError, AttributeError):
        if (descriptor := stream.fileno()) in (1, 2):
            copy = _open_text_stream(number := os.dup(descriptor), stream.encoding, closefd=False)
            # A logging handler may keep the stream for longer than the filter lasts.
            weakref.finalize(copy, os.close, number).atexit = False
            return copy
    return stream


def _open_text_stream(descriptor: int, encoding: str | None, *, closefd: bool = True) -> TextIO:
    return os.fdopen(descriptor, "w", encoding=encoding, errors="backslashreplace", closefd=closefd)


def _flush_buffers() -> None:
    """Flush the output buffers of Python and the C library into the current file descriptors."""
    for stream in (sys.__stdout__, sys.__stderr__):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()  # type: ignore[union-attr]
    with suppress(OSError, AttributeError):
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
