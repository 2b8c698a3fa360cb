"""Stops new calls from starting once a run's model costs have reached the suite's budget."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from voicelab_gui.core.cost import collect_usage
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Usage
from voicelab_gui.runner.updates import Notice, UpdateHandler
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import RunFolder


class Budget:
    """Tracks what a run has spent on models, and decides whether another call may start.

    A call in progress is assumed to cost as much as the average finished call. The run's final cost
    therefore differs from the budget by at most about the cost of one call.
    """

    def __init__(self, limit_usd: float | None, run: RunFolder, on_update: UpdateHandler) -> None:
        self._limit, self._run, self._on_update = limit_usd, run, on_update
        self._spent = 0.0
        self._finished_calls = self._active_calls = 0
        self._queue = asyncio.Lock()
        self._changed = asyncio.Condition()
        self.was_reached = False
        if limit_usd:
            started_ids = [
                call.id for call in run.info.calls if run.call_folder(call.id).path.exists()
            ]
            folders = [folder for call_id in started_ids for folder in run.attempts(call_id)]
            self._spent = self._sum_cost(
                [*folders, *map(CallFolder, run.path.glob("interrupted/*"))]
            )
            self._finished_calls = len(started_ids)

    @property
    def stop_message(self) -> str:
        return (
            f"The budget of ${self._limit:,g} was reached: the run has spent ${self._spent:,.4f}. "
            "A larger budget is needed to continue."
        )

    @asynccontextmanager
    async def reserve(self, call_id: str) -> AsyncIterator[bool]:
        """Wrap one call in a `with` block that yields whether there is enough budget to start it.

        Entering the block waits for calls in progress if they might use up the rest of the budget.
        Leaving the block adds the call's cost to the total spent.
        """
        if not (limit := self._limit):
            yield True
            return
        async with self._queue, self._changed:
            await self._changed.wait_for(
                lambda: not self._active_calls or self._can_afford_another(limit)
            )
        if self._spent >= limit:
            self.was_reached = True
            yield False
            return
        already_counted = self._sum_cost(self._run.attempts(call_id)[:-1])
        if (last := self._run.call_folder(call_id)).load_complete_record():
            already_counted += self._sum_cost([last])
        self._active_calls += 1
        try:
            yield True
        finally:
            self._active_calls -= 1
            self._finished_calls += 1
            self._spent += self._sum_cost(self._run.attempts(call_id)) - already_counted
            async with self._changed:
                self._changed.notify_all()

    def _can_afford_another(self, limit: float) -> bool:
        return (
            bool(self._finished_calls)
            and self._spent * (1 + self._active_calls / self._finished_calls) < limit
        )

    def _sum_cost(self, folders: Iterable[CallFolder]) -> float:
        usage: list[Usage] = []
        for folder in folders:
            with suppress(InputError):
                usage += collect_usage(folder.load_record(), folder.load_verdict())
        for model in {request.model for request in usage if request.cost_usd is None}:
            self._on_update(
                Notice(text=f"{model} has no known price, so the budget does not include it.")
            )
        return sum(request.cost_usd or 0 for request in usage)
