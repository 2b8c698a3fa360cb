"""Writing files safely, naming them, and finding the ones that ship with Voice Lab."""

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
# A wheel carries these folders inside the package; a checkout has them beside it.
_DATA = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent
RESOURCES_DIR = _DATA / "resources"
SCHEMAS_DIR = _DATA / "schemas"
SAMPLES_DIR = _DATA / "sample_configs"


FileStamp = tuple[int, int] | None


def encode_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte-order mark, without which Excel would not take it for UTF-8."""
    text = io.StringIO(newline="")
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")


def _inert(value: object) -> object:
    """A spreadsheet would run text that looks like a formula."""
    if not isinstance(value, str):
        return value
    return (
        "'" * (value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r")))
        + value
    )


def read_file_stamp(path: Path) -> FileStamp:
    """Changes when a file does. None if there is no file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_mtime_ns, status.st_size) if stat.S_ISREG(status.st_mode) else None


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Report a failure to write `path` in plain words."""
    try:
        yield
    except OSError as error:
        raise WriteError(
            f"Could not write {path}: {error.strerror or error}. "
            "Check that the place is a writable folder with free space."
        ) from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` whole, so that a crash leaves the old content or the new."""
    encoded = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with translate_write_errors(path):
        if path.exists() and not path.is_file():
            path.write_bytes(encoded)  # A device or pipe must be written to, not replaced.
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(encoded)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def format_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def slugify(name: str, length: int = 48) -> str:
    """A form of `name` that is safe as a file name everywhere."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9]+", "-", plain)[:length].strip("-") or "unnamed"


def find_unused_path(
    folder: Path, stem: str, suffix: str = "", is_taken: Callable[[Path], bool] = Path.exists
) -> Path:
    path, number = folder / f"{stem}{suffix}", 1
    while is_taken(path):
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path


def relative_path(path: Path, folder: Path) -> str:
    """How a file in `folder` names `path`, with forward slashes on every system."""
    if path.anchor != folder.anchor:  # Another drive, on Windows.
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()
