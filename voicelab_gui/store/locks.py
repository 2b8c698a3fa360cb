"""File locks that stop two processes from working on the same run.

The operating system releases the locks of a process that is killed.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import translate_write_errors

_WORKER_EXIT_TIMEOUT_S = 20


@contextmanager
def lock_run(run: Path) -> Iterator[None]:
    """Lock a run's folder during a `with` block. Raises InputError if the run is in progress.

    If the run's main process was killed, its worker processes may still be hanging up their calls.
    This waits for them to exit first.
    """
    lock = FileLock(run / ".lock", thread_local=False)
    try:
        with translate_write_errors(run):
            is_free = _try_acquire(lock, 0)
            for path in run.glob(".lock-*") if is_free else ():
                worker_lock = FileLock(path)
                is_free &= _try_acquire(worker_lock, _WORKER_EXIT_TIMEOUT_S)
                worker_lock.release()
                if is_free:
                    path.unlink(missing_ok=True)
        if not is_free:
            raise InputError(f"{run} is still running in another process. Stop that process first.")
        yield
    finally:
        lock.release()


@contextmanager
def lock_run_as_worker(run: Path) -> Iterator[None]:
    """Mark this process as one of the run's workers during a `with` block.

    In other processes, `lock_run` waits until the block has ended.
    """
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
    """Return whether any process currently holds the lock on a run."""
    with suppress(OSError):
        if (path := run / ".lock").exists():
            is_free = _try_acquire(lock := FileLock(path), 0)
            lock.release()
            return not is_free
    return False


def _try_acquire(lock: FileLock, timeout_s: float) -> bool:
    try:
        lock.acquire(timeout_s)
    except Timeout:
        return False
    return True
