"""Imports another tool's tests as a project, or its results as a run.

An import writes either all of its files or none of them.
"""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.config.schemas.project_copies import (
    add_schema_reference,
    write_referenced_schemas,
)
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.importers.common.base import DraftReference, ImportDraft
from voicelab_gui.importers.common.conversion import convert
from voicelab_gui.importers.common.imported_run import ImportedRun
from voicelab_gui.util.files import (
    find_unused_path,
    format_json,
    relative_path,
    translate_write_errors,
    write_atomically,
)


@dataclass(frozen=True)
class ImportResult:
    """The files, suites and runs that an import produced, with its warnings."""

    files: list[Path]
    """Every imported file, including any that already existed with the same content."""
    suites: list[Path]
    runs: list[Path]
    problems: list[Problem]


def import_files(source: Path, out: Path, *, rename_on_conflict: bool = False) -> ImportResult:
    """Import a file, or every recognised file in a folder, into the folder `out`.

    No file is overwritten. If a name is taken by a different file, InputError is raised, unless
    `rename_on_conflict` is set. In that case `out` is treated as an existing project, and the
    imported file gets another name.
    """
    converted = convert(source)
    draft = converted.draft
    runs = []
    with translate_write_errors(out), ExitStack() as undo:
        contents = _plan_files(draft, out, rename_on_conflict=rename_on_conflict)
        if draft.calls:
            run = ImportedRun(draft.calls)
            runs = [
                run.choose_folder(out, can_use_out_directly=not contents and not rename_on_conflict)
            ]
            if not run.is_stored_in(runs[0]):
                run.store(runs[0], undo)
        for path, content in contents.items():
            if not path.exists():
                write_atomically(path, content)
                undo.callback(path.unlink)
        write_referenced_schemas(contents)
        undo.pop_all()
    suites = [path for path in contents if path.parent.name == "suites"]
    return ImportResult(list(contents), suites, runs, converted.warnings)


def _plan_files(draft: ImportDraft, out: Path, *, rename_on_conflict: bool) -> dict[Path, str]:
    """Return the path and text of each file to write. Raises InputError on a name conflict."""
    contents: dict[Path, str] = {}
    references: dict[str, str] = {}
    for preferred, document in draft.files.items():
        plain = format_json(_resolve_references(document, references))
        text = add_schema_reference(plain, document["kind"], in_subfolder=True)
        # A file that differs only by having no schema reference counts as the same file.
        same_contents = tuple(
            version.encode(errors="backslashreplace") for version in (text, plain)
        )

        def is_taken(path: Path, same_contents: tuple[bytes, ...] = same_contents) -> bool:
            is_same = path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") in same_contents
            return path in contents or (path.exists() and not is_same)

        path = find_unused_path(out / preferred.parent, preferred.stem, preferred.suffix, is_taken)
        if path != out / preferred and not rename_on_conflict:
            raise InputError(
                f"{out / preferred} exists and differs, so nothing was written. "
                "Import into another folder, or add --beside to keep both files."
            )
        contents[path] = text
        references[f"../{preferred}"] = f"../{relative_path(path, out)}"
    return contents


def _resolve_references(value: Any, references: dict[str, str]) -> Any:
    """Return a copy of an imported document whose links to other files use their final paths."""
    if isinstance(value, dict):
        return {key: _resolve_references(item, references) for key, item in value.items()}
    if isinstance(value, list):
        return [_resolve_references(item, references) for item in value]
    return references[value] if isinstance(value, DraftReference) else value
