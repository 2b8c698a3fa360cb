"""The stations of one run. Each call goes to the least busy, and to another if that one is lost."""

import asyncio
from collections.abc import Iterable

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.core.errors import InputError, RunFaultError, VoiceLabError, describe_error
from voicelab_gui.runner.execution.call_executor import CallExecutor
from voicelab_gui.runner.ipc.worker_client import WorkerClient, WorkerLostError
from voicelab_gui.runner.updates import CallScored, Notice, UpdateHandler
from voicelab_gui.store.run_folder import RunFolder

Worker = CallExecutor | WorkerClient

MAX_WAIT_FOR_WORKERS_S = 60
_MOST_WORKERS_FOR_A_CALL = 3


class WorkerPool:
    def __init__(self, watcher: UpdateHandler) -> None:
        self._watcher = watcher
        self.workers: list[Worker] = []
        """With those that are still getting ready."""
        self.rejected: set[str] = set()
        """The names of those that could not."""
        self._loads: dict[Worker, int] = {}
        self._changed = asyncio.Event()
        self._chores: set[asyncio.Task[None]] = set()
        self._stopped: str | None = None
        self._run: RunFolder | None = None

    async def prepare(self, members: Iterable[Worker]) -> None:
        """Raises the first one's error if none can hold calls."""
        self.workers = list(members)
        if self._stopped:
            return
        first = list(self.workers)
        errors = await asyncio.gather(*(each.prepare() for each in first), return_exceptions=True)
        if all(errors) and not self._stopped:
            error = errors[0]
            assert error
            if isinstance(first[0], WorkerClient) and isinstance(error, VoiceLabError):
                kind = InputError if isinstance(error, InputError) else RunFaultError
                raise kind(f"{first[0].name}: {error}")
            raise error
        for member, error in zip(first, errors, strict=True):
            if error:
                self._turn_away(member, error)

    async def begin(self, run: RunFolder) -> None:
        self._run = run
        await asyncio.gather(*(self._seat(member, is_prepared=True) for member in self.workers))

    @property
    def accepts_workers(self) -> bool:
        return bool(self._run) and not self._stopped

    def add(self, member: Worker) -> None:
        self.workers.append(member)
        self._chore(asyncio.create_task(self._seat(member, is_prepared=False)))

    async def run_call(self, call_id: str) -> None:
        """Raises RunFaultError and WriteError."""
        assert self._run
        for _ in range(_MOST_WORKERS_FOR_A_CALL):
            if not (member := await self._least_busy()):
                return
            self._run.set_aside_if_interrupted(call_id)
            self._loads[member] += 1
            try:
                await member.run_call(call_id)
                return
            except WorkerLostError as error:
                if member in self.workers and not self._stopped:
                    self._watcher(Notice(text=f"{error} Its calls were made again elsewhere."))
                self._drop(member)
            finally:
                if member in self._loads:
                    self._loads[member] -= 1
        text = f"{_MOST_WORKERS_FOR_A_CALL} workers were lost under one call, so it was given up."
        self._watcher(Notice(text=text))
        self._watcher(CallScored(call_id=call_id, verdict=self._run.load_verdict(call_id)))

    def command(self, command: TakeoverCommand) -> None:
        for member in self._loads:
            member.command(command)

    def stop(self, reason: str) -> None:
        self._stopped = reason
        self._changed.set()
        for member in self.workers:
            member.stop(reason)

    async def close(self) -> None:
        self._stopped = self._stopped or "over"
        await asyncio.gather(*(member.close() for member in self.workers))
        await asyncio.gather(*self._chores, return_exceptions=True)

    async def _seat(self, member: Worker, *, is_prepared: bool) -> None:
        assert self._run
        try:
            if not is_prepared:
                await member.prepare()
            await member.begin(self._run.path)
        except VoiceLabError as error:
            self._turn_away(member, error)
        else:
            self._loads[member] = 0
            self._share_out()

    async def _least_busy(self) -> Worker | None:
        try:
            async with asyncio.timeout(MAX_WAIT_FOR_WORKERS_S):
                while not self._loads and not self._stopped:
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            raise RunFaultError(
                f"No worker was left, and none came within {MAX_WAIT_FOR_WORKERS_S} s."
            ) from None
        return None if self._stopped else min(self._loads, key=self._loads.__getitem__)

    def _turn_away(self, member: Worker, error: BaseException) -> None:
        self.rejected.add(member.name)
        if not self._stopped:
            self._watcher(Notice(text=f"{member.name} took no calls: {describe_error(error)}"))
        self._drop(member)

    def _drop(self, member: Worker) -> None:
        if member in self.workers:
            self.workers = [each for each in self.workers if each is not member]
            self._loads.pop(member, None)
            self._share_out()
            self._chore(asyncio.create_task(member.close()))

    def _share_out(self) -> None:
        for seat, member in enumerate(self._loads):
            member.set_share(seat, len(self._loads))
        self._changed.set()

    def _chore(self, task: asyncio.Task[None]) -> None:
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
