"""Reads and rewrites a file in the syntax that its name says. YAML's library loads on first use."""

from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import DataFile
from voicelab_gui.config.parsing.json_file import JsonFile, JsonLinesFile
from voicelab_gui.config.parsing.json_rewriter import rewrite_json

YAML_SUFFIXES = (".yaml", ".yml")
DOCUMENT_SUFFIXES = (".json", ".jsonc", *YAML_SUFFIXES)
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in YAML_SUFFIXES


def read_data_file(path: Path, text: str | None = None) -> DataFile:
    """`text` stands in for what is on disk. Raises FileError."""
    if is_yaml(path):
        from voicelab_gui.config.parsing.yaml_file import YamlFile

        return YamlFile(path, text)
    if path.suffix.lower() in JSON_LINES_SUFFIXES:
        return JsonLinesFile(path, text)
    return JsonFile(path, text)


def rewrite_text(path: Path, text: str, data: Any) -> str:
    """`text`, changed to hold `data`, with its layout and comments. Raises FileError."""
    if is_yaml(path):
        from voicelab_gui.config.parsing.yaml_rewriter import rewrite_yaml

        return rewrite_yaml(text, data)
    return rewrite_json(text, data)
