"""Exchanges messages and call files with a process that runs calls on a Dask cluster."""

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

_REPLY_TIMEOUT_S = 30


class DaskChannel:
    """A connection to a Voice Lab process that runs calls on one machine of a Dask cluster.

    The files of each call are copied into the run's folder as the worker writes them.
    """

    def __init__(self, client: Any, address: str, bundle: JobBundle) -> None:
        self._client, self._address, self._bundle = client, address, bundle
        self._token = uuid.uuid4().hex
        self._calls_folder = Path()
        self._call_ids_by_request: dict[int, str] = {}
        self._outgoing = worker_host.HostInput()
        self._has_outgoing = asyncio.Event()
        self._sending: asyncio.Task[None] | None = None
        self._received: deque[bytes] = deque()
        self._has_ended = False

    def send(self, message: ToWorker) -> None:
        """Queue a message for the remote worker, replacing local paths that it cannot read."""
        if isinstance(message, PrepareRequest):
            message = replace(message, job=self._bundle)
        elif isinstance(message, BeginRequest):
            self._calls_folder = Path(message.run_folder, "calls")
            message = replace(message, run_folder=".")
        elif isinstance(message, CallRequest):
            self._call_ids_by_request[message.id] = message.call_id
            self._outgoing.chunks += FolderSync(self._calls_folder).read_changes(message.call_id)
        self._outgoing.messages += encode_message(message)
        self._has_outgoing.set()

    async def receive(self) -> FromWorker:
        if not self._sending:
            await self._start()
            self._sending = asyncio.create_task(self._send_queued())
        while not self._received:
            if self._has_ended or self._sending.done():
                raise EOFError
            output: worker_host.HostOutput = await self._run_on_worker(worker_host.collect_output)
            FolderSync(self._calls_folder).write(output.chunks)
            self._received += output.messages
            self._has_ended = output.is_last
        message: FromWorker = pickle.loads(self._received.popleft())
        if isinstance(message, WorkerReply) and (
            call_id := self._call_ids_by_request.pop(message.id, None)
        ):
            self._outgoing.finished_calls.append(call_id)
            self._has_outgoing.set()
        return message

    async def close(self, grace_s: float) -> None:
        if self._sending:
            await cancel_and_wait(self._sending)
        with suppress(EOFError):  # An unreachable worker stops when its lease expires.
            await self._run_on_worker(worker_host.stop_worker, timeout_s=grace_s)

    async def _start(self) -> None:
        """Start Voice Lab's process on the Dask worker. Raises RunFaultError if that fails."""
        try:
            version = await self._run_on_worker(worker_host.start_worker, __version__)
        except EOFError as error:
            cause = error.__cause__
            if isinstance(cause, ImportError):
                raise RunFaultError(
                    f"The Dask worker could not import Voice Lab: {cause}. "
                    f"Install the same build of Voice Lab {__version__} on this worker."
                ) from error
            raise RunFaultError(
                f"The worker did not respond. {describe_error(cause or error)}"
            ) from error
        if version != __version__:
            raise RunFaultError(
                f"The worker has Voice Lab {version}, which differs from this machine's version. "
                f"Install version {__version__} on it."
            )

    async def _send_queued(self) -> None:
        with suppress(EOFError):
            while await self._has_outgoing.wait():
                self._has_outgoing.clear()
                outgoing, self._outgoing = self._outgoing, worker_host.HostInput()
                # Recordings upload slowly, so there is no timeout. `receive` detects a lost worker.
                await self._run_on_worker(worker_host.send_input, outgoing, timeout_s=None)

    async def _run_on_worker(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        timeout_s: float | None = _REPLY_TIMEOUT_S,
    ) -> Any:
        """Call a `worker_host` function on the Dask worker. Any failure raises EOFError."""
        try:
            async with asyncio.timeout(timeout_s):
                answers = await self._client.run(
                    function, self._token, *arguments, workers=[self._address]
                )
            return answers[self._address]
        except Exception as error:
            raise EOFError from error
