"""Delays requests and calls to obey the suite's rate limits and providers' Retry-After times."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import ModelEndpoint, ProviderLimit
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.core.errors import CallFaultError, RunFaultError
from voicelab_gui.providers.base import OnWait
from voicelab_gui.providers.model_info import get_provider_name

ProviderNames = tuple[str, ...]
"""The names by which a limit can refer to a provider: host and port, host, and provider name."""

MAX_RETRY_WAIT_S = 300
_MIN_REPORTED_WAIT_S = 0.002
_REPORT_INTERVAL_S = 2
"""A long wait is reported this often, so that it does not count against the call's time limit."""
_MAX_REFUSALS = 5
_HOUR_S = 3600
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|billing_hard_limit", re.I)
_DAILY_OR_MONTHLY_QUOTA = re.compile(
    r"per[ _-]?(day|month)|\b(daily|monthly|RPD|TPD)(\b|_)(?!\.co)", re.I
)


def get_model_provider_names(endpoint: ModelEndpoint) -> ProviderNames:
    """Return the names, such as "openai", under which to look up an AI model's rate limits."""
    return _list_provider_names(endpoint.api_base, get_provider_name(endpoint.model))


def get_agent_provider_names(agent: Agent) -> ProviderNames:
    """Return the names, such as "vapi", under which to look up a remote agent's rate limits.

    The tuple is empty for an agent that is not remote, such as a Python agent.
    """
    if not isinstance(agent, RemoteAgent):
        return ()
    return _list_provider_names(
        getattr(agent, "url", None) or getattr(agent, "api_base", None), agent.type
    )


def _list_provider_names(address: str | None, provider: str | None) -> ProviderNames:
    url = urlsplit(address or "")
    return tuple(name.lower() for name in (url.netloc, url.hostname, provider) if name)


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the number of seconds that a response's headers ask the client to wait, if any.

    Retry-After holds seconds or a date. OpenAI and Azure also send Retry-After-Ms.
    """
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    retry_after = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    return None


def is_quota_exhausted(status: int | None, words: str, wait_s: float | None = None) -> bool:
    """Return whether a provider refused a request because of a quota that will not reset soon.

    `status` is the HTTP status, `words` is the error text, and `wait_s` is the Retry-After time.
    """
    is_soon = wait_s is not None and wait_s <= MAX_RETRY_WAIT_S
    is_long = status in (429, None) and (
        _DAILY_OR_MONTHLY_QUOTA.search(words) or (wait_s or 0) > _HOUR_S
    )
    return status == 402 or bool(_NO_CREDIT.search(words) or (is_long and not is_soon))


class _Gate:
    """Enforces one limit on concurrency and on requests per minute, within one worker process."""

    def __init__(self, limit: ProviderLimit) -> None:
        self.limit = limit
        self.set_share(0, 1)
        self._active = 0
        self._next_at = 0.0
        self._queue = asyncio.Lock()
        self._slot_freed = asyncio.Event()

    def set_share(self, worker_index: int, worker_count: int) -> None:
        """Reduce this rate limit to one worker process's share, so all workers together obey it."""
        self._max_active = None
        if self.limit.concurrency:
            share, remainder = divmod(self.limit.concurrency, worker_count)
            self._max_active = max(1, share + 1 if worker_index < remainder else share)
        rate = self.limit.requests_per_minute
        self._interval_s = 60 * worker_count / rate if rate else 0
        self._initial_delay_s = self._interval_s * worker_index / worker_count

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        """Wait until the limit allows a request, and count it as active inside the `with` block."""
        async with self._queue:
            while self._max_active and self._active >= self._max_active:
                self._slot_freed.clear()
                await self._slot_freed.wait()
            # Workers start at staggered times, so that their combined requests are evenly spaced.
            self._next_at = self._next_at or time.monotonic() + self._initial_delay_s
            await asyncio.sleep(self._next_at - time.monotonic())
            self._next_at = time.monotonic() + self._interval_s
            self._active += 1
        try:
            yield
        finally:
            self._active -= 1
            self._slot_freed.set()


