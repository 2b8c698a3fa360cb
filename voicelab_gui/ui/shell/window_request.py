"""Describes which window to open next, and what to do once its project is open."""

from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.runner.request import RunRequest
from voicelab_gui.ui.shell.mode_stack import ModeName


@dataclass(frozen=True)
class ShowMode:
    """Show one of the window's modes."""

    name: ModeName


@dataclass(frozen=True)
class ShowMessage:
    """Show a message in the banner."""

    text: str


@dataclass(frozen=True)
class OpenFiles:
    """Treat these files as if they had been dropped on the window."""

    paths: list[Path]


@dataclass(frozen=True)
class StartRun:
    """Run a suite."""

    request: RunRequest


@dataclass(frozen=True)
class DraftSuite:
    """Open the dialog that drafts a suite from an agent's prompt."""


@dataclass(frozen=True)
class ConnectAgent:
    """Open the dialog that adds a connection to a running agent."""


StartupAction = ShowMode | ShowMessage | OpenFiles | StartRun | DraftSuite | ConnectAgent


@dataclass(frozen=True)
class WindowRequest:
    """A request to open a project's window or the welcome page."""

    project: Path | None
    """The project's folder, or None for the welcome page."""
    startup_action: StartupAction | None = None
    """What to do first. With no action, the window returns to where the user left off."""
