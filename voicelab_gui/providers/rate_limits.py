"""Holds requests to the suite's limits, and to any pause that a provider has asked for."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import ModelEndpoint, ProviderLimit
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.core.errors import CallFaultError, RunFaultError
from voicelab_gui.providers.model_info import get_provider_name

OnWait = Callable[[float, float, str], None]
ProviderNames = tuple[str, ...]
"""All that a limit may call a provider, the most exact first."""

MAX_RETRY_WAIT_S = 300
_WORTH_NOTING_S = 0.002
_NOTED_EVERY_S = 2
"""A call must learn of a wait while it lasts, or its time limit would end it."""
_MOST_REFUSALS = 5
_HOUR_S = 3600
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|billing_hard_limit", re.I)
_FOR_A_DAY = re.compile(r"per[ _-]?(day|month)|\b(daily|monthly|RPD|TPD)(\b|_)(?!\.co)", re.I)


def get_model_provider_names(endpoint: ModelEndpoint) -> ProviderNames:
    return _names(endpoint.api_base, get_provider_name(endpoint.model))


def get_agent_provider_names(agent: Agent) -> ProviderNames:
    if not isinstance(agent, RemoteAgent):
        return ()
    return _names(getattr(agent, "url", None) or getattr(agent, "api_base", None), agent.type)


def _names(address: str | None, provider: str | None) -> ProviderNames:
    place = urlsplit(address or "")
    return tuple(name.lower() for name in (place.netloc, place.hostname, provider) if name)


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Retry-After is seconds or a date. OpenAI and Azure give milliseconds too."""
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    asked = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds())
    return None


def is_quota_exhausted(status: int | None, words: str, wait_s: float | None = None) -> bool:
    """Whether a refusal is for a quota that will not come back during a run."""
    is_soon = wait_s is not None and wait_s <= MAX_RETRY_WAIT_S
    is_long = status in (429, None) and (_FOR_A_DAY.search(words) or (wait_s or 0) > _HOUR_S)
    return status == 402 or bool(_NO_CREDIT.search(words) or (is_long and not is_soon))


class _Gate:
    def __init__(self, limit: ProviderLimit) -> None:
        self.limit = limit
        self.share(0, 1)
        self._inside = 0
        self._next_at = 0.0
        self._queue = asyncio.Lock()
        self._left = asyncio.Event()

    def share(self, seat: int, seats: int) -> None:
        most, rate = self.limit.concurrency, self.limit.requests_per_minute
        self._most = most and max(1, most // seats + (seat < most % seats))
        self._apart_s = 60 * seats / rate if rate else 0
        self._lead_s = self._apart_s * seat / seats

    @asynccontextmanager
    async def passed(self) -> AsyncIterator[None]:
        async with self._queue:
            while self._most and self._inside >= self._most:
                self._left.clear()
                await self._left.wait()
            # Workers begin one after another, so that their requests are evenly spaced too.
            self._next_at = self._next_at or time.monotonic() + self._lead_s
            await asyncio.sleep(self._next_at - time.monotonic())
            self._next_at = time.monotonic() + self._apart_s
            self._inside += 1
        try:
            yield
        finally:
            self._inside -= 1
            self._left.set()


class RateLimiter:
    """One process's share of them."""

    def __init__(self, limits: Collection[ProviderLimit] = ()) -> None:
        # Apart, or calls could take every place that their own requests need.
        self._for_requests = [_Gate(limit) for limit in limits]
        self._for_calls = [_Gate(limit) for limit in limits]
        self._paused_until: dict[ProviderNames, float] = {}
        self._refusals: Counter[ProviderNames] = Counter()

    def record_success(self, names: ProviderNames) -> None:
        """Note that a request was answered, so its quota is not spent."""
        self._refusals.pop(names, None)

    def record_refusal(self, names: ProviderNames, fault: CallFaultError) -> CallFaultError:
        """Count a request that was given up for a 429 that named no time to wait.

        Returns the fault to raise. Several in a row stop the run, however the quota is worded.
        """
        self._refusals[names] += 1
        if self._refusals[names] < _MOST_REFUSALS or isinstance(fault, RunFaultError):
            return fault
        message = f"{fault} It refused {_MOST_REFUSALS} calls in a row, so its quota may be spent."
        return RunFaultError(message, "rate_limit")

    def set_worker_share(self, worker_index: int, worker_count: int) -> None:
        for gate in (*self._for_requests, *self._for_calls):
            gate.share(worker_index, worker_count)

    def pause(self, names: ProviderNames, seconds: float) -> None:
        """One request has been told to wait, so the others need not be."""
        if seconds <= MAX_RETRY_WAIT_S:
            until = time.monotonic() + seconds
            self._paused_until[names] = max(until, self._paused_until.get(names, 0))

    @asynccontextmanager
    async def limit_call(self, names: ProviderNames) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for gate in _matching(self._for_calls, names):
                await stack.enter_async_context(gate.passed())
            yield

    @asynccontextmanager
    async def limit_request(self, names: ProviderNames, on_wait: OnWait) -> AsyncIterator[None]:
        gates = _matching(self._for_requests, names)
        async with AsyncExitStack() as stack:
            if gates or self._paused_until.get(names, 0) > time.monotonic():
                async with _noting(on_wait, f"Waiting for a turn at {names[0]}."):
                    for gate in gates:
                        await stack.enter_async_context(gate.passed())
                    await asyncio.sleep(self._paused_until.get(names, 0) - time.monotonic())
            yield


def _matching(gates: Iterable[_Gate], names: ProviderNames) -> list[_Gate]:
    return [gate for gate in gates if gate.limit.name in names]


@asynccontextmanager
async def _noting(waited: OnWait, reason: str) -> AsyncIterator[None]:
    loop, since = asyncio.get_running_loop(), time.perf_counter()
    timer: asyncio.TimerHandle

    def note() -> None:
        nonlocal since
        if (seconds := time.perf_counter() - since) > _WORTH_NOTING_S:
            since += seconds
            waited(seconds, 0, reason)

    def note_often() -> None:
        nonlocal timer
        timer = loop.call_later(_NOTED_EVERY_S, note_often)
        note()

    timer = loop.call_later(_NOTED_EVERY_S, note_often)
    try:
        yield
    finally:
        timer.cancel()
    note()
