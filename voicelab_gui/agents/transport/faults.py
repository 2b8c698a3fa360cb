"""Gives each way that a connection can go wrong its name."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

from voicelab_gui.core.errors import CallFaultError, RunFaultError, describe_error
from voicelab_gui.providers.rate_limits import is_quota_exhausted, parse_retry_after
from voicelab_gui.util.secrets import REDACTED, redact_and_truncate

MAX_MESSAGE_BYTES = 2**23
MAX_QUOTED_CHARACTERS = 20_000
"""Much more than is shown, so that no key is cut in two before it is hidden."""
_KEY = re.compile(r"api.?key|unauthori[sz]ed|invalid.{0,12}(token|key)", re.IGNORECASE)
_LIMIT = re.compile(r"rate.?limit|quota|exhausted|too many requests|concurren", re.IGNORECASE)
_ROOM_TOKEN = re.compile(r"eyJ[\w.-]{10,}")
_RATE = re.compile(r"sampl(e|ing).?rate", re.IGNORECASE)


def parse_host(address: str) -> str:
    """All that is shown of an address that a server gave, since the rest may be a secret."""
    return urlsplit(address).netloc.rpartition("@")[2]


def refusal_error(
    where: str,
    status: int | None,
    detail: object,
    *,
    classify_by_text: bool = True,
    wait_s: float | None = None,
) -> CallFaultError:
    """Named by its HTTP status. With none, by a provider's words; an agent's own prove nothing."""
    detail = detail.get("message", detail) if isinstance(detail, dict) else detail
    words = " ".join(_shown(detail).split()).removeprefix(f"{status}: ")[:300]
    said = ": ".join(filter(None, (f"HTTP {status}" if status else "", words))) or "no reason given"
    clue = words if classify_by_text and not status else ""
    if status in (401, 403) or _KEY.search(clue):
        return RunFaultError(f"{where} refused the key ({said}). Check it.", "bad_key")
    if status in (402, 429) or _LIMIT.search(clue):
        if is_quota_exhausted(status, _shown(detail), wait_s):
            return RunFaultError(f"The quota at {where} is spent ({said}).", "rate_limit")
        return CallFaultError(
            f"{where} is over a rate limit or quota ({said}). Run fewer calls at once.",
            "rate_limit",
        )
    return CallFaultError(
        f"{where} refused ({said}).", "sample_rate" if _RATE.search(words) else "rejected"
    )


def http_status_error(
    where: str, status: int, body: str, headers: Mapping[str, str]
) -> CallFaultError:
    wait_s = parse_retry_after(headers)
    fault = refusal_error(where, status, body, wait_s=wait_s)
    if status in (429, 503) and not isinstance(fault, RunFaultError):
        fault.retry_after_s = wait_s
    return fault


def _shown(detail: object) -> str:
    """Servers echo requests. Keys go before any cutting, which would leave half of one."""
    text = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
    return _ROOM_TOKEN.sub(REDACTED, redact_and_truncate(text[:MAX_QUOTED_CHARACTERS], 2000))


def unreachable_error(where: str, error: BaseException) -> CallFaultError:
    cause = getattr(error, "os_error", error)
    if "WRONG_VERSION_NUMBER" in str(cause):
        return CallFaultError(f"{where} does not use TLS. Try http:// or ws://.", "refused")
    return CallFaultError(
        f"Could not connect to {where} ({describe_error(cause)}). Is the agent running?", "refused"
    )


def dropped_error(where: str, how: object) -> CallFaultError:
    return CallFaultError(f"The connection to {where} dropped: {str(how).rstrip('.')}.", "dropped")


def timeout_error(where: str, seconds: float, doing: str = "answer") -> CallFaultError:
    return CallFaultError(f'{where} did not {doing} within {seconds:g} s ("timeout_s").', "timeout")


def too_large_error(where: str) -> CallFaultError:
    return CallFaultError(
        f"{where} sent a message of over {MAX_MESSAGE_BYTES >> 20} MB.", "too_large"
    )


def sample_rate_error(found: object, expected: object, fix: str = "") -> CallFaultError:
    message = f"The agent's sound is {found}, where {expected} was expected. {fix}"
    return CallFaultError(message.strip(), "sample_rate")


@contextmanager
def catch_malformed(what: str, message: object = None) -> Iterator[None]:
    """Around code that picks a message apart. It is quoted, so give none that may hold a secret."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if message is not None:
            raise malformed_error(what, message) from error
        raise CallFaultError(
            f"The agent sent something that is not {what} ({describe_error(error)}).", "malformed"
        ) from error


def malformed_error(what: str, message: object) -> CallFaultError:
    return CallFaultError(
        f"The agent sent something that is not {what}: {_shown(message)[:80]!r}", "malformed"
    )
