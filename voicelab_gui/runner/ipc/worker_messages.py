"""The messages that a run and its worker processes exchange."""

from dataclasses import dataclass

from voicelab_gui.call.human_takeover import TakeoverCommand
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.runner.dask.job_bundle import JobBundle
from voicelab_gui.runner.execution.job import Job
from voicelab_gui.runner.updates import RunUpdate


@dataclass(frozen=True)
class PrepareRequest:
    """Asks a worker process to check the run's agents and load its AI models before any call."""

    id: int
    job: Job | JobBundle


@dataclass(frozen=True)
class BeginRequest:
    """Tells the worker in which run folder to store its calls."""

    id: int
    run_folder: str
    """The folder as text, because a Windows path object cannot be unpickled on Linux."""


@dataclass(frozen=True)
class CallRequest:
    """Asks the worker to run and score one call."""

    id: int
    call_id: str


@dataclass(frozen=True)
class LimitShare:
    """Tells the worker that it is number `index` of `count` workers that share the rate limits."""

    index: int
    count: int


@dataclass(frozen=True)
class StopOrder:
    """Tells the worker to hang up its calls."""

    reason: str


@dataclass(frozen=True)
class WorkerReply:
    """Says that the request with this id is done, and gives its error if it failed."""

    id: int
    error: VoiceLabError | None


WorkerRequest = PrepareRequest | BeginRequest | CallRequest
"""A message that gets one WorkerReply. Requests are numbered from 0."""
ToWorker = WorkerRequest | LimitShare | StopOrder | TakeoverCommand
FromWorker = WorkerReply | RunUpdate
