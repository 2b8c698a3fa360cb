"""A worker's own process: one station, told what to do through its standard input.

When that closes, because the run is over or was killed, it hangs up and exits.
"""

import asyncio
import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

from voicelab_gui.config.registry import unlisted_kinds
from voicelab_gui.core.errors import InputError, RunFaultError, WriteError, describe, first_cause
from voicelab_gui.core.secrets import scrub
from voicelab_gui.core.threads import in_thread
from voicelab_gui.runner.child_output import print_if_unexpected, printing_to_parent
from voicelab_gui.runner.job import Job
from voicelab_gui.runner.parcel import Parcel
from voicelab_gui.runner.pipe import HANGING_UP_S, framed, read_message
from voicelab_gui.runner.station import Station
from voicelab_gui.runner.updates import CallProgressed, Update
from voicelab_gui.store.locks import working_on

# The rest are read from the call's folder by whoever wants them.
_PASSED_ON = ("call_started", "call_ended", "waited")


class _Server:
    def __init__(self, replies: BinaryIO, locks: ExitStack) -> None:
        self._replies, self._locks = replies, locks
        self._station: Station | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def serve(self, orders: BinaryIO) -> None:
        loop = asyncio.get_running_loop()

        def read() -> None:
            with suppress(EOFError):
                while True:
                    loop.call_soon_threadsafe(self._take, *read_message(orders))

        try:
            unlisted_kinds()  # A job may hold objects of the user's own kinds.
            await in_thread(read)
        except Exception as error:
            self._send(0, InputError(f"A worker could not read the suite. {describe(error)}"))
        if self._station:
            await asyncio.wait([asyncio.create_task(self._station.close())], timeout=HANGING_UP_S)

    def _take(self, number: int | None, method: str, arguments: tuple[Any, ...]) -> None:
        self._tasks.add(task := asyncio.create_task(self._answer(number, method, arguments)))
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, number: int | None, method: str, arguments: tuple[Any, ...]) -> None:
        trouble = None
        try:
            taker = self if method in ("prepare", "begin") else self._station
            if (work := getattr(taker, method)(*arguments)) is not None:
                await work
        except Exception as error:
            print_if_unexpected(error)
            cause = first_cause(error)
            kind = next(
                (k for k in (InputError, WriteError) if isinstance(cause, k)), RunFaultError
            )
            trouble = kind(scrub(describe(cause)))
        if number is not None:
            self._send(number, trouble)

    async def prepare(self, job: Job | Parcel) -> None:
        here = job.unpacked(Path.cwd()) if isinstance(job, Parcel) else job
        self._station = Station(here, self._pass_on)
        await self._station.prepare()

    async def begin(self, place: Path | str) -> None:
        assert self._station
        run = Path(place).resolve()
        self._locks.enter_context(working_on(run))
        await self._station.begin(run)

    def _pass_on(self, update: Update) -> None:
        if not isinstance(update, CallProgressed) or update.event.kind in _PASSED_ON:
            self._send(None, update)

    def _send(self, number: int | None, content: object) -> None:
        with suppress(OSError):
            self._replies.write(framed((number, content)))
            self._replies.flush()


def main() -> None:
    # An agent's print() or input() must not get into the conversation with the run.
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with printing_to_parent(), ExitStack() as locks:
        asyncio.new_event_loop().run_until_complete(_Server(replies, locks).serve(orders))
    os._exit(0)  # A model's thread may still be busy, and would crash an orderly exit.


if __name__ == "__main__":
    main()
