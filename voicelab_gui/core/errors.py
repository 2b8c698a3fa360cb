"""Expected failures. Each becomes one plain message, never a traceback."""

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

CANCELLED_MESSAGE = "The run was cancelled."


class ExitStatus(IntEnum):
    """The exit statuses of the command line."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    NOT_JUDGED = 3
    NOT_WRITTEN = 4


class VoiceLabError(Exception):
    """The message says what went wrong and what to do."""


class InputError(VoiceLabError):
    """Bad usage or bad input; nothing ran."""


class FileError(InputError):
    """One or more files have problems."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = list(problems)


class WriteError(VoiceLabError):
    """A result or report could not be written."""


class CallFaultError(VoiceLabError):
    """This call cannot go on, and the agent's behaviour is not to blame."""

    retry_after_s: float | None = None
    """Where the far end did nothing with the request, and said when to send it again."""

    def __init__(self, message: str, cause: FaultCause | None = None) -> None:
        super().__init__(message)
        self.cause = cause


class RunFaultError(CallFaultError):
    """No call can go on: a refused key, a spent quota, a model that cannot be fetched."""


class NoReplyError(VoiceLabError):
    """The agent is plainly never going to answer, which fails the call."""


class CallerOffBriefError(VoiceLabError):
    """The simulated caller would not keep to its part."""


def unwrap_exception_group(error: BaseException) -> BaseException:
    """The error itself, out of any task groups that have wrapped it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe_error(error: BaseException) -> str:
    """One line for any error; an unexpected one is named by its type."""
    error = unwrap_exception_group(error)
    if isinstance(error, VoiceLabError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
