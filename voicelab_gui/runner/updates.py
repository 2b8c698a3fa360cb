"""The updates that a run sends to the window or the command line while it is in progress.

The events of each call are also stored in the run's folder.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from voicelab_gui.call.human_takeover import TakeoverState
from voicelab_gui.core.events import Event
from voicelab_gui.core.outcomes import Outcome, Verdict


@dataclass(frozen=True)
class ProgressUpdate:
    """The progress of a slow step, such as a download or a wait for a rate limit."""

    text: str
    fraction: float | None = None


@dataclass(frozen=True)
class Notice:
    """A note about the run that is shown and also stored, such as the loss of a worker."""

    text: str


@dataclass(frozen=True)
class RunStarted:
    """Reports that the run's folder exists and its calls are about to start."""

    folder: Path
    calls: int
    finished: dict[str, Outcome] = field(default_factory=dict)
    """The outcomes of the calls that a resumed run had already finished, by call id."""


@dataclass(frozen=True)
class CallProgressed:
    """Reports a new event in a call."""

    call_id: str
    event: Event


@dataclass(frozen=True)
class CallScored:
    """Reports the verdict of a call."""

    call_id: str
    verdict: Verdict


@dataclass(frozen=True)
class TakeoverChanged:
    """Reports a change while a person takes the caller's place, such as gaining control."""

    call_id: str
    state: TakeoverState


@dataclass(frozen=True)
class RunEnded:
    """The last update that the engine process sends."""

    stop_reason: str | None = None
    """Why the run ended early or could not start. It is None if the run reached its end."""
    was_cancelled: bool = False
    """Whether it was the user who stopped the run."""


RunUpdate = (
    ProgressUpdate | Notice | RunStarted | CallProgressed | CallScored | TakeoverChanged | RunEnded
)
UpdateHandler = Callable[[RunUpdate], None]
