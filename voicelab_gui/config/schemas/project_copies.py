"""A project's copies of the schemas, which its files name so that code editors complete them."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from voicelab_gui.config.parsing.header import DOCUMENT_KINDS
from voicelab_gui.util.files import format_json, write_atomically

SCHEMA_FOLDER = ".voicelab"
"""Hidden, so that no search of the project reads it."""
_NAMING = re.compile(
    r'(?<=\A\{)\r?\n  "\$schema": "(?P<up>(?:\.\./)?)\.voicelab/(?P<kind>\w+)\.schema\.json",'
)


def add_schema_reference(text: str, kind: str, *, in_subfolder: bool) -> str:
    """A new file's JSON. One in a folder such as suites/ shares the schemas of the folder above."""
    if kind not in DOCUMENT_KINDS or '"$schema"' in text[:16]:
        return text
    address = f"{'../' * in_subfolder}{SCHEMA_FOLDER}/{kind}.schema.json"
    return text.replace("{", f'{{\n  "$schema": "{address}",', 1)


def remove_schema_reference(text: str) -> str:
    """For telling whether two files are the same, when one may be from before they named any."""
    return _NAMING.sub("", text)


def write_referenced_schemas(texts: Mapping[Path, str | None]) -> None:
    """Those that these files name. Raises WriteError."""
    wanted = {
        (path.parent.parent if named["up"] else path.parent, named["kind"])
        for path, text in texts.items()
        if text and (named := _NAMING.search(text, 0, 100)) and named["kind"] in DOCUMENT_KINDS
    }
    for folder, kind in wanted:
        write_schemas(folder, [kind])


def write_schemas(project: Path, kinds: Iterable[str] = DOCUMENT_KINDS) -> list[Path]:
    """Brings them up to date, with the types of any plug-in. Raises WriteError."""
    from voicelab_gui.config.schemas.generator import load_schema

    paths = []
    for kind in kinds:
        path = project.resolve() / SCHEMA_FOLDER / f"{kind}.schema.json"
        # A link in somebody else's project must not get another file replaced.
        if path.resolve() == path:
            content = format_json(load_schema(kind)).encode()
            if not path.is_file() or path.read_bytes().replace(b"\r\n", b"\n") != content:
                write_atomically(path, content)
            paths.append(path)
    return paths
