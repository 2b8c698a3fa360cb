"""Distributes a run's calls over its workers."""

import asyncio
from collections.abc import Iterable

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.core.errors import InputError, RunFaultError, VoiceLabError, describe_error
from voicelab_gui.runner.execution.call_executor import CallExecutor
from voicelab_gui.runner.ipc.worker_client import WorkerClient, WorkerLostError
from voicelab_gui.runner.updates import CallScored, Notice, UpdateHandler
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.util.text import format_duration

Worker = CallExecutor | WorkerClient

MAX_WAIT_FOR_WORKERS_S = 60
_MAX_WORKERS_PER_CALL = 3


class WorkerPool:
    """The workers of one run.

    Each call goes to the least busy worker. If that worker is lost, the call is run again on
    another.
    """

    def __init__(self, on_update: UpdateHandler) -> None:
        self._on_update = on_update
        self.workers: list[Worker] = []
        """All workers, including any that are still being prepared."""
        self.rejected: set[str] = set()
        """The names of the workers that could not be prepared."""
        self._loads: dict[Worker, int] = {}
        """The number of calls in progress on each worker that is ready."""
        self._changed = asyncio.Event()
        self._background_tasks: set[asyncio.Task[None]] = set()
        self._stop_reason: str | None = None
        self._run: RunFolder | None = None

    async def prepare(self, workers: Iterable[Worker]) -> None:
        """Prepare the initial workers. If they all fail, raise the first worker's error."""
        self.workers = list(workers)
        if self._stop_reason:
            return
        initial = list(self.workers)
        errors = await asyncio.gather(
            *(worker.prepare() for worker in initial), return_exceptions=True
        )
        if all(errors) and not self._stop_reason:
            error = errors[0]
            assert error
            if isinstance(initial[0], WorkerClient) and isinstance(error, VoiceLabError):
                kind = InputError if isinstance(error, InputError) else RunFaultError
                raise kind(f"{initial[0].name}: {error}")
            raise error
        for worker, error in zip(initial, errors, strict=True):
            if error:
                self._reject(worker, error)

    async def begin(self, run: RunFolder) -> None:
        """Give the prepared workers the run's folder, so that they can take calls."""
        self._run = run
        await asyncio.gather(*(self._activate(worker, is_prepared=True) for worker in self.workers))

    @property
    def accepts_workers(self) -> bool:
        return bool(self._run) and not self._stop_reason

    def add(self, worker: Worker) -> None:
        """Add a worker during the run. It takes calls as soon as it has been prepared."""
        self.workers.append(worker)
        self._track_task(asyncio.create_task(self._activate(worker, is_prepared=False)))

    async def run_call(self, call_id: str) -> None:
        """Run one call on the least busy worker, and try another worker if that one is lost.

        Raises RunFaultError if the run cannot continue, and WriteError if the call cannot be
        stored.
        """
        assert self._run
        for _ in range(_MAX_WORKERS_PER_CALL):
            if not (worker := await self._wait_for_least_busy()):
                return
            self._run.set_aside_if_interrupted(call_id)
            self._loads[worker] += 1
            try:
                await worker.run_call(call_id)
                return
            except WorkerLostError as error:
                if worker in self.workers and not self._stop_reason:
                    self._on_update(
                        Notice(text=f"{error} Its calls were run again on another worker.")
                    )
                self._remove(worker)
            finally:
                if worker in self._loads:
                    self._loads[worker] -= 1
        text = (
            f"A call was abandoned after {_MAX_WORKERS_PER_CALL} workers stopped while running it."
        )
        self._on_update(Notice(text=text))
        self._on_update(CallScored(call_id=call_id, verdict=self._run.load_verdict(call_id)))

    def command(self, command: TakeoverCommand) -> None:
        for worker in self._loads:
            worker.command(command)

    def stop(self, reason: str) -> None:
        self._stop_reason = reason
        self._changed.set()
        for worker in self.workers:
            worker.stop(reason)

    async def close(self) -> None:
        self._stop_reason = self._stop_reason or "over"
        await asyncio.gather(*(worker.close() for worker in self.workers))
        await asyncio.gather(*self._background_tasks, return_exceptions=True)

    async def _activate(self, worker: Worker, *, is_prepared: bool) -> None:
        assert self._run
        try:
            if not is_prepared:
                await worker.prepare()
            await worker.begin(self._run.path)
        except VoiceLabError as error:
            self._reject(worker, error)
        else:
            self._loads[worker] = 0
            self._divide_limits()

    async def _wait_for_least_busy(self) -> Worker | None:
        """Wait for a ready worker and return the least busy, or None if the run has stopped."""
        try:
            async with asyncio.timeout(MAX_WAIT_FOR_WORKERS_S):
                while not self._loads and not self._stop_reason:
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            raise RunFaultError(
                "All workers were lost, so no process is left to run the calls. "
                "No new worker joined within "
                f"{format_duration(MAX_WAIT_FOR_WORKERS_S)}."
            ) from None
        return None if self._stop_reason else min(self._loads, key=self._loads.__getitem__)

    def _reject(self, worker: Worker, error: BaseException) -> None:
        self.rejected.add(worker.name)
        if not self._stop_reason:
            self._on_update(
                Notice(text=f"{worker.name} could not be used: {describe_error(error)}")
            )
        self._remove(worker)

    def _remove(self, worker: Worker) -> None:
        if worker in self.workers:
            self.workers = [other for other in self.workers if other is not worker]
            self._loads.pop(worker, None)
            self._divide_limits()
            self._track_task(asyncio.create_task(worker.close()))

    def _divide_limits(self) -> None:
        """Tell each ready worker its share of the rate limits, and wake any waiting calls."""
        for index, worker in enumerate(self._loads):
            worker.set_share(index, len(self._loads))
        self._changed.set()

    def _track_task(self, task: asyncio.Task[None]) -> None:
        self._background_tasks.add(task)
        task.add_done_callback(self._background_tasks.discard)
