"""Asking a remote model: which failures to retry, which stop the run, and what to tell the user."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    wait_exponential,
    wait_random,
)

from voicelab_gui.config.models.providers import ModelEndpoint
from voicelab_gui.core.errors import CallFaultError, RunFaultError, VoiceLabError
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.providers.rate_limits import (
    MAX_RETRY_WAIT_S,
    RateLimiter,
    get_model_provider_names,
    is_quota_exhausted,
    parse_retry_after,
)
from voicelab_gui.util.secrets import redact_and_truncate

T = TypeVar("T")

_UNREACHABLE = re.compile(r"connection error|cannot connect|connection refused", re.I)
_WRAPPING = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception - )+")
_backoff = wait_exponential(0.5, max=30) + wait_random(0, 0.25)


async def call_with_retries(
    endpoint: ModelEndpoint,
    limits: RateLimiter,
    meter: UsageMeter,
    attempt: Callable[[], Awaitable[T]],
    can_start_over: Callable[[], bool] = lambda: True,
) -> T:
    """Time lost to failed attempts and waiting goes to `meter`, so nobody is charged for it."""
    began = time.perf_counter()
    attempts, names = 0, get_model_provider_names(endpoint)

    async def timed() -> T:
        nonlocal began, attempts
        async with limits.limit_request(names, meter.on_wait):
            began, attempts = time.perf_counter(), attempts + 1
            # A client's own time-out starts again with each byte that arrives.
            async with asyncio.timeout(endpoint.timeout_s):
                answer = await attempt()
        limits.record_success(names)
        return answer

    def should_stop(state: RetryCallState) -> bool:
        # Each time-out costs the whole wait, so it gets one more chance only.
        retries = min(endpoint.retries, 1) if _timed_out(_failure(state)) else endpoint.retries
        return attempts > retries or state.upcoming_sleep > MAX_RETRY_WAIT_S

    def announce(state: RetryCallState) -> None:
        cause = _cause(endpoint, _failure(state))
        limits.pause(names, _asked_to_wait(_failure(state)) or 0)
        reason = f"{_name(endpoint)} {cause}; trying again in {state.upcoming_sleep:.1f} s."
        meter.on_wait(time.perf_counter() - began, state.upcoming_sleep, reason)

    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: _may_pass(error) and can_start_over()),
        wait=lambda state: _asked_to_wait(_failure(state)) or _backoff(state),
        stop=should_stop,
        before_sleep=announce,
        reraise=True,
    )
    try:
        return await retrying(timed)
    except VoiceLabError:
        raise
    except Exception as error:
        fault = _fault(endpoint, error, attempts)
        if _status(error) == 429 and _asked_to_wait(error) is None:
            fault = limits.record_refusal(names, fault)
        raise fault from error


def _failure(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _status(error: BaseException | None) -> int | None:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else None


def _timed_out(error: BaseException | None) -> bool:
    return isinstance(error, TimeoutError) or _status(error) == 408


def _quota_spent(error: BaseException) -> bool:
    words = f"{error} {getattr(error, 'body', '')}"
    return is_quota_exhausted(_status(error), words, _asked_to_wait(error))


def _may_pass(error: BaseException) -> bool:
    if _quota_spent(error):
        return False
    status = _status(error) or 0
    return _timed_out(error) or status == 429 or status >= 500


def _asked_to_wait(error: BaseException | None) -> float | None:
    return parse_retry_after(getattr(error, "litellm_response_headers", None) or {})


def _name(endpoint: ModelEndpoint) -> str:
    return f"{endpoint.model} at {endpoint.api_base}" if endpoint.api_base else endpoint.model


def _cause(endpoint: ModelEndpoint, error: BaseException | None) -> str:
    if _timed_out(error):
        return f'did not answer within {endpoint.timeout_s:g} s ("timeout_s" changes this)'
    if _status(error) == 429:
        return "is rate limited"
    if _UNREACHABLE.search(str(error)):
        return "could not be reached"
    if _status(error) == 404:
        return "was not found (check the model's name; an address usually ends in /v1)"
    return f"gave error {_status(error)}" if _status(error) else "gave an error"


def _fault(endpoint: ModelEndpoint, error: Exception, attempts: int) -> CallFaultError:
    name = _name(endpoint)
    words = _WRAPPING.sub("", str(error)).partition("Original exception")[0]
    detail = redact_and_truncate(" ".join(words.split()), 400)
    if _quota_spent(error):
        return RunFaultError(
            f"The quota for {name} is spent. Add credit, use another key, or wait until it renews."
        )
    # Gemini refuses a key with status 400.
    if _status(error) in (401, 403) or "API key not valid" in detail:
        variable = endpoint.api_key_env or "the provider's key variable"
        if endpoint.api_base and not endpoint.api_key_env:
            return RunFaultError(f'{name} wants a key. Name its variable in "api_key_env".')
        return RunFaultError(f"{name} refused the key. Check {variable}.")
    tried = f" after {attempts} attempts" if attempts > 1 else ""
    cause = f"{name} {_cause(endpoint, error)}{tried}"
    if _UNREACHABLE.search(detail):
        return CallFaultError(f"{cause}. Check the address, and that the server is running.")
    return CallFaultError(f"{cause}." if _timed_out(error) else f"{cause}: {detail}")
