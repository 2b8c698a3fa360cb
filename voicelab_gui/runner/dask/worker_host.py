"""Starts a Voice Lab process on a Dask worker, and forwards that process's messages and files.

This module runs on the Dask worker. The new process makes the calls, and stores them in a temporary
folder. Calls do not run in Dask's own process, because Dask's event loop is too busy to keep
accurate time.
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
"""A run that has collected no output for this long is presumed dead, and its calls are hung up."""
_POLL_INTERVAL_S = 0.05
_MAX_COLLECT_WAIT_S = 2


@dataclass
class HostInput:
    """The data that a run sends to its worker process on a Dask worker.

    The receiver applies the data in order: it deletes the folders of finished calls, writes the
    pieces of files, and then delivers the messages.
    """

    finished_calls: list[str] = field(default_factory=list)
    """The ids of the calls that the run has fully copied, which the host may delete."""
    chunks: list[FileChunk] = field(default_factory=list)
    messages: bytes = b""


@dataclass(frozen=True)
class HostOutput:
    """The file changes and messages that a worker process has produced since the last poll."""

    chunks: list[FileChunk]
    messages: list[bytes]
    is_last: bool
    """Whether the worker process has exited."""


class _WorkerHost:
    """One run's worker process on this Dask worker, with its temporary folder."""

    def __init__(self, token: str, scratch: str) -> None:
        self._token = token
        self._folder = tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True)
        self._sync = FolderSync(Path(self._folder.name) / "calls")
        self._process = subprocess.Popen(
            build_child_command("worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder.name,
            start_new_session=True,
        )
        self._inbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._outbox: deque[bytes] = deque()
        self._reader = threading.Thread(target=self._read_replies, daemon=True)
        self._writer = threading.Thread(target=self._write_requests, daemon=True)
        self._reader.start()
        self._writer.start()
        self._lease = asyncio.get_running_loop().call_later(LEASE_S, self._expire)
        self._closing: asyncio.Task[None] | None = None

    def send_input(self, host_input: HostInput) -> None:
        for call_id in host_input.finished_calls:
            self._sync.discard(call_id)
        self._sync.write_as_synced(host_input.chunks)
        self._inbox.put(host_input.messages)

    async def collect_output(self) -> HostOutput:
        """Wait briefly for the worker process's new messages and files, and return them.

        The run polls this method regularly. Each poll resets a timeout, which stops the process if
        the run has gone away.
        """
        self._lease.cancel()
        self._lease = asyncio.get_running_loop().call_later(LEASE_S, self._expire)
        deadline = time.monotonic() + _MAX_COLLECT_WAIT_S
        while True:
            await asyncio.sleep(_POLL_INTERVAL_S)
            # Files are read last, so that they contain everything that the messages refer to.
            is_last = not self._reader.is_alive()
            messages = [self._outbox.popleft() for _ in range(len(self._outbox))]
            chunks = self._sync.read_changes()
            if chunks or messages or is_last or time.monotonic() > deadline:
                return HostOutput(chunks, messages, is_last)

    async def close(self) -> None:
        _hosts.pop(self._token, None)
        self._lease.cancel()
        self._inbox.put(None)
        with suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(self._process.wait, SHUTDOWN_TIMEOUT_S)
        self._process.kill()
        await asyncio.to_thread(self._process.wait)
        self._folder.cleanup()

    def _expire(self) -> None:
        self._closing = asyncio.create_task(self.close())

    def _read_replies(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies:
            for message in read_pickles(replies):
                self._outbox.append(message)

    def _write_requests(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as requests:
            for messages in iter(self._inbox.get, None):
                requests.write(messages)
                requests.flush()


_hosts: dict[str, _WorkerHost] = {}


async def start_worker(token: str, version: str, dask_worker: Any) -> str:
    """Start a worker process for a run, and return this machine's version of Voice Lab.

    No process is started if that version differs from the run's `version`. `token` identifies the
    process in the other functions of this module.
    """
    if version == __version__:
        _hosts[token] = _WorkerHost(token, dask_worker.local_directory)
    return __version__


async def send_input(token: str, host_input: HostInput) -> None:
    """Pass files and messages from the run to its worker process."""
    if host := _hosts.get(token):
        host.send_input(host_input)


async def collect_output(token: str) -> HostOutput:
    """Return the new files and messages of a worker process, waiting briefly if there are none."""
    if host := _hosts.get(token):
        return await host.collect_output()
    return HostOutput([], [], is_last=True)


async def stop_worker(token: str) -> None:
    """Stop a worker process, and delete its temporary folder."""
    if host := _hosts.get(token):
        await host.close()
