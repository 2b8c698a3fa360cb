"""Reads or rewrites a file as JSON, JSON Lines or YAML, according to its suffix.

The YAML library is imported on first use, to keep start-up fast.
"""

from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import DataFile
from voicelab_gui.config.parsing.json_file import JsonFile, JsonLinesFile
from voicelab_gui.config.parsing.json_rewriter import rewrite_json

YAML_SUFFIXES = (".yaml", ".yml")
DOCUMENT_SUFFIXES = (".json", ".jsonc", *YAML_SUFFIXES)
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")


def is_yaml(path: Path) -> bool:
    """Return whether `path` has the suffix of a YAML file."""
    return path.suffix.lower() in YAML_SUFFIXES


def read_data_file(path: Path, text: str | None = None) -> DataFile:
    """Parse a file, using `text` instead of its content on disk if `text` is given.

    Raises FileError if the file cannot be read or parsed.
    """
    if is_yaml(path):
        from voicelab_gui.config.parsing.yaml_file import YamlFile

        return YamlFile(path, text)
    if path.suffix.lower() in JSON_LINES_SUFFIXES:
        return JsonLinesFile(path, text)
    return JsonFile(path, text)


def rewrite_text(path: Path, text: str, data: Any) -> str:
    """Return `text` changed so that it holds `data`, keeping its layout and comments.

    `path` selects the syntax. Raises FileError if `text` cannot be parsed.
    """
    if is_yaml(path):
        from voicelab_gui.config.parsing.yaml_rewriter import rewrite_yaml

        return rewrite_yaml(text, data)
    return rewrite_json(text, data)
