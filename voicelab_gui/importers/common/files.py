"""Finds and reads another tool's files. The syntax is told from the text, whatever the name."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voicelab_gui.config.parsing.data_file import DataFile, read_text_and_encoding
from voicelab_gui.config.parsing.formats import DOCUMENT_SUFFIXES, JSON_LINES_SUFFIXES, is_yaml
from voicelab_gui.config.parsing.formats import read_data_file as read_data
from voicelab_gui.config.parsing.json_file import JsonFile, JsonLinesFile
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem

DATA_SUFFIXES = (*DOCUMENT_SUFFIXES, *JSON_LINES_SUFFIXES)

_PREAMBLE = r"(?:\s|//[^\n]*|#[^\n]*|/\*[\s\S]*?\*/|```\w*)*+"
_JSON = re.compile(rf"{_PREAMBLE}(?:\{{|\[\s*[\[\]{{\"/])")
_JSON_LINES = re.compile(rf"{_PREAMBLE}\{{[^\r\n]*\}},?[ \t]*[\r\n]{_PREAMBLE}\{{")
_YAML = re.compile(rf"{_PREAMBLE}(?:---|(?:- +)?[\w\"' .-]+:\s)")
# Keys that only the files which we import have, for telling a broken one from a stranger.
_OUR_KEYS = re.compile(
    r"\b(?:tested_components|success_criteria|response_style|eval_prompt|test_scenarios"
    r"|voice_model|test_mode|conversation_generator|conversation_evaluator|user_goal"
    r"|required_parameters|input_schema|inputSchema)[\"'”]?\s*:|TinyPerson"
    r"|\{\s*\"(?:(?:input )?persona\": *\"|conversation\": *\[|type\": *\"function\")"
)


class NotDataError(FileError):
    """The file is not JSON or YAML, and does not claim to be."""


def read_data_file(path: Path) -> DataFile:
    """Raises FileError."""
    claims_data = path.suffix.lower() in DATA_SUFFIXES
    try:
        text = read_text_and_encoding(path)[0]
    except FileError as error:
        if claims_data or not path.is_file() or _begins_as_json(path):
            raise
        raise NotDataError(error.problems) from None
    try:
        return _parsed(path, text, claims_data=claims_data)
    except FileError as error:
        raise type(error)([_with_likely_fix(each, text) for each in error.problems]) from None


def _parsed(path: Path, text: str, *, claims_data: bool) -> DataFile:
    if _JSON_LINES.match(text):
        return JsonLinesFile(path, text)
    if is_yaml(path):
        with suppress(FileError):
            return JsonFile(path, text)
        return read_data(path, text)
    if _JSON.match(text):
        return JsonFile(path, text)
    if _YAML.match(text):
        from voicelab_gui.config.parsing.yaml_file import YamlFile

        try:
            return YamlFile(path, text)
        except FileError:
            if _OUR_KEYS.search(text) and not text.lstrip().startswith('"'):
                raise
    if claims_data or not text.strip():
        return JsonFile(path, text)
    raise NotDataError([])


def _with_likely_fix(problem: Problem, text: str) -> Problem:
    """What pasting brings along is hard to tell from a parser's complaint."""
    near = text.splitlines()[max(problem.line - 2, 0) : problem.line]
    if near and near[-1].startswith("```"):
        return replace(problem, fix="Remove the Markdown fence around it.")
    if any(re.search(r"^\s*\xa0|:\xa0", line) for line in near):
        return replace(problem, fix="Retype the no-break spaces here as ordinary ones.")
    return problem


def read_file_start(path: Path, length: int = 100_000) -> str:
    """Its first characters, whatever state it is in."""
    try:
        with path.open("rb") as file:
            return file.read(length).decode("utf-8-sig", "ignore").replace("\0", "")
    except OSError:
        return ""


def _begins_as_json(path: Path) -> bool:
    return bool(_JSON.match(read_file_start(path)))


def looks_importable(path: Path) -> bool:
    """For a file that cannot be parsed."""
    return bool(_OUR_KEYS.search(read_file_start(path)))


def list_data_files(folder: Path, pattern: str = "*") -> list[Path]:
    """The plainest names first, so that config.json comes before config.example.json."""
    files = (path for path in folder.glob(pattern) if path.suffix.lower() in DATA_SUFFIXES)
    visible = (path for path in files if path.is_file() and not path.name.startswith("."))
    return sorted(visible, key=lambda path: (len(path.suffixes), path.name))


def find_data_file(folder: Path, stem: str) -> Path | None:
    return next(
        (path for path in list_data_files(folder) if path.stem.lower() == stem.lower()), None
    )


def resolve_inside(folder: Path, name: str) -> Path | None:
    """What a file names, if it exists. It cannot name its way to someone's other files."""
    with suppress(OSError, ValueError, RuntimeError):
        path = (folder / name.strip().replace("\\", "/")).resolve()
        parts = path.relative_to(folder.resolve()).parts
        if path.exists() and not any(part.startswith(".") for part in parts):
            return path
    return None
