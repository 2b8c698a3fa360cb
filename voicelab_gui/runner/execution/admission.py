"""Delays new calls while this process is overloaded, because overload distorts call timings."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from voicelab_gui.core.events import CallMode

THROTTLED_NOTICE = (
    "This machine fell behind, so fewer calls were run at once to keep timing accurate. "
    "For a faster run, use a machine with more cores, or --cluster."
)
_TICK_S = 0.01
_NOTICE_AFTER_S = 1


@dataclass(frozen=True)
class _LoadLimits:
    """The limits on the event loop's load, beyond which no new call starts."""

    max_lag_s: float
    """At most one timer tick in ten may fire later than this."""
    max_busy_share: float
    """The share of time that the loop may be busy. A voice call adds load until it ends."""
    min_start_gap_s: float
    """The minimum time between the starts of two calls."""
    window_sizes: tuple[int, ...]
    """The numbers of recent ticks over which the load is measured.

    Voice calls also need a long window, so that a quiet moment does not admit more calls.
    """


_LOAD_LIMITS = {
    "voice": _LoadLimits(0.006, 0.65, 0.05, (25, 300)),
    "text": _LoadLimits(0.025, 1.1, 0, (25,)),
}


class AdmissionController:
    """Lets a new call start only while this process's event loop is keeping up.

    A call always starts at once if fewer than `min_concurrency` calls are active. `on_throttled` is
    invoked once, when the delays have become long enough that the user should be told.
    """

    def __init__(self, mode: CallMode, on_throttled: Callable[[], None]) -> None:
        self.min_concurrency = 1
        self._limits = _LOAD_LIMITS[mode]
        self._on_throttled = on_throttled
        self._ticks: deque[tuple[float, float, float]] = deque(
            maxlen=max(self._limits.window_sizes)
        )
        """The time, the lag and the processor time so far, for each recent timer tick."""
        self._timer: asyncio.TimerHandle | None = None
        self._queue = asyncio.Lock()
        self._active_calls = self._peak_calls = 0
        self._throttled_s = 0.0

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """Wait until another call may start, and count it as active inside the `with` block."""
        async with self._queue:
            if self._active_calls >= self.min_concurrency:
                await self._wait_for_capacity()
            self._active_calls += 1
            self._peak_calls = max(self._peak_calls, self._active_calls)
        try:
            yield
        finally:
            self._active_calls -= 1
            if not self._active_calls and self._timer:
                self._timer.cancel()
                self._timer = None
                self._ticks.clear()

    async def _wait_for_capacity(self) -> None:
        if not self._timer:
            self._tick(time.perf_counter())
        await asyncio.sleep(self._compute_start_gap_s())
        while self._active_calls >= self.min_concurrency and any(
            map(self._is_behind, self._limits.window_sizes)
        ):
            began = time.perf_counter()
            await asyncio.sleep(_TICK_S)
            self._throttled_s += time.perf_counter() - began
            if self._throttled_s > _NOTICE_AFTER_S:
                self._throttled_s = float("-inf")
                self._on_throttled()

    def _tick(self, due: float) -> None:
        now = time.perf_counter()
        self._ticks.append((now, now - due, time.thread_time()))
        self._timer = asyncio.get_running_loop().call_later(_TICK_S, self._tick, now + _TICK_S)

    def _compute_start_gap_s(self) -> float:
        """Return how many seconds to wait before the next call starts, to avoid overload.

        The load that a new call adds takes seconds to show up in measurements. So before the number
        of simultaneous calls reaches a new peak, the wait is longer the busier the event loop is.
        """
        if self._active_calls < self._peak_calls:
            return self._limits.min_start_gap_s
        load = self._busy_share(max(self._limits.window_sizes)) / self._limits.max_busy_share
        return self._limits.min_start_gap_s * (1 + 40 * min(load, 1) ** 2)

    def _is_behind(self, window_size: int) -> bool:
        late_ticks = sum(
            lag > self._limits.max_lag_s for _, lag, _ in list(self._ticks)[-window_size:]
        )
        return (
            late_ticks > window_size / 10
            or self._busy_share(window_size) > self._limits.max_busy_share
        )

    def _busy_share(self, window_size: int) -> float:
        if (count := min(window_size, len(self._ticks))) < 3:
            return 0
        (first, _, first_cpu_s), (last, _, last_cpu_s) = self._ticks[-count], self._ticks[-1]
        return (last_cpu_s - first_cpu_s) / max(last - first, 0.1)
