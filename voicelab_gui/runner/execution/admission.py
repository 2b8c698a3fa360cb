"""Starts no call while this process is falling behind, since that would bend the figures."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from voicelab_gui.core.events import CallMode

THROTTLED_NOTICE = (
    "This machine could not keep time with that many calls at once, so fewer were started. "
    "More cores or --cluster would go faster."
)
_TICK_S = 0.01
_WORTH_SAYING_S = 1


@dataclass(frozen=True)
class _Bounds:
    late_s: float
    """One tick in ten may be later than this."""
    busy: float
    """The share of its time that the loop may work. A spoken call goes on costing to its end."""
    apart_s: float
    """The least time between two starts."""
    spans: tuple[int, ...]
    """The numbers of ticks to judge by. Spoken calls have lulls, which must not let more in."""


_BOUNDS = {"voice": _Bounds(0.006, 0.65, 0.05, (25, 300)), "text": _Bounds(0.025, 1.1, 0, (25,))}


class AdmissionController:
    def __init__(self, mode: CallMode, on_holding_back: Callable[[], None]) -> None:
        self.min_concurrency = 1
        self._bounds = _BOUNDS[mode]
        self._on_holding_back = on_holding_back
        self._ticks: deque[tuple[float, float, float]] = deque(maxlen=max(self._bounds.spans))
        """When each came, how late, and the processor time used by then."""
        self._timer: asyncio.TimerHandle | None = None
        self._queue = asyncio.Lock()
        self._going_on = self._most_so_far = 0
        self._held_back_s = 0.0

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        async with self._queue:
            if self._going_on >= self.min_concurrency:
                await self._wait_for_room()
            self._going_on += 1
            self._most_so_far = max(self._most_so_far, self._going_on)
        try:
            yield
        finally:
            self._going_on -= 1
            if not self._going_on and self._timer:
                self._timer.cancel()
                self._timer = None
                self._ticks.clear()

    async def _wait_for_room(self) -> None:
        if not self._timer:
            self._tick(time.perf_counter())
        await asyncio.sleep(self._pause_s())
        while self._going_on >= self.min_concurrency and any(
            map(self._is_behind, self._bounds.spans)
        ):
            began = time.perf_counter()
            await asyncio.sleep(_TICK_S)
            self._held_back_s += time.perf_counter() - began
            if self._held_back_s > _WORTH_SAYING_S:
                self._held_back_s = float("-inf")
                self._on_holding_back()

    def _tick(self, due: float) -> None:
        now = time.perf_counter()
        self._ticks.append((now, now - due, time.thread_time()))
        self._timer = asyncio.get_running_loop().call_later(_TICK_S, self._tick, now + _TICK_S)

    def _pause_s(self) -> float:
        """A call's cost takes seconds to show, so a new high is approached ever more slowly."""
        is_new_high = self._going_on >= self._most_so_far
        fullness = self._busy_share(max(self._bounds.spans)) / self._bounds.busy
        return self._bounds.apart_s * (1 + is_new_high * 40 * min(fullness, 1) ** 2)

    def _is_behind(self, span: int) -> bool:
        late = sum(lateness > self._bounds.late_s for _, lateness, _ in list(self._ticks)[-span:])
        return late > span / 10 or self._busy_share(span) > self._bounds.busy

    def _busy_share(self, span: int) -> float:
        if (count := min(span, len(self._ticks))) < 3:
            return 0
        (first, _, used_then), (last, _, used_now) = self._ticks[-count], self._ticks[-1]
        return (used_now - used_then) / max(last - first, 0.1)
