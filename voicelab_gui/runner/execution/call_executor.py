"""Runs calls in the current process, with that process's models and rate limits."""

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
    """Raise InputError if an agent cannot be called, for example because a key is missing.

    This also imports the modules that the agent needs, because an import during the run would stall
    other calls.
    """
    if not isinstance(agent, PartyFactory):
        raise InputError(f'"{agent.name}" is of type {agent.type}, which has no party() method.')
    for extra in agent.required_extras():
        try:
            import_module(extra.module)
        except ImportError as error:
            command = shlex.join([sys.executable, "-m", "pip", "install", extra.package])
            fix = format_install_hint(extra.name) if is_bundle() else f"Install it with: {command}"
            raise InputError(
                f'The agent "{agent.name}" needs Voice Lab\'s {extra.name} extra, an optional '
                f"package that could not be imported ({error}). {fix}"
            ) from error
    if isinstance(agent, RemoteAgent):
        import_module("aiohttp")
    load_from_keyring(agent.required_key_variables())
    register_secrets(agent.required_key_variables())
    for variable in agent.required_key_variables():
        require_key(f'The agent "{agent.name}"', variable)


class CallExecutor:
    """A worker that runs calls in this process. Other processes control it with WorkerClient."""

    name = "this process"

    def __init__(self, job: Job, on_update: UpdateHandler, clock: Clock | None = None) -> None:
        self._job, self._on_update, self._clock = job, on_update, clock or Clock()
        self._loop = asyncio.get_running_loop()
        self._first_repeats = {
            plan.id: plan
            for plan in first_repeat_plans(job.suite)
            if job.call_ids is None or plan.id in job.call_ids
        }
        self._pool = ModelPool(self._on_progress, job.suite.prompts, job.suite.limits)
        self._admission = AdmissionController(
            job.suite.mode, lambda: on_update(Notice(text=THROTTLED_NOTICE))
        )
        self._takeovers: dict[str, HumanTakeover] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stop_reason: str | None = None
        self._last_progress: ProgressUpdate | None = None
        self._calls_folder = Path()

    async def prepare(self) -> None:
        """Check that the run's agents and API keys are usable, and load its AI models.

        Raises InputError if no call could run, and RunFaultError if a model cannot be loaded.
        """
        load_env_files(self._job.env_folders)
        unload_user_modules()
        endpoints = models_used(list(self._first_repeats.values()))
        await run_in_thread(lambda: list(map(check_agent, self._job.suite.all_agents)))
        await run_in_thread(partial(self._pool.check, endpoints))
        await self._run_until_stopped(self._load_models())

    async def begin(self, run: Path) -> None:
        """Set the run folder in which calls are stored."""
        self._calls_folder = run / "calls"

    async def run_call(self, call_id: str) -> None:
        """Run one call, and return when it has been scored or the run has been stopped.

        Raises RunFaultError if the run cannot continue, and WriteError if the call cannot be
        stored.
        """
        repeat = int(call_id.rpartition("-")[2])
        plan = plan_for_repeat(
            self._first_repeats[first_repeat_id(call_id)], self._job.seed, repeat
        )
        await self._run_until_stopped(self._admit_and_run(plan))

    def set_share(self, index: int, count: int) -> None:
        """Limit this worker to its share of the API rate limits that `count` workers divide.

        `index` is this worker's position among those workers.
        """
        self._pool.rate_limiter.set_worker_share(index, count)
        self._admission.min_concurrency = max(1, DEFAULT_CONCURRENCY // count)

    def command(self, command: TakeoverCommand) -> None:
        if takeover := self._takeovers.get(command.call_id):
            takeover.handle_command(command)

    def stop(self, reason: str) -> None:
        if not self._stop_reason:
            self._stop_reason = reason
            for task in self._tasks:
                task.cancel(reason)

    async def close(self) -> None:
        self.stop(CANCELLED_MESSAGE)
        await asyncio.gather(*self._tasks, return_exceptions=True)
        gc.unfreeze()

    async def _run_until_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        """Run a coroutine as a task that `stop` can cancel. Cancellation is not an error."""
        if self._stop_reason:
            work.close()
            return
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    def _on_progress(self, text: str, fraction: float | None) -> None:
        update = ProgressUpdate(text=text, fraction=fraction and round(fraction, 2))
        if update != self._last_progress and not self._stop_reason:
            self._last_progress = update
            self._loop.call_soon_threadsafe(self._on_update, update)

    async def _load_models(self) -> None:
        plans = list(self._first_repeats.values())
        endpoints = models_used(plans)
        is_voice = self._job.suite.mode == "voice"
        voices = dict.fromkeys(
            (plan.voice(speaker), speaker) for plan in plans for speaker in SPEAKERS
        )
        await run_in_thread(partial(self._pool.load, endpoints, voices))
        timed = endpoints if is_voice else [plan.agent.language_model() for plan in plans]
        if any(model and not model.is_embedded for model in timed):
            from voicelab_gui.providers.warm_up import warm_up

            await warm_up()
        if is_voice:
            await run_in_thread(create_speech_detector)
            await run_in_thread(partial(_preload_voice_modules, with_window=self._job.has_window))
        # A full garbage collection would stall the calls, and most objects so far are long-lived.
        gc.freeze()

    async def _admit_and_run(self, plan: CallPlan) -> None:
        providers = get_agent_provider_names(plan.agent) if plan.agent.NEEDS_SOUND else ()
        folder = CallFolder(self._calls_folder / plan.id)
        retries = self._job.suite.invalid_retries
        async with self._pool.rate_limiter.limit_call(providers), self._admission.admit():
            with self._create_extras(plan) as extras:
                await run_call(
                    plan, folder, self._pool, self._clock, self._on_update, extras, retries
                )

    @contextmanager
    def _create_extras(self, plan: CallPlan) -> Iterator[CallExtras]:
        job = self._job
        if job.has_window:
            self._takeovers[plan.id] = HumanTakeover(
                lambda state: self._on_update(TakeoverChanged(call_id=plan.id, state=state))
            )
        starts_with_human = job.starts_with_human and plan.scenario.caller.type != "human"
        batch = _defer_to_batch if job.suite.batch_judging else None
        try:
            yield CallExtras(
                self._takeovers.get(plan.id),
                starts_with_human,
                job.fork_point,
                job.replays_agent,
                batch,
            )
        finally:
            self._takeovers.pop(plan.id, None)


def _defer_to_batch(*_: object) -> NoReturn:
    """Raise BatchPendingError instead of asking the judge, so the request is batched later."""
    raise BatchPendingError


def _preload_voice_modules(*, with_window: bool) -> None:
    """Import the modules that voice calls use, before any call starts.

    An import during a call would delay the audio of every call in progress.
    """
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
