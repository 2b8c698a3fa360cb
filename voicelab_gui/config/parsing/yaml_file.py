"""Parses YAML files into the same plain data that JSON files give."""

import json
import re
from pathlib import Path
from typing import Any, NoReturn

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from voicelab_gui.config.parsing.data_file import (
    MAX_NESTING_DEPTH,
    TOO_DEEP_MESSAGE_AND_FIX,
    DataFile,
    parse_verbatim_float,
    read_text_and_encoding,
)
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import KeyPath, Problem

MAX_YAML_MB = 5
MAX_ALIASED_VALUES = 100_000
MAX_ALIASED_MB = 50

_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"str", "timestamp", "int", "float", "value", "merge"}
# YAML reads 007, 0x1F and 1_000 as numbers. They are usually identifiers, so they stay text.
_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9]\d{0,300})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)
# In "text: order #9999", YAML would treat "#9999" as a comment and read only "order".
_NUMBER_SIGN = re.compile(r" #\d")
_SPOKEN_TEXT_KEYS = {"text", "pattern", "expected", "lines"}


class YamlFile(DataFile):
    """A parsed YAML 1.2 file. The word `no` is text and not a boolean, and dates stay text.

    The constructor raises FileError if the file cannot be read or parsed.
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        text = read_text_and_encoding(path)[0] if text is None else text
        if len(text) > MAX_YAML_MB * 1_000_000:
            self._raise_problem(
                f"This YAML file is over {MAX_YAML_MB} MB.", "Split it, or use JSON."
            )
        self._source = text
        self._lines: dict[KeyPath, int] = {}
        self._seen: set[int] = set()
        self._aliased_values = self._aliased_characters = 0
        self.root = self._compose(text)
        self.data = self._value(self.root, ())

    def find_line(self, place: KeyPath) -> int | None:
        return self._lines.get(place)

    def _compose(self, text: str) -> Node:
        yaml = YAML(typ="safe", pure=True)
        yaml.max_depth = MAX_NESTING_DEPTH + 2
        try:
            documents = [node for node in yaml.compose_all(text) if node.value != ""]
        except (YAMLError, AssertionError, OverflowError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line + 1 if mark else 1
            if isinstance(error, MaxDepthExceededError):
                self._raise_problem(*TOO_DEEP_MESSAGE_AND_FIX, line)
            cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
            fix = (
                "Indent with spaces, and quote text that contains a colon or begins with a bracket."
            )
            self._raise_problem(f"This is not valid YAML: {cause}.", fix, line)
        if not documents:
            self._raise_problem("This file is empty.", "It should hold one object.")
        if len(documents) > 1:
            line = documents[1].start_mark.line + 1
            self._raise_problem(
                "A second document begins here.", "Move it to a separate file.", line
            )
        root: Node = documents[0]
        return root

    def _value(self, node: Node, place: KeyPath) -> Any:
        """Convert a node to plain data, and record the line of each value in it."""
        line = self._lines.setdefault(place, node.start_mark.line + 1)
        self._enforce_alias_limits(node, line)
        if len(place) > MAX_NESTING_DEPTH:
            self._raise_problem(*TOO_DEEP_MESSAGE_AND_FIX, line)
        if isinstance(node, SequenceNode):
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, MappingNode):
            return self._convert_mapping(node, place)
        tag = str(node.tag).removeprefix(_TAG)
        if tag in ("null", "bool"):
            return None if tag == "null" else node.value.lower() in ("true", "yes", "on", "y")
        if tag not in _TEXT_TAGS:
            self._raise_problem(
                f"The YAML tag {tag} is not supported.", "Write the value without the tag.", line
            )
        if tag in ("int", "float") and _NUMBER.fullmatch(node.value):
            return json.loads(node.value, parse_float=parse_verbatim_float)
        is_spoken = not _SPOKEN_TEXT_KEYS.isdisjoint(place[-2:])
        is_unquoted = isinstance(node, ScalarNode) and not node.style
        if is_spoken and is_unquoted and _NUMBER_SIGN.match(self._source, node.end_mark.index):
            message = f'YAML treats the # after "{node.value}" as the start of a comment.'
            self._raise_problem(message, "Put quotes around the text.", line)
        return node.value

    def _enforce_alias_limits(self, node: Node, line: int, *, is_value: bool = True) -> None:
        """Count a node that an alias repeats, and raise FileError if aliases expand too far.

        An alias (`*name`) repeats a value from elsewhere in the file. Each repeat is written out in
        full when a run is stored, so without a limit a small file could fill the disk.
        """
        if id(node) in self._seen:
            self._aliased_values += is_value
            self._aliased_characters += len(node.value)
        self._seen.add(id(node))
        if self._aliased_values > MAX_ALIASED_VALUES:
            message = f"Aliases in this file expand to over {MAX_ALIASED_VALUES:,} values."
            self._raise_problem(
                message, "Use fewer aliases (*name), because each one copies a whole value.", line
            )
        if self._aliased_characters > MAX_ALIASED_MB * 1_000_000:
            message = f"Aliases in this file expand to over {MAX_ALIASED_MB} MB of text."
            self._raise_problem(
                message, "Use fewer aliases (*name), because each one copies a whole value.", line
            )

    def _convert_mapping(self, node: MappingNode, place: KeyPath) -> dict[str, Any]:
        explicit: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key.value, str):
                self._raise_problem(
                    "A key on this line is not text.", "Put quotes around any {{variable}}.", line
                )
            if key.value in explicit:
                self._raise_problem(
                    f'"{key.value}" is given twice.',
                    "Remove or rename one of the duplicate keys.",
                    line,
                )
            self._enforce_alias_limits(key, line, is_value=False)
            self._lines[(*place, key.value)] = line
            item = self._value(value, (*place, key.value))
            if key.tag != f"{_TAG}merge":
                explicit[key.value] = item
                continue
            for base in item if isinstance(item, list) else [item]:
                if not isinstance(base, dict):
                    self._raise_problem(
                        "Only objects can be merged with <<.",
                        "After <<, name an object of keys and values, not a single value.",
                        line,
                    )
                merged = base | merged
        return merged | explicit

    def _raise_problem(self, message: str, fix: str, line: int = 1) -> NoReturn:
        raise FileError([Problem(self.path, message, fix, line)]) from None
