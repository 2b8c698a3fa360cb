"""Computes changes that affect several files, such as a rename, to apply as one undo step."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from voicelab_gui.config.editing.edit_buffer import EditBuffer
from voicelab_gui.config.editing.reference_search import (
    find_inline_definitions,
    find_name_references,
    find_path_references,
    iter_path_places,
)
from voicelab_gui.config.loading.project_scanner import ProjectFile
from voicelab_gui.config.parsing.data_file import get_value_at, resolve_reference_path
from voicelab_gui.config.parsing.formats import read_data_file, rewrite_text
from voicelab_gui.config.schemas.project_copies import add_schema_reference
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.files import find_unused_path, format_json, relative_path, slugify

_REMOVE: Any = object()


class ProjectChange:
    """A pending edit to several project files, such as a rename, held as each file's new text.

    Each operation sees the results of the operations before it. Nothing is applied until the
    `texts` attribute is passed to `EditBuffer.apply_change`.
    """

    def __init__(self, folder: Path, files: Mapping[Path, ProjectFile], edits: EditBuffer) -> None:
        self._folder = folder
        self._files = files
        self._edits = edits
        self.texts: dict[Path, str | None] = {}

    def text(self, path: Path) -> str | None:
        """Return a file's text with this change applied, or None if the file does not exist."""
        return self.texts[path] if path in self.texts else self._edits.text(path)

    def create(self, document: dict[str, Any], folder: Path | None = None) -> Path:
        """Add a new JSON project file that holds `document`, and return its path.

        The default `folder` depends on the kind of document, such as suites/ for a suite.
        """
        folder = folder or self._folder / f"{document['kind']}s"
        path = self._find_unused_path(folder, str(document["name"]), ".json")
        self.texts[path] = add_schema_reference(
            format_json(document), document["kind"], in_subfolder=folder.parent == self._folder
        )
        return path

    def rebase_paths(self, path: Path, original_folder: Path) -> None:
        """Correct the relative paths in a file whose content was moved from `original_folder`."""
        data = self._read_data(path)
        for place in iter_path_places(data):
            target = original_folder / get_value_at(data, place).replace("\\", "/")
            get_value_at(data, place[:-1])[place[-1]] = relative_path(target, path.parent)
        self._rewrite(path, data)

    def add_reference(self, member: Path, holder: Path, field: str) -> None:
        """Make the file `holder` refer to the file `member`, by adding its path to a list.

        `field` is the key of that list. For example, `holder` can be a suite, `member` a scenario
        and `field` "scenarios". Nothing is added if `holder` already refers to `member`.
        """
        data = self._read_data(holder)
        if isinstance(data.setdefault(field, []), list) and not find_path_references(
            member, data, holder.parent
        ):
            data[field].append(relative_path(member, holder.parent))
            self._rewrite(holder, data)

    def set_field(self, path: Path, field: str, value: Any, place: KeyPath = ()) -> None:
        """Set a field of the object at `place` in a file. An empty value removes the field."""
        data = self._read_data(path)
        get_value_at(data, place)[field] = value
        if not value:
            del get_value_at(data, place)[field]
        self._rewrite(path, data)

    def duplicate(self, path: Path) -> Path:
        """Copy a file under an unused name, and return the path of the copy."""
        data = self._read_data(path)
        kind = self._files[path].kind
        taken = {file.name for file in self._files.values() if file.kind == kind}
        separator = "_" if kind == "tool" else " "
        name = f"{self._files[path].name}{separator}copy"
        number = 1
        while (numbered := f"{name}{separator}{number}" if number > 1 else name) in taken:
            number += 1
        copy = self._find_unused_path(path.parent, numbered, path.suffix)
        self.texts[copy] = rewrite_text(path, self.text(path) or "", data | {"name": numbered})
        return copy

    def rename(self, path: Path, name: str) -> Path:
        """Rename a document and its file, update the references to it, and return its new path."""
        file = self._files[path]
        self._rewrite(path, self._read_data(path) | {"name": name})
        self.update_name_references(path, file.name, name)
        if path.stem.lower() == slugify(name) or not path.is_relative_to(self._folder):
            return path
        target = self._find_unused_path(path.parent, name, path.suffix)
        for referrer, places in self._find_references_by_path(path):
            self._replace_values(referrer, places, relative_path(target, referrer.parent))
        self.texts[target] = self.text(path)
        self.texts[path] = None
        return target

    def update_name_references(self, path: Path, old: str, new: str) -> bool:
        """Update the places that refer to a renamed tool or agent by its name.

        Metrics and mocks refer to tools by name, and scenarios refer to agents by name.

        Returns False, and changes nothing, if another tool or agent that could be used in the same
        call is already called `new`. References to the two could not be told apart afterwards.
        """
        kind = self._files[path].kind
        if kind not in ("tool", "agent"):
            return True
        related = self._find_related_files(path)
        related_files = (self._files[other] for other in related - {path} if other in self._files)
        is_name_taken = any((file.kind, file.name) == (kind, new) for file in related_files)
        inline = self._search(new, lambda data, _: find_inline_definitions(kind, new, data))
        if is_name_taken or any(referrer in related for referrer, _ in inline):
            return False
        for referrer, places in self.find_references_by_name(path, old).items():
            self._replace_values(referrer, places, new)
        return True

    def find_references_by_name(self, path: Path, name: str) -> dict[Path, list[KeyPath]]:
        """Find where other files mention the tool or agent in `path` by its name, `name`.

        Returns the key paths of the mentions, grouped by file.
        """
        kind = self._files[path].kind
        related = self._find_related_files(path) if kind in ("tool", "agent") else set()
        found = (
            self._search(name, lambda data, _: find_name_references(kind, name, data))
            if related
            else ()
        )
        return {referrer: places for referrer, places in found if referrer in related}

    def _find_related_files(self, path: Path) -> set[Path]:
        """Return the project files that are used together with the tool or agent in `path`.

        For a tool, examples are the scenarios that list the tool, and those scenarios' metrics.
        """
        referrers = set(self.find_referring_files(path))
        agents = [referrer for referrer in referrers if self._files[referrer].kind == "agent"]
        pending = [
            *referrers,
            *(suite for agent in agents for suite in self.find_referring_files(agent)),
        ]
        found = set(pending)
        while pending:
            holder = pending.pop()
            with suppress(InputError):
                data = self._read_data(holder)
                referenced = {
                    resolve_reference_path(holder.parent, get_value_at(data, place))
                    for place in iter_path_places(data)
                }
                pending += (referenced & self._files.keys()) - found
                found |= referenced
        return found

    def find_referring_files(self, path: Path) -> list[Path]:
        """Return the files that refer to `path`, such as the suites that list a scenario."""
        return [referrer for referrer, _ in self._find_references_by_path(path)]

    def delete(self, path: Path) -> None:
        """Delete a file, and remove the references to it from other files."""
        for referrer, places in self._find_references_by_path(path):
            self._replace_values(referrer, places, _REMOVE)
        self.texts[path] = None

    def _find_references_by_path(self, path: Path) -> list[tuple[Path, list[KeyPath]]]:
        return list(
            self._search(
                path.name, lambda data, referrer: find_path_references(path, data, referrer.parent)
            )
        )

    def _search(
        self, word: str, find: Callable[[Any, Path], list[KeyPath]]
    ) -> Iterator[tuple[Path, list[KeyPath]]]:
        """Search the project's files, and yield each match as a file and the key paths within it.

        `find` returns the matching key paths in one file's data. To save time, only files whose
        text contains `word` are parsed.
        """
        spellings = {word, json.dumps(word)[1:-1], json.dumps(word, ensure_ascii=False)[1:-1]}
        for path, file in self._files.items():
            may_match = any(spelling in file.text for spelling in spellings) and self.text(path)
            if may_match and (places := find(self._read_data(path), path)):
                yield path, places

    def _replace_values(self, path: Path, places: Iterable[KeyPath], value: Any) -> None:
        """Replace the value at each of `places` in a file. Pass `_REMOVE` to delete the values."""
        data = self._read_data(path)
        for place in reversed(list(places)):
            if value is _REMOVE:
                del get_value_at(data, place[:-1])[place[-1]]
            else:
                get_value_at(data, place[:-1])[place[-1]] = value
        self._rewrite(path, data)

    def _read_data(self, path: Path) -> dict[str, Any]:
        with suppress(FileError):
            if isinstance(data := read_data_file(path, self.text(path) or "").data, dict):
                return data
        raise InputError(
            f"This change affects {path.name}, which cannot be read. Correct that file first."
        )

    def _rewrite(self, path: Path, data: Any) -> None:
        self.texts[path] = rewrite_text(path, self.text(path) or "", data)

    def _find_unused_path(self, folder: Path, name: str, suffix: str) -> Path:
        def is_taken(path: Path) -> bool:
            return path in self.texts or self._edits.exists(path)

        return find_unused_path(folder, slugify(name), suffix, is_taken)
