"""Lists the window's main views (modes), such as Results, and switches between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from voicelab_gui.ui.build.mode import BuildMode
from voicelab_gui.ui.live.run_model import RunModel
from voicelab_gui.ui.mode import Mode
from voicelab_gui.ui.widgets.text_fields import SearchField
from voicelab_gui.ui.workspace import Workspace

if TYPE_CHECKING:
    from voicelab_gui.ui.intents.mode import IntentsMode
    from voicelab_gui.ui.live.mode import RunMode
    from voicelab_gui.ui.recordings.mode import RecordingsMode
    from voicelab_gui.ui.results.mode import ResultsMode
    from voicelab_gui.ui.review.mode import ReviewMode
    from voicelab_gui.ui.settings.mode import SettingsMode

AnyMode = TypeVar("AnyMode", bound=Mode)
ModeName = Literal["build", "live", "results", "review", "recordings", "intents", "settings"]
"""The name of a mode. These names are saved in window.json, so they must not change."""


@dataclass(frozen=True)
class ModeSpec:
    """The title, icon, shortcut and tooltip of one main view (mode), and a function to get it."""

    title: str
    icon_name: str
    shortcut: str
    purpose: str
    get_mode: Callable[["ModeStack"], Mode]


MODES: dict[ModeName, ModeSpec] = {
    "build": ModeSpec(
        "Build",
        "pencil-ruler",
        "Ctrl+1",
        "Edit test scenarios, the agents to test and the metrics that score calls",
        lambda modes: modes.build,
    ),
    "live": ModeSpec(
        "Run",
        "phone-in-talk-outline",
        "Ctrl+2",
        "Watch and listen to calls as they happen",
        lambda modes: modes.live,
    ),
    "results": ModeSpec(
        "Results",
        "chart-box-outline",
        "Ctrl+3",
        "View and compare runs, and create reports",
        lambda modes: modes.results,
    ),
    "review": ModeSpec(
        "Review",
        "scale-balance",
        "Ctrl+4",
        "Label calls pass or fail yourself, to check the accuracy of the AI model that scores them",
        lambda modes: modes.review,
    ),
    "recordings": ModeSpec(
        "Recordings",
        "waveform",
        "Ctrl+5",
        "Find slow replies, pauses and overlapping speech in recorded calls",
        lambda modes: modes.recordings,
    ),
    "intents": ModeSpec(
        "Intents",
        "tag-text-outline",
        "Ctrl+6",
        "Measure how well a classifier recognises what callers want",
        lambda modes: modes.intents,
    ),
    "settings": ModeSpec(
        "Settings",
        "cog-outline",
        "Ctrl+,",
        "Set up models, API keys, audio and prompts",
        lambda modes: modes.settings,
    ),
}


class ModeStack(QStackedWidget):
    """Holds the window's main views (modes), such as Build and Results, and shows one at a time.

    It also carries out a mode's requests, such as opening a call in another mode. Every mode but
    Build is imported and created on first use, so that the window opens quickly.
    """

    mode_shown = Signal()
    run_requested = Signal(object)
    """Emitted with a RunRequest when any mode asks for a run."""
    resume_requested = Signal(Path)
    microphone_changed = Signal(bool)
    """Emitted with True when the microphone may be in use, and with False when it is closed."""

    def __init__(self, workspace: Workspace, run_model: RunModel) -> None:
        super().__init__()
        self._workspace = workspace
        self._tasks = workspace.tasks
        self._run_model = run_model
        self._created: list[Mode] = []
        self.build: BuildMode = BuildMode(workspace)
        self._add("build", self.build)
        self.build.prompt_requested.connect(self.show_prompt)
        self.current_name: ModeName = "build"
        run_model.running_changed.add(self._refresh_after_run)

    @cached_property
    def live(self) -> "RunMode":
        from voicelab_gui.ui.live.mode import RunMode

        mode = RunMode(self._workspace, self._run_model)
        mode.resume_requested.connect(self.resume_requested)
        mode.takeover_bar.microphone_changed.connect(self.microphone_changed)
        return self._add("live", mode)

    @cached_property
    def results(self) -> "ResultsMode":
        from voicelab_gui.ui.results.mode import ResultsMode

        return self._add("results", ResultsMode(self._workspace))

    @cached_property
    def review(self) -> "ReviewMode":
        from voicelab_gui.ui.review.mode import ReviewMode

        return self._add("review", ReviewMode(self._workspace))

    @cached_property
    def recordings(self) -> "RecordingsMode":
        from voicelab_gui.ui.recordings.mode import RecordingsMode

        return self._add("recordings", RecordingsMode(self._workspace))

    @cached_property
    def intents(self) -> "IntentsMode":
        from voicelab_gui.ui.intents.mode import IntentsMode

        return self._add("intents", IntentsMode(self._workspace))

    @cached_property
    def settings(self) -> "SettingsMode":
        from voicelab_gui.ui.settings.mode import SettingsMode

        return self._add("settings", SettingsMode(self._workspace))

    @property
    def current_mode(self) -> Mode:
        return MODES[self.current_name].get_mode(self)

    def show_mode(self, name: ModeName) -> None:
        """Show a main view, such as "results", creating it if necessary, and refresh it."""
        mode = MODES[name].get_mode(self)
        self.current_name = name
        self.setCurrentWidget(mode)
        self.mode_shown.emit()
        self._tasks.start(mode, mode.refresh())

    def shutdown(self) -> None:
        """Tell each main view that has been created to stop its work, as the window is closing."""
        for mode in self._created:
            mode.shutdown()

    def focus_in_build(self, widget: QWidget) -> None:
        """Switch to the Build view (the file editor), and give `widget` the keyboard focus."""
        self.show_mode("build")
        if self.build.sidebar.isAncestorOf(widget):
            self.build.sidebar.show()
        widget.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def focus_search(self) -> None:
        """Focus the visible page's search field, or the project file search if it has none."""
        fields = [field for field in self.findChildren(SearchField) if field.isVisible()]
        if fields and self.current_name != "build":
            fields[0].setFocus(Qt.FocusReason.ShortcutFocusReason)
        else:
            self.focus_in_build(self.build.search)

    def show_api_keys(self) -> None:
        self.show_mode("settings")
        self.settings.tabs.setCurrentWidget(self.settings.keys)

    def show_prompt(self, path: Path) -> None:
        """Open Settings at the built-in prompt that the project file `path` overrides."""
        self.show_mode("settings")
        self.settings.show_prompt(path.stem)

    def undo_or_redo(self, direction: int) -> None:
        """Undo an edit if `direction` is -1, or redo one if it is 1, and show what changed."""
        if self.current_mode.HAS_OWN_UNDO:
            self.current_mode.undo()
            return
        self.build.document.finish_renaming()
        step = self._workspace.undo_or_redo(direction)
        if step is None:
            return
        path = next(iter(step.after))
        if path.suffix == ".md":
            self.show_prompt(path)
        else:
            self.show_mode("build")
            self.build.show_undo_step(step)

    async def open_run(self, folder: Path | None = None) -> None:
        """Show the test runs stored in `folder` in the Results view. If it is None, ask for one."""
        self.show_mode("results")
        await self.results.add_folder(folder)

    async def open_call(self, run: Path, call_id: str) -> None:
        """Show one call of a stored run in Results."""
        self.show_mode("results")
        await self.results.refresh()
        await self.results.show_call(run, call_id)

    async def open_dropped_files(self, paths: list[Path]) -> None:
        """Open dropped files in the current view, or import them if that view does not accept them.

        If all the files are audio, they are opened in the Recordings view, which analyses audio.
        """
        from voicelab_gui.audio.media_files import AUDIO_SUFFIXES

        if all(path.suffix.lower() in AUDIO_SUFFIXES for path in paths):
            self.show_mode("recordings")
        if self.current_mode.accepts_files(paths):
            await self.current_mode.open_files(paths)
        else:
            await self.build.commands.import_paths(paths)

    def _add(self, name: ModeName, mode: AnyMode) -> AnyMode:
        mode.show_requested.connect(partial(self.show_mode, name))
        mode.run_requested.connect(self.run_requested)
        mode.file_requested.connect(self.build.open_and_focus)
        mode.results_requested.connect(lambda run: self._tasks.start(self, self.open_run(run)))
        mode.call_requested.connect(
            lambda run, call_id: self._tasks.start(self, self.open_call(run, call_id))
        )
        self._created.append(mode)
        self.addWidget(mode)
        return mode

    def _refresh_after_run(self) -> None:
        mode = self.current_mode
        if mode.REFRESHES_AFTER_RUN and not self._run_model.is_running:
            self._tasks.start(mode, mode.refresh())
