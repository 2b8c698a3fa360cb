"""Where calls are held: one process's models, limits and calls in progress."""

import asyncio
import gc
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from voicelab_gui.audio.vad import best_detector
from voicelab_gui.call.booth import Booth, Command
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import CANCELLED
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.core.threads import in_thread
from voicelab_gui.core.user_code import forget_files
from voicelab_gui.providers.base import AwaitsBatchError
from voicelab_gui.providers.keys import load_env_files
from voicelab_gui.providers.limits import names_of_agent
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.agents import check_agent
from voicelab_gui.runner.expand import first_calls, models_used, repeated
from voicelab_gui.runner.governor import HELD_BACK, Governor
from voicelab_gui.runner.job import Job, first_id
from voicelab_gui.runner.one_call import Extras, run_call
from voicelab_gui.runner.updates import BoothChanged, Notice, Watcher, Working
from voicelab_gui.store.calls import CallFolder

USUAL_CONCURRENCY = 8


class Station:
    name = "this process"

    def __init__(self, job: Job, watcher: Watcher, clock: Clock | None = None) -> None:
        self._job, self._watcher, self._clock = job, watcher, clock or Clock()
        self._loop = asyncio.get_running_loop()
        self._firsts = {
            plan.id: plan
            for plan in first_calls(job.suite)
            if job.call_ids is None or plan.id in job.call_ids
        }
        self._pool = ModelPool(self._on_progress, job.suite.prompts, job.suite.limits)
        self._governor = Governor(job.suite.mode, lambda: watcher(Notice(text=HELD_BACK)))
        self._booths: dict[str, Booth] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped: str | None = None
        self._last_progress: Working | None = None
        self._calls = Path()

    async def prepare(self) -> None:
        """Raises InputError if nothing could run, and RunFaultError if a model cannot be had."""
        load_env_files(self._job.env_folders)
        forget_files()
        endpoints = models_used(list(self._firsts.values()))
        await in_thread(lambda: list(map(check_agent, self._job.suite.all_agents)))
        await in_thread(partial(self._pool.check, endpoints))
        await self._until_stopped(self._load())

    async def begin(self, run: Path) -> None:
        self._calls = run / "calls"

    async def hold(self, call_id: str) -> None:
        """Returns when it is scored or hung up. Raises RunFaultError and WriteError."""
        repeat = int(call_id.rpartition("-")[2])
        plan = repeated(self._firsts[first_id(call_id)], self._job.seed, repeat)
        await self._until_stopped(self._call(plan))

    def share(self, seat: int, seats: int) -> None:
        self._pool.limits.share(seat, seats)
        self._governor.never_fewer = max(1, USUAL_CONCURRENCY // seats)

    def command(self, command: Command) -> None:
        if booth := self._booths.get(command.call_id):
            booth.take(command)

    def stop(self, reason: str) -> None:
        if not self._stopped:
            self._stopped = reason
            for task in self._tasks:
                task.cancel(reason)

    async def close(self) -> None:
        self.stop(CANCELLED)
        await asyncio.gather(*self._tasks, return_exceptions=True)
        gc.unfreeze()

    async def _until_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        if self._stopped:
            work.close()
            return
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    def _on_progress(self, text: str, fraction: float | None) -> None:
        update = Working(text=text, fraction=fraction and round(fraction, 2))
        if update != self._last_progress and not self._stopped:
            self._last_progress = update
            self._loop.call_soon_threadsafe(self._watcher, update)

    async def _load(self) -> None:
        plans = list(self._firsts.values())
        endpoints, is_spoken = models_used(plans), self._job.suite.mode == "voice"
        voices = dict.fromkeys((plan.voice(who), who) for plan in plans for who in SPEAKERS)
        await in_thread(partial(self._pool.load, endpoints, voices))
        timed = endpoints if is_spoken else [plan.agent.language_model() for plan in plans]
        if any(model and not model.embedded for model in timed):
            from voicelab_gui.providers.warm_up import warm_up

            await warm_up()
        if is_spoken:
            await in_thread(best_detector)
            await in_thread(partial(_import_now, with_window=self._job.has_window))
        # A full collection would stall the calls, and most of what is here now stays.
        gc.freeze()

    async def _call(self, plan: CallPlan) -> None:
        streams = names_of_agent(plan.agent) if plan.agent.NEEDS_SOUND else ()
        folder, retries = CallFolder(self._calls / plan.id), self._job.suite.invalid_retries
        async with self._pool.limits.call(streams), self._governor.admitted():
            with self._extras(plan) as extras:
                await run_call(
                    plan, folder, self._pool, self._clock, self._watcher, extras, retries
                )

    @contextmanager
    def _extras(self, plan: CallPlan) -> Iterator[Extras]:
        job = self._job
        if job.has_window:
            self._booths[plan.id] = Booth(
                lambda state: self._watcher(BoothChanged(call_id=plan.id, state=state))
            )
        by_hand = job.by_hand and plan.scenario.caller.type != "human"
        batch = _left_for_the_batch if job.suite.batch_judging else None
        try:
            yield Extras(self._booths.get(plan.id), by_hand, job.earlier, job.agent_repeats, batch)
        finally:
            self._booths.pop(plan.id, None)


def _left_for_the_batch(*_: object) -> NoReturn:
    raise AwaitsBatchError


def _import_now(*, with_window: bool) -> None:
    """An import in mid-call would hold up the frames of every call that is going on."""
    for module in (
        "jiwer",
        "text_to_num",
        "phonenumbers",
        "numpy.fft",
        "numpy.ma",
        "websockets.asyncio.client",
        "voicelab_gui.audio.telephone",
        "voicelab_gui.callers.actor",
    ):
        import_module(module)
    if with_window:
        for module in ("livekit.rtc", "voicelab_gui.audio.headset"):
            import_module(module)
