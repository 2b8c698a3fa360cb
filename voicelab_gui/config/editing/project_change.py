"""Changes that span files. Each works out the new texts, for `EditBuffer` to take as one step."""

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
    resolve_reference_path,
)
from voicelab_gui.config.loading.project_scanner import ProjectFile
from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.config.parsing.formats import read_data_file, rewrite_text
from voicelab_gui.config.schemas.project_copies import add_schema_reference
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.files import find_unused_path, format_json, relative_path, slugify

_REMOVE: Any = object()


class ProjectChange:
    """Collects new texts. Each operation sees what the ones before it did."""

    def __init__(self, folder: Path, files: Mapping[Path, ProjectFile], edits: EditBuffer) -> None:
        self._folder = folder
        self._files = files
        self._edits = edits
        self.texts: dict[Path, str | None] = {}

    def text(self, path: Path) -> str | None:
        return self.texts[path] if path in self.texts else self._edits.text(path)

    def create(self, document: dict[str, Any], folder: Path | None = None) -> Path:
        folder = folder or self._folder / f"{document['kind']}s"
        path = self._free_path(folder, str(document["name"]), ".json")
        self.texts[path] = add_schema_reference(
            format_json(document), document["kind"], in_subfolder=folder.parent == self._folder
        )
        return path

    def rebase_paths(self, path: Path, original_folder: Path) -> None:
        """Mend the paths in a file whose content was written in another folder."""
        data = self._data(path)
        for place in iter_path_places(data):
            named = original_folder / get_value_at(data, place).replace("\\", "/")
            get_value_at(data, place[:-1])[place[-1]] = relative_path(named, path.parent)
        self._rewrite(path, data)

    def add_reference(self, member: Path, holder: Path, field: str) -> None:
        """Add a file to one of another file's lists."""
        data = self._data(holder)
        if isinstance(data.setdefault(field, []), list) and not find_path_references(
            member, data, holder.parent
        ):
            data[field].append(relative_path(member, holder.parent))
            self._rewrite(holder, data)

    def set_field(self, path: Path, field: str, value: Any, place: KeyPath = ()) -> None:
        """Of the object at `place`. An empty value takes the field out."""
        data = self._data(path)
        get_value_at(data, place)[field] = value
        if not value:
            del get_value_at(data, place)[field]
        self._rewrite(path, data)

    def duplicate(self, path: Path) -> Path:
        data, kind = self._data(path), self._files[path].kind
        taken = {file.name for file in self._files.values() if file.kind == kind}
        gap = "_" if kind == "tool" else " "
        name, number = f"{self._files[path].name}{gap}copy", 1
        while (numbered := f"{name}{gap}{number}" if number > 1 else name) in taken:
            number += 1
        copy = self._free_path(path.parent, numbered, path.suffix)
        self.texts[copy] = rewrite_text(path, self.text(path) or "", data | {"name": numbered})
        return copy

    def rename(self, path: Path, name: str) -> Path:
        """The file's own name follows, and so does everything that names it."""
        file = self._files[path]
        self._rewrite(path, self._data(path) | {"name": name})
        self.update_name_references(path, file.name, name)
        if path.stem.lower() == slugify(name) or not path.is_relative_to(self._folder):
            return path
        target = self._free_path(path.parent, name, path.suffix)
        for user, places in self._naming(path):
            self._put(user, places, relative_path(target, user.parent))
        self.texts[target], self.texts[path] = self.text(path), None
        return target

    def update_name_references(self, path: Path, old: str, new: str) -> bool:
        """Checks and mocks know a tool by its name, and scenarios an agent.

        Nothing follows onto a name that another has, since the two could not be parted again.
        """
        kind = self._files[path].kind
        if kind not in ("tool", "agent"):
            return True
        reach = self._reach(path)
        rivals = (self._files[other] for other in reach - {path} if other in self._files)
        has_rival = any((file.kind, file.name) == (kind, new) for file in rivals)
        inline = self._search(new, lambda data, _: find_inline_definitions(kind, new, data))
        if has_rival or any(user in reach for user, _ in inline):
            return False
        for user, places in self.find_references_by_name(path, old).items():
            self._put(user, places, new)
        return True

    def find_references_by_name(self, path: Path, name: str) -> dict[Path, list[KeyPath]]:
        """Where this tool or agent is known by its name."""
        kind = self._files[path].kind
        reach = self._reach(path) if kind in ("tool", "agent") else set()
        found = (
            self._search(name, lambda data, _: find_name_references(kind, name, data))
            if reach
            else ()
        )
        return {user: places for user, places in found if user in reach}

    def _reach(self, path: Path) -> set[Path]:
        """The files that take part in a call together with this tool or agent."""
        users = set(self.find_referring_files(path))
        agents = [user for user in users if self._files[user].kind == "agent"]
        due = [*users, *(suite for agent in agents for suite in self.find_referring_files(agent))]
        found = set(due)
        while due:
            holder = due.pop()
            with suppress(InputError):
                data = self._data(holder)
                named = {
                    resolve_reference_path(holder.parent, get_value_at(data, at))
                    for at in iter_path_places(data)
                }
                due += (named & self._files.keys()) - found
                found |= named
        return found

    def find_referring_files(self, path: Path) -> list[Path]:
        return [user for user, _ in self._naming(path)]

    def delete(self, path: Path) -> None:
        """It is taken out of the files that name it, too."""
        for user, places in self._naming(path):
            self._put(user, places, _REMOVE)
        self.texts[path] = None

    def _naming(self, path: Path) -> list[tuple[Path, list[KeyPath]]]:
        return list(
            self._search(
                path.name, lambda data, user: find_path_references(path, data, user.parent)
            )
        )

    def _search(
        self, word: str, find: Callable[[Any, Path], list[KeyPath]]
    ) -> Iterator[tuple[Path, list[KeyPath]]]:
        spellings = {word, json.dumps(word)[1:-1], json.dumps(word, ensure_ascii=False)[1:-1]}
        for path, file in self._files.items():
            may_have_it = any(spelling in file.text for spelling in spellings) and self.text(path)
            if may_have_it and (places := find(self._data(path), path)):
                yield path, places

    def _put(self, path: Path, places: Iterable[KeyPath], value: Any) -> None:
        data = self._data(path)
        for place in reversed(list(places)):
            if value is _REMOVE:
                del get_value_at(data, place[:-1])[place[-1]]
            else:
                get_value_at(data, place[:-1])[place[-1]] = value
        self._rewrite(path, data)

    def _data(self, path: Path) -> dict[str, Any]:
        with suppress(FileError):
            if isinstance(data := read_data_file(path, self.text(path) or "").data, dict):
                return data
        raise InputError(f"{path.name} has a part in this, but cannot be read. Correct it first.")

    def _rewrite(self, path: Path, data: Any) -> None:
        self.texts[path] = rewrite_text(path, self.text(path) or "", data)

    def _free_path(self, folder: Path, name: str, suffix: str) -> Path:
        def is_taken(path: Path) -> bool:
            return path in self.texts or self._edits.exists(path)

        return find_unused_path(folder, slugify(name), suffix, is_taken)
