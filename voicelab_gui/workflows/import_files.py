"""Turns another tool's files into a project, or its results into a run: whole or not at all."""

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
    files: list[Path]
    """Those that were there already, with the same content, included."""
    suites: list[Path]
    runs: list[Path]
    problems: list[Problem]


def import_files(source: Path, out: Path, *, rename_on_conflict: bool = False) -> ImportResult:
    """`source` is a file, or a folder whose recognised files are all taken. Overwrites nothing.

    With `beside`, `out` is an open project, and a file whose name is taken there gets another.
    """
    converted = convert(source)
    draft, runs = converted.draft, []
    with translate_write_errors(out), ExitStack() as undo:
        contents = _place(draft, out, beside=rename_on_conflict)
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


def _place(draft: ImportDraft, out: Path, *, beside: bool) -> dict[Path, str]:
    contents: dict[Path, str] = {}
    references: dict[str, str] = {}
    for wanted, document in draft.files.items():
        plain = format_json(_following(document, references))
        text = add_schema_reference(plain, document["kind"], in_subfolder=True)
        # An earlier release wrote the same file without naming its schema.
        alike = tuple(each.encode(errors="backslashreplace") for each in (text, plain))

        def is_taken(path: Path, alike: tuple[bytes, ...] = alike) -> bool:
            is_same = path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") in alike
            return path in contents or (path.exists() and not is_same)

        path = find_unused_path(out / wanted.parent, wanted.stem, wanted.suffix, is_taken)
        if path != out / wanted and not beside:
            raise InputError(
                f"{out / wanted} exists and differs, so nothing was written. "
                "Use another folder, or --beside."
            )
        contents[path] = text
        references[f"../{wanted}"] = f"../{relative_path(path, out)}"
    return contents


def _following(value: Any, references: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _following(item, references) for key, item in value.items()}
    if isinstance(value, list):
        return [_following(item, references) for item in value]
    return references[value] if isinstance(value, DraftReference) else value
