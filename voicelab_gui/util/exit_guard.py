"""Stops a project's Python code from ending the Voice Lab process with its own exit status.

Python agents, tools and metrics run in this process. If one of them called `os._exit(0)`, the run
would look as if every call had passed.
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
"""The original `os._exit`, which Voice Lab itself calls to bypass the guard."""

# All the other os.exec* functions call execv or execve, so they are guarded too.
_GUARDED_FUNCTION_NAMES = ("_exit", "abort", "execv", "execve")
_guards: list["ExitGuard"] = []


class ExitGuard:
    """A context manager in which `os._exit`, `os.abort` and `os.exec*` raise CallFaultError."""

    def __init__(self, on_attempt: Callable[[str], object] = lambda message: None) -> None:
        """Create a guard that reports each attempt to end the process to `on_attempt`.

        `on_attempt` receives a message for the user, and runs in the thread that made the attempt.
        """
        self._on_attempt = on_attempt
        self._pid = os.getpid()
        self.last_attempt_message: str | None = None
        """The message about the last attempt, kept in case the project's code caught the error."""

    def start(self) -> Self:
        _install_wrappers()
        _guards.append(self)
        return self

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        _guards.remove(self)

    def _report(self, message: str) -> None:
        self.last_attempt_message = message
        self._on_attempt(message)


def _find_active_guards() -> list[ExitGuard]:
    """Return the active `ExitGuard` objects, which stop user code from ending this process.

    A forked child process has no guards, because `os._exit` is the correct way for it to end.
    """
    return [guard for guard in _guards if guard._pid == os.getpid()]


@cache
def _install_wrappers() -> None:
    """Wrap the exit functions permanently. They behave as usual while no guard is active."""
    for name in _GUARDED_FUNCTION_NAMES:
        guarded = _wrap_exit_function(getattr(os, name))
        for module in (os, sys.modules[os.name]):  # os.name is "posix" or "nt".
            setattr(module, name, guarded)
    if sys.platform == "linux":
        _guard_c_exit()


def _wrap_exit_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function such as `os._exit` to raise CallFaultError while exits are blocked."""

    @wraps(function)
    def guarded(*arguments: Any, **options: Any) -> Any:
        # pytest-timeout must still be able to end a test that hangs.
        caller = sys._getframe().f_back
        is_watchdog = caller and caller.f_globals.get("__name__") == "pytest_timeout"
        if is_watchdog or not (guards := _find_active_guards()):
            return function(*arguments, **options)
        message = (
            f"The project's Python code called os.{function.__name__}(), which would have ended "
            "Voice Lab. Change the code to return or to raise an exception instead."
        )
        for guard in guards:
            guard._report(message)
        raise CallFaultError(message)

    return guarded


def _guard_c_exit() -> None:
    """Make the process exit with status 3 if C code calls `exit()`, which cannot be blocked.

    The exit handler is a Python function, so it must be removed before Python shuts down. Only
    glibc allows that, so this function does nothing with other C libraries.
    """
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "gnu_get_libc_version"):
        return

    def on_exit(_: object) -> None:
        if _find_active_guards():
            with suppress(OSError, ValueError):
                print(
                    "Voice Lab stopped before the run finished, because C code called exit().",
                    file=sys.stderr,
                    flush=True,
                )
            exit_now(ExitStatus.NOT_JUDGED)

    handler = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(on_exit)
    libc["__cxa_atexit"](handler, None, handler)

    @atexit.register
    def unregister_handler() -> None:
        guards = list(_guards)
        _guards.clear()
        libc["__cxa_finalize"](handler)  # This calls the handler once more.
        _guards[:] = guards
