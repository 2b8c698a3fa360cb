"""One run of a suite: it prepares the workers, gives them the calls, and stops cleanly."""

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

_MAX_NOTES = 20


class Run:
    """One run of a suite, from reading the suite to storing the last verdict.

    The constructor reads the suite and plans its calls. It raises InputError if the suite cannot be
    run.
    """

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
        self._seed = self._choose_seed()
        self._env_folders = self._find_env_folders()
        self.plans = _select_plans(expand(self.suite, self._seed), request)
        self._batch_judging = BatchJudging(self.suite, self.plans, self._send_update)
        self._workers = WorkerPool(self._send_update)
        self._on_update: UpdateHandler = lambda update: None
        self._notes = dict.fromkeys(self.resumed.info.notes if self.resumed else ())
        self._stop_reason: str | None = None
        self.was_cancelled = False
        self._stopping = asyncio.Event()

    async def execute(self, on_update: UpdateHandler = lambda update: None) -> RunFolder:
        """Run and score the calls, and return the folder that holds the results.

        Raises InputError if no call could run, and WriteError if the results could not be stored.
        """
        self._on_update = on_update
        if self._has_window:  # The window notices by itself if this process exits.
            return await self._execute()
        loop = asyncio.get_running_loop()
        with ExitGuard(partial(loop.call_soon_threadsafe, self.stop)):
            return await self._execute()

    async def _execute(self) -> RunFolder:
        load_env_files(self._env_folders)
        register_secrets()
        async with AsyncExitStack() as stack:
            finished: dict[str, Outcome] = {}
            remaining = self.plans
            if self.resumed:
                finished, remaining = await run_in_thread(
                    partial(self._lock_and_find_remaining, self.resumed, stack)
                )
            await self._batch_judging.check()
            async with AsyncExitStack() as worker_stack:
                call_slots = await self._start_workers(remaining, worker_stack) if remaining else 0
                folder = self._open_folder(stack)
                self._on_update(
                    RunStarted(folder=folder.path, calls=len(self.plans), finished=finished)
                )
                budget_message = await self._run_calls(remaining, folder, call_slots)
            if not self._stop_reason:
                try:
                    await self._batch_judging.judge(
                        folder, self._stopping if self._request.options.wait else None
                    )
                except RunFaultError as error:
                    self.stop(str(error))
            self._finish(folder, self._stop_reason or budget_message)
            return folder

    def stop(self, error: str | None = None) -> None:
        """Hang up the calls in progress and start no more. Finished results are kept.

        `error` says what went wrong. Without it, the run counts as cancelled by the user.
        """
        if not self._stop_reason:
            self._stop_reason = error or CANCELLED_MESSAGE
            self.was_cancelled = error is None
            self._stopping.set()
            self._workers.stop(self._stop_reason)

    def command(self, command: TakeoverCommand) -> None:
        """Forward a command from the person who takes over as the caller to that call's worker.

        The command is dropped if the call has ended, or if the run is on a cluster.
        """
        # On a cluster, a takeover would open the microphone of the worker's machine.
        if not self._request.is_on_cluster:
            self._workers.command(command)

    def _choose_seed(self) -> int:
        if self.suite.seed is not None:
            return self.suite.seed
        if self.resumed:
            return self.resumed.info.seed
        # All shards of a run need the same seed.
        return 0 if self._request.options.shard else random.randrange(1_000_000)

    def _find_env_folders(self) -> tuple[Path, ...]:
        """Return the folders whose `.env` files supply API keys, in order of priority.

        If this run continues or repeats calls from a stored run, that run's folders are included.
        """
        request = self._request
        stored = request.source.run if isinstance(request.source, Fork | Rerun) else None
        earlier = RunFolder.open(stored) if stored else self.resumed
        inherited = earlier.env_folders() if earlier else ()
        return (
            *request.options.env_folders,
            *inherited,
            *find_env_folders(request.config_file, request.project),
        )

    def _send_update(self, update: RunUpdate) -> None:
        """Pass a progress update to the `on_update` callback.

        A `Notice`, such as the loss of a worker, is also stored with the run. A notice is neither
        passed on nor stored if it repeats an earlier one, or if the run already has too many.
        """
        if isinstance(update, Notice):
            if (text := redact(update.text)) in self._notes or len(self._notes) >= _MAX_NOTES:
                return
            self._notes[text] = None
        self._on_update(update)

    def _lock_and_find_remaining(
        self, folder: RunFolder, stack: AsyncExitStack
    ) -> tuple[dict[str, Outcome], list[CallPlan]]:
        """Lock a resumed run's folder, and return the outcomes so far and the calls left to run.

        A call that lacks only its scores from batch judging is not run again.
        """
        resume.require_unchanged(folder, self.suite, [plan.id for plan in self.plans])
        stack.enter_context(lock_run(folder.path))
        verdicts = ((plan.id, folder.load_final_verdict(plan.id)) for plan in self.plans)
        finished = {call_id: verdict.outcome for call_id, verdict in verdicts if verdict}
        remaining = [
            plan
            for plan in self.plans
            if plan.id not in finished and not self._batch_judging.is_awaiting_scores(folder, plan)
        ]
        return finished, remaining

    async def _start_workers(self, plans: list[CallPlan], worker_stack: AsyncExitStack) -> int:
        """Start and prepare the workers, and return how many calls to run at once."""
        request, suite = self._request, self.suite
        job = self._build_job(plans)
        max_workers = concurrency.max_workers(suite, plans)
        for warning in concurrency.unused_limit_warnings(suite, self.plans):
            self._send_update(Notice(text=warning))
        workers: list[Worker]
        if request.options.cluster and request.is_on_cluster:
            from voicelab_gui.runner.dask.cluster import Cluster

            cluster = Cluster(
                request.options.cluster,
                request.options.workers,
                job,
                max_workers,
                self._send_update,
            )
            worker_stack.push_async_callback(cluster.close)
            worker_stack.push_async_callback(self._workers.close)
            workers = list(await cluster.open(self._workers, self._stopping))
            worker_stack.push_async_callback(cluster.stop_discovery)
        else:
            worker_stack.push_async_callback(self._workers.close)
            count = request.options.workers or (
                1 if self._clock else concurrency.default_workers(suite, plans)
            )
            workers = [CallExecutor(job, self._send_update, self._clock)]
            for number in range(2, min(count, max_workers) + 1):
                child = await start_worker_process()
                workers.append(WorkerClient(f"Worker {number}", child, job, self._send_update))
        try:
            await self._workers.prepare(workers)
        except RunFaultError as error:
            self.stop(str(error))
        return concurrency.concurrent_calls(
            suite, plans, len(workers) if request.options.cluster else 1
        )

    def _build_job(self, plans: list[CallPlan]) -> Job:
        source = self._request.source
        fork = source if isinstance(source, Fork) else None
        record = RunFolder.open(fork.run).call_folder(fork.call_id).load_record() if fork else None
        return Job(
            suite=self.suite,
            seed=self._seed,
            call_ids=frozenset(first_repeat_id(plan.id) for plan in plans),
            env_folders=self._env_folders,
            has_window=self._has_window,
            starts_with_human=self._request.options.starts_with_human,
            fork_point=ForkPoint(record, fork.turn) if fork and record else None,
            replays_agent=bool(fork and not fork.agent),
        )

    def _open_folder(self, stack: AsyncExitStack) -> RunFolder:
        """Return the folder of the resumed run, or create and lock a new folder."""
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

    async def _run_calls(
        self, plans: list[CallPlan], folder: RunFolder, call_slots: int
    ) -> str | None:
        """Run the planned calls, at most `call_slots` at a time.

        If the cost budget ran out before all calls were made, return a message that says so.
        """
        if self._stop_reason:
            return None
        await self._workers.begin(folder)
        budget = Budget(self.suite.budget_usd, folder, self._send_update)
        # First repeats start first, so that an early stop loses repeats, not whole scenarios.
        queue = iter(sorted(plans, key=lambda plan: plan.repeat))
        work = (self._run_queued_calls(queue, budget) for _ in range(call_slots))
        for error in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(error, WriteError):
                with suppress(WriteError):
                    self._finish(folder, self._stop_reason)
                raise WriteError(
                    f"{error} Finished calls are kept. Use --resume to run the remaining calls."
                )
        return budget.stop_message if budget.was_reached else None

    async def _run_queued_calls(self, queue: Iterator[CallPlan], budget: Budget) -> None:
        """Run calls from the shared queue one after another, until the run ends."""
        try:
            for plan in queue:
                async with budget.reserve(plan.id) as is_allowed:
                    if self._stop_reason or not is_allowed:
                        return
                    await self._workers.run_call(plan.id)
        except Exception as error:
            self.stop(describe_error(error))
            raise

    def _finish(self, folder: RunFolder, stop_reason: str | None) -> None:
        """Store the run's counts, its notes and the reason why it stopped early, if it did."""
        unfinished = 0
        # Counting reads every verdict, so it is skipped when no call can be unfinished.
        if stop_reason or self._notes or self.suite.batch_judging:
            unfinished = sum(not folder.load_final_verdict(plan.id) for plan in self.plans)
        folder.finish(stop_reason, unfinished=unfinished, notes=list(self._notes))


def _select_plans(plans: list[CallPlan], request: RunRequest) -> list[CallPlan]:
    """Return the planned calls that this run should make, which is normally all of them.

    A rerun keeps only the calls that did not pass before. A run with `--shard` keeps only its part.
    """
    if isinstance(request.source, Rerun):
        earlier = RunFolder.open(request.source.run)
        ids = {
            call.id
            for call in earlier.info.calls
            if earlier.load_verdict(call.id).outcome != "pass"
        }
        if not (plans := [plan for plan in plans if plan.id in ids]):
            raise InputError(
                "There is nothing to run again. The suite no longer has any of the calls that "
                "did not pass in the earlier run."
            )
    if request.options.shard:
        part, parts = request.options.shard
        if parts > len(plans):
            raise InputError(
                f"The suite has only {format_count(len(plans), 'call')}, "
                f"so it cannot be split into {parts:,} shards."
            )
        return plans[part - 1 :: parts]
    return plans
