"""The open project: its files, their unsaved edits and their problems."""

import asyncio
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from PySide6.QtCore import QObject, QTimer, Signal

from voicelab_gui.config.editing.edit_buffer import EditBuffer, FileTexts, UndoStep
from voicelab_gui.config.editing.project_change import ProjectChange
from voicelab_gui.config.editing.recovery import RecoveryJournal
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.loading.project_scanner import (
    ProjectFile,
    ProjectScanner,
    identify_project_file,
)
from voicelab_gui.config.models.providers import Models
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS, get_document_kind
from voicelab_gui.config.user_settings import UserSettings
from voicelab_gui.core.errors import FileError, WriteError
from voicelab_gui.core.problems import Problem
from voicelab_gui.ui.widgets.banner import Banner
from voicelab_gui.util.files import relative_path
from voicelab_gui.util.threads import run_in_thread

# The open file is validated at each keystroke. Files that refer to it are validated only after
# typing has paused for this long.
_TYPING_PAUSE_MS = 350
_JOURNAL_INTERVAL_MS = 1000
_VALIDATION_SLICE_S = 0.008
_MAX_NAMED_FILES = 4


class _SettingsChanges(TypedDict, total=False):
    """The keyword arguments that `Workspace.update_settings` accepts, for type checking."""

    models: dict[str, Any]
    agent_model: dict[str, Any]
    output_device: str | None
    input_device: str | None
    way_to_talk: str
    cluster: str


