"""On a Dask worker: starts a worker process in a folder of its own, and passes on its news.

Calls are not held in Dask's process, whose loop is too busy to keep time.
"""

import asyncio
import subprocess
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from voicelab_gui import __version__
from voicelab_gui.runner.dask.folder_sync import FileChunk, FolderSync
from voicelab_gui.runner.ipc.channel import SHUTDOWN_TIMEOUT_S, build_child_command, read_pickles

LEASE_S = 15
"""A run that has not asked for news for this long is gone, and its calls are hung up."""
_LOOKS_EVERY_S = 0.05
_LONGEST_QUIET_S = 2


@dataclass
class Delivery:
    """Dealt with in this order."""

    done_with: list[str] = field(default_factory=list)
    parts: list[FileChunk] = field(default_factory=list)
    messages: bytes = b""


@dataclass(frozen=True)
class News:
    parts: list[FileChunk]
    messages: list[bytes]
    is_last: bool


class _Relay:
    def __init__(self, token: str, scratch: str) -> None:
        self._token = token
        self._folder = tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True)
        self._mirror = FolderSync(Path(self._folder.name) / "calls")
        self._process = subprocess.Popen(
            build_child_command("worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder.name,
            start_new_session=True,
        )
        self._inbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._outbox: deque[bytes] = deque()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._reader.start()
        self._writer.start()
        self._lease = asyncio.get_running_loop().call_later(LEASE_S, self._expire)
        self._closing: asyncio.Task[None] | None = None

    def deliver(self, delivery: Delivery) -> None:
        for call_id in delivery.done_with:
            self._mirror.discard(call_id)
        self._mirror.write_as_synced(delivery.parts)
        self._inbox.put(delivery.messages)

    async def collect(self) -> News:
        self._lease.cancel()
        self._lease = asyncio.get_running_loop().call_later(LEASE_S, self._expire)
        until = time.monotonic() + _LONGEST_QUIET_S
        while True:
            await asyncio.sleep(_LOOKS_EVERY_S)
            # Files are read last, so they hold all that the messages speak of.
            is_last = not self._reader.is_alive()
            messages = [self._outbox.popleft() for _ in range(len(self._outbox))]
            parts = self._mirror.read_changes()
            if parts or messages or is_last or time.monotonic() > until:
                return News(parts, messages, is_last)

    async def close(self) -> None:
        _relays.pop(self._token, None)
        self._lease.cancel()
        self._inbox.put(None)
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self._process.wait, SHUTDOWN_TIMEOUT_S)
        self._process.kill()
        await asyncio.to_thread(self._process.wait)
        self._folder.cleanup()

    def _expire(self) -> None:
        self._closing = asyncio.create_task(self.close())

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies:
            for message in read_pickles(replies):
                self._outbox.append(message)

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as orders:
            for messages in iter(self._inbox.get, None):
                orders.write(messages)
                orders.flush()


_relays: dict[str, _Relay] = {}


async def begin(token: str, version: str, dask_worker: Any) -> str:
    """Returns the version here, and begins only if it is the run's."""
    if version == __version__:
        _relays[token] = _Relay(token, dask_worker.local_directory)
    return __version__


async def deliver(token: str, delivery: Delivery) -> None:
    if relay := _relays.get(token):
        relay.deliver(delivery)


async def collect(token: str) -> News:
    return await relay.collect() if (relay := _relays.get(token)) else News([], [], is_last=True)


async def end(token: str) -> None:
    if relay := _relays.get(token):
        await relay.close()
