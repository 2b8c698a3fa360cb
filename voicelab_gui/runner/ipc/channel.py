"""The typed channel between a Voice Lab process and a child process that it started.

Each message is a pickled object with its length in front. The child reads its standard input and
writes its standard output. When that input closes, which also happens if the parent is killed,
the child hangs up its calls and exits.
"""

import asyncio
import pickle
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Generic, Literal, Protocol, Self, TypeVar

from voicelab_gui.util.installation import build_module_command

ChildRole = Literal["engine", "worker", "job"]
SentT = TypeVar("SentT", contravariant=True)
ReceivedT = TypeVar("ReceivedT", covariant=True)

SHUTDOWN_TIMEOUT_S = 15
"""How long a child has to hang up its calls before it is killed."""
_LENGTH = struct.Struct("!Q")


def build_child_command(role: ChildRole) -> list[str]:
    """Return the command that starts a child process. `role` is "engine", "worker" or "job"."""
    return [*build_module_command("voicelab_gui.runner.ipc.child_main"), role]


def encode_message(message: object) -> bytes:
    """Return the bytes to write for a message: its length, and then its pickle."""
    content = pickle.dumps(message)
    return _LENGTH.pack(len(content)) + content


def read_pickles(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each message's pickle as it arrives, until the stream closes."""
    while len(header := stream.read(_LENGTH.size)) == _LENGTH.size:
        [length] = _LENGTH.unpack(header)
        if len(content := stream.read(length)) < length:
            return
        yield content


class Channel(Protocol[SentT, ReceivedT]):
    """The parent's end of a channel. The child may be on this machine or on a Dask worker."""

    def send(self, message: SentT) -> None:
        """Queue a message. It is dropped if the child has gone."""

    async def receive(self) -> ReceivedT:
        """Wait for the next message. Raises EOFError once the child has gone."""

    async def close(self, grace_s: float) -> None:
        """Ask the child to exit, and kill it if it is still running after `grace_s` seconds."""


class ChildProcess(Generic[SentT, ReceivedT]):
    """A channel to a child process on this machine."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._input, self._output = process, process.stdin, process.stdout

    @classmethod
    async def start(
        cls, role: ChildRole, cwd: Path | None = None, stderr: int | None = None
    ) -> Self:
        process = await asyncio.create_subprocess_exec(
            *build_child_command(role),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=stderr,
            cwd=cwd,
            start_new_session=True,  # Only the parent should receive Ctrl-C.
        )
        return cls(process)

    @property
    def exit_status(self) -> int | None:
        """The child's exit status, or None while it is running."""
        return self._process.returncode

    def send(self, message: SentT) -> None:
        if not self._input.is_closing():
            self._input.write(encode_message(message))

    async def receive(self) -> ReceivedT:
        [length] = _LENGTH.unpack(await self._output.readexactly(_LENGTH.size))
        message: ReceivedT = pickle.loads(await self._output.readexactly(length))
        return message

    def request_exit(self) -> None:
        """Close the child's input, which asks the child to hang up its calls and exit."""
        self._input.close()

    async def wait(self, timeout_s: float) -> None:
        """Wait until the child exits or `timeout_s` seconds have passed."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), timeout_s)

    async def close(self, grace_s: float) -> None:
        self.request_exit()
        try:
            await self.wait(grace_s)
        finally:
            with suppress(ProcessLookupError):
                self._process.kill()
        await self._process.wait()


class ParentChannel(Generic[SentT, ReceivedT]):
    """The child's end of a channel, which sends to and receives from the parent process."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._lock = threading.Lock()

    def send(self, message: SentT) -> None:
        """Send a message from any thread. It is dropped if the parent has gone."""
        with self._lock, suppress(OSError):
            self._outgoing.write(encode_message(message))
            self._outgoing.flush()

    def __iter__(self) -> Iterator[ReceivedT]:
        """Yield the parent's messages, blocking for each, until the parent closes the channel."""
        return map(pickle.loads, read_pickles(self._incoming))
