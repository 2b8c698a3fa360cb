"""The clock that times a call."""

import asyncio
import time


class Clock:
    """A source of time that follows the real clock. Tests substitute a faster subclass."""

    def now(self) -> float:
        """Return the seconds since an arbitrary starting point. The value never goes backwards."""
        return time.perf_counter()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(max(0.0, seconds))
