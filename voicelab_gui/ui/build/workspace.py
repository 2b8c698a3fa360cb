"""The open project: its files, their unsaved edits and their problems."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from voicelab_gui.config.base import Document
from voicelab_gui.config.draft import Draft
from voicelab_gui.config.header import FORMAT_VERSION
from voicelab_gui.config.loading import Loader
from voicelab_gui.config.project import ProjectFile, project_files
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.files import json_text, relative_path, slug, unused_path, write_atomically
from voicelab_gui.core.problems import Problem
from voicelab_gui.core.threads import in_thread
from voicelab_gui.ui.banner import Banner

_TYPING_PAUSE_MS = 120
_BEGINNINGS: dict[str, dict[str, Any]] = {
    "scenario": {"caller": {"type": "simulated"}},
    "agent": {"type": "model"},
    "metric": {"type": "contains"},
}


class Workspace(QObject):
    files_changed = Signal()
    edited = Signal()
    checked = Signal()
    replaced = Signal(Path)
    """A draft got new content from somewhere other than its own editor."""

    def __init__(self, folder: Path, banner: Banner) -> None:
        super().__init__(banner)
        self.folder = folder
        self.files: list[ProjectFile] = []
        self.problems: list[Problem] = []
        self.documents: dict[Path, Document | None] = {}
        self._drafts: dict[Path, Draft] = {}
        self._loader = Loader()
        self._checking = False
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(lambda: banner.start(self._check()))

    async def rescan(self) -> None:
        """Take in what has changed on disk. Unsaved edits are left alone."""
        found = await in_thread(lambda: project_files(self.folder))
        # An export is a frozen copy: editing or running it here would bypass the real files.
        found = [file for file in found if not file.exported]
        # A file stays listed while it is being edited, even if it has stopped looking like ours.
        paths = {file.path for file in found}
        held = [file for file in self.files if file.path in self._drafts and file.path not in paths]
        files = found + [
            file for file in held if file.path.exists() or self._drafts[file.path].modified
        ]
        for path, draft in list(self._drafts.items()):
            if not draft.modified and draft.changed_on_disk():
                self.revert(path)
        if files != self.files or not files:
            self.files = files
            self.files_changed.emit()
        self._pause.start()

    def of_kind(self, kind: str) -> list[ProjectFile]:
        return [file for file in self.files if file.kind == kind]

    def draft(self, path: Path) -> Draft:
        if path not in self._drafts:
            self._drafts[path] = Draft(path)
        return self._drafts[path]

    def revert(self, path: Path) -> None:
        self._drafts.pop(path, None)
        self.replaced.emit(path)
        self.touch()

    @property
    def unsaved(self) -> list[Draft]:
        return [draft for draft in self._drafts.values() if draft.modified]

    def touch(self) -> None:
        """Call after changing or saving a draft."""
        self.edited.emit()
        self._pause.start()

    def create(self, kind: str, name: str) -> Path:
        path = unused_path(self.folder / f"{kind}s", slug(name), ".json")
        fields = {
            "version": FORMAT_VERSION,
            "kind": kind,
            "name": name,
            **_BEGINNINGS.get(kind, {}),
        }
        write_atomically(path, json_text(fields))
        return path

    def add_to_suite(self, suite: Path, kind: str, member: Path) -> bool:
        draft = self.draft(suite)
        data = draft.data
        if not isinstance(data, dict) or not isinstance(data.setdefault(f"{kind}s", []), list):
            return False
        data[f"{kind}s"].append(relative_path(member, suite.parent))
        draft.set_data(data)
        self.replaced.emit(suite)
        self.touch()
        return True

    def suites_with(self, scenario: Path) -> list[Path]:
        wanted = self.documents.get(scenario)
        return [
            path
            for path, suite in self.documents.items()
            if isinstance(suite, Suite) and any(each is wanted for each in suite.scenarios)
        ]

    def errors_in(self, path: Path) -> list[Problem]:
        """Those that stop this file from running, in it or in a file that it names."""
        files = self._loader.files_under(path)
        return [each for each in self.problems if each.severity == "error" and each.file in files]

    async def check_now(self) -> None:
        drafts = {draft.path: draft.text for draft in self.unsaved}
        loader, paths = Loader(drafts), [file.path for file in self.files]
        self.documents = await in_thread(lambda: {path: loader.load(path) for path in paths})
        self.problems, self._loader = loader.problems, loader
        self.checked.emit()

    async def _check(self) -> None:
        if self._checking:
            self._pause.start()
            return
        self._checking = True
        try:
            await self.check_now()
        finally:
            self._checking = False

    def close(self) -> None:
        self._pause.stop()
        self._pause.blockSignals(True)
