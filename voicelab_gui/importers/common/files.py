"""Finds and parses other tools' files, detecting JSON, JSON Lines or YAML from the content."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voicelab_gui.config.parsing import formats
from voicelab_gui.config.parsing.data_file import DataFile, read_text_and_encoding
from voicelab_gui.config.parsing.json_file import JsonFile, JsonLinesFile
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem

DATA_SUFFIXES = (*formats.DOCUMENT_SUFFIXES, *formats.JSON_LINES_SUFFIXES)

_PREAMBLE = r"(?:\s|//[^\n]*|#[^\n]*|/\*[\s\S]*?\*/|```\w*)*+"
_JSON_START = re.compile(rf"{_PREAMBLE}(?:\{{|\[\s*[\[\]{{\"/])")
_JSON_LINES_START = re.compile(rf"{_PREAMBLE}\{{[^\r\n]*\}},?[ \t]*[\r\n]{_PREAMBLE}\{{")
_YAML_START = re.compile(rf"{_PREAMBLE}(?:---|(?:- +)?[\w\"' .-]+:\s)")
# Only importable formats have these keys, so they tell a damaged import from an unrelated file.
_IMPORTABLE_KEYS = re.compile(
    r"\b(?:tested_components|success_criteria|response_style|eval_prompt|test_scenarios"
    r"|voice_model|test_mode|conversation_generator|conversation_evaluator|user_goal"
    r"|required_parameters|input_schema|inputSchema)[\"'”]?\s*:|TinyPerson"
    r"|\{\s*\"(?:(?:input )?persona\": *\"|conversation\": *\[|type\": *\"function\")"
)


class NotDataError(FileError):
    """Raised for a file that is not JSON or YAML and does not have a JSON or YAML extension."""


def read_data_file(path: Path) -> DataFile:
    """Parse a JSON, JSON Lines or YAML file, whatever its extension.

    Raises FileError if the file is unreadable or invalid, and its subclass NotDataError if the
    file is some other kind of file.
    """
    has_data_suffix = path.suffix.lower() in DATA_SUFFIXES
    try:
        text = read_text_and_encoding(path)[0]
    except FileError as error:
        if has_data_suffix or not path.is_file() or _JSON_START.match(read_file_start(path)):
            raise
        raise NotDataError(error.problems) from None
    try:
        return _parse(path, text, has_data_suffix=has_data_suffix)
    except FileError as error:
        problems = [_add_likely_fix(problem, text) for problem in error.problems]
        raise type(error)(problems) from None


def _parse(path: Path, text: str, *, has_data_suffix: bool) -> DataFile:
    if _JSON_LINES_START.match(text):
        return JsonLinesFile(path, text)
    if formats.is_yaml(path):
        with suppress(FileError):
            return JsonFile(path, text)
        return formats.read_data_file(path, text)
    if _JSON_START.match(text):
        return JsonFile(path, text)
    if _YAML_START.match(text):
        from voicelab_gui.config.parsing.yaml_file import YamlFile

        try:
            return YamlFile(path, text)
        except FileError:
            if _IMPORTABLE_KEYS.search(text) and not text.lstrip().startswith('"'):
                raise
    if has_data_suffix or not text.strip():
        return JsonFile(path, text)
    raise NotDataError([])


def _add_likely_fix(problem: Problem, text: str) -> Problem:
    """Add advice to a syntax error that pasted Markdown or no-break spaces caused."""
    nearby_lines = text.splitlines()[max(problem.line - 2, 0) : problem.line]
    if nearby_lines and nearby_lines[-1].startswith("```"):
        return replace(problem, fix="Remove the Markdown fence (the ``` lines) around the data.")
    if any(re.search(r"^\s*\xa0|:\xa0", line) for line in nearby_lines):
        return replace(problem, fix="Replace the no-break spaces here with ordinary spaces.")
    return problem


def read_file_start(path: Path, length: int = 100_000) -> str:
    """Return the first `length` bytes of a file as text, or "" if the file cannot be read.

    Bytes that cannot be decoded are dropped.
    """
    try:
        with path.open("rb") as file:
            return file.read(length).decode("utf-8-sig", "ignore").replace("\0", "")
    except OSError:
        return ""


def looks_importable(path: Path) -> bool:
    """Guess from its raw text whether a file that cannot be parsed is in a supported format."""
    return bool(_IMPORTABLE_KEYS.search(read_file_start(path)))


def list_data_files(folder: Path, pattern: str = "*") -> list[Path]:
    """Return the JSON, JSON Lines and YAML files in a folder that match a glob pattern.

    Names with fewer extensions come first, so config.json comes before config.example.json.
    """
    files = (path for path in folder.glob(pattern) if path.suffix.lower() in DATA_SUFFIXES)
    visible = (path for path in files if path.is_file() and not path.name.startswith("."))
    return sorted(visible, key=lambda path: (len(path.suffixes), path.name))


def find_data_file(folder: Path, stem: str) -> Path | None:
    """Return the JSON or YAML file in `folder` that is named `stem`, ignoring letter case."""
    return next(
        (path for path in list_data_files(folder) if path.stem.lower() == stem.lower()), None
    )


def resolve_inside(folder: Path, name: str) -> Path | None:
    """Resolve a path that an imported file names, relative to `folder`.

    The result is None if the path is missing, hidden or outside `folder`. This stops an imported
    file from pulling in the user's other files.
    """
    with suppress(OSError, ValueError, RuntimeError):
        path = (folder / name.strip().replace("\\", "/")).resolve()
        parts = path.relative_to(folder.resolve()).parts
        if path.exists() and not any(part.startswith(".") for part in parts):
            return path
    return None
