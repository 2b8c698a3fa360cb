"""The engine process: one run, apart from the window.

It reads a RunRequest and then Commands, and writes Updates, as a line of JSON each. When its
input closes, because the user pressed Stop or the window died, it hangs up and exits.
"""

import asyncio
import os
import signal
from contextlib import suppress
from typing import BinaryIO

from voicelab_gui.call.booth import Command
from voicelab_gui.core.errors import describe
from voicelab_gui.core.secrets import scrub
from voicelab_gui.core.threads import in_thread
from voicelab_gui.runner.child_output import print_if_unexpected, printing_to_parent
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.run import Run
from voicelab_gui.runner.updates import CallProgressed, RunOver, Update


async def serve(commands: BinaryIO, updates: BinaryIO) -> None:
    def send(update: Update) -> None:
        # The window reads a call's events from its folder; it needs only the call's phase.
        if isinstance(update, CallProgressed) and update.event.kind not in (
            "call_started",
            "call_ended",
        ):
            return
        with suppress(OSError):
            updates.write(update.model_dump_json().encode() + b"\n")
            updates.flush()

    try:
        run = Run(RunRequest.model_validate_json(commands.readline()), has_window=True)
        loop = asyncio.get_running_loop()

        def pass_on_commands() -> None:
            for line in commands:
                loop.call_soon_threadsafe(run.command, Command.model_validate_json(line))

        closed = asyncio.create_task(in_thread(pass_on_commands))
        closed.add_done_callback(lambda _: run.stop())
        trouble = (await run.execute(send)).info.stopped
    except Exception as error:
        print_if_unexpected(error)
        trouble = scrub(describe(error))
    send(RunOver(trouble=trouble))


def main() -> None:
    # An agent's print() or input() must not get into the conversation with the window.
    commands, updates = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with printing_to_parent():
        asyncio.run(serve(commands, updates))
    os._exit(0)  # A model's thread may still be busy, and would crash an orderly exit.


if __name__ == "__main__":
    main()
