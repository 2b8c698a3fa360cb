"""A worker process, in which one CallExecutor runs the calls that the run sends it.

It hangs up and exits when its channel closes, because the run is over or was killed.
"""

import asyncio
from contextlib import ExitStack
from pathlib import Path
from typing import assert_never

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.config.registry import get_runtime_kinds
from voicelab_gui.core.errors import (
    InputError,
    RunFaultError,
    VoiceLabError,
    WriteError,
    describe_error,
    unwrap_exception_group,
)
from voicelab_gui.runner.dask.job_bundle import JobBundle
from voicelab_gui.runner.execution.call_executor import CallExecutor
from voicelab_gui.runner.ipc.channel import SHUTDOWN_TIMEOUT_S, ParentChannel
from voicelab_gui.runner.ipc.child_output import print_if_unexpected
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
from voicelab_gui.runner.updates import CallProgressed, RunUpdate
from voicelab_gui.store.locks import lock_run_as_worker
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.threads import run_in_thread

# Whoever needs the other events reads them from the call's folder.
_FORWARDED_EVENTS = ("call_started", "call_ended", "waited")


def serve_worker(channel: ParentChannel[FromWorker, ToWorker]) -> None:
    """Handle the run's messages until it closes the channel."""
    with ExitStack() as locks:
        # asyncio.run would wait for a call that ignores its cancellation.
        asyncio.new_event_loop().run_until_complete(_WorkerServer(channel, locks).serve())


class _WorkerServer:
    """Handles each message from the run by calling the matching CallExecutor method."""

    def __init__(self, channel: ParentChannel[FromWorker, ToWorker], locks: ExitStack) -> None:
        self._channel, self._locks = channel, locks
        self._executor: CallExecutor | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        loop = asyncio.get_running_loop()

        def read_messages() -> None:
            for message in self._channel:
                loop.call_soon_threadsafe(self._start_handling, message)

        try:
            get_runtime_kinds()  # This loads the plug-ins, whose classes a job may hold.
            await run_in_thread(read_messages)
        except Exception as error:
            # Only the first request, which holds the job, can fail to be unpickled.
            text = f"A worker could not read the suite. {describe_error(error)}"
            self._channel.send(WorkerReply(0, InputError(text)))
        if self._executor:
            closing = asyncio.create_task(self._executor.close())
            await asyncio.wait([closing], timeout=SHUTDOWN_TIMEOUT_S)

    def _start_handling(self, message: ToWorker) -> None:
        self._tasks.add(task := asyncio.create_task(self._handle_and_reply(message)))
        task.add_done_callback(self._tasks.discard)

    async def _handle_and_reply(self, message: ToWorker) -> None:
        failure = None
        try:
            await self._handle(message)
        except Exception as error:
            print_if_unexpected(error)
            failure = _to_sendable_error(error)
        if isinstance(message, WorkerRequest):
            self._channel.send(WorkerReply(message.id, failure))

    async def _handle(self, message: ToWorker) -> None:
        if isinstance(message, PrepareRequest):
            job = (
                message.job.unpack(Path.cwd())
                if isinstance(message.job, JobBundle)
                else message.job
            )
            self._executor = CallExecutor(job, self._forward_update)
            await self._executor.prepare()
            return
        assert self._executor
        match message:
            case BeginRequest():
                run = Path(message.run_folder).resolve()
                self._locks.enter_context(lock_run_as_worker(run))
                await self._executor.begin(run)
            case CallRequest():
                await self._executor.run_call(message.call_id)
            case LimitShare():
                self._executor.set_share(message.index, message.count)
            case StopOrder():
                self._executor.stop(message.reason)
            case TakeoverCommand():
                self._executor.command(message)
            case _:
                assert_never(message)

    def _forward_update(self, update: RunUpdate) -> None:
        if not isinstance(update, CallProgressed) or update.event.kind in _FORWARDED_EVENTS:
            self._channel.send(update)


def _to_sendable_error(error: Exception) -> VoiceLabError:
    """Return an error of the same category that can be pickled, with API keys hidden."""
    cause = unwrap_exception_group(error)
    kind = next(
        (category for category in (InputError, WriteError) if isinstance(cause, category)),
        RunFaultError,
    )
    return kind(redact(describe_error(cause)))
