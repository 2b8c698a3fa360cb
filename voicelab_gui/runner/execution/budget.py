"""Stops new calls once the models have cost what the suite allows."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Usage
from voicelab_gui.core.outcomes import collect_usage
from voicelab_gui.runner.updates import Notice, UpdateHandler
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import RunFolder


class Budget:
    """Calls in progress count at the mean so far, so the end comes within about one call of it."""

    def __init__(self, limit_usd: float | None, run: RunFolder, watcher: UpdateHandler) -> None:
        self._limit, self._run, self._watcher = limit_usd, run, watcher
        self._spent = 0.0
        self._done = self._going_on = 0
        self._queue, self._changed = asyncio.Lock(), asyncio.Condition()
        self.was_reached = False
        if limit_usd:
            held = [call.id for call in run.info.calls if run.call_folder(call.id).path.exists()]
            folders = [each for call_id in held for each in run.attempts(call_id)]
            self._spent = self._cost([*folders, *map(CallFolder, run.path.glob("interrupted/*"))])
            self._done = len(held)

    @property
    def stop_message(self) -> str:
        return (
            f"The budget of ${self._limit:,g} was reached: ${self._spent:,.4f} is spent. "
            "To go on, resume with a larger --budget."
        )

    @asynccontextmanager
    async def reserve(self, call_id: str) -> AsyncIterator[bool]:
        if not (limit := self._limit):
            yield True
            return
        async with self._queue, self._changed:
            await self._changed.wait_for(lambda: not self._going_on or self._has_room(limit))
        if self._spent >= limit:
            self.was_reached = True
            yield False
            return
        before = self._cost(self._run.attempts(call_id)[:-1])
        if (last := self._run.call_folder(call_id)).load_complete_record():
            before += self._cost([last])
        self._going_on += 1
        try:
            yield True
        finally:
            self._going_on, self._done = self._going_on - 1, self._done + 1
            self._spent += self._cost(self._run.attempts(call_id)) - before
            async with self._changed:
                self._changed.notify_all()

    def _has_room(self, limit: float) -> bool:
        return bool(self._done) and self._spent * (1 + self._going_on / self._done) < limit

    def _cost(self, folders: Iterable[CallFolder]) -> float:
        usage: list[Usage] = []
        for folder in folders:
            with suppress(InputError):
                usage += collect_usage(folder.load_record(), folder.load_verdict())
        for model in {each.model for each in usage if each.cost_usd is None}:
            self._watcher(Notice(text=f"{model} has no known price, so the budget leaves it out."))
        return sum(each.cost_usd or 0 for each in usage)
