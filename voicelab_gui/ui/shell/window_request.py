"""Describes which window to open next, and what to do once its project is open."""

from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.runner.request import RunRequest
from voicelab_gui.ui.shell.mode_stack import ModeName


@dataclass(frozen=True)
class ShowMode:
    """A request to show a view, such as Build or Results, once a project has opened."""

    name: ModeName


@dataclass(frozen=True)
class ShowMessage:
    """A request to show a message in the window's banner once a project has opened."""

    text: str


@dataclass(frozen=True)
class OpenFiles:
    """A request to open or import files once a project has opened, as if dropped on its window."""

    paths: list[Path]


@dataclass(frozen=True)
class StartRun:
    """A request to run a suite once a project has opened."""

    request: RunRequest


@dataclass(frozen=True)
class DraftSuite:
    """A request to open the dialog that drafts tests from a prompt, once a project has opened."""


@dataclass(frozen=True)
class ConnectAgent:
    """A request to open the dialog that connects to a running agent, once a project has opened."""


StartupAction = ShowMode | ShowMessage | OpenFiles | StartRun | DraftSuite | ConnectAgent


@dataclass(frozen=True)
class WindowRequest:
    """A request to open a project's window or the welcome page."""

    project: Path | None
    """The project's folder, or None for the welcome page."""
    startup_action: StartupAction | None = None
    """What to do first. With no action, the window returns to where the user left off."""
