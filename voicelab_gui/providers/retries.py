"""Retries failed requests to remote models, and turns final failures into messages for users."""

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
from voicelab_gui.util.text import format_duration

T = TypeVar("T")

_UNREACHABLE = re.compile(r"connection error|cannot connect|connection refused", re.I)
_LITELLM_ERROR_PREFIXES = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception - )+")
_backoff = wait_exponential(0.5, max=30) + wait_random(0, 0.25)


async def call_with_retries(
    endpoint: ModelEndpoint,
    limits: RateLimiter,
    meter: UsageMeter,
    attempt: Callable[[], Awaitable[T]],
    can_start_over: Callable[[], bool] = lambda: True,
) -> T:
    """Run `attempt` within the rate limits, and retry it after a temporary failure.

    A failure is not retried once `can_start_over` returns False. Time lost to failed attempts and
    to waiting is reported to `meter`, so that it does not count as the agent's latency.

    Raises RunFaultError for a refused key or an exhausted quota, and otherwise CallFaultError.
    """
    began = time.perf_counter()
    attempts = 0
    names = get_model_provider_names(endpoint)

    async def attempt_once() -> T:
        nonlocal began, attempts
        async with limits.limit_request(names, meter.on_wait):
            began = time.perf_counter()
            attempts += 1
            # The HTTP client's timeout restarts with each byte, so it cannot limit the total time.
            async with asyncio.timeout(endpoint.timeout_s):
                answer = await attempt()
        limits.record_success(names)
        return answer

    def should_stop(state: RetryCallState) -> bool:
        # A timeout is retried at most once, because each one takes the full waiting time.
        retries = min(endpoint.retries, 1) if _is_timeout(_get_error(state)) else endpoint.retries
        return attempts > retries or state.upcoming_sleep > MAX_RETRY_WAIT_S

    def report_retry(state: RetryCallState) -> None:
        cause = _describe_failure(endpoint, _get_error(state))
        limits.pause(names, _get_retry_after(_get_error(state)) or 0)
        delay = format_duration(state.upcoming_sleep)
        reason = f"{_describe_model(endpoint)} {cause}; trying again in {delay}."
        meter.on_wait(time.perf_counter() - began, state.upcoming_sleep, reason)

    retrying = AsyncRetrying(
        retry=retry_if_exception(lambda error: _is_temporary(error) and can_start_over()),
        wait=lambda state: _get_retry_after(_get_error(state)) or _backoff(state),
        stop=should_stop,
        before_sleep=report_retry,
        reraise=True,
    )
    try:
        return await retrying(attempt_once)
    except VoiceLabError:
        raise
    except Exception as error:
        fault = _make_fault(endpoint, error, attempts)
        if _get_status(error) == 429 and _get_retry_after(error) is None:
            fault = limits.record_refusal(names, fault)
        raise fault from error


def _get_error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _get_status(error: BaseException | None) -> int | None:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else None


def _is_timeout(error: BaseException | None) -> bool:
    return isinstance(error, TimeoutError) or _get_status(error) == 408


def _is_quota_error(error: BaseException) -> bool:
    text = f"{error} {getattr(error, 'body', '')}"
    return is_quota_exhausted(_get_status(error), text, _get_retry_after(error))


def _is_temporary(error: BaseException) -> bool:
    if _is_quota_error(error):
        return False
    status = _get_status(error) or 0
    return _is_timeout(error) or status == 429 or status >= 500


def _get_retry_after(error: BaseException | None) -> float | None:
    return parse_retry_after(getattr(error, "litellm_response_headers", None) or {})


def _describe_model(endpoint: ModelEndpoint) -> str:
    return f"{endpoint.model} at {endpoint.api_base}" if endpoint.api_base else endpoint.model


def _describe_failure(endpoint: ModelEndpoint, error: BaseException | None) -> str:
    """Describe a failure in a phrase that follows the model's name, such as "is rate limited"."""
    if _is_timeout(error):
        limit = format_duration(endpoint.timeout_s, exact=True)
        return f'did not answer within {limit} ("timeout_s" sets this limit)'
    if _get_status(error) == 429:
        return "is rate limited"
    if _UNREACHABLE.search(str(error)):
        return "could not be reached"
    if _get_status(error) == 404:
        return "was not found (check the model's name, and that the server's address ends in /v1)"
    return f"returned error {_get_status(error)}" if _get_status(error) else "returned an error"


def _make_fault(endpoint: ModelEndpoint, error: Exception, attempts: int) -> CallFaultError:
    name = _describe_model(endpoint)
    text = _LITELLM_ERROR_PREFIXES.sub("", str(error)).partition("Original exception")[0]
    detail = redact_and_truncate(" ".join(text.split()), 400)
    if _is_quota_error(error):
        return RunFaultError(
            f"The quota for {name} is used up. Add credit, use another key, or wait for the quota "
            "to reset."
        )
    # Gemini refuses a key with status 400.
    if _get_status(error) in (401, 403) or "API key not valid" in detail:
        variable = endpoint.api_key_env or "the provider's API key"
        if endpoint.api_base and not endpoint.api_key_env:
            return RunFaultError(
                f'{name} requires a key. Set "api_key_env" to the variable that holds it.'
            )
        return RunFaultError(f"{name} refused the key. Check {variable}.")
    tried = f" after {attempts} attempts" if attempts > 1 else ""
    cause = f"{name} {_describe_failure(endpoint, error)}{tried}"
    if _UNREACHABLE.search(detail):
        return CallFaultError(f"{cause}. Check the address, and that the server is running.")
    return CallFaultError(f"{cause}." if _is_timeout(error) else f"{cause}: {detail}")
