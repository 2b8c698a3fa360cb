"""What a run tells whoever is watching. The events themselves are in the run's folder too."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from voicelab_gui.call.human_takeover import TakeoverState
from voicelab_gui.core.events import Event
from voicelab_gui.core.outcomes import Outcome, Verdict


@dataclass(frozen=True)
class ProgressUpdate:
    """Something slow is going on, such as a download or a judge's rate limit."""

    text: str
    fraction: float | None = None


@dataclass(frozen=True)
class Notice:
    """Something about the run that is kept with it, such as a lost worker."""

    text: str


@dataclass(frozen=True)
class RunStarted:
    folder: Path
    calls: int
    finished: dict[str, Outcome] = field(default_factory=dict)
    """The calls that a resumed run already had."""


@dataclass(frozen=True)
class CallProgressed:
    call_id: str
    event: Event


@dataclass(frozen=True)
class CallScored:
    call_id: str
    verdict: Verdict


@dataclass(frozen=True)
class TakeoverChanged:
    call_id: str
    state: TakeoverState


@dataclass(frozen=True)
class RunEnded:
    """The last update that the engine process sends."""

    stop_reason: str | None = None
    """Why the run ended early or could not start. None if it ran to its end."""
    was_cancelled: bool = False
    """Whether it was the user who stopped the run."""


RunUpdate = (
    ProgressUpdate | Notice | RunStarted | CallProgressed | CallScored | TakeoverChanged | RunEnded
)
UpdateHandler = Callable[[RunUpdate], None]
