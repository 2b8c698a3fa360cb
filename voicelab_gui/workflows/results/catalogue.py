"""The runs that a project can see, each behind its index."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter

from voicelab_gui import __version__
from voicelab_gui.config.project import walk_project
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import stamp
from voicelab_gui.reports.digest import Entry, Head, digest, entries_of
from voicelab_gui.store.index import RunIndex
from voicelab_gui.store.runs import RunFolder
from voicelab_gui.store.shelf import Shelf
from voicelab_gui.workflows.results.opening import eva_runs_in, open_run

_INDEX_FORMAT = 2
_ENTRIES = TypeAdapter(list[Entry])


class IndexedRun:
    """Making one reads the whole run only if it has changed. Raises InputError and WriteError."""

    def __init__(
        self, path: Path, on_progress: Callable[[float], None] = lambda share: None
    ) -> None:
        self.path, self.index, self.stamp = path, RunIndex(path, self._build), stamp_of(path)
        with suppress(InputError, ValueError):
            if (kept := RunIndex(path)).fact("stamp") == self.stamp:
                self.head = Head.model_validate_json(kept.fact("head"))
                return
        self._build(on_progress)

    def _build(self, on_progress: Callable[[float], None] = lambda share: None) -> None:
        self.head, entries, rows = digest(self.folder, on_progress)
        # A run that is still going on changes without its run.json doing so.
        lasting = self.stamp if self.head.is_finished else ""
        facts = {
            "stamp": lasting,
            "head": self.head.model_dump_json(),
            "entries": _ENTRIES.dump_json(entries).decode(),
        }
        self.index.write(rows, facts)

    @cached_property
    def folder(self) -> RunFolder:
        return open_run(self.path)

    @cached_property
    def entries(self) -> list[Entry]:
        with suppress(ValueError):
            return _ENTRIES.validate_json(self.index.fact("entries"))
        self._build()
        return _ENTRIES.validate_json(self.index.fact("entries"))

    def entries_tagged(self, tag: str) -> list[Entry]:
        """Worked out from the calls with that tag alone."""
        if tag not in self.head.tags:
            return [] if tag else self.entries
        rows = [row for row in self.index.rows() if tag in row.tags]
        return entries_of(
            rows, {entry.system.agent: entry.system for entry in self.entries}, self.head
        )


def stamp_of(path: Path) -> str:
    stamps: list[object]
    if (path / "calls").is_dir():
        stamps = [stamp(path / "run.json"), (path / "calls").stat().st_mtime_ns]
    else:
        stamps = [
            (name, stamp(Path(root, name)))
            for root, _, names in sorted(os.walk(path))
            for name in sorted(names)
        ]
    return hashlib.sha256(repr((__version__, _INDEX_FORMAT, stamps)).encode()).hexdigest()


def runs_in(folder: Path) -> list[Path]:
    ours = [
        here
        for here, _ in walk_project(folder)
        if (here / "calls").is_dir()
        and ((here / "run.json").exists() or any(here.glob("calls/*/events.jsonl")))
    ]
    return [path.resolve() for path in (*ours, *eva_runs_in(folder))]


def visible_runs(project: Path, shelf: Shelf) -> tuple[list[Path], list[str]]:
    """With the other folders that gave none."""
    named = os.environ.get("EVA_OUTPUT_DIR")
    paths, troubles = runs_in(project), []
    for folder in (*shelf.folders, *([Path(named).expanduser()] if named else [])):
        paths += (found := runs_in(folder))
        troubles += [f"There is no run in {folder}."] * (not found)
    return list(dict.fromkeys(paths)), troubles
