"""Writes and checks the `version` and `kind` keys that identify a Voice Lab file."""

from typing import Any

from voicelab_gui.config.parsing.data_file import DataFile
from voicelab_gui.core.problems import Problem
from voicelab_gui.util.text import quote_names, suggest_closest

FORMAT_VERSION = 1
DOCUMENT_KINDS = ("suite", "scenario", "persona", "tool", "metric", "agent")


def new_document(kind: str, name: str, **fields: Any) -> dict[str, Any]:
    """Return the data of a new file, with the current format version."""
    return {"version": FORMAT_VERSION, "kind": kind, "name": name, **fields}


def get_document_kind(data: Any) -> str:
    """Return the `kind` in a file's data in lower case, or "" if it has no kind."""
    return str(data.get("kind", "")).strip().lower() if isinstance(data, dict) else ""


def find_header_problem(file: DataFile) -> Problem | None:
    """Return a problem if a file's `kind` or `version` is missing or not supported.

    A version that is written as a string is converted to a number in `file.data`.
    """
    kind = get_document_kind(file.data)
    if not kind:
        return file.make_problem(
            ("kind",),
            'This is not a Voice Lab file: it has no "kind".',
            "If another tool wrote it, use voicelab import. The kinds are "
            f"{quote_names(DOCUMENT_KINDS)}.",
        )
    if kind not in DOCUMENT_KINDS:
        return file.make_problem(
            ("kind",),
            f'"{kind}" is not a kind of Voice Lab file.',
            suggest_closest(kind, DOCUMENT_KINDS),
        )
    version = file.data.get("version")
    if version == str(FORMAT_VERSION):
        version = file.data["version"] = FORMAT_VERSION
    if isinstance(version, int) and version > FORMAT_VERSION:
        message = f"This file has format version {version}, from a newer Voice Lab."
        return file.make_problem(("version",), message, "Upgrade Voice Lab to open it.")
    if version != FORMAT_VERSION:
        message = '"version" is missing.' if version is None else '"version" is not valid.'
        return file.make_problem(("version",), message, f'Write "version": {FORMAT_VERSION}.')
    return None
