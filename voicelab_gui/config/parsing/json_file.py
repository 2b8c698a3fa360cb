"""Parses JSON and JSON Lines files within size limits, and finds the line of any value in them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import (
    MAX_NESTING_DEPTH,
    MAX_VALUES,
    TOO_DEEP_MESSAGE_AND_FIX,
    DataFile,
    parse_verbatim_float,
    read_text_and_encoding,
)
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import KeyPath, Problem

JSON_TOKEN_PATTERN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]|[^\s{}\[\],:"]+')
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
JSON_COMMENT_PATTERN = re.compile(rf"{_STRING}|(//[^\n]*|/\*[\s\S]*?(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[}}\]])")


def _blank_out(match: re.Match[str]) -> str:
    """Replace a matched comment or trailing comma with spaces, and leave a matched string alone."""
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


class JsonFile(DataFile):
    """A parsed JSON file, which may contain comments and trailing commas.

    The constructor raises FileError if the file cannot be read or parsed.
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        source = read_text_and_encoding(path)[0] if text is None else text
        if len(source) > MAX_VALUES and sum(map(source.count, ",[")) > MAX_VALUES:
            message = f"This file has over {MAX_VALUES:,} values."
            raise FileError([Problem(path, message, "Split it into smaller files.")])
        self.text = source
        """The text as plain JSON. Comments and trailing commas are replaced with spaces, so every
        value keeps its line and column.
        """
        self._has_unsafe_data = False
        self._lines: dict[KeyPath, int] = {}
        self._unscanned = self._scan_values()
        try:
            try:
                self.data = self._parse()
            except json.JSONDecodeError:
                self.text = _TRAILING_COMMA.sub(
                    _blank_out, JSON_COMMENT_PATTERN.sub(_blank_out, source)
                )
                self.data = self._parse()
        except json.JSONDecodeError as error:
            raise FileError([self._explain_syntax_error(error)]) from None
        except RecursionError:
            self._has_unsafe_data = True
        except ValueError:
            problem = Problem(
                path, "A number in this file is too long.", "Put the number in double quotes."
            )
            raise FileError([problem]) from None
        may_be_deep = self.text.count("{") + self.text.count("[") > MAX_NESTING_DEPTH
        if self._has_unsafe_data or (may_be_deep and _is_too_deep(self.data)):
            raise FileError([next(self._find_unsafe_data())])

    def _parse(self) -> Any:
        return json.loads(
            self.text,
            object_pairs_hook=self._build_object,
            parse_float=parse_verbatim_float,
            parse_constant=self._note_constant,
        )

    def find_line(self, place: KeyPath) -> int | None:
        """Return the line of the value at `place`, scanning the text only as far as that value."""
        while place not in self._lines and (value := next(self._unscanned, None)):
            self._lines[value[0]] = value[1]
        return self._lines.get(place)

    def _scan_values(self) -> Iterator[tuple[KeyPath, int, str]]:
        """Yield the place, line number and first token of each value, in order."""
        place: list[str | int] = []
        line = 1
        position = 0
        expects_key = False
        for match in JSON_TOKEN_PATTERN.finditer(self.text):
            line += self.text.count("\n", position, match.start())
            position = match.start()
            token = match[0]
            if token in "}]":
                place.pop()
                expects_key = False
            elif token == ",":
                if isinstance(place[-1], int):
                    place[-1] += 1
                else:
                    expects_key = True
            elif expects_key:
                place[-1] = json.loads(token)
                expects_key = False
            else:
                yield tuple(place), line, token
                if token in "{[":
                    expects_key = token == "{"
                    place.append("" if expects_key else 0)

    def _build_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        self._has_unsafe_data |= len(result) < len(pairs)
        return result

    def _note_constant(self, name: str) -> None:
        self._has_unsafe_data = True

    def _find_unsafe_data(self) -> Iterator[Problem]:
        """Yield a problem for each duplicate key, non-finite number or value nested too deeply.

        Python's parser accepts these, but they would lose data or cause a failure later.
        """
        seen: set[KeyPath] = set()
        for place, line, token in self._scan_values():
            if len(place) > MAX_NESTING_DEPTH:
                yield Problem(self.path, *TOO_DEEP_MESSAGE_AND_FIX, line)
            elif place in seen:
                message = f'"{place[-1]}" is given twice.'
                yield Problem(
                    self.path, message, "Remove or rename one of the duplicate keys.", line, place
                )
            elif token in ("NaN", "Infinity", "-Infinity"):
                yield Problem(
                    self.path,
                    f"{token} is not JSON.",
                    "Use a finite number, such as 0.",
                    line,
                    place,
                )
            seen.add(place)

    def _explain_syntax_error(self, error: json.JSONDecodeError) -> Problem:
        if not self.text.strip():
            return Problem(
                self.path, "This file is empty.", "The file should hold one JSON object."
            )
        after = self.text[error.pos :]
        if after.startswith("#"):
            fix = "Begin a comment with //."
        elif after.startswith("```"):
            fix = "Remove the Markdown fence (the ``` lines) around the JSON."
        elif after.startswith(("'", "“", "”")):
            fix = 'Use straight double quotes (").'
        elif not after.strip():
            fix = "The file stops early: add the missing closing brackets."
        else:
            fix = "Look for a missing comma, quote or bracket here or on the line above."
        message = (
            f"This is not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}."
        )
        return Problem(self.path, message, fix, error.lineno)


class JsonLinesFile(DataFile):
    """A parsed JSON Lines file, whose data is a list of the values on its lines.

    The constructor raises FileError if the file cannot be read or parsed.
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self.data: list[Any] = []
        self._lines: dict[KeyPath, int] = {}
        text = read_text_and_encoding(path)[0] if text is None else text
        for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
            if not line.strip() or line.lstrip().startswith("//"):
                continue
            self._lines[(len(self.data),)] = number
            try:
                self.data.append(JsonFile(path, line.rstrip().removesuffix(",")).data)
            except FileError as error:
                fix = "Put one complete object on each line of a JSONL file."
                raise FileError([replace(error.problems[0], line=number, fix=fix)]) from None

    def find_line(self, place: KeyPath) -> int | None:
        return self._lines.get(place)


def _is_too_deep(value: Any, depth: int = 0) -> bool:
    if depth > MAX_NESTING_DEPTH:
        return True
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(_is_too_deep(item, depth + 1) for item in inner)
