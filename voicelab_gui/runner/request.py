"""A request for a run: where its suite comes from, and the options to run it with."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, assert_never

from pydantic import BaseModel

from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.events import CallMode


@dataclass(frozen=True)
class SuiteFile:
    """The file of a suite, or another tool's file that holds tests."""

    path: Path


@dataclass(frozen=True)
class InMemorySuite:
    """A suite that is already loaded. Its run cannot be resumed, because it has no file."""

    suite: Suite


@dataclass(frozen=True)
class ScenarioTrial:
    """One scenario, run with a suite's agents and models, or against one agent."""

    suite_or_agent: Path
    scenario: Path | None = None
    """The scenario's file. If it is None, a person calls the agent and says what they like."""


@dataclass(frozen=True)
class Fork:
    """A stored call that is replayed up to a turn, and then continues live."""

    run: Path
    call_id: str
    turn: int
    """The number of the first turn that is not replayed."""
    agent: Path | None = None
    """The file of another agent to call, in place of the stored call's agent."""


@dataclass(frozen=True)
class Rerun:
    """A new run of the calls that did not pass in a stored run."""

    run: Path
    suite: Path | None = None
    """The suite's current file. If it is None, the suite that is stored in the run is used."""


@dataclass(frozen=True)
class UnfinishedRun:
    """A stored run to resume, with the suite and options that it began with."""

    run: Path


RunSource = SuiteFile | InMemorySuite | ScenarioTrial | Fork | Rerun | UnfinishedRun


class RunOptions(BaseModel, frozen=True, defer_build=True, extra="forbid"):
    """The options of a run. An option that is left unset keeps the suite's setting."""

    out: Path | None = None
    """The run's folder. By default, a new folder is made under the project's `runs/`."""
    env_folders: tuple[Path, ...] = ()
    """Folders whose `.env` files are read before the project's."""
    scenarios: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    starts_with_human: bool = False
    """Whether a person plays the caller, from the start or after a fork's replay."""
    first_call_only: bool = False
    mode: CallMode | None = None
    repeats: int | None = None
    concurrency: int | None = None
    seed: int | None = None
    embedded_model: str | None = None
    """An embedded model to use for every language model. Speech then uses embedded models too."""
    budget_usd: float | None = None
    batch_judging: bool | None = None
    wait: bool = False
    """Whether to wait for the judge's batch, however long it takes."""
    resume: bool = False
    """Whether to finish the run in `out`, or else the suite's latest unfinished run."""
    shard: tuple[int, int] | None = None
    """`(I, N)` runs only part I of the N parts of the calls. Parts are counted from 1."""
    cluster: str | None = None
    """A Dask scheduler's address, or "local"."""
    workers: int | None = None
    """The number of worker processes. By default, a large run has one for each core."""


@dataclass(frozen=True)
class RunRequest:
    """A request to run a suite, as made by the window, command line and Python API."""

    source: RunSource
    project: Path
    """The project's folder, which holds `runs/` and `.env`."""
    options: RunOptions = field(default_factory=RunOptions)

    def with_options(self, **changes: Any) -> "RunRequest":
        """Return a copy in which some options are changed."""
        return replace(self, options=RunOptions(**dict(self.options) | changes))

    @property
    def config_file(self) -> Path | None:
        """The path of the suite file or agent file to run, or None if the request has none."""
        match self.source:
            case SuiteFile(path) | ScenarioTrial(suite_or_agent=path):
                return path
            case Rerun():
                return self.source.suite
            case InMemorySuite() | Fork() | UnfinishedRun():
                return None
            case _:
                assert_never(self.source)

    @property
    def is_interactive(self) -> bool:
        """Whether a person starts as the caller, or the run is a fork of a stored call.

        Such a run cannot be repeated or resumed.
        """
        return isinstance(self.source, Fork) or self.options.starts_with_human

    @property
    def is_on_cluster(self) -> bool:
        """Whether the calls run on a Dask cluster.

        This is false for an interactive run, such as a call with a human caller, even if a cluster
        was requested.
        """
        return bool(self.options.cluster) and not self.is_interactive