class RateLimiter:
    """Enforces one worker process's share of the suite's limits on requests and calls."""

    def __init__(self, limits: Collection[ProviderLimit] = ()) -> None:
        # Calls and requests have separate gates, or calls could fill the slots their requests need.
        self._request_gates = [_Gate(limit) for limit in limits]
        self._call_gates = [_Gate(limit) for limit in limits]
        self._paused_until: dict[ProviderNames, float] = {}
        self._refusals: Counter[ProviderNames] = Counter()

    def record_success(self, names: ProviderNames) -> None:
        """Record that a provider answered a request, and reset the count of refusals in a row."""
        self._refusals.pop(names, None)

    def record_refusal(self, names: ProviderNames, fault: CallFaultError) -> CallFaultError:
        """Record a request that was abandoned after an HTTP 429 with no Retry-After header.

        Returns the error to raise, which is normally `fault`. After several refusals in a row, it
        returns a RunFaultError, which stops the run because the quota is probably used up.
        """
        self._refusals[names] += 1
        if self._refusals[names] < _MAX_REFUSALS or isinstance(fault, RunFaultError):
            return fault
        message = (
            f"{fault} The provider refused {_MAX_REFUSALS} calls in a row, so its quota may be "
            "used up."
        )
        return RunFaultError(message, "rate_limit")

    def set_worker_share(self, worker_index: int, worker_count: int) -> None:
        """Restrict this process to its share of each limit, as one of `worker_count` workers."""
        for gate in (*self._request_gates, *self._call_gates):
            gate.set_share(worker_index, worker_count)

    def pause(self, names: ProviderNames, seconds: float) -> None:
        """Delay all requests to a provider that has told one request to wait for `seconds`."""
        if seconds <= MAX_RETRY_WAIT_S:
            until = time.monotonic() + seconds
            self._paused_until[names] = max(until, self._paused_until.get(names, 0))

    @asynccontextmanager
    async def limit_call(self, names: ProviderNames) -> AsyncIterator[None]:
        """Wait until a remote agent's limits allow another call, in an `async with` block.

        The call counts as active until the block ends.
        """
        async with AsyncExitStack() as stack:
            for gate in _select_gates(self._call_gates, names):
                await stack.enter_async_context(gate.admit())
            yield

    @asynccontextmanager
    async def limit_request(self, names: ProviderNames, on_wait: OnWait) -> AsyncIterator[None]:
        """Wait until a provider may be sent another request, and report the wait to `on_wait`."""
        gates = _select_gates(self._request_gates, names)
        async with AsyncExitStack() as stack:
            if gates or self._paused_until.get(names, 0) > time.monotonic():
                async with _report_wait(on_wait, f"Waiting for the rate limit of {names[0]}."):
                    for gate in gates:
                        await stack.enter_async_context(gate.admit())
                    await asyncio.sleep(self._paused_until.get(names, 0) - time.monotonic())
            yield


def _select_gates(gates: Iterable[_Gate], names: ProviderNames) -> list[_Gate]:
    return [gate for gate in gates if gate.limit.name in names]


@asynccontextmanager
async def _report_wait(on_wait: OnWait, reason: str) -> AsyncIterator[None]:
    """Time a `with` block, and report the time to `on_wait` periodically and at the end."""
    loop = asyncio.get_running_loop()
    since = time.perf_counter()
    timer: asyncio.TimerHandle

    def report() -> None:
        nonlocal since
        if (seconds := time.perf_counter() - since) > _MIN_REPORTED_WAIT_S:
            since += seconds
            on_wait(seconds, 0, reason)

    def report_periodically() -> None:
        nonlocal timer
        timer = loop.call_later(_REPORT_INTERVAL_S, report_periodically)
        report()

    timer = loop.call_later(_REPORT_INTERVAL_S, report_periodically)
    try:
        yield
    finally:
        timer.cancel()
    report()
