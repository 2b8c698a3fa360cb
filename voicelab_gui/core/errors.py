"""The errors that Voice Lab expects, and the exit statuses of the command line.

An expected error is shown to the user as a plain message, never as a traceback.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Literal

from voicelab_gui.core.problems import Problem

FaultCause = Literal[
    "refused",
    "bad_key",
    "rate_limit",
    "timeout",
    "dropped",
    "malformed",
    "sample_rate",
    "too_large",
    "rejected",
]
"""The kind of failure in a connection to an agent or a model provider."""

CANCELLED_MESSAGE = "The run was cancelled."


class ExitStatus(IntEnum):
    """The exit statuses of the command line."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    NOT_JUDGED = 3
    NOT_WRITTEN = 4


class VoiceLabError(Exception):
    """The base class of expected errors. The message says what went wrong and what to do."""


class InputError(VoiceLabError):
    """An error in the user's command, settings or files that kept the work from starting."""


class FileError(InputError):
    """An error that lists the problems found in one or more project files."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)


class WriteError(VoiceLabError):
    """An error raised when a result or report cannot be written."""


class CallFaultError(VoiceLabError):
    """An error that ends one call and is not the agent's fault, such as a dropped connection."""

    retry_after_s: float | None = None
    """How long the server asked Voice Lab to wait before sending the request again.

    It is set only if the server did not act on the request.
    """

    def __init__(self, message: str, cause: FaultCause | None = None) -> None:
        super().__init__(message)
        self.cause = cause


class RunFaultError(CallFaultError):
    """An error that stops every call in the run.

    Examples are a rejected API key, an exhausted quota and a model that cannot be downloaded.
    """


class NoReplyError(VoiceLabError):
    """An error raised when it is clear that the agent will never reply. The call fails."""


class InvalidCallerError(VoiceLabError):
    """An error raised when the simulated caller does not follow its instructions."""


def unwrap_exception_group(error: BaseException) -> BaseException:
    """Return the first exception inside any nested exception groups, or else `error` itself."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe_error(error: BaseException) -> str:
    """Return a one-line description of an error. An unexpected error is prefixed with its type."""
    error = unwrap_exception_group(error)
    if isinstance(error, VoiceLabError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
