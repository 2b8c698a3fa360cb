"""Builds the error for each way in which a connection to an agent can fail.

In these functions, `peer` is the name of the agent or server as the message should show it.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

from voicelab_gui.core.errors import CallFaultError, RunFaultError, describe_error
from voicelab_gui.providers.rate_limits import is_quota_exhausted, parse_retry_after
from voicelab_gui.util.secrets import REDACTED, redact_and_truncate
from voicelab_gui.util.text import format_duration

MAX_MESSAGE_BYTES = 2**23
MAX_QUOTED_CHARACTERS = 20_000
"""How much of a server's error text is read.

This is far more than is shown, so that a secret is never cut in two before it can be hidden.
"""
_MENTIONS_KEY = re.compile(r"api.?key|unauthori[sz]ed|invalid.{0,12}(token|key)", re.IGNORECASE)
_MENTIONS_LIMIT = re.compile(
    r"rate.?limit|quota|exhausted|too many requests|concurren", re.IGNORECASE
)
_MENTIONS_SAMPLE_RATE = re.compile(r"sampl(e|ing).?rate", re.IGNORECASE)
_JSON_WEB_TOKEN = re.compile(r"eyJ[\w.-]{10,}")


def parse_host(address: str) -> str:
    """Return the host and port of a URL, for use in messages. Other parts may contain a secret."""
    return urlsplit(address).netloc.rpartition("@")[2]


def refusal_error(
    peer: str,
    status: int | None,
    detail: object,
    *,
    classify_by_text: bool = True,
    wait_s: float | None = None,
) -> CallFaultError:
    """Return the error for a request that a server refused, or an error that it reported.

    The cause (a bad key, a rate limit and so on) is decided by the HTTP `status`, or by the text
    of `detail` if there is no status. Pass `classify_by_text=False` if `detail` was written by the
    agent and not by its provider, since an agent may say "unauthorized" about anything.
    """
    detail = detail.get("message", detail) if isinstance(detail, dict) else detail
    text = " ".join(_redact(detail).split()).removeprefix(f"{status}: ")[:300]
    parts = (f"HTTP {status}" if status else "", text)
    reason = ": ".join(filter(None, parts)) or "no reason given"
    text_to_classify = text if classify_by_text and not status else ""
    if status in (401, 403) or _MENTIONS_KEY.search(text_to_classify):
        message = f"{peer} refused the key ({reason}). Check that the API key is correct."
        return RunFaultError(message, "bad_key")
    if status in (402, 429) or _MENTIONS_LIMIT.search(text_to_classify):
        if is_quota_exhausted(status, _redact(detail), wait_s):
            return RunFaultError(f"{peer} says that your quota is spent ({reason}).", "rate_limit")
        return CallFaultError(
            f"{peer} says that you are over a rate limit or quota ({reason}). "
            "Run fewer calls at once.",
            "rate_limit",
        )
    return CallFaultError(
        f"{peer} returned an error ({reason}).",
        "sample_rate" if _MENTIONS_SAMPLE_RATE.search(text) else "rejected",
    )


def http_status_error(
    peer: str, status: int, body: str, headers: Mapping[str, str]
) -> CallFaultError:
    """Return the error for an unsuccessful HTTP response, with any Retry-After time."""
    wait_s = parse_retry_after(headers)
    error = refusal_error(peer, status, body, wait_s=wait_s)
    if status in (429, 503) and not isinstance(error, RunFaultError):
        error.retry_after_s = wait_s
    return error


def _redact(detail: object) -> str:
    """Return a server's text with secrets hidden, since a server may echo the request.

    Secrets are hidden before the text is shortened, because half of a secret would not be found.
    """
    text = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
    return _JSON_WEB_TOKEN.sub(REDACTED, redact_and_truncate(text[:MAX_QUOTED_CHARACTERS], 2000))


def unreachable_error(peer: str, error: BaseException) -> CallFaultError:
    """Return the error for a connection that could not be opened."""
    cause = getattr(error, "os_error", error)
    if "WRONG_VERSION_NUMBER" in str(cause):  # OpenSSL reports this when the server has no TLS.
        message = f"{peer} does not use TLS. Start its address with http:// or ws:// instead."
        return CallFaultError(message, "refused")
    return CallFaultError(
        f"Could not connect to {peer} ({describe_error(cause)}). Is the agent running?", "refused"
    )


def dropped_error(peer: str, reason: object) -> CallFaultError:
    """Return the error for a connection that was lost after it had been opened."""
    message = f"The connection to {peer} dropped: {str(reason).rstrip('.')}."
    return CallFaultError(message, "dropped")


def timeout_error(peer: str, seconds: float, action: str = "answer") -> CallFaultError:
    """Return the error for an agent that did not do `action`, such as "join the room", in time."""
    limit = format_duration(seconds, exact=True)
    message = f'{peer} did not {action} within {limit}. The agent\'s "timeout_s" sets this limit.'
    return CallFaultError(message, "timeout")


def too_large_error(peer: str) -> CallFaultError:
    """Return the error for a message that is larger than `MAX_MESSAGE_BYTES`."""
    return CallFaultError(
        f"{peer} sent a message that is over the limit of {MAX_MESSAGE_BYTES >> 20} MB.",
        "too_large",
    )


def sample_rate_error(found: object, expected: object, fix: str = "") -> CallFaultError:
    """Return the error for audio that has the wrong sample rate or encoding."""
    message = f"The agent's audio is {found}, but {expected} was expected. {fix}"
    return CallFaultError(message.strip(), "sample_rate")


@contextmanager
def catch_malformed(expected: str, message: object = None) -> Iterator[None]:
    """Turn a KeyError or similar error, raised while reading a message, into a CallFaultError.

    `expected` describes a valid message, such as "a Daily room". The CallFaultError quotes
    `message`, so leave that argument out if the message may contain a secret.
    """
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        if message is not None:
            raise malformed_error(expected, message) from error
        raise CallFaultError(
            f"The agent sent something that is not {expected} ({describe_error(error)}).",
            "malformed",
        ) from error


def malformed_error(expected: str, message: object) -> CallFaultError:
    """Return the error for a message that is not what was `expected`, quoting how it begins."""
    return CallFaultError(
        f"The agent sent something that is not {expected}: {_redact(message)[:80]!r}", "malformed"
    )
