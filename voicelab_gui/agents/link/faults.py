"""Gives each way that a connection can go wrong its name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from voicelab_gui.core.errors import CallFaultError, RunFaultError, describe

LARGEST_MESSAGE = 2**23
_KEY = re.compile(r"api.?key|unauthori[sz]ed|authenticat|invalid.{0,12}(token|key)", re.IGNORECASE)
_LIMIT = re.compile(r"rate.?limit|quota|exhausted|too many|concurren", re.IGNORECASE)
_RATE = re.compile(r"sampl(e|ing).?rate", re.IGNORECASE)


def host_of(address: str) -> str:
    """All that is shown of an address that a server gave, since the rest may be a secret."""
    return urlsplit(address).netloc.rpartition("@")[2]


def refusal(where: str, status: int | None, detail: object) -> CallFaultError:
    """From an HTTP status, or failing that from the server's own words."""
    words = " ".join(str(detail).split())[:300]
    said = (
        ": ".join(filter(None, (f"HTTP {status}" if status else "", words))) or "it gave no reason"
    )
    if status in (401, 403) or (status != 429 and _KEY.search(words)):
        return RunFaultError(f"{where} refused the key ({said}). Check it.", "bad_key")
    if status in (402, 429) or _LIMIT.search(words):
        is_spent = status == 402 or "insufficient_quota" in words
        return (RunFaultError if is_spent else CallFaultError)(
            f"{where} is over a rate limit or quota ({said}). Run fewer calls at once.",
            "rate_limit",
        )
    return CallFaultError(
        f"{where} refused ({said}).", "sample_rate" if _RATE.search(words) else "rejected"
    )


def unreachable(where: str, error: BaseException) -> CallFaultError:
    cause = getattr(error, "os_error", error)
    return CallFaultError(
        f"Could not connect to {where} ({describe(cause)}). Is the agent running?", "refused"
    )


def dropped(where: str, how: object) -> CallFaultError:
    return CallFaultError(f"The connection to {where} dropped: {str(how).rstrip('.')}.", "dropped")


def timed_out(where: str, seconds: float, doing: str = "answer") -> CallFaultError:
    return CallFaultError(f'{where} did not {doing} within {seconds:g} s ("timeout_s").', "timeout")


def too_large(where: str) -> CallFaultError:
    return CallFaultError(
        f"{where} sent a message of over {LARGEST_MESSAGE >> 20} MB.", "too_large"
    )


def wrong_rate(found: object, expected: object, fix: str = "") -> CallFaultError:
    message = f"The agent's sound is {found}, where {expected} was expected. {fix}"
    return CallFaultError(message.strip(), "sample_rate")


@contextmanager
def reading(what: str, message: object = None) -> Iterator[None]:
    """Around code that picks a message apart. It is quoted, so give none that may hold a secret."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        start = message[:80] if isinstance(message, str | bytes) else str(message)[:80]
        shown = f" ({describe(error)})." if message is None else f": {start!r}"
        raise CallFaultError(
            f"The agent sent something that is not {what}{shown}", "malformed"
        ) from error
