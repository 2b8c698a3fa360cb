"""Filters what agents, libraries and their child processes print.

Keys are hidden, and terminal escapes and CI commands are made harmless. Python's own streams are
replaced. File descriptors 1 and 2 are redirected into pipes, which catches `os.write`, C code and
child processes too.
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
_MAX_SHOWN_KEY_START = 7
_DRAIN_TIMEOUT_S = 0.5


class FilteredStream:
    """A text stream that passes on only what is safe to print.

    It holds back the end of a write while that could be the start of a key or of a CI command.
    """

    def __init__(self, target: TextIO | None, descriptor: int | None = None) -> None:
        """`buffer` and `fileno()` lead to `descriptor`, which must be filtered too."""
        self._target, self._lock, self._held = target, threading.RLock(), ""
        self._descriptor_stream = None
        if descriptor is not None:
            raw = io.FileIO(descriptor, "w", closefd=False)
            self._descriptor_stream = io.TextIOWrapper(raw, "utf-8", write_through=True)

    def write(self, text: str) -> int:
        with self._lock:
            whole = _COLOUR.sub("", self._held + text)
            end = len(whole) - partial_secret_length(whole)
            ready = redact(whole[:end])
            cut = len(ready) - (1 if ready.endswith("\r") else partial_ci_command_length(ready))
            self._held = ready[cut:] + whole[end:]
            self._pass_on(ready[:cut])
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        """Do nothing: each write is flushed, and what is held back must stay so."""

    def finish(self) -> None:
        """Pass on what is held back, unless it is a large part of a key."""
        with self._lock:
            held, self._held = self._held, ""
            self._pass_on(REDACTED if partial_secret_length(held) > _MAX_SHOWN_KEY_START else held)

    def _pass_on(self, text: str) -> None:
        # If the reader has gone, calls must still hang up.
        with suppress(OSError, ValueError):
            if self._target and text:
                self._target.write(make_printable(_CARRIAGE_RETURN.sub("\n", text)))
                self._target.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._descriptor_stream, name)


def _large_pipe() -> tuple[int, int]:
    """Open a pipe that holds about a megabyte.

    C code that prints while it holds the interpreter lock would wait for ever on a full one.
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
    """A pipe, and a thread that filters whatever is written to it into a file descriptor."""

    def __init__(self, destination: int, encoding: str | None) -> None:
        self._target = _text_stream(os.dup(destination), encoding)
        self._read_end, self.write_end = _large_pipe()
        self._thread = threading.Thread(target=self._copy, daemon=True)
        self._thread.start()

    def _copy(self) -> None:
        stream, decoder = (
            FilteredStream(self._target),
            codecs.getincrementaldecoder("utf-8")("replace"),
        )
        while chunk := os.read(self._read_end, _PIPE_BYTES):
            stream.write(decoder.decode(chunk))
        stream.finish()
        os.close(self._read_end)
        with suppress(OSError):
            self._target.close()

    def drain(self) -> None:
        """Wait for what has been written, but not for a child process that is left running."""
        os.close(self.write_end)
        self._thread.join(_DRAIN_TIMEOUT_S)


class PrintFilter:
    """Filters everything that this process prints, from when it is made until it is stopped.

    `stdout` and `stderr` bypass the filter. They are for Voice Lab's own output.
    """

    def __init__(self, *, all_to_stderr: bool) -> None:
        _flush_buffers()
        self._streams_before = sys.stdout, sys.stderr
        self._descriptors_before = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        self.stdout, self.stderr = _bypass(sys.stdout), _bypass(sys.stderr)
        encoding = getattr(sys.__stderr__, "encoding", None)
        errors = _FilteredPipe(2, encoding)
        output = errors if all_to_stderr else _FilteredPipe(1, encoding)
        self._pipes = {output, errors}
        # A crash leaves no thread to empty the pipe. Its report holds no values, and so no keys.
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
        """Give the process its own streams back."""
        self._drain(self._descriptors_before)
        sys.stdout, sys.stderr = self._streams_before

    def stop_before_exit(self) -> None:
        """Pass on what is waiting, and discard what is later written to the descriptors.

        An agent's thread can outlive its call, so the streams are not given back.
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
_shared: list[PrintFilter] = []
"""The same filter, once for each `filtered_printing` that is open."""


@contextmanager
def filtered_printing() -> Iterator[None]:
    """Filter printing for a while, in a process that is not Voice Lab's own. Uses may overlap."""
    if not (sys.__stdout__ and sys.__stderr__):  # A program without a console prints nothing.
        yield
        return
    with _shared_lock:
        _shared.append(_shared[0] if _shared else PrintFilter(all_to_stderr=False))
    try:
        yield
    finally:
        with _shared_lock:
            print_filter = _shared.pop()
            if not _shared:
                print_filter.stop()


def _bypass(stream: TextIO) -> TextIO:
    """Return a stream to the same place, which redirecting descriptors 1 and 2 does not affect."""
    with suppress(OSError, ValueError, AttributeError):
        if (descriptor := stream.fileno()) in (1, 2):
            copy = _text_stream(number := os.dup(descriptor), stream.encoding, closefd=False)
            # A logging handler may keep the stream for longer than the filter lasts.
            weakref.finalize(copy, os.close, number).atexit = False
            return copy
    return stream


def _text_stream(descriptor: int, encoding: str | None, *, closefd: bool = True) -> TextIO:
    return os.fdopen(descriptor, "w", encoding=encoding, errors="backslashreplace", closefd=closefd)


def _flush_buffers() -> None:
    """Empty Python's and the C library's buffers into the descriptors as they are now."""
    for stream in (sys.__stdout__, sys.__stderr__):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()  # type: ignore[union-attr]
    with suppress(OSError, AttributeError):
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
