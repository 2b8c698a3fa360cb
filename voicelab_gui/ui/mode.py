"""The base class of the window's main views (modes), such as Build, Run and Results."""

from pathlib import Path
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from voicelab_gui.ui.workspace import Workspace


class Mode(QFrame):
    """One of the main views of a project's window, such as Build, Run or Results.

    A mode is created when it is first needed, and then lives until the window closes. It knows
    nothing of the window or of other modes: it asks for things through the signals below. Keep
    state that is not about widgets in a model with no Qt, and start tasks with `self.tasks`.

    To add a mode, subclass this class. Then, in `ui/shell/mode_stack.py`, add the mode's name to
    `ModeName`, a property that imports and creates it to `ModeStack`, and an entry to `MODES`.

    Args:
        workspace: The open project.

    Example:
        ```python
        class RunCountMode(Mode):
            SHOWS_RUN_BAR = False

            def __init__(self, workspace: Workspace) -> None:
                super().__init__(workspace)
                self._count_label = label()
                self.setLayout(column(self._count_label))

            async def refresh(self) -> None:
                runs = await run_in_thread(lambda: find_runs(self.workspace.folder))
                self._count_label.setText(f"This project has {len(runs)} runs.")
        ```
    """

    SHOWS_RUN_BAR: ClassVar[bool] = True
    """Whether the run bar is shown above this mode. During a run, every mode shows the bar."""
    REFRESHES_AFTER_RUN: ClassVar[bool] = False
    """Whether `refresh` is also called when a run ends while this mode is shown."""
    HAS_OWN_UNDO: ClassVar[bool] = False
    """Whether Edit › Undo calls this mode's `undo` method instead of undoing a project edit."""

    show_requested = Signal()
    """Asks the window to show this mode."""
    run_requested = Signal(object)
    """Asks the window to save the project and start a run. The argument is a RunRequest."""
    file_requested = Signal(Path)
    """Asks the window to open a project file in Build."""
    results_requested = Signal(Path)
    """Asks the window to open a run's folder in Results."""
    call_requested = Signal(Path, str)
    """Asks the window to open a call in Results, given its run's folder and its id."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.banner = workspace.banner
        self.tasks = workspace.tasks

    async def refresh(self) -> None:
        """Reload any data that may have changed while the mode was hidden.

        The window starts this as a task of the mode each time that it shows the mode.

        Raises:
            VoiceLabError: Something could not be read. The window shows the error in its banner.
        """

    def shutdown(self) -> None:
        """Save pending work and release devices, because the window is closing.

        The window cancels the mode's tasks itself, so this method does not need to cancel them.
        """

    def undo(self) -> None:
        """Undo this mode's last change. The window calls this only if `HAS_OWN_UNDO` is true."""

    def accepts_files(self, paths: list[Path]) -> bool:
        """Return whether this mode opens these files when they are dropped on it.

        The window imports any files that the mode does not accept.
        """
        return False

    async def open_files(self, paths: list[Path]) -> None:
        """Open dropped files for which `accepts_files` returned true."""
        raise NotImplementedError
