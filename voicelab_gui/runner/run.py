"""One run of a suite: check, load the models, hold the calls side by side, and stop cleanly."""

import asyncio
import gc
import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from voicelab_gui.audio.vad import best_detector
from voicelab_gui.call.booth import Booth, Command
from voicelab_gui.call.party import Earlier
from voicelab_gui.config.models import Endpoint
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import CANCELLED, InputError, RunFaultError, WriteError, describe
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.core.threads import in_thread
from voicelab_gui.core.user_code import forget_files
from voicelab_gui.providers.keys import load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.agents import check_agent
from voicelab_gui.runner.expand import expand, models_used
from voicelab_gui.runner.one_call import Extras, run_call
from voicelab_gui.runner.provenance import describe_run
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.source import suite_for
from voicelab_gui.runner.updates import BoothChanged, RunStarted, Watcher, Working
from voicelab_gui.store.runs import RunFolder, already_a_run, new_run_path

USUAL_CONCURRENCY = 8


class Run:
    """Making one reads the suite, and raises InputError if it cannot be run."""

    def __init__(
        self, request: RunRequest, clock: Clock | None = None, *, has_window: bool = False
    ) -> None:
        self._booths: dict[str, Booth] | None = {} if has_window else None
        fork = request.fork
        self._earlier = (
            Earlier(RunFolder.open(fork.run).call(fork.call_id).record(), fork.turn)
            if fork
            else None
        )
        self.suite, self.warnings = suite_for(request)
        if request.out and (request.out / "calls").exists():
            raise already_a_run(request.out)
        self._request = request
        self._clock = clock or Clock()
        self._seed = random.randrange(1_000_000) if self.suite.seed is None else self.suite.seed
        self.plans = expand(self.suite, self._seed)
        if request.again:
            self.plans = _unpassed(self.plans, RunFolder.open(request.again))
        self._tasks: list[asyncio.Task[None]] = []
        self._stopped: str | None = None

    async def execute(self, watcher: Watcher = lambda update: None) -> RunFolder:
        """Raises InputError if nothing could run, and WriteError if results could not be kept."""
        request, loop = self._request, asyncio.get_running_loop()
        beside = request.suite.resolve().parent
        home = beside.parent if beside.name == "suites" else beside
        load_env_files([beside, home, request.project])
        forget_files()
        last_progress = None

        def on_progress(text: str, fraction: float | None) -> None:
            nonlocal last_progress
            update = Working(text=text, fraction=fraction and round(fraction, 2))
            if update != last_progress and not self._stopped:
                last_progress = update
                loop.call_soon_threadsafe(watcher, update)

        pool, endpoints = ModelPool(on_progress, self.suite.prompts), models_used(self.plans)
        await in_thread(lambda: list(map(check_agent, self.suite.all_agents)))
        await in_thread(partial(pool.check, endpoints))
        self._tasks = [asyncio.create_task(self._load(pool, endpoints))]
        await self._wait()

        info = describe_run(self.suite, self.plans, self._seed, request.suite.parent)
        folder = RunFolder.create(request.out or new_run_path(request.project, info.name), info)
        watcher(RunStarted(folder=folder.path, calls=len(self.plans)))
        # Embedded models use every core for one request; more calls at once would bend timings.
        usual = 1 if any(endpoint.embedded for endpoint in endpoints) else USUAL_CONCURRENCY
        queue = iter(self.plans)
        self._tasks = [
            asyncio.create_task(self._work(queue, folder, pool, watcher))
            for _ in range(min(self.suite.concurrency or usual, len(self.plans)))
        ]
        await self._wait()
        gc.unfreeze()
        folder.finish(self._stopped)
        return folder

    def stop(self, reason: str = CANCELLED) -> None:
        """Hang up the calls in progress and start no more. Finished results are kept."""
        if not self._stopped:
            self._stopped = reason
            for task in self._tasks:
                task.cancel(reason)

    def command(self, command: Command) -> None:
        """From the person at the window. One for a call that is over is dropped."""
        if booth := (self._booths or {}).get(command.call_id):
            booth.take(command)

    @contextmanager
    def _extras(self, plan: CallPlan, watcher: Watcher) -> Iterator[Extras]:
        request, booth, booths = self._request, None, self._booths
        if booths is not None:
            booth = booths[plan.id] = Booth(
                lambda state: watcher(BoothChanged(call_id=plan.id, state=state))
            )
        by_hand = request.by_hand and plan.scenario.caller.type != "human"
        try:
            yield Extras(
                booth, by_hand, self._earlier, bool(request.fork and not request.fork.agent)
            )
        finally:
            (booths or {}).pop(plan.id, None)

    async def _wait(self) -> None:
        if self._stopped:
            for task in self._tasks:
                task.cancel()
        for result in await asyncio.gather(*self._tasks, return_exceptions=True):
            if isinstance(result, Exception):
                raise result

    async def _load(self, pool: ModelPool, endpoints: list[Endpoint]) -> None:
        voices = dict.fromkeys((plan.voice(who), who) for plan in self.plans for who in SPEAKERS)
        try:
            await in_thread(partial(pool.load, endpoints, voices))
            is_spoken = self.suite.mode == "voice"
            agents = {plan.agent.name: plan.agent for plan in self.plans}.values()
            timed = endpoints if is_spoken else [agent.language_model() for agent in agents]
            if any(model and not model.embedded for model in timed):
                from voicelab_gui.providers.warm_up import warm_up

                await warm_up()
            if is_spoken:
                await in_thread(best_detector)
                await in_thread(partial(_import_now, with_window=self._booths is not None))
                # A full collection would stall the frames, and most of what is here now stays.
                gc.freeze()
        except RunFaultError as error:
            self.stop(str(error))

    async def _work(
        self, queue: Iterator[CallPlan], folder: RunFolder, pool: ModelPool, watcher: Watcher
    ) -> None:
        try:
            for plan in queue:
                if self._stopped:
                    return
                with self._extras(plan, watcher) as extras:
                    await run_call(
                        plan,
                        folder.call(plan.id),
                        pool,
                        self._clock,
                        watcher,
                        extras,
                        self.suite.invalid_retries,
                    )
        except Exception as error:
            self.stop(describe(error))
            if isinstance(error, WriteError):
                raise


def _unpassed(plans: list[CallPlan], earlier: RunFolder) -> list[CallPlan]:
    wanted = {call.id for call in earlier.info.calls if earlier.verdict(call.id).outcome != "pass"}
    if not (kept := [plan for plan in plans if plan.id in wanted]):
        raise InputError("The suite no longer has any of the calls that did not pass.")
    return kept


def _import_now(*, with_window: bool) -> None:
    """An import in mid-call would hold up the frames of every call that is going on."""
    for module in (
        "jiwer",
        "text_to_num",
        "numpy.fft",
        "numpy.ma",
        "websockets.asyncio.client",
        "voicelab_gui.audio.telephone",
    ):
        import_module(module)
    if with_window:
        for module in ("livekit.rtc", "voicelab_gui.audio.headset"):
            import_module(module)
