"""Starts a worker process, and sends it the requests of a run."""

import asyncio
from itertools import count
from pathlib import Path

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.runner.execution.job import Job
from voicelab_gui.runner.ipc.channel import SHUTDOWN_TIMEOUT_S, Channel, ChildProcess
from voicelab_gui.runner.ipc.worker_messages import (
    BeginRequest,
    CallRequest,
    FromWorker,
    LimitShare,
    PrepareRequest,
    StopOrder,
    ToWorker,
    WorkerReply,
    WorkerRequest,
)
from voicelab_gui.runner.updates import UpdateHandler
from voicelab_gui.util.threads import cancel_and_wait

WorkerChannel = Channel[ToWorker, FromWorker]


class WorkerLostError(VoiceLabError):
    """A worker's process ended before it had finished a request."""


async def start_worker_process() -> WorkerChannel:
    """Start a worker process on this machine, and return the channel to it."""
    return await ChildProcess[ToWorker, FromWorker].start("worker")


class WorkerClient:
    """A proxy for a CallExecutor that runs in another process, with the same methods."""

    def __init__(
        self, name: str, channel: WorkerChannel, job: Job, on_update: UpdateHandler
    ) -> None:
        self.name = name
        self._channel, self._job, self._on_update = channel, job, on_update
        self._ids = count()
        self._pending: dict[int, asyncio.Future[Exception | None]] = {}
        self._listening = asyncio.create_task(self._listen())

    async def prepare(self) -> None:
        await self._request(PrepareRequest(next(self._ids), self._job))

    async def begin(self, run: Path) -> None:
        await self._request(BeginRequest(next(self._ids), str(run)))

    async def run_call(self, call_id: str) -> None:
        await self._request(CallRequest(next(self._ids), call_id))

    def set_share(self, index: int, count: int) -> None:
        self._channel.send(LimitShare(index, count))

    def command(self, command: TakeoverCommand) -> None:
        self._channel.send(command)

    def stop(self, reason: str) -> None:
        self._channel.send(StopOrder(reason))
        asyncio.get_running_loop().call_later(SHUTDOWN_TIMEOUT_S, self._listening.cancel)

    async def close(self) -> None:
        await cancel_and_wait(self._listening)
        await self._channel.close(SHUTDOWN_TIMEOUT_S)

    async def _request(self, request: WorkerRequest) -> None:
        """Send a request and wait for its reply. Raises the worker's error, or WorkerLostError."""
        if self._listening.done():
            raise self._make_lost_error()
        reply = self._pending[request.id] = asyncio.get_running_loop().create_future()
        try:
            self._channel.send(request)
            if error := await reply:
                raise error
        finally:
            del self._pending[request.id]

    async def _listen(self) -> None:
        """Handle the worker's messages until the channel closes, then fail unanswered requests."""
        failure: Exception = self._make_lost_error()
        try:
            while True:
                message = await self._channel.receive()
                if not isinstance(message, WorkerReply):
                    self._on_update(message)
                elif (reply := self._pending.get(message.id)) and not reply.done():
                    reply.set_result(message.error)
        except EOFError:
            pass
        except Exception as error:
            failure = error
        finally:
            for reply in self._pending.values():
                if not reply.done():
                    reply.set_result(failure)

    def _make_lost_error(self) -> WorkerLostError:
        return WorkerLostError(f"{self.name} stopped unexpectedly.")
