"""Runs one function that needs a model in a short-lived child process.

The window never loads a model itself, because a crash there would lose unsaved edits.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from voicelab_gui.core.errors import InputError, describe_error
from voicelab_gui.runner.ipc.channel import ChildProcess, ParentChannel
from voicelab_gui.runner.ipc.child_output import logged_output, print_if_unexpected
from voicelab_gui.util.exit_guard import exit_now
from voicelab_gui.util.secrets import redact

T = TypeVar("T")
_EXIT_TIMEOUT_S = 2


@dataclass(frozen=True)
class _JobRequest:
    """Asks the child to call a function with a model pool and these arguments."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    prompts: Mapping[str, str] | None


@dataclass(frozen=True)
class _JobProgress:
    """Reports the function's progress to the parent."""

    text: str
    fraction: float | None


@dataclass(frozen=True)
class _JobResult:
    """Carries the function's return value to the parent."""

    value: Any


@dataclass(frozen=True)
class _JobFailure:
    """Carries the function's error message to the parent."""

    message: str


_JobReply = _JobProgress | _JobResult | _JobFailure


async def run_in_subprocess(
    job: Callable[..., Awaitable[T]],
    *arguments: Any,
    project: Path,
    prompts: Mapping[str, str] | None = None,
    on_progress: Callable[[str, float | None], None] = lambda text, fraction: None,
) -> T:
    """Run an async function that uses AI models in a child process, and return its result.

    `job` must be a top-level function. It is called as `job(model_pool, *arguments)`, with the
    project's API keys loaded. Cancelling this coroutine kills the child. Any failure is raised as
    InputError.
    """
    with logged_output("job") as stderr:
        child = await ChildProcess[_JobRequest, _JobReply].start("job", project, stderr)
    try:
        child.send(_JobRequest(job, arguments, prompts))
        while isinstance(reply := await child.receive(), _JobProgress):
            on_progress(reply.text, reply.fraction)
        await child.wait(_EXIT_TIMEOUT_S)  # The child flushes its printed output as it exits.
    except EOFError:
        raise InputError(
            "The background process that runs the AI model stopped unexpectedly. Try again."
        ) from None
    finally:
        await child.close(0)
    if isinstance(reply, _JobFailure):
        raise InputError(reply.message)
    result: T = reply.value
    return result


def serve_job(channel: ParentChannel[_JobReply, _JobRequest]) -> None:
    """Run the requested function in the child, and send its result or its error."""
    from voicelab_gui.providers.keys import load_env_files
    from voicelab_gui.providers.pool import ModelPool

    messages = iter(channel)

    def exit_with_parent() -> None:
        next(messages, None)
        exit_now(0)

    try:
        request = next(messages)
        threading.Thread(target=exit_with_parent, daemon=True).start()
        # A run of one of the project's suites reads the same `.env` files, in the same order.
        load_env_files([Path.cwd() / "suites", Path.cwd()])
        pool = ModelPool(
            lambda text, fraction: channel.send(_JobProgress(text, fraction)), request.prompts
        )
        channel.send(_JobResult(asyncio.run(request.function(pool, *request.arguments))))
    except Exception as error:
        print_if_unexpected(error)
        channel.send(_JobFailure(redact(describe_error(error))))
