"""Starts and controls the engine process, which executes a run for the window."""

import asyncio
from contextlib import suppress

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.runner.ipc.channel import ChildProcess
from voicelab_gui.runner.ipc.child_output import logged_output
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.runner.updates import RunEnded, RunUpdate, UpdateHandler

_Engine = ChildProcess[RunRequest | TakeoverCommand, RunUpdate]
_STOP_TIMEOUT_S = 10


class EngineProcess:
    """Executes one run in a new process, so that the agent's latest code is loaded."""

    def __init__(self, request: RunRequest) -> None:
        self._request = request
        self._stopping = asyncio.Event()
        self._child: _Engine | None = None

    def send(self, command: TakeoverCommand) -> None:
        """Send the run a command from a person who takes over as the caller.

        The command is dropped if the run's process is not running.
        """
        if self._child:
            self._child.send(command)

    def stop(self) -> None:
        """Ask the engine to hang up its calls. The engine is killed if that takes too long."""
        self._stopping.set()

    async def run(self, on_update: UpdateHandler) -> None:
        """Start the engine and pass on its updates, ending with RunEnded even if it crashes."""
        with logged_output("engine") as stderr:
            child = self._child = await _Engine.start("engine", self._request.project, stderr)
        child.send(self._request)
        stopper = asyncio.create_task(self._stop_when_asked(child))
        ended = None
        try:
            with suppress(EOFError):
                while not isinstance(update := await child.receive(), RunEnded):
                    on_update(update)
                ended = update
        finally:
            stopper.cancel()
            await child.close(_STOP_TIMEOUT_S)
        crash = f"The run's process stopped unexpectedly (exit status {child.exit_status})."
        on_update(ended or RunEnded(f"{crash} Finished calls are kept."))

    async def _stop_when_asked(self, child: _Engine) -> None:
        await self._stopping.wait()
        child.request_exit()
        await asyncio.sleep(_STOP_TIMEOUT_S)
        await child.close(0)
