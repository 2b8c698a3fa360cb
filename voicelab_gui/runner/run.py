"""One run of a suite: get the stations ready, hand them the calls, and stop cleanly."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.call.party import ForkPoint
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import (
    CANCELLED_MESSAGE,
    InputError,
    RunFaultError,
    WriteError,
    describe_error,
)
from voicelab_gui.core.outcomes import Outcome
from voicelab_gui.providers.keys import find_env_folders, load_env_files
from voicelab_gui.runner.execution.batch_judging import BatchJudging
from voicelab_gui.runner.execution.budget import Budget
from voicelab_gui.runner.execution.call_executor import CallExecutor
from voicelab_gui.runner.execution.job import Job, first_repeat_id
from voicelab_gui.runner.execution.worker_pool import Worker, WorkerPool
from voicelab_gui.runner.ipc.worker_client import WorkerClient, start_worker_process
from voicelab_gui.runner.planning import concurrency, resume
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.runner.planning.run_info import describe_run
from voicelab_gui.runner.planning.suite_source import load_requested_suite
from voicelab_gui.runner.request import Fork, Rerun, RunRequest
from voicelab_gui.runner.updates import Notice, RunStarted, RunUpdate, UpdateHandler
from voicelab_gui.store.locks import lock_run
from voicelab_gui.store.run_folder import (
    RunFolder,
    claim_run_path,
    make_run_exists_error,
    relative_folders,
)
from voicelab_gui.util.exit_guard import ExitGuard
from voicelab_gui.util.secrets import redact, register_secrets
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread

_MOST_NOTES = 20


class Run:
    """Making one reads the suite, and raises InputError if it cannot be run."""

    def __init__(
        self, request: RunRequest, clock: Clock | None = None, *, has_window: bool = False
    ) -> None:
        self.resumed = resume.find_run_to_resume(request)
        if self.resumed:
            request = resume.restore_request(request, self.resumed)
        self.suite, self.warnings = load_requested_suite(request)
        if request.options.out and (request.options.out / "calls").exists() and not self.resumed:
            raise make_run_exists_error(request.options.out)
        self._request, self._clock, self._has_window = request, clock, has_window
        self._seed, self._env_folders = self._chosen_seed(), self._find_env_folders()
        self.plans = _asked_for(expand(self.suite, self._seed), request)
        self._batch = BatchJudging(self.suite, self.plans, self._tell)
        self._crew = WorkerPool(self._tell)
        self._watcher: UpdateHandler = lambda update: None
        self._notes = dict.fromkeys(self.resumed.info.notes if self.resumed else ())
        self._stopped: str | None = None
        self.was_cancelled = False
        self._stopping = asyncio.Event()

    async def execute(self, watcher: UpdateHandler = lambda update: None) -> RunFolder:
        """Raises InputError if nothing could run, and WriteError if results could not be kept."""
        self._watcher = watcher
        if self._has_window:  # The window sees for itself if this process ends.
            return await self._execute()
        loop = asyncio.get_running_loop()
        with ExitGuard(partial(loop.call_soon_threadsafe, self.stop)):
            return await self._execute()

    async def _execute(self) -> RunFolder:
        load_env_files(self._env_folders)
        register_secrets()
        async with AsyncExitStack() as stack:
            finished: dict[str, Outcome] = {}
            left = self.plans
            if self.resumed:
                finished, left = await run_in_thread(partial(self._take_up, self.resumed, stack))
            await self._batch.check()
            async with AsyncExitStack() as staff:
                at_once = await self._get_ready(left, staff) if left else 0
                folder = self._open(stack)
                self._watcher(
                    RunStarted(folder=folder.path, calls=len(self.plans), finished=finished)
                )
                stopped = await self._hold(left, folder, at_once)
            if not self._stopped:
                try:
                    await self._batch.judge(
                        folder, self._stopping if self._request.options.wait else None
                    )
                except RunFaultError as error:
                    self.stop(str(error))
            self._finish(folder, self._stopped or stopped)
            return folder

    def stop(self, error: str | None = None) -> None:
        """Hang up the calls in progress and start no more. Finished results are kept.

        `error` says what went wrong. Without it, the run counts as cancelled by the user.
        """
        if not self._stopped:
            self._stopped, self.was_cancelled = error or CANCELLED_MESSAGE, error is None
            self._stopping.set()
            self._crew.stop(self._stopped)

    def command(self, command: TakeoverCommand) -> None:
        """From the person at the window. One for a call that is over is dropped."""
        if not self._request.is_on_cluster:  # The microphone would be the worker's.
            self._crew.command(command)

    def _chosen_seed(self) -> int:
        if self.suite.seed is not None:
            return self.suite.seed
        if self.resumed:
            return self.resumed.info.seed
        return 0 if self._request.options.shard else random.randrange(1_000_000)

    def _find_env_folders(self) -> tuple[Path, ...]:
        """Calls that go on from a stored run get the keys that it was made with."""
        request = self._request
        stored = request.source.run if isinstance(request.source, Fork | Rerun) else None
        earlier = RunFolder.open(stored) if stored else self.resumed
        inherited = earlier.env_folders() if earlier else ()
        return (
            *request.options.env_folders,
            *inherited,
            *find_env_folders(request.config_file, request.project),
        )

    def _tell(self, update: RunUpdate) -> None:
        if isinstance(update, Notice):
            if (text := redact(update.text)) in self._notes or len(self._notes) >= _MOST_NOTES:
                return
            self._notes[text] = None
        self._watcher(update)

    def _take_up(
        self, folder: RunFolder, stack: AsyncExitStack
    ) -> tuple[dict[str, Outcome], list[CallPlan]]:
        """The outcomes that the run has, and the calls that a station must still see to."""
        resume.require_unchanged(folder, self.suite, [plan.id for plan in self.plans])
        stack.enter_context(lock_run(folder.path))
        verdicts = ((plan.id, folder.load_final_verdict(plan.id)) for plan in self.plans)
        finished = {call_id: verdict.outcome for call_id, verdict in verdicts if verdict}
        left = (plan for plan in self.plans if plan.id not in finished)
        return finished, [plan for plan in left if not self._batch.is_awaiting_scores(folder, plan)]

    async def _get_ready(self, plans: list[CallPlan], staff: AsyncExitStack) -> int:
        """Returns how many calls to hold at once."""
        request, suite = self._request, self.suite
        job, most = self._job(plans), concurrency.max_workers(suite, plans)
        for warning in concurrency.unused_limit_warnings(suite, self.plans):
            self._tell(Notice(text=warning))
        members: list[Worker]
        if request.options.cluster and request.is_on_cluster:
            from voicelab_gui.runner.dask.cluster import Cluster

            cluster = Cluster(
                request.options.cluster, request.options.workers, job, most, self._tell
            )
            staff.push_async_callback(cluster.close)
            staff.push_async_callback(self._crew.close)
            members = list(await cluster.open(self._crew, self._stopping))
            staff.push_async_callback(cluster.stop_discovery)
        else:
            staff.push_async_callback(self._crew.close)
            count = request.options.workers or (
                1 if self._clock else concurrency.default_workers(suite, plans)
            )
            members = [CallExecutor(job, self._tell, self._clock)]
            for number in range(2, min(count, most) + 1):
                child = await start_worker_process()
                members.append(WorkerClient(f"Worker {number}", child, job, self._tell))
        try:
            await self._crew.prepare(members)
        except RunFaultError as error:
            self.stop(str(error))
        return concurrency.concurrent_calls(
            suite, plans, len(members) if request.options.cluster else 1
        )

    def _job(self, plans: list[CallPlan]) -> Job:
        source = self._request.source
        fork = source if isinstance(source, Fork) else None
        record = RunFolder.open(fork.run).call_folder(fork.call_id).load_record() if fork else None
        return Job(
            self.suite,
            self._seed,
            frozenset(first_repeat_id(plan.id) for plan in plans),
            self._env_folders,
            self._has_window,
            self._request.options.starts_with_human,
            ForkPoint(record, fork.turn) if fork and record else None,
            bool(fork and not fork.agent),
        )

    def _open(self, stack: AsyncExitStack) -> RunFolder:
        if self.resumed:
            self.resumed.save(counts=None, stopped=None)
            return self.resumed
        request = self._request
        path = request.options.out or claim_run_path(request.project, self.suite.name)
        suite_folder = request.config_file.parent if request.config_file else request.project
        info = describe_run(self.suite, self.plans, self._seed, suite_folder)
        origin = resume.build_origin(request, self.suite, path)
        folders = relative_folders(self._env_folders, path)
        folder = RunFolder.create(
            path, info.model_copy(update={"origin": origin, "env_folders": folders})
        )
        stack.enter_context(lock_run(folder.path))
        return folder

    async def _hold(self, plans: list[CallPlan], folder: RunFolder, at_once: int) -> str | None:
        """Returns why some were not begun, if the budget is."""
        if self._stopped:
            return None
        await self._crew.begin(folder)
        budget = Budget(self.suite.budget_usd, folder, self._tell)
        # What a budget or a stop cuts off should be repeats, not whole scenarios.
        queue = iter(sorted(plans, key=lambda plan: plan.repeat))
        work = (self._work(queue, budget) for _ in range(at_once))
        for error in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(error, WriteError):
                with suppress(WriteError):
                    self._finish(folder, self._stopped)
                raise WriteError(f"{error} Finished calls are kept; --resume goes on from them.")
        return budget.stop_message if budget.was_reached else None

    async def _work(self, queue: Iterator[CallPlan], budget: Budget) -> None:
        try:
            for plan in queue:
                async with budget.reserve(plan.id) as is_allowed:
                    if self._stopped or not is_allowed:
                        return
                    await self._crew.run_call(plan.id)
        except Exception as error:
            self.stop(describe_error(error))
            raise

    def _finish(self, folder: RunFolder, stopped: str | None) -> None:
        may_be_open = stopped or self._notes or self.suite.batch_judging
        open_calls = (plan for plan in self.plans if not folder.load_final_verdict(plan.id))
        unfinished = sum(1 for _ in open_calls) if may_be_open else 0
        folder.finish(stopped, unfinished=unfinished, notes=list(self._notes))


def _asked_for(plans: list[CallPlan], request: RunRequest) -> list[CallPlan]:
    if isinstance(request.source, Rerun):
        earlier = RunFolder.open(request.source.run)
        ids = {
            call.id
            for call in earlier.info.calls
            if earlier.load_verdict(call.id).outcome != "pass"
        }
        if not (plans := [plan for plan in plans if plan.id in ids]):
            raise InputError("The suite no longer has any of the calls that did not pass.")
    if request.options.shard:
        part, parts = request.options.shard
        if parts > len(plans):
            raise InputError(
                f"The suite makes {format_count(len(plans), 'call')}, too few for {parts:,} shards."
            )
        return plans[part - 1 :: parts]
    return plans
