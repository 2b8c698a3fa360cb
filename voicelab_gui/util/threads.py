"""Helpers for asyncio that run blocking work in a thread and cancel tasks."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def run_in_thread(work: Callable[[], T]) -> T:
    """Run blocking work in a daemon thread and return its result.

    Unlike with `asyncio.to_thread`, work that never returns cannot keep the process alive.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


async def cancel_and_wait(*tasks: asyncio.Future[T]) -> None:
    """Cancel the tasks and wait until they have finished, ignoring any exceptions they raise."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
