"""Changes a JSON file's data but not its layout, so that an edit touches only its own lines."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import to_comparison_key
from voicelab_gui.config.parsing.json_file import JSON_COMMENT_PATTERN, JSON_TOKEN_PATTERN, JsonFile

# What follows a value on its own line: a comma, a comment, or both.
_REST_OF_LINE = re.compile(r"(?:[ \t,]|/\*[\s\S]*?\*/|//[^\r\n]*)*+(?=\r?\n)")


@dataclass
class _Span:
    start: int
    end: int
    key_start: int
    """Where its key begins; in a list, the same as `start`."""
    members: list["_Span"] = field(default_factory=list)


def rewrite_json(text: str, data: Any) -> str:
    """`text`, changed to hold `data`. Comments stay with their values. Raises FileError."""
    root, old = _outline(text)
    return text[: root.start] + _Editor(text).value(root, old, data) + text[root.end :]


@lru_cache(maxsize=1)
def _outline(text: str) -> tuple[_Span, Any]:
    """Kept, since a form lays every keystroke over the same text."""
    file = JsonFile(Path(), text)
    return _spans(file.text), file.data


def _spans(plain: str) -> _Span:
    top = _Span(0, 0, 0)
    open_spans, key_start = [top], None
    for token in JSON_TOKEN_PATTERN.finditer(plain):
        parent = open_spans[-1]
        if token[0] in "}]":
            open_spans.pop().end = token.end()
        elif token[0] == ",":
            continue
        elif parent is not top and plain[parent.start] == "{" and key_start is None:
            key_start = token.start()
        else:
            span = _Span(token.start(), token.end(), key_start or token.start())
            parent.members.append(span)
            key_start = None
            if token[0] in "{[":
                open_spans.append(span)
    return top.members[0]


def find_original_indexes(old: Any, new: Any) -> list[int | None]:
    """For each member of `new`, which member of `old` it continues."""
    if isinstance(old, dict):
        positions = {key: index for index, key in enumerate(old)}
        return [positions.get(key) for key in new]
    same = [
        index
        if index < len(old) and to_comparison_key(old[index]) == to_comparison_key(item)
        else None
        for index, item in enumerate(new)
    ]
    elsewhere: dict[str, list[int]] = defaultdict(list)
    for index in sorted(set(range(len(old))) - set(same), reverse=True):
        elsewhere[to_comparison_key(old[index])].append(index)
    found = [
        moved.pop() if origin is None and (moved := elsewhere[to_comparison_key(item)]) else origin
        for origin, item in zip(same, new, strict=True)
    ]
    spare = set(range(len(old))) - set(found)
    return [
        index if origin is None and index in spare else origin for index, origin in enumerate(found)
    ]


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        step = re.search(r"\n([ \t]+)\S", text)
        self._step = step[1] if step else "  "

    def value(self, span: _Span, old: Any, new: Any) -> str:
        if old == new and to_comparison_key(old) == to_comparison_key(new):
            return self._text[span.start : span.end]
        if old and new and isinstance(old, dict | list) and type(old) is type(new):
            return self._container(span, old, new)
        return self._fresh(new, self._indent_at(span.key_start))

    def _container(self, span: _Span, old: Any, new: Any) -> str:
        text, members = self._text, span.members
        before, after, closing = self._surroundings(span)
        inline = "\n" not in before[-1]
        indent = self._indent_at(members[-1].key_start)
        ends_with_comma = _without_comma(after[-1] + closing) != after[-1] + closing
        old_values = list(old.values() if isinstance(old, dict) else old)
        pairs = new.items() if isinstance(new, dict) else ((None, item) for item in new)

        parts = [text[span.start : span.start + 1] + self._rest_of_line(span.start + 1)]
        for number, ((key, item), origin) in enumerate(
            zip(pairs, find_original_indexes(old, new), strict=True)
        ):
            if origin is None:
                lead, rest = " " if inline else self._newline + indent, ""
                label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
                body = label + self._fresh(item, None if inline else indent)
            else:
                member, lead, rest = members[origin], before[origin], after[origin]
                body = text[member.key_start : member.start] + self.value(
                    member, old_values[origin], item
                )
            if inline and not lead.strip() and (number == 0) != (origin == 0):
                lead = " " if number else before[0] * (not before[0].strip())
            lead = self._clear_of(parts[-1], lead, indent)
            comma = "," if number < len(new) - 1 or ends_with_comma else ""
            parts += [lead + body + comma, _without_comma(rest)]
        outer = self._indent_at(span.key_start)
        return "".join(parts) + self._clear_of(parts[-1], _without_comma(closing), outer)

    def _clear_of(self, previous: str, following: str, indent: str) -> str:
        """A line comment would swallow whatever came to follow it on its line."""
        if "//" in previous and not following.startswith(("\n", "\r\n")):
            return self._newline + indent + following.lstrip()
        return following

    def _surroundings(self, span: _Span) -> tuple[list[str], list[str], str]:
        """What comes before each member, what ends its line, and the end of the container."""
        before, after = [], []
        position = span.start + 1 + len(self._rest_of_line(span.start + 1))
        for member in span.members:
            before.append(_without_comma(self._text[position : member.key_start]))
            after.append(self._rest_of_line(member.end))
            position = member.end + len(after[-1])
        return before, after, self._text[position : span.end]

    def _rest_of_line(self, position: int) -> str:
        rest = _REST_OF_LINE.match(self._text, position)
        return rest[0] if rest else ""

    def _indent_at(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _fresh(self, value: Any, indent: str | None) -> str:
        """With no `indent`, on one line."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        written = json.dumps(value, indent=self._step, ensure_ascii=False)
        return written.replace("\n", self._newline + indent)


def _without_comma(between: str) -> str:
    """For the text between values, which holds only space, comments and at most one comma."""
    comma = JSON_COMMENT_PATTERN.sub(lambda comment: " " * len(comment[0]), between).find(",")
    return between if comma < 0 else between[:comma] + between[comma + 1 :]
