"""One run of a suite: get the stations ready, hand them the calls, and stop cleanly."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from voicelab_gui.call.booth import Command
from voicelab_gui.call.party import Earlier
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import CANCELLED, InputError, RunFaultError, WriteError, describe
from voicelab_gui.core.exit_guard import ExitGuard
from voicelab_gui.core.outcomes import Outcome
from voicelab_gui.core.problems import counted
from voicelab_gui.core.secrets import learn_secrets, scrub
from voicelab_gui.core.threads import in_thread
from voicelab_gui.providers.keys import env_folders, load_env_files
from voicelab_gui.runner import resuming, staffing
from voicelab_gui.runner.batch import BatchJudging
from voicelab_gui.runner.budget import Budget
from voicelab_gui.runner.crew import Crew, Member
from voicelab_gui.runner.expand import expand
from voicelab_gui.runner.job import Job, first_id
from voicelab_gui.runner.pipe import WORKER_MODULE, Child
from voicelab_gui.runner.provenance import describe_run
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.source import suite_for
from voicelab_gui.runner.station import Station
from voicelab_gui.runner.updates import Notice, RunStarted, Update, Watcher
from voicelab_gui.runner.worker import Worker
from voicelab_gui.store.locks import running
from voicelab_gui.store.runs import RunFolder, already_a_run, claim_run_path, relative_folders

_MOST_NOTES = 20


class Run:
    """Making one reads the suite, and raises InputError if it cannot be run."""

    def __init__(
        self, request: RunRequest, clock: Clock | None = None, *, has_window: bool = False
    ) -> None:
        self.resumed = resuming.run_to_resume(request) if request.resume else None
        if self.resumed:
            request = resuming.as_before(request, self.resumed)
        self.suite, self.warnings = suite_for(request)
        if request.out and (request.out / "calls").exists() and not self.resumed:
            raise already_a_run(request.out)
        self._request, self._clock, self._has_window = request, clock, has_window
        self._seed, self._env_folders = self._chosen_seed(), self._find_env_folders()
        self.plans = _asked_for(expand(self.suite, self._seed), request)
        self._batch = BatchJudging(self.suite, self.plans, self._tell)
        self._crew = Crew(self._tell)
        self._watcher: Watcher = lambda update: None
        self._notes = dict.fromkeys(self.resumed.info.notes if self.resumed else ())
        self._stopped: str | None = None
        self._stopping = asyncio.Event()

    async def execute(self, watcher: Watcher = lambda update: None) -> RunFolder:
        """Raises InputError if nothing could run, and WriteError if results could not be kept."""
        self._watcher = watcher
        if self._has_window:  # The window sees for itself if this process ends.
            return await self._execute()
        loop = asyncio.get_running_loop()
        with ExitGuard(partial(loop.call_soon_threadsafe, self.stop)):
            return await self._execute()

    async def _execute(self) -> RunFolder:
        load_env_files(self._env_folders)
        learn_secrets()
        async with AsyncExitStack() as stack:
            finished: dict[str, Outcome] = {}
            left = self.plans
            if self.resumed:
                finished, left = await in_thread(partial(self._take_up, self.resumed, stack))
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
                    await self._batch.judge(folder, self._stopping if self._request.wait else None)
                except RunFaultError as error:
                    self.stop(str(error))
            self._finish(folder, self._stopped or stopped)
            return folder

    def stop(self, reason: str = CANCELLED) -> None:
        """Hang up the calls in progress and start no more. Finished results are kept."""
        if not self._stopped:
            self._stopped = reason
            self._stopping.set()
            self._crew.stop(reason)

    def command(self, command: Command) -> None:
        """From the person at the window. One for a call that is over is dropped."""
        if not self._request.is_on_cluster:  # The microphone would be the worker's.
            self._crew.command(command)

    def _chosen_seed(self) -> int:
        if self.suite.seed is not None:
            return self.suite.seed
        if self.resumed:
            return self.resumed.info.seed
        return 0 if self._request.shard else random.randrange(1_000_000)

    def _find_env_folders(self) -> tuple[Path, ...]:
        """Calls that go on from a stored run get the keys that it was made with."""
        request = self._request
        stored = request.fork.run if request.fork else request.again
        earlier = RunFolder.open(stored) if stored else self.resumed
        inherited = earlier.env_folders() if earlier else ()
        return (*request.env_folders, *inherited, *env_folders(request.suite, request.project))

    def _tell(self, update: Update) -> None:
        if isinstance(update, Notice):
            if (text := scrub(update.text)) in self._notes or len(self._notes) >= _MOST_NOTES:
                return
            self._notes[text] = None
        self._watcher(update)

    def _take_up(
        self, folder: RunFolder, stack: AsyncExitStack
    ) -> tuple[dict[str, Outcome], list[CallPlan]]:
        """The outcomes that the run has, and the calls that a station must still see to."""
        resuming.require_same(folder, self.suite, [plan.id for plan in self.plans])
        stack.enter_context(running(folder.path))
        verdicts = ((plan.id, folder.final_verdict(plan.id)) for plan in self.plans)
        finished = {call_id: verdict.outcome for call_id, verdict in verdicts if verdict}
        left = (plan for plan in self.plans if plan.id not in finished)
        return finished, [plan for plan in left if not self._batch.sees_to(folder, plan)]

    async def _get_ready(self, plans: list[CallPlan], staff: AsyncExitStack) -> int:
        """Returns how many calls to hold at once."""
        request, suite = self._request, self.suite
        job, most = self._job(plans), staffing.most_workers(suite, plans)
        for warning in staffing.idle_limits(suite, self.plans):
            self._tell(Notice(text=warning))
        members: list[Member]
        if request.cluster and request.is_on_cluster:
            from voicelab_gui.runner.cluster import Cluster

            cluster = Cluster(request.cluster, request.workers, job, most, self._tell)
            staff.push_async_callback(cluster.close)
            staff.push_async_callback(self._crew.close)
            members = list(await cluster.open(self._crew, self._stopping))
            staff.push_async_callback(cluster.stop_recruiting)
        else:
            staff.push_async_callback(self._crew.close)
            count = request.workers or (1 if self._clock else staffing.usual_workers(suite, plans))
            members = [Station(job, self._tell, self._clock)]
            for number in range(2, min(count, most) + 1):
                child = await Child.start(WORKER_MODULE)
                members.append(Worker(f"Worker {number}", child, job, self._tell))
        try:
            await self._crew.prepare(members)
        except RunFaultError as error:
            self.stop(str(error))
        return staffing.calls_at_once(suite, plans, len(members) if request.cluster else 1)

    def _job(self, plans: list[CallPlan]) -> Job:
        fork = self._request.fork
        record = RunFolder.open(fork.run).call(fork.call_id).record() if fork else None
        return Job(
            self.suite,
            self._seed,
            frozenset(first_id(plan.id) for plan in plans),
            self._env_folders,
            self._has_window,
            self._request.by_hand,
            Earlier(record, fork.turn) if fork and record else None,
            bool(fork and not fork.agent),
        )

    def _open(self, stack: AsyncExitStack) -> RunFolder:
        if self.resumed:
            self.resumed.save(counts=None, stopped=None)
            return self.resumed
        request = self._request
        path = request.out or claim_run_path(request.project, self.suite.name)
        info = describe_run(self.suite, self.plans, self._seed, request.suite.parent)
        origin = resuming.origin_of(request, self.suite, path)
        folders = relative_folders(self._env_folders, path)
        folder = RunFolder.create(
            path, info.model_copy(update={"origin": origin, "env_folders": folders})
        )
        stack.enter_context(running(folder.path))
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
        return budget.in_words if budget.was_reached else None

    async def _work(self, queue: Iterator[CallPlan], budget: Budget) -> None:
        try:
            for plan in queue:
                async with budget.allowing(plan.id) as is_allowed:
                    if self._stopped or not is_allowed:
                        return
                    await self._crew.hold(plan.id)
        except Exception as error:
            self.stop(describe(error))
            raise

    def _finish(self, folder: RunFolder, stopped: str | None) -> None:
        may_be_open = stopped or self._notes or self.suite.batch_judging
        open_calls = (plan for plan in self.plans if not folder.final_verdict(plan.id))
        unfinished = sum(1 for _ in open_calls) if may_be_open else 0
        folder.finish(stopped, unfinished=unfinished, notes=list(self._notes))


def _asked_for(plans: list[CallPlan], request: RunRequest) -> list[CallPlan]:
    if request.again:
        earlier = RunFolder.open(request.again)
        ids = {call.id for call in earlier.info.calls if earlier.verdict(call.id).outcome != "pass"}
        if not (plans := [plan for plan in plans if plan.id in ids]):
            raise InputError("The suite no longer has any of the calls that did not pass.")
    if request.shard:
        part, parts = request.shard
        if parts > len(plans):
            raise InputError(
                f"The suite makes {counted(len(plans), 'call')}, too few for {parts:,} shards."
            )
        return plans[part - 1 :: parts]
    return plans
