"""The runs that a project can see, each behind its index."""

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

_INDEX_FORMAT = 2
_ENTRIES = TypeAdapter(list[AgentSummary])


class IndexedRun:
    """Making one reads the whole run only if it has changed. Raises InputError and WriteError."""

    def __init__(
        self, path: Path, on_progress: Callable[[float], None] = lambda share: None
    ) -> None:
        self.path, self.index, self.fingerprint = (
            path,
            RunIndex(path, self._build),
            compute_run_fingerprint(path),
        )
        with suppress(InputError, ValueError):
            if (kept := RunIndex(path)).read_metadata("stamp") == self.fingerprint:
                self.summary = RunHeader.model_validate_json(kept.read_metadata("head"))
                return
        self._build(on_progress)

    def _build(self, on_progress: Callable[[float], None] = lambda share: None) -> None:
        self.summary, entries, rows = digest_run(self.folder, on_progress)
        # A run that is still going on changes without its run.json doing so.
        lasting = self.fingerprint if self.summary.is_finished else ""
        facts = {
            "stamp": lasting,
            "head": self.summary.model_dump_json(),
            "entries": _ENTRIES.dump_json(entries).decode(),
        }
        self.index.write(rows, facts)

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
        """Worked out from the calls with that tag alone."""
        if tag not in self.summary.tags:
            return [] if tag else self.entries
        rows = [row for row in self.index.read_rows() if tag in row.tags]
        return summarise_agents(
            rows, {entry.system.agent: entry.system for entry in self.entries}, self.summary
        )


def compute_run_fingerprint(path: Path) -> str:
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
    ours = [
        here
        for here, _ in walk_project(folder)
        if (here / "calls").is_dir()
        and ((here / "run.json").exists() or any(here.glob("calls/*/events.jsonl")))
    ]
    return [path.resolve() for path in (*ours, *find_eva_runs(folder))]


def find_visible_runs(project: Path, shelf: RunPreferences) -> tuple[list[Path], list[str]]:
    """With the other folders that gave none."""
    named = os.environ.get("EVA_OUTPUT_DIR")
    paths, troubles = find_run_paths(project), []
    for folder in (*shelf.extra_folders, *([Path(named).expanduser()] if named else [])):
        paths += (found := find_run_paths(folder))
        troubles += [f"There is no run in {folder}."] * (not found)
    return list(dict.fromkeys(paths)), troubles
