"""Reading a JSON file within stated limits, and finding the line of a value in it."""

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


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


class JsonFile(DataFile):
    """A parsed file, which may have comments and trailing commas. Raises FileError."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        written = read_text_and_encoding(path)[0] if text is None else text
        if len(written) > MAX_VALUES and sum(map(written.count, ",[")) > MAX_VALUES:
            message = f"This file has over {MAX_VALUES:,} values."
            raise FileError([Problem(path, message, "Split it up.")])
        self.text = written
        """Plain JSON, with everything still on its line and column."""
        self._suspect = False
        self._lines: dict[KeyPath, int] = {}
        self._unread = self._values()
        try:
            try:
                self.data = self._parse()
            except json.JSONDecodeError:
                self.text = _TRAILING_COMMA.sub(
                    _blanked, JSON_COMMENT_PATTERN.sub(_blanked, written)
                )
                self.data = self._parse()
        except json.JSONDecodeError as error:
            raise FileError([self._syntax_problem(error)]) from None
        except RecursionError:
            self._suspect = True
        except ValueError:
            raise FileError([Problem(path, "A number here is too long.", "Quote it.")]) from None
        may_be_deep = self.text.count("{") + self.text.count("[") > MAX_NESTING_DEPTH
        if self._suspect or (may_be_deep and _too_deep(self.data)):
            raise FileError([next(self._oddities())])

    def _parse(self) -> Any:
        return json.loads(
            self.text,
            object_pairs_hook=self._object,
            parse_float=parse_verbatim_float,
            parse_constant=self._constant,
        )

    def find_line(self, place: KeyPath) -> int | None:
        """The text is read only as far as it has to be."""
        while place not in self._lines and (value := next(self._unread, None)):
            self._lines[value[0]] = value[1]
        return self._lines.get(place)

    def _values(self) -> Iterator[tuple[KeyPath, int, str]]:
        """Each value's place, line and first token."""
        place: list[str | int] = []
        line, position, expects_key = 1, 0, False
        for match in JSON_TOKEN_PATTERN.finditer(self.text):
            line += self.text.count("\n", position, match.start())
            position, token = match.start(), match[0]
            if token in "}]":
                place.pop()
                expects_key = False
            elif token == ",":
                if isinstance(place[-1], int):
                    place[-1] += 1
                else:
                    expects_key = True
            elif expects_key:
                place[-1], expects_key = json.loads(token), False
            else:
                yield tuple(place), line, token
                if token in "{[":
                    expects_key = token == "{"
                    place.append("" if expects_key else 0)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        self._suspect |= len(result) < len(pairs)
        return result

    def _constant(self, name: str) -> None:
        self._suspect = True

    def _oddities(self) -> Iterator[Problem]:
        """What Python's parser lets through, but would lose data or break later."""
        seen: set[KeyPath] = set()
        for place, line, token in self._values():
            if len(place) > MAX_NESTING_DEPTH:
                yield Problem(self.path, *TOO_DEEP_MESSAGE_AND_FIX, line)
            elif place in seen:
                message = f'"{place[-1]}" is given twice.'
                yield Problem(self.path, message, "Remove or rename one.", line, place)
            elif token in ("NaN", "Infinity", "-Infinity"):
                yield Problem(self.path, f"{token} is not JSON.", "Use a number.", line, place)
            seen.add(place)

    def _syntax_problem(self, error: json.JSONDecodeError) -> Problem:
        if not self.text.strip():
            return Problem(self.path, "This file is empty.", "It should hold one JSON object.")
        after = self.text[error.pos :]
        if after.startswith("#"):
            fix = "Begin a comment with //."
        elif after.startswith("```"):
            fix = "Remove the Markdown fence around the JSON."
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
    """One JSON value to a line, read as a list. Raises FileError."""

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
                fix = "Each line of a JSONL file holds one whole object."
                raise FileError([replace(error.problems[0], line=number, fix=fix)]) from None

    def find_line(self, place: KeyPath) -> int | None:
        return self._lines.get(place)


def _too_deep(value: Any, depth: int = 0) -> bool:
    if depth > MAX_NESTING_DEPTH:
        return True
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(_too_deep(item, depth + 1) for item in inner)