class Workspace(QObject):
    """The open project, shared by every mode: its files, unsaved edits, problems and settings."""

    files_changed = Signal()
    """Emitted when the list of project files changes."""
    edited = Signal(list, object)
    """Emitted with the paths whose text changed, and the editor that made the change or None."""
    saved = Signal()
    scanned = Signal()
    validated = Signal()
    settings_changed = Signal()

    def __init__(self, folder: Path, banner: Banner) -> None:
        super().__init__(banner)
        self.folder = folder
        self.banner = banner
        self.tasks = banner.tasks
        self.edits = EditBuffer()
        self.loader = ConfigLoader(self.edits.unsaved)
        self.files: dict[Path, ProjectFile] = {}
        self.problems: list[Problem] = []
        self.selected_suite: Path | None = None
        self.settings = UserSettings()
        self.is_open = False
        self._scanner = ProjectScanner(folder)
        self._journal = RecoveryJournal(folder)
        self._scan_lock = asyncio.Lock()
        self._suite_dependencies_loaded = False
        """Whether every file that suites refer to is loaded, which makes a suite quick to check."""
        self._validation_timer = QTimer(self, singleShot=True)
        self._validation_timer.timeout.connect(
            lambda: self.tasks.start(banner, self.validate(stop_on_edit=True))
        )
        self._journal_timer = QTimer(self, singleShot=True, interval=_JOURNAL_INTERVAL_MS)
        self._journal_timer.timeout.connect(self._save_journal)

    async def open(self) -> None:
        """Scan the project, recover any edits left by a crash, and load the user's settings."""
        recovered = self._journal.recover(self.edits)
        await self.rescan()
        self.is_open = True
        self._validation_timer.start(0)
        if recovered:
            self.edited.emit(recovered, None)
            names = ", ".join(
                relative_path(path, self.folder) for path in recovered[:_MAX_NAMED_FILES]
            )
            if len(recovered) > _MAX_NAMED_FILES:
                names += " and other files"
            self.banner.show_message(
                f"Voice Lab did not close properly. Your unsaved changes to {names} were "
                "recovered. Save to keep them, or undo to discard them."
            )
        self.settings = UserSettings.load()
        self.settings_changed.emit()

    async def rescan(self) -> None:
        """Reload the project files that changed on disk. Unsaved edits are kept."""
        async with self._scan_lock:
            found = await run_in_thread(self._scanner.scan)
        edits = self.edits
        previous_files = self.files
        outdated = [
            path
            for path in edits.opened_paths
            if path not in edits.unsaved and edits.has_changed_on_disk(path)
        ]
        for path in outdated:
            with suppress(FileError):
                edits.reload_from_disk(path)
        for path in {*self.loader.changed_files(), *outdated}:
            self.loader.invalidate(path, is_gone=not edits.exists(path))
            self._suite_dependencies_loaded = False
        # Exported suites are not listed: editing or running a copy would bypass its source files.
        self.files = {file.path: file for file in found if not file.is_exported}
        for path in edits.opened_paths:
            with suppress(FileError):
                self._update_file_entry(path, previous_files.get(path))
        if self.files != previous_files or not self.files:
            self.files_changed.emit()
        if outdated:
            self.edited.emit(outdated, None)
        self.scanned.emit()
        self._validation_timer.start(_TYPING_PAUSE_MS)

    def reload_if_changed(self, path: Path) -> None:
        """Reload a file if it changed on disk since the last scan and has no unsaved edits.

        Call this before opening the file in an editor.
        """
        if path in self.edits.unsaved:
            return
        if self.edits.has_changed_on_disk(path):
            self.edits.reload_from_disk(path)
        if self.edits.text(path) != self.files[path].text:
            self._handle_changed_files([path])
        elif path in self.loader.changed_files([path]):
            self.loader.invalidate(path)

    def files_of_kind(self, kind: str) -> list[ProjectFile]:
        return [file for file in self.files.values() if file.kind == kind]

    def parsed_data(self, path: Path) -> Any:
        """Return a file's parsed contents, or None if its text does not parse.

        The result is shared, so do not modify it.
        """
        return self.loader.try_read_data(path)

    def active_models(self) -> Models:
        """Return the AI models to use outside a run, such as for previewing a voice.

        These are the selected suite's models if it sets any, or else the models in Settings.
        """
        suite = self.loader.get_cached(self.selected_suite) if self.selected_suite else None
        if isinstance(suite, Suite) and "models" in suite.model_fields_set:
            return suite.models
        return Models.model_validate(self.settings.models)

    def begin_change(self) -> ProjectChange:
        """Return an empty ProjectChange, for building an edit that may span several files."""
        return ProjectChange(self.folder, self.files, self.edits)

    def apply_edit(
        self,
        label: str,
        texts: FileTexts,
        source: object = None,
        merge_key: Hashable = None,
        *,
        merge_with_last: bool = False,
    ) -> None:
        """Change the text of files as one undo step named `label`, without saving them.

        `source` is the editor that made the change, and is passed on in the `edited` signal.
        Changes made in quick succession with the same `merge_key`, such as keystrokes in one field,
        are undone together. If `merge_with_last` is true, the change always joins the previous undo
        step.
        """
        self._handle_changed_files(
            self.edits.apply_change(label, texts, merge_key, merge_with_previous=merge_with_last),
            source,
        )

    def resolve_conflict(self, path: Path, *, keep_edits: bool) -> None:
        """Resolve a clash between a file's unsaved edits and a change made to it on disk.

        If `keep_edits` is true, the edits are kept. Otherwise the version on disk is loaded.
        """
        if keep_edits:
            self.edits.keep_local_edits(path)
        else:
            self.edits.reload_from_disk(path)
        self._handle_changed_files([path])

    def discard_edits(self) -> None:
        self._handle_changed_files(self.edits.discard())

    def update_settings(self, **changes: Unpack[_SettingsChanges]) -> None:
        """Change some of the user's settings and save them.

        The settings file is read again first, so that another window's changes are kept and a
        damaged file is not overwritten.
        """
        self.settings = UserSettings.load().model_copy(update=changes)
        self.settings.save()
        self.settings_changed.emit()

    def undo_or_redo(self, direction: int) -> UndoStep | None:
        """Undo an edit if `direction` is -1, or redo one if it is 1.

        Returns that edit, or None if there was nothing to undo or redo.
        """
        if step := self.edits.undo_or_redo(direction):
            self._handle_changed_files(list(step.after))
        return step

    def save(self) -> None:
        try:
            self.edits.save()
        finally:
            self._save_journal()
            self.saved.emit()

    def _handle_changed_files(self, paths: list[Path], source: object = None) -> None:
        """Update the file list after an edit, emit the signals, and schedule validation."""
        if not paths:
            return
        file_list_changed = False
        for path in paths:
            before = self.files.get(path)
            self.loader.invalidate(path, is_gone=self.edits.text(path) is None)
            self._update_file_entry(path, before)
            after = self.files.get(path)
            file_list_changed |= (before and before.kind) != (after and after.kind)
            self._suite_dependencies_loaded &= after is not None and after.kind == "suite"
        if source and paths[0] in self.files:
            self._validate_if_quick(paths[0])
        if file_list_changed:
            self.files_changed.emit()
        self.edited.emit(paths, source)
        self._validation_timer.start(_TYPING_PAUSE_MS)
        if not self._journal_timer.isActive():
            self._journal_timer.start()

    def _validate_if_quick(self, path: Path) -> None:
        """Validate one file at once, unless that would be slow.

        Only a suite is slow to validate, and only until the files that it refers to have been
        loaded.
        """
        is_quick = self._suite_dependencies_loaded or self.files[path].kind != "suite"
        if is_quick and not self.loader.is_loaded(path):
            self.loader.validate_shallow(path)

    async def validate(self, *, stop_on_edit: bool = False) -> None:
        """Validate the whole project, pausing often so that the window stays responsive.

        With `stop_on_edit`, stop early if the user edits a file or the project closes.
        """
        while pending := [
            file for file in self.files.values() if not self.loader.is_loaded(file.path)
        ]:
            slice_end = time.perf_counter() + _VALIDATION_SLICE_S
            for file in sorted(pending, key=lambda file: file.kind == "suite"):
                if file.path in self.files:
                    self.loader.load(file.path)
                    if not self.loader.is_loaded(file.path):
                        # The file has been replaced by a link to another file.
                        del self.files[file.path]
                        self.files_changed.emit()
                if time.perf_counter() > slice_end:
                    await asyncio.sleep(0)
                    slice_end = time.perf_counter() + _VALIDATION_SLICE_S
                    if stop_on_edit and (
                        self._validation_timer.isActive() or self._validation_timer.signalsBlocked()
                    ):
                        return
        self._suite_dependencies_loaded = True
        self.problems = self.loader.problems
        self.validated.emit()

    def close(self) -> None:
        self.is_open = False
        for timer in (self._validation_timer, self._journal_timer):
            timer.stop()
            timer.blockSignals(True)
        self._journal.close()

    def _update_file_entry(self, path: Path, before: ProjectFile | None) -> None:
        """Add, update or remove a file's entry in `files` to match its current text.

        A listed file stays listed during editing, even if its text stops being recognisable as a
        Voice Lab file.
        """
        text = self.edits.text(path)
        if text is None:
            self.files.pop(path, None)
        elif before is None:
            if (file := identify_project_file(path, text)) and not file.is_exported:
                self.files[path] = file
        else:
            data = self.parsed_data(path)
            kind = (
                get_document_kind(data)
                if get_document_kind(data) in DOCUMENT_KINDS
                else before.kind
            )
            name = str(data.get("name") or path.stem) if isinstance(data, dict) else before.name
            self.files[path] = replace(before, kind=kind, name=name, text=text)

    def _save_journal(self) -> None:
        try:
            self._journal.save(self.edits)
        except WriteError as error:
            self.banner.show_error(
                f"Unsaved edits could not be backed up, so a crash would lose them. {error}"
            )
