"""Helpers that write files safely, name them, and locate the data that ships with Voice Lab."""

import csv
import io
import json
import os
import re
import shutil
import stat
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from voicelab_gui.core.errors import WriteError

_PACKAGE = Path(__file__).resolve().parent.parent
# In a wheel the data folders are inside the package. In a checkout they are next to it.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
RESOURCES_DIR = _DATA / "resources"
SCHEMAS_DIR = _DATA / "schemas"
SAMPLES_DIR = _DATA / "sample_configs"


FileStamp = tuple[int, int] | None
"""A file's modification time in nanoseconds and its size, or None if there is no file."""


def encode_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """Return rows as UTF-8 CSV, with the byte-order mark that Excel needs to detect UTF-8."""
    text = io.StringIO(newline="")
    csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _escape_formula(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r"))
    return f"'{value}" if is_formula else value


def read_file_stamp(path: Path) -> FileStamp:
    """Return file metadata for detecting changes to the file, or None if it does not exist."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size) if stat.S_ISREG(status.st_mode) else None


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError raised in the `with` block into a WriteError that names `path`."""
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"Could not write {path}: {error.strerror or error}. "
            "Check that the folder is writable and that the disk has free space."
        ) from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file in a single step, so that a crash leaves either the old content or the new."""
    encoded = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with translate_write_errors(path):
        if path.exists() and not path.is_file():
            path.write_bytes(encoded)  # A device or pipe must be written to, not replaced.
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            temporary.write_bytes(encoded)
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def format_json(data: object) -> str:
    """Return data as indented JSON with a final newline, ready to be written to a file."""
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def slugify(name: str, length: int = 48) -> str:
    """Return a lower-case ASCII form of `name` that is safe as a file name on every system."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:length].strip("-") or "unnamed"


def find_unused_path(
    folder: Path, stem: str, suffix: str = "", is_taken: Callable[[Path], bool] = Path.exists
) -> Path:
    """Return a path in `folder` that is not taken, adding "-2", "-3" and so on to the stem."""
    path = folder / f"{stem}{suffix}"
    number = 1
    while is_taken(path):
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path


def relative_path(path: Path, folder: Path) -> str:
    """Return `path` relative to `folder`, with forward slashes on every system."""
    if path.anchor != folder.anchor:  # On Windows, no relative path leads to another drive.
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()
