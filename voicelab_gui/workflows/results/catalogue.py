"""Finds the runs that a project can show, and keeps an index of each run."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from voicelab_gui import __version__
from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.core.errors import InputError
from voicelab_gui.reports.run_digest import AgentSummary, RunHeader, digest_run, summarise_agents
from voicelab_gui.store.index import RunIndex
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_preferences import RunPreferences
from voicelab_gui.util.files import read_file_stamp
from voicelab_gui.workflows.results.loader import find_eva_runs, open_run

_INDEX_FORMAT = 4
_ENTRIES = TypeAdapter(list[AgentSummary])


class IndexedRun:
    """A stored run with its index, so that it can be listed and searched quickly.

    The constructor reads the whole run only if the run has changed since it was indexed. It raises
    InputError if the run cannot be read, and WriteError if the index cannot be written.
    """

    def __init__(
        self, path: Path, on_progress: Callable[[float], None] = lambda share: None
    ) -> None:
        self.path = path
        self.index = RunIndex(path, self._build)
        self.fingerprint = compute_run_fingerprint(path)
        with suppress(InputError, ValueError):
            if (stored := RunIndex(path)).read_metadata("stamp") == self.fingerprint:
                self.summary = RunHeader.model_validate_json(stored.read_metadata("head"))
                return
        self._build(on_progress)

    def _build(self, on_progress: Callable[[float], None] = lambda share: None) -> None:
        self.summary, entries, rows = digest_run(self.folder, on_progress)
        # A run in progress can change without its fingerprint changing, so none is stored for it.
        fingerprint = self.fingerprint if self.summary.is_finished else ""
        metadata = {
            "stamp": fingerprint,
            "head": self.summary.model_dump_json(),
            "entries": _ENTRIES.dump_json(entries).decode(),
        }
        self.index.write(rows, metadata)

    @cached_property
    def folder(self) -> RunFolder:
        return open_run(self.path)

    @cached_property
    def entries(self) -> list[AgentSummary]:
        with suppress(ValueError):
            return _ENTRIES.validate_json(self.index.read_metadata("entries"))
        self._build()
        return _ENTRIES.validate_json(self.index.read_metadata("entries"))

    def entries_with_tag(self, tag: str) -> list[AgentSummary]:
        """Return each agent's summary of results, counting only the calls that have `tag`.

        If `tag` is empty, all calls are counted.
        """
        if tag not in self.summary.tags:
            return [] if tag else self.entries
        rows = [row for row in self.index.read_rows() if tag in row.tags]
        return summarise_agents(
            rows, {entry.system.agent: entry.system for entry in self.entries}, self.summary
        )


def compute_run_fingerprint(path: Path) -> str:
    """Return a hash that changes when a finished run's files or Voice Lab's version change."""
    stamps: list[object]
    if (path / "calls").is_dir():
        stamps = [read_file_stamp(path / "run.json"), (path / "calls").stat().st_mtime_ns]
    else:
        stamps = [
            (name, read_file_stamp(Path(root, name)))
            for root, _, names in sorted(os.walk(path))
            for name in sorted(names)
        ]
    return hashlib.sha256(repr((__version__, _INDEX_FORMAT, stamps)).encode()).hexdigest()


def find_run_paths(folder: Path) -> list[Path]:
    """Return the paths of the runs in a folder, made by Voice Lab or by the EVA benchmark tool."""
    native = [
        path
        for path, _ in walk_project(folder)
        if (path / "calls").is_dir()
        and ((path / "run.json").exists() or any(path.glob("calls/*/events.jsonl")))
    ]
    return [path.resolve() for path in (*native, *find_eva_runs(folder))]


def find_visible_runs(project: Path, preferences: RunPreferences) -> tuple[list[Path], list[str]]:
    """Return the paths of all the runs that the window lists for a project.

    They come from the project's folder, the extra folders in `preferences`, and the folder in the
    environment variable EVA_OUTPUT_DIR, where the EVA benchmark tool writes its runs.

    Also returns a message for each folder outside the project that contains no run.
    """
    folders = list(preferences.extra_folders)
    if eva_output := os.environ.get("EVA_OUTPUT_DIR"):
        folders.append(Path(eva_output).expanduser())
    paths = find_run_paths(project)
    errors = []
    for folder in folders:
        if found := find_run_paths(folder):
            paths += found
        else:
            errors.append(f"There is no run in {folder}.")
    return list(dict.fromkeys(paths)), errors
