"""The description of a run that is given to each worker."""

from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.call.party import ForkPoint
from voicelab_gui.config.models.suite import Suite


@dataclass(frozen=True)
class Job:
    """Everything that a worker needs in order to run any call of a run.

    A job can be pickled, and contains no API key.
    """

    suite: Suite
    seed: int
    call_ids: frozenset[str] | None = None
    """The first-repeat ids of the calls that the worker may be given. None means all calls."""
    env_folders: tuple[Path, ...] = ()
    has_window: bool = False
    starts_with_human: bool = False
    fork_point: ForkPoint | None = None
    replays_agent: bool = False


def first_repeat_id(call_id: str) -> str:
    """Return the id of a call's first repeat, given the id of any of its repeats.

    For example, an id that ends in "-3" becomes the same id ending in "-1".
    """
    return f"{call_id.rpartition('-')[0]}-1"
