"""Finds a Dask cluster's workers for a run, and those that come later."""

import asyncio
import logging
import os
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from typing import Any

from voicelab_gui.core.errors import InputError, describe_error
from voicelab_gui.runner.dask.channel import DaskChannel
from voicelab_gui.runner.dask.job_bundle import JobBundle
from voicelab_gui.runner.execution.job import Job
from voicelab_gui.runner.execution.worker_pool import MAX_WAIT_FOR_WORKERS_S, WorkerPool
from voicelab_gui.runner.ipc.worker_client import WorkerClient
from voicelab_gui.runner.updates import ProgressUpdate, UpdateHandler
from voicelab_gui.util.installation import format_install_hint
from voicelab_gui.util.threads import cancel_and_wait, run_in_thread

LOCAL = "local"
_CONNECTING_S = 10
_LOOKS_EVERY_S = 1


class Cluster:
    def __init__(
        self, address: str, workers: int | None, job: Job, most: int, watcher: UpdateHandler
    ) -> None:
        self._address, self._job, self._watcher = address, job, watcher
        usual = (os.cpu_count() or 1) if address == LOCAL else most
        self._most = min(workers or usual, most)
        self._stack = AsyncExitStack()
        self._client: Any = None
        self._recruiting: asyncio.Task[None] | None = None

    async def open(self, crew: WorkerPool, stopping: asyncio.Event) -> list[WorkerClient]:
        """The workers that are there now. Raises InputError."""
        parcel = await run_in_thread(lambda: JobBundle.pack(self._job))
        await self._connect()
        until = time.monotonic() + MAX_WAIT_FOR_WORKERS_S
        while not (workers := await self._newcomers(crew, parcel)) and not stopping.is_set():
            if time.monotonic() > until:
                raise InputError(
                    f"The cluster has no workers. Start some: dask worker {self._address}"
                )
            self._watcher(ProgressUpdate(text="Waiting for the cluster to have a worker"))
            await asyncio.sleep(_LOOKS_EVERY_S)
        self._recruiting = asyncio.create_task(self._recruit(crew, parcel))
        return workers

    async def stop_discovery(self) -> None:
        if self._recruiting:
            await cancel_and_wait(self._recruiting)

    async def close(self) -> None:
        with suppress(OSError):
            await self._stack.aclose()

    async def _connect(self) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(f"A cluster needs Dask. {format_install_hint('cluster')}") from None
        # A lost worker is told of once, in the run's own words.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            target = await self._own(distributed) if self._address == LOCAL else self._address
            self._client = distributed.Client(
                target, asynchronous=True, set_as_default=False, timeout=_CONNECTING_S
            )
            self._stack.push_async_callback(self._client.close)
            await self._client
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(
                f"Could not reach a Dask scheduler at {self._address}: {describe_error(error)}. Give "
                "the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786, or local."
            ) from error

    async def _own(self, distributed: Any) -> Any:
        scratch = tempfile.TemporaryDirectory(prefix="voicelab-", ignore_cleanup_errors=True)
        cluster = distributed.LocalCluster(
            n_workers=self._most,
            threads_per_worker=1,
            processes=False,  # Each starts a process for its calls anyway.
            host="127.0.0.1",
            # A scheduler runs any code that it is sent, so this machine's other users stay out.
            protocol="tls://",
            security=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            local_directory=self._stack.enter_context(scratch),
            silence_logs=logging.CRITICAL,
            asynchronous=True,
        )
        return await self._stack.enter_async_context(cluster)

    async def _newcomers(self, crew: WorkerPool, parcel: JobBundle) -> list[WorkerClient]:
        known = {member.name for member in crew.workers} | crew.rejected
        named = {f"The worker at {address}": address for address in await self._client.nthreads()}
        return [
            WorkerClient(
                name, DaskChannel(self._client, named[name], parcel), self._job, self._watcher
            )
            for name in sorted(named.keys() - known)[: self._most - len(crew.workers)]
        ]

    async def _recruit(self, crew: WorkerPool, parcel: JobBundle) -> None:
        while True:
            await asyncio.sleep(_LOOKS_EVERY_S)
            with suppress(OSError):  # Without a scheduler the crew runs out, and says so.
                for worker in await self._newcomers(crew, parcel) if crew.accepts_workers else ():
                    crew.add(worker)
