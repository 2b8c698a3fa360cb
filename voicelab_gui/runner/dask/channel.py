"""The way to a worker process on a Dask worker, whose calls' files arrive in the run's folder."""

import asyncio
import pickle
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from voicelab_gui import __version__
from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.runner.dask import worker_host
from voicelab_gui.runner.dask.folder_sync import FolderSync
from voicelab_gui.runner.dask.job_bundle import JobBundle
from voicelab_gui.runner.ipc.channel import encode_message
from voicelab_gui.runner.ipc.worker_messages import (
    BeginRequest,
    CallRequest,
    FromWorker,
    PrepareRequest,
    ToWorker,
    WorkerReply,
)
from voicelab_gui.util.threads import cancel_and_wait

_LONGEST_SILENCE_S = 30


class DaskChannel:
    def __init__(self, client: Any, address: str, parcel: JobBundle) -> None:
        self._client, self._address, self._parcel = client, address, parcel
        self._token = uuid.uuid4().hex
        self._calls = Path()
        self._holding: dict[int, str] = {}
        self._delivery = worker_host.Delivery()
        self._has_delivery = asyncio.Event()
        self._delivering: asyncio.Task[None] | None = None
        self._arrived: deque[bytes] = deque()
        self._is_over = False

    def send(self, message: ToWorker) -> None:
        """Queue a message, changed so that it needs nothing from this machine's disk."""
        if isinstance(message, PrepareRequest):
            message = replace(message, job=self._parcel)
        elif isinstance(message, BeginRequest):
            self._calls = Path(message.run_folder, "calls")
            message = replace(message, run_folder=".")
        elif isinstance(message, CallRequest):
            self._holding[message.id] = message.call_id
            self._delivery.parts += FolderSync(self._calls).read_changes(message.call_id)
        self._delivery.messages += encode_message(message)
        self._has_delivery.set()

    async def receive(self) -> FromWorker:
        if not self._delivering:
            await self._begin()
            self._delivering = asyncio.create_task(self._deliver())
        while not self._arrived:
            if self._is_over or self._delivering.done():
                raise EOFError
            news: worker_host.News = await self._there(worker_host.collect)
            FolderSync(self._calls).write(news.parts)
            self._arrived += news.messages
            self._is_over = news.is_last
        message: FromWorker = pickle.loads(self._arrived.popleft())
        if isinstance(message, WorkerReply) and (call_id := self._holding.pop(message.id, None)):
            self._delivery.done_with.append(call_id)
            self._has_delivery.set()
        return message

    async def close(self, grace_s: float) -> None:
        if self._delivering:
            await cancel_and_wait(self._delivering)
        with suppress(EOFError):  # Then its lease ends it.
            await self._there(worker_host.end, seconds=grace_s)

    async def _begin(self) -> None:
        try:
            version = await self._there(worker_host.begin, __version__)
        except EOFError as error:
            cause = error.__cause__
            if isinstance(cause, ImportError):
                raise RunFaultError(f"Install Voice Lab {__version__} there. {cause}.") from error
            raise RunFaultError(f"It did not answer. {describe_error(cause or error)}") from error
        if version != __version__:
            raise RunFaultError(f"It has Voice Lab {version}. Install {__version__} there.")

    async def _deliver(self) -> None:
        with suppress(EOFError):
            while await self._has_delivery.wait():
                self._has_delivery.clear()
                delivery, self._delivery = self._delivery, worker_host.Delivery()
                # A parcel of recordings can take long, and `receive` notices a silent worker.
                await self._there(worker_host.deliver, delivery, seconds=None)

    async def _there(
        self, work: Callable[..., Any], *arguments: Any, seconds: float | None = _LONGEST_SILENCE_S
    ) -> Any:
        try:
            async with asyncio.timeout(seconds):
                answers = await self._client.run(
                    work, self._token, *arguments, workers=[self._address]
                )
            return answers[self._address]
        except Exception as error:
            raise EOFError from error
