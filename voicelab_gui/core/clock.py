"""The time source of a call. Tests pass a faster one."""

import asyncio
import time


class Clock:
    def now(self) -> float:
        """Seconds from an arbitrary, steady origin."""
        return time.perf_counter()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(max(0.0, seconds))
