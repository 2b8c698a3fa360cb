"""Lets work finish even if the task that awaits it is cancelled. This module does not use Qt."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from voicelab_gui.core.errors import describe_error
from voicelab_gui.util.threads import run_in_thread

T = TypeVar("T")


async def run_to_completion(work: Awaitable[T], on_cancel: Callable[[], None] | None = None) -> T:
    """Await `work`. If the awaiting task is cancelled, let `work` end, then raise CancelledError.

    A closing window cancels its tasks and waits for them, so it also waits for `work`. `on_cancel`
    is called as soon as the task is cancelled, and can ask `work` to end early.
    """
    future = asyncio.ensure_future(work)
    cancellation = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancellation = error
            if on_cancel:
                on_cancel()
    if cancellation is None:
        return future.result()
    if not future.cancelled() and isinstance(failure := future.exception(), Exception):
        logging.getLogger(__name__).warning("%s", describe_error(failure))
    raise cancellation


async def write_in_thread(write: Callable[[], T]) -> T:
    """Run a file-writing function in a thread. A closing window waits for the write to finish."""
    return await run_to_completion(run_in_thread(write))
