"""Connects a run to a Dask cluster and finds its workers, including workers that join later."""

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
_CONNECT_TIMEOUT_S = 10
_POLL_INTERVAL_S = 1


class Cluster:
    """A run's connection to a Dask scheduler, or to a local cluster that the run starts."""

    def __init__(
        self,
        address: str,
        workers: int | None,
        job: Job,
        max_workers: int,
        on_update: UpdateHandler,
    ) -> None:
        self._address, self._job, self._on_update = address, job, on_update
        default = (os.cpu_count() or 1) if address == LOCAL else max_workers
        self._max_workers = min(workers or default, max_workers)
        self._stack = AsyncExitStack()
        self._client: Any = None
        self._discovery: asyncio.Task[None] | None = None

    async def open(self, pool: WorkerPool, stopping: asyncio.Event) -> list[WorkerClient]:
        """Connect to the cluster, wait until it has a worker, and return its workers.

        Workers that join later are added to `pool`. Raises InputError if the scheduler cannot be
        reached or no worker appears.
        """
        bundle = await run_in_thread(lambda: JobBundle.pack(self._job))
        await self._connect()
        deadline = time.monotonic() + MAX_WAIT_FOR_WORKERS_S
        while not (workers := await self._find_new_workers(pool, bundle)) and not stopping.is_set():
            if time.monotonic() > deadline:
                raise InputError(
                    f"The cluster has no workers. Start one with: dask worker {self._address}"
                )
            self._on_update(ProgressUpdate(text="Waiting for a worker to join the cluster"))
            await asyncio.sleep(_POLL_INTERVAL_S)
        self._discovery = asyncio.create_task(self._discover_workers(pool, bundle))
        return workers

    async def stop_discovery(self) -> None:
        if self._discovery:
            await cancel_and_wait(self._discovery)

    async def close(self) -> None:
        with suppress(OSError):
            await self._stack.aclose()

    async def _connect(self) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "Running on a cluster needs Dask, which is not installed. "
                f"{format_install_hint('cluster')}"
            ) from None
        # The run reports a lost worker itself, so Dask's log messages would only repeat that.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            target = (
                await self._start_local_cluster(distributed)
                if self._address == LOCAL
                else self._address
            )
            self._client = distributed.Client(
                target, asynchronous=True, set_as_default=False, timeout=_CONNECT_TIMEOUT_S
            )
            self._stack.push_async_callback(self._client.close)
            await self._client
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise InputError(
                f"Could not reach a Dask scheduler at {self._address}: {describe_error(error)}. "
                "Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786, "
                'or "local" to start a cluster on this machine.'
            ) from error

    async def _start_local_cluster(self, distributed: Any) -> Any:
        scratch = tempfile.TemporaryDirectory(prefix="voicelab-", ignore_cleanup_errors=True)
        cluster = distributed.LocalCluster(
            n_workers=self._max_workers,
            threads_per_worker=1,
            processes=False,  # Each Dask worker starts a separate process for its calls anyway.
            host="127.0.0.1",
            # A scheduler runs any code that it is sent, so TLS keeps other local users out.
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

    async def _find_new_workers(self, pool: WorkerPool, bundle: JobBundle) -> list[WorkerClient]:
        known = {worker.name for worker in pool.workers} | pool.rejected
        addresses = {
            f"The worker at {address}": address for address in await self._client.nthreads()
        }
        return [
            WorkerClient(
                name, DaskChannel(self._client, addresses[name], bundle), self._job, self._on_update
            )
            for name in sorted(addresses.keys() - known)[: self._max_workers - len(pool.workers)]
        ]

    async def _discover_workers(self, pool: WorkerPool, bundle: JobBundle) -> None:
        """Add each worker that joins the cluster to the pool, until this task is cancelled."""
        while True:
            await asyncio.sleep(_POLL_INTERVAL_S)
            if not pool.accepts_workers:
                continue
            # If the scheduler is lost, the pool runs out of workers and reports that.
            with suppress(OSError):
                for worker in await self._find_new_workers(pool, bundle):
                    pool.add(worker)
