"""Where calls are held: one process's models, limits and calls in progress."""

import asyncio
import gc
import shlex
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from voicelab_gui.audio.vad import create_speech_detector
from voicelab_gui.call.human_takeover import HumanTakeover, TakeoverCommand
from voicelab_gui.call.party import PartyFactory
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.core.clock import Clock
from voicelab_gui.core.errors import CANCELLED_MESSAGE, InputError
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.providers.base import BatchPendingError
from voicelab_gui.providers.keys import load_env_files, load_from_keyring, require_key
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.providers.rate_limits import get_agent_provider_names
from voicelab_gui.runner.execution.admission import THROTTLED_NOTICE, AdmissionController
from voicelab_gui.runner.execution.job import Job, first_repeat_id
from voicelab_gui.runner.execution.single_call import CallExtras, run_call
from voicelab_gui.runner.planning.expand import first_repeat_plans, models_used, plan_for_repeat
from voicelab_gui.runner.updates import Notice, ProgressUpdate, TakeoverChanged, UpdateHandler
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.installation import format_install_hint, is_bundle
from voicelab_gui.util.secrets import register_secrets
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import unload_user_modules

DEFAULT_CONCURRENCY = 8


def check_agent(agent: Agent) -> None:
    """Raises InputError. It imports what a call would, which in mid-run would stall the others."""
    if not isinstance(agent, PartyFactory):
        raise InputError(f'"{agent.name}" is of type {agent.type}, which has no party() method.')
    for extra in agent.required_extras():
        try:
            import_module(extra.module)
        except ImportError as error:
            command = shlex.join([sys.executable, "-m", "pip", "install", extra.package])
            fix = format_install_hint(extra.name) if is_bundle() else f"Install it with: {command}"
            raise InputError(
                f'The agent "{agent.name}" needs Voice Lab\'s {extra.name} extra ({error}). {fix}'
            ) from error
    if isinstance(agent, RemoteAgent):
        import_module("aiohttp")
    load_from_keyring(agent.required_key_variables())
    register_secrets(agent.required_key_variables())
    for variable in agent.required_key_variables():
        require_key(f'The agent "{agent.name}"', variable)


class CallExecutor:
    name = "this process"

    def __init__(self, job: Job, watcher: UpdateHandler, clock: Clock | None = None) -> None:
        self._job, self._watcher, self._clock = job, watcher, clock or Clock()
        self._loop = asyncio.get_running_loop()
        self._firsts = {
            plan.id: plan
            for plan in first_repeat_plans(job.suite)
            if job.call_ids is None or plan.id in job.call_ids
        }
        self._pool = ModelPool(self._on_progress, job.suite.prompts, job.suite.limits)
        self._governor = AdmissionController(
            job.suite.mode, lambda: watcher(Notice(text=THROTTLED_NOTICE))
        )
        self._booths: dict[str, HumanTakeover] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped: str | None = None
        self._last_progress: ProgressUpdate | None = None
        self._calls = Path()

    async def prepare(self) -> None:
        """Raises InputError if nothing could run, and RunFaultError if a model cannot be had."""
        load_env_files(self._job.env_folders)
        unload_user_modules()
        endpoints = models_used(list(self._firsts.values()))
        await run_in_thread(lambda: list(map(check_agent, self._job.suite.all_agents)))
        await run_in_thread(partial(self._pool.check, endpoints))
        await self._until_stopped(self._load())

    async def begin(self, run: Path) -> None:
        self._calls = run / "calls"

    async def run_call(self, call_id: str) -> None:
        """Returns when it is scored or hung up. Raises RunFaultError and WriteError."""
        repeat = int(call_id.rpartition("-")[2])
        plan = plan_for_repeat(self._firsts[first_repeat_id(call_id)], self._job.seed, repeat)
        await self._until_stopped(self._call(plan))

    def set_share(self, seat: int, seats: int) -> None:
        self._pool.rate_limiter.set_worker_share(seat, seats)
        self._governor.min_concurrency = max(1, DEFAULT_CONCURRENCY // seats)

    def command(self, command: TakeoverCommand) -> None:
        if booth := self._booths.get(command.call_id):
            booth.handle_command(command)

    def stop(self, reason: str) -> None:
        if not self._stopped:
            self._stopped = reason
            for task in self._tasks:
                task.cancel(reason)

    async def close(self) -> None:
        self.stop(CANCELLED_MESSAGE)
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
        update = ProgressUpdate(text=text, fraction=fraction and round(fraction, 2))
        if update != self._last_progress and not self._stopped:
            self._last_progress = update
            self._loop.call_soon_threadsafe(self._watcher, update)

    async def _load(self) -> None:
        plans = list(self._firsts.values())
        endpoints, is_spoken = models_used(plans), self._job.suite.mode == "voice"
        voices = dict.fromkeys((plan.voice(who), who) for plan in plans for who in SPEAKERS)
        await run_in_thread(partial(self._pool.load, endpoints, voices))
        timed = endpoints if is_spoken else [plan.agent.language_model() for plan in plans]
        if any(model and not model.is_embedded for model in timed):
            from voicelab_gui.providers.warm_up import warm_up

            await warm_up()
        if is_spoken:
            await run_in_thread(create_speech_detector)
            await run_in_thread(partial(_import_now, with_window=self._job.has_window))
        # A full collection would stall the calls, and most of what is here now stays.
        gc.freeze()

    async def _call(self, plan: CallPlan) -> None:
        streams = get_agent_provider_names(plan.agent) if plan.agent.NEEDS_SOUND else ()
        folder, retries = CallFolder(self._calls / plan.id), self._job.suite.invalid_retries
        async with self._pool.rate_limiter.limit_call(streams), self._governor.admit():
            with self._extras(plan) as extras:
                await run_call(
                    plan, folder, self._pool, self._clock, self._watcher, extras, retries
                )

    @contextmanager
    def _extras(self, plan: CallPlan) -> Iterator[CallExtras]:
        job = self._job
        if job.has_window:
            self._booths[plan.id] = HumanTakeover(
                lambda state: self._watcher(TakeoverChanged(call_id=plan.id, state=state))
            )
        by_hand = job.starts_with_human and plan.scenario.caller.type != "human"
        batch = _left_for_the_batch if job.suite.batch_judging else None
        try:
            yield CallExtras(
                self._booths.get(plan.id), by_hand, job.fork_point, job.replays_agent, batch
            )
        finally:
            self._booths.pop(plan.id, None)


def _left_for_the_batch(*_: object) -> NoReturn:
    raise BatchPendingError


def _import_now(*, with_window: bool) -> None:
    """An import in mid-call would hold up the frames of every call that is going on."""
    for module in (
        "jiwer",
        "text_to_num",
        "phonenumbers",
        "numpy.fft",
        "numpy.ma",
        "websockets.asyncio.client",
        "voicelab_gui.audio.codecs",
        "voicelab_gui.callers.simulated_party",
    ):
        import_module(module)
    if with_window:
        for module in ("livekit.rtc", "voicelab_gui.audio.headset"):
            import_module(module)
