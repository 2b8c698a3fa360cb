"""All that a process needs to hold any call of a run."""

from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.call.party import ForkPoint
from voicelab_gui.config.models.suite import Suite


@dataclass(frozen=True)
class Job:
    """Picklable, and holds no secret."""

    suite: Suite
    seed: int
    call_ids: frozenset[str] | None = None
    """The first repeats of the calls that will be asked for. None stands for all."""
    env_folders: tuple[Path, ...] = ()
    has_window: bool = False
    starts_with_human: bool = False
    fork_point: ForkPoint | None = None
    replays_agent: bool = False


def first_repeat_id(call_id: str) -> str:
    return f"{call_id.rpartition('-')[0]}-1"
