"""Keeps a project's Python code from ending Voice Lab's process with a status of its own choice.

Agents, tools and checks run in this process. An `os._exit(0)` in one of them would read as a run in
which everything passed.
"""

import atexit
import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, NoReturn, Self

from voicelab_gui.core.errors import CallFaultError, ExitStatus

exit_now: Callable[[int], NoReturn] = os._exit
"""The real `os._exit`, for Voice Lab's own use."""

# Every other os.exec function calls one of these two.
_GUARDED = ("_exit", "abort", "execv", "execve")
_guards: list["ExitGuard"] = []


class ExitGuard:
    """While one is active, the functions that would end the process raise CallFaultError."""

    def __init__(self, on_attempt: Callable[[str], object] = lambda message: None) -> None:
        """`on_attempt` is called in the thread that tried, with a message for the user."""
        self._on_attempt, self._process = on_attempt, os.getpid()
        self.last_attempt_message: str | None = None
        """The message about the last attempt. The project's code may have caught the error."""

    def start(self) -> Self:
        _install()
        _guards.append(self)
        return self

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        _guards.remove(self)

    def _report(self, message: str) -> None:
        self.last_attempt_message = message
        self._on_attempt(message)


def _active_guards() -> list[ExitGuard]:
    """A forked child has none, since `os._exit` is the right way for it to end."""
    return [guard for guard in _guards if guard._process == os.getpid()]


@cache
def _install() -> None:
    """Wrap the functions for good. With no guard active, they do what they always did."""
    for name in _GUARDED:
        guarded = _guarded(getattr(os, name))
        for module in (os, sys.modules[os.name]):  # The second is `posix` or `nt`.
            setattr(module, name, guarded)
    if sys.platform == "linux":
        _guard_c_exit()


def _guarded(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> Any:
        # pytest-timeout must still be able to end a test that hangs.
        caller = sys._getframe().f_back
        is_watchdog = caller and caller.f_globals.get("__name__") == "pytest_timeout"
        if is_watchdog or not (guards := _active_guards()):
            return function(*arguments, **options)
        message = (
            f"The project's Python code called os.{function.__name__}(), which would have ended "
            "Voice Lab. Have it return, or raise an exception."
        )
        for guard in guards:
            guard._report(message)
        raise CallFaultError(message)

    return guarded


def _guard_c_exit() -> None:
    """Give status 3 when C code calls `exit()`, which cannot be refused.

    This needs glibc, which can take a handler back before the interpreter shuts down.
    """
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "gnu_get_libc_version"):
        return

    def on_exit(_: object) -> None:
        if _active_guards():
            with suppress(OSError, ValueError):
                print(
                    "C code ended Voice Lab before it had a verdict.", file=sys.stderr, flush=True
                )
            exit_now(ExitStatus.NOT_JUDGED)

    handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(on_exit)
    libc["__cxa_atexit"](handler, None, handler)

    @atexit.register
    def take_back() -> None:
        guards, _guards[:] = list(_guards), []
        libc["__cxa_finalize"](handler)  # This calls the handler once more.
        _guards[:] = guards
