"""Writes copies of the JSON Schemas into a project, so that code editors can complete its files."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from voicelab_gui.config.parsing.header import DOCUMENT_KINDS
from voicelab_gui.util.files import format_json, write_atomically

SCHEMA_FOLDER = ".voicelab"
"""The project folder that holds the schemas. It is hidden, so project scans skip it."""
_SCHEMA_REFERENCE = re.compile(
    r'(?<=\A\{)\r?\n  "\$schema": "(?P<up>(?:\.\./)?)\.voicelab/(?P<kind>\w+)\.schema\.json",'
)


def add_schema_reference(text: str, kind: str, *, in_subfolder: bool) -> str:
    """Add a "$schema" line to the JSON text of a new file.

    The line gives the relative path of the project's copy of the schema. Pass `in_subfolder` if the
    file is one level down, such as in suites/, so that the path begins with "../".
    """
    if kind not in DOCUMENT_KINDS or '"$schema"' in text[:16]:
        return text
    prefix = "../" if in_subfolder else ""
    address = f"{prefix}{SCHEMA_FOLDER}/{kind}.schema.json"
    return text.replace("{", f'{{\n  "$schema": "{address}",', 1)


def remove_schema_reference(text: str) -> str:
    """Remove the "$schema" line that `add_schema_reference` adds.

    This lets two versions of a file be compared when only one of them has the line.
    """
    return _SCHEMA_REFERENCE.sub("", text)


def write_referenced_schemas(texts: Mapping[Path, str | None]) -> None:
    """Write the schemas that the given files refer to in their "$schema" lines.

    Raises WriteError if a schema cannot be written.
    """
    wanted = {
        (path.parent.parent if reference["up"] else path.parent, reference["kind"])
        for path, text in texts.items()
        if text
        and (reference := _SCHEMA_REFERENCE.search(text, 0, 100))
        and reference["kind"] in DOCUMENT_KINDS
    }
    for folder, kind in wanted:
        write_schemas(folder, [kind])


def write_schemas(project: Path, kinds: Iterable[str] = DOCUMENT_KINDS) -> list[Path]:
    """Create or update a project's copies of the schemas, and return their paths.

    The schemas include the types that plug-ins add. Raises WriteError if one cannot be written.
    """
    from voicelab_gui.config.schemas.generator import load_schema

    paths = []
    for kind in kinds:
        path = project.resolve() / SCHEMA_FOLDER / f"{kind}.schema.json"
        # Symbolic links are skipped, so that an untrusted project cannot get another file
        # overwritten.
        if path.resolve() == path:
            content = format_json(load_schema(kind)).encode()
            if not path.is_file() or path.read_bytes().replace(b"\r\n", b"\n") != content:
                write_atomically(path, content)
            paths.append(path)
    return paths
