"""One short job for a model, done in a process of its own.

The window never loads a model: one that crashes must not take unsaved edits with it.
"""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from voicelab_gui.core.errors import InputError, describe
from voicelab_gui.core.exit_guard import exit_now
from voicelab_gui.core.secrets import scrub
from voicelab_gui.runner.child_output import logged_output, print_if_unexpected, printing_to_parent
from voicelab_gui.runner.pipe import Child, framed, read_message

T = TypeVar("T")


async def run_errand(
    job: Callable[..., Awaitable[T]],
    *arguments: Any,
    project: Path,
    prompts: Mapping[str, str] | None = None,
    on_progress: Callable[[str, float | None], None] = lambda text, fraction: None,
) -> T:
    """`job(pool, *arguments)`, with the project's keys. Cancelling ends it. Raises InputError."""
    with logged_output("errand") as stderr:
        child = await Child.start(__name__, project, stderr)
    try:
        child.send((job, arguments, prompts))
        while True:
            kind, content = await child.receive()
            if kind == "trouble":
                raise InputError(content)
            if kind == "result":
                return content  # type: ignore[no-any-return]
            on_progress(*content)
    except EOFError:
        raise InputError("The model's process stopped unexpectedly.") from None
    finally:
        await child.close()


def _serve() -> None:
    from voicelab_gui.providers.keys import load_env_files
    from voicelab_gui.providers.pool import ModelPool

    replies, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()

    def send_frame(frame: bytes) -> None:
        with lock:
            replies.write(frame)
            replies.flush()

    def leave_with_the_window() -> None:
        os.read(0, 1)
        exit_now(0)

    # A model's own printing must not get into the replies. The window ends this process as soon as
    # it has the last reply, so that is sent after the printing has been passed on.
    with printing_to_parent():
        job, arguments, prompts = read_message(sys.stdin.buffer)
        threading.Thread(target=leave_with_the_window, daemon=True).start()
        try:
            # The same files, in the same order, as for a run of one of the project's suites.
            load_env_files([Path.cwd() / "suites", Path.cwd()])
            pool = ModelPool(lambda *progress: send_frame(framed(("progress", progress))), prompts)
            last_reply = framed(("result", asyncio.run(job(pool, *arguments))))
        except Exception as error:
            print_if_unexpected(error)
            last_reply = framed(("trouble", scrub(describe(error))))
    send_frame(last_reply)
    exit_now(0)


if __name__ == "__main__":
    _serve()
