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

# The open file is checked at each keystroke; the files that name it wait for a pause.
_TYPING_PAUSE_MS = 350
_JOURNAL_EVERY_MS = 1000
_SLICE_S = 0.008


class _SettingsChanges(TypedDict, total=False):
    """The fields of UserSettings that the window changes."""

    models: dict[str, Any]
    agent_model: dict[str, Any]
    output_device: str | None
    input_device: str | None
    way_to_talk: str
    cluster: str


class Workspace(QObject):
    files_changed = Signal()
    """Some have come or gone."""
    edited = Signal(list, object)
    """The files whose text has changed, and the editor that changed it, if one did."""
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
        self._scanner, self._journal = ProjectScanner(folder), RecoveryJournal(folder)
        self._scanning = asyncio.Lock()
        self._suites_are_quick = False
        """Whether all that a suite names is loaded, so that checking one is little work."""
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(
            lambda: self.tasks.start(banner, self.validate(stop_on_edit=True))
        )
        self._journal_due = QTimer(self, singleShot=True, interval=_JOURNAL_EVERY_MS)
        self._journal_due.timeout.connect(self._keep_journal)

    async def open(self) -> None:
        recovered = self._journal.recover(self.edits)
        await self.rescan()
        self.is_open = True
        self._pause.start(0)
        if recovered:
            self.edited.emit(recovered, None)
            names = ", ".join(relative_path(path, self.folder) for path in recovered[:4])
            names += " and others" * (len(recovered) > 4)
            self.banner.show_message(
                f"Voice Lab did not close properly. Your unsaved changes to {names} are back: "
                "save them, or undo to drop them."
            )
        self.settings = UserSettings.load()
        self.settings_changed.emit()

    async def rescan(self) -> None:
        """Take in what has changed on disk. Unsaved edits are left alone."""
        async with self._scanning:
            found = await run_in_thread(self._scanner.scan)
        edits, before = self.edits, self.files
        outdated = [
            p for p in edits.opened_paths if p not in edits.unsaved and edits.has_changed_on_disk(p)
        ]
        for path in outdated:
            with suppress(FileError):
                edits.reload_from_disk(path)
        for path in {*self.loader.changed_files(), *outdated}:
            self.loader.invalidate(path, is_gone=not edits.exists(path))
            self._suites_are_quick = False
        # An export is a frozen copy: editing or running it here would bypass the real files.
        self.files = {file.path: file for file in found if not file.is_exported}
        for path in edits.opened_paths:
            with suppress(FileError):
                self._relist(path, before.get(path))
        if self.files != before or not self.files:
            self.files_changed.emit()
        if outdated:
            self.edited.emit(outdated, None)
        self.scanned.emit()
        self._pause.start(_TYPING_PAUSE_MS)

    def reload_if_changed(self, path: Path) -> None:
        """Before a file is opened: it may have changed since the project was scanned."""
        if path in self.edits.unsaved:
            return
        if self.edits.has_changed_on_disk(path):
            self.edits.reload_from_disk(path)
        if self.edits.text(path) != self.files[path].text:
            self._announce([path])
        elif path in self.loader.changed_files([path]):
            self.loader.invalidate(path)

    def files_of_kind(self, kind: str) -> list[ProjectFile]:
        return [file for file in self.files.values() if file.kind == kind]

    def parsed_data(self, path: Path) -> Any:
        """Not to be changed. None while the text does not parse."""
        return self.loader.try_read_data(path)

    def active_models(self) -> Models:
        """For trying things out: the chosen suite's, or else those under Settings."""
        suite = self.loader.get_cached(self.selected_suite) if self.selected_suite else None
        if isinstance(suite, Suite) and "models" in suite.model_fields_set:
            return suite.models
        return Models.model_validate(self.settings.models)

    def begin_change(self) -> ProjectChange:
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
        self._announce(
            self.edits.apply_change(label, texts, merge_key, merge_with_previous=merge_with_last),
            source,
        )

    def resolve_conflict(self, path: Path, *, keep_edits: bool) -> None:
        """For a file that was edited both here and on disk."""
        (self.edits.keep_local_edits if keep_edits else self.edits.reload_from_disk)(path)
        self._announce([path])

    def discard_edits(self) -> None:
        self._announce(self.edits.discard())

    def update_settings(self, **changes: Unpack[_SettingsChanges]) -> None:
        """Read afresh, so that another window's changes stand and a damaged file is kept."""
        self.settings = UserSettings.load().model_copy(update=changes)
        self.settings.save()
        self.settings_changed.emit()

    def undo_or_redo(self, direction: int) -> UndoStep | None:
        if made := self.edits.undo_or_redo(direction):
            self._announce(list(made.after))
        return made

    def save(self) -> None:
        try:
            self.edits.save()
        finally:
            self._keep_journal()
            self.saved.emit()

    def _announce(self, paths: list[Path], source: object = None) -> None:
        if not paths:
            return
        come_or_gone = False
        for path in paths:
            before = self.files.get(path)
            self.loader.invalidate(path, is_gone=self.edits.text(path) is None)
            self._relist(path, before)
            now = self.files.get(path)
            come_or_gone |= (before and before.kind) != (now and now.kind)
            self._suites_are_quick &= now is not None and now.kind == "suite"
        if source and paths[0] in self.files:
            self._glance(paths[0])
        if come_or_gone:
            self.files_changed.emit()
        self.edited.emit(paths, source)
        self._pause.start(_TYPING_PAUSE_MS)
        if not self._journal_due.isActive():
            self._journal_due.start()

    def _glance(self, path: Path) -> None:
        """Check one file now, if that is quick."""
        is_quick = self._suites_are_quick or self.files[path].kind != "suite"
        if is_quick and not self.loader.is_loaded(path):
            self.loader.validate_shallow(path)

    async def validate(self, *, stop_on_edit: bool = False) -> None:
        """Check the whole project, in slices, so that the window stays alive."""
        while due := [file for file in self.files.values() if not self.loader.is_loaded(file.path)]:
            slice_end = time.perf_counter() + _SLICE_S
            for file in sorted(due, key=lambda file: file.kind == "suite"):
                if file.path in self.files:
                    self.loader.load(file.path)
                    if not self.loader.is_loaded(file.path):  # It has become a link to another.
                        del self.files[file.path]
                        self.files_changed.emit()
                if time.perf_counter() > slice_end:
                    await asyncio.sleep(0)
                    slice_end = time.perf_counter() + _SLICE_S
                    if stop_on_edit and (self._pause.isActive() or self._pause.signalsBlocked()):
                        return
        self._suites_are_quick, self.problems = True, self.loader.problems
        self.validated.emit()

    def close(self) -> None:
        self.is_open = False
        for timer in (self._pause, self._journal_due):
            timer.stop()
            timer.blockSignals(True)
        self._journal.close()

    def _relist(self, path: Path, before: ProjectFile | None) -> None:
        """A file stays listed while it is being edited, even if it stops looking like ours."""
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

    def _keep_journal(self) -> None:
        try:
            self._journal.save(self.edits)
        except WriteError as error:
            self.banner.show_error(f"Unsaved edits would not survive a crash. {error}")
