"""Keeps two processes from holding one run's calls. The system frees a killed one's lock."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import translate_write_errors

_HANGING_UP_S = 20


@contextmanager
def lock_run(run: Path) -> Iterator[None]:
    """Raises InputError if the run is going on. Waits for a killed one's workers to hang up."""
    lock = FileLock(run / ".lock", thread_local=False)
    try:
        with translate_write_errors(run):
            is_free = _taken(lock, 0)
            for path in run.glob(".lock-*") if is_free else ():
                is_free &= _taken(theirs := FileLock(path), _HANGING_UP_S)
                theirs.release()
                if is_free:
                    path.unlink(missing_ok=True)
        if not is_free:
            raise InputError(f"{run} is still going on in another process. Stop that first.")
        yield
    finally:
        lock.release()


@contextmanager
def lock_run_as_worker(run: Path) -> Iterator[None]:
    path = run / f".lock-{os.getpid()}"
    with translate_write_errors(path):
        (lock := FileLock(path)).acquire()
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


def is_running(run: Path) -> bool:
    with suppress(OSError):
        if (path := run / ".lock").exists():
            is_free = _taken(lock := FileLock(path), 0)
            lock.release()
            return not is_free
    return False


def _taken(lock: FileLock, seconds: float) -> bool:
    try:
        lock.acquire(seconds)
    except Timeout:
        return False
    return True
