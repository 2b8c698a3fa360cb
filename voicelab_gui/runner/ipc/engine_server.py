"""The engine: a child process that executes one run for the window.

The engine receives a RunRequest, followed by any commands from a person who takes over a call. It
sends back the run's updates. It stops the run when its channel closes, which happens if the user
presses Stop or the window crashes.
"""

import asyncio
import threading

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.core.errors import describe_error
from voicelab_gui.runner.ipc.channel import SHUTDOWN_TIMEOUT_S, ParentChannel
from voicelab_gui.runner.ipc.child_output import print_if_unexpected
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.run import Run
from voicelab_gui.runner.updates import CallProgressed, RunEnded, RunUpdate
from voicelab_gui.util.exit_guard import exit_now
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.threads import run_in_thread

_Channel = ParentChannel[RunUpdate, RunRequest | TakeoverCommand]
# The window reads all other events from the call's folder.
_FORWARDED_EVENTS = ("call_started", "call_ended")


def serve_run(channel: _Channel) -> None:
    """Execute the run that the window requests. The last message sent is always RunEnded."""
    asyncio.run(_serve(channel))


async def _serve(channel: _Channel) -> None:
    try:
        ended = await _execute(channel)
    except Exception as error:
        print_if_unexpected(error)
        ended = RunEnded(redact(describe_error(error)))
    channel.send(ended)


async def _execute(channel: _Channel) -> RunEnded:
    loop, messages = asyncio.get_running_loop(), iter(channel)
    request = next(messages, None)
    assert isinstance(request, RunRequest)
    run = Run(request, has_window=True)

    def forward_commands() -> None:
        for command in messages:
            assert isinstance(command, TakeoverCommand)
            loop.call_soon_threadsafe(run.command, command)
        # If the window has died, nothing else would end a run that is stuck and cannot hang up.
        threading.Timer(SHUTDOWN_TIMEOUT_S, exit_now, [1]).start()

    def forward_update(update: RunUpdate) -> None:
        if not isinstance(update, CallProgressed) or update.event.kind in _FORWARDED_EVENTS:
            channel.send(update)

    listening = asyncio.create_task(run_in_thread(forward_commands))
    listening.add_done_callback(lambda _: run.stop())
    folder = await run.execute(forward_update)
    return RunEnded(folder.info.stopped, run.was_cancelled)
