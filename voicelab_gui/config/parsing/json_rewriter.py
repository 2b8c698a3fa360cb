"""Rewrites JSON text with new data while keeping its layout, so that diffs stay small."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import to_comparison_key
from voicelab_gui.config.parsing.json_file import JSON_COMMENT_PATTERN, JSON_TOKEN_PATTERN, JsonFile

# This matches the comma and the comment that may follow a value on the same line.
_REST_OF_LINE = re.compile(r"(?:[ \t,]|/\*[\s\S]*?\*/|//[^\r\n]*)*+(?=\r?\n)")


@dataclass
class _Span:
    """The position of one JSON value in the text, with the positions of its members."""

    start: int
    end: int
    key_start: int
    """The offset at which the value's key begins. For a list item, this equals `start`."""
    members: list["_Span"] = field(default_factory=list)


def rewrite_json(text: str, data: Any) -> str:
    """Return JSON `text` changed so that it holds `data`. Comments stay with their values.

    Raises FileError if `text` cannot be parsed.
    """
    root, old = _parse_with_spans(text)
    return text[: root.start] + _Rewriter(text).rewrite(root, old, data) + text[root.end :]


@lru_cache(maxsize=1)
def _parse_with_spans(text: str) -> tuple[_Span, Any]:
    """Parse JSON text, and return the position of each value in the text, and the data.

    The result is cached, because a form applies every keystroke to the same text.
    """
    file = JsonFile(Path(), text)
    return _find_spans(file.text), file.data


def _find_spans(plain_json: str) -> _Span:
    top = _Span(0, 0, 0)
    open_spans = [top]
    key_start = None
    for token in JSON_TOKEN_PATTERN.finditer(plain_json):
        parent = open_spans[-1]
        if token[0] in "}]":
            open_spans.pop().end = token.end()
        elif token[0] == ",":
            continue
        elif parent is not top and plain_json[parent.start] == "{" and key_start is None:
            key_start = token.start()
        else:
            span = _Span(token.start(), token.end(), key_start or token.start())
            parent.members.append(span)
            key_start = None
            if token[0] in "{[":
                open_spans.append(span)
    return top.members[0]


def find_original_indexes(old: Any, new: Any) -> list[int | None]:
    """Return the index in `old` that each member of `new` came from, or None for a new member.

    An object's members are matched by key. For a list item, the first of these that exists in `old`
    is used: an equal item at the same index; an equal item at another index; or the item at the
    same index, if nothing else has matched it.
    """
    if isinstance(old, dict):
        positions = {key: index for index, key in enumerate(old)}
        return [positions.get(key) for key in new]
    old_keys = [to_comparison_key(item) for item in old]
    new_keys = [to_comparison_key(item) for item in new]
    origins = [
        index if index < len(old) and old_keys[index] == key else None
        for index, key in enumerate(new_keys)
    ]
    unmatched: dict[str, list[int]] = defaultdict(list)
    for index in sorted(set(range(len(old))) - set(origins), reverse=True):
        unmatched[old_keys[index]].append(index)
    for index, key in enumerate(new_keys):
        if origins[index] is None and unmatched[key]:
            origins[index] = unmatched[key].pop()
    unused = set(range(len(old))) - set(origins)
    return [
        index if origin is None and index in unused else origin
        for index, origin in enumerate(origins)
    ]


class _Rewriter:
    """Builds the new text of JSON values, reusing the original text wherever data is unchanged."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        step = re.search(r"\n([ \t]+)\S", text)
        self._indent_unit = step[1] if step else "  "

    def rewrite(self, span: _Span, old: Any, new: Any) -> str:
        """Return the JSON text for a value that changed from `old` to `new`, keeping its layout.

        `span` is the old value's position in the original text.
        """
        if old == new and to_comparison_key(old) == to_comparison_key(new):
            return self._text[span.start : span.end]
        if old and new and isinstance(old, dict | list) and type(old) is type(new):
            return self._rewrite_container(span, old, new)
        return self._format_new(new, self._indent_at(span.key_start))

    def _rewrite_container(self, span: _Span, old: Any, new: Any) -> str:
        text = self._text
        members = span.members
        before, after, closing = self._split_gaps(span)
        inline = "\n" not in before[-1]
        indent = self._indent_at(members[-1].key_start)
        ends_with_comma = _remove_comma(after[-1] + closing) != after[-1] + closing
        old_values = list(old.values() if isinstance(old, dict) else old)
        pairs = new.items() if isinstance(new, dict) else ((None, item) for item in new)

        parts = [text[span.start : span.start + 1] + self._rest_of_line(span.start + 1)]
        for number, ((key, item), origin) in enumerate(
            zip(pairs, find_original_indexes(old, new), strict=True)
        ):
            if origin is None:
                prefix = " " if inline else self._newline + indent
                suffix = ""
                label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
                body = label + self._format_new(item, None if inline else indent)
            else:
                member, prefix, suffix = members[origin], before[origin], after[origin]
                body = text[member.key_start : member.start] + self.rewrite(
                    member, old_values[origin], item
                )
            if inline and not prefix.strip() and (number == 0) != (origin == 0):
                first_prefix = "" if before[0].strip() else before[0]
                prefix = " " if number else first_prefix
            prefix = self._separate_from_comment(parts[-1], prefix, indent)
            comma = "," if number < len(new) - 1 or ends_with_comma else ""
            parts += [prefix + body + comma, _remove_comma(suffix)]
        outer_indent = self._indent_at(span.key_start)
        return "".join(parts) + self._separate_from_comment(
            parts[-1], _remove_comma(closing), outer_indent
        )

    def _separate_from_comment(self, previous: str, following: str, indent: str) -> str:
        """Return the text `following`, moved to a new line if `previous` has a `//` comment.

        On the same line, `following` would become part of the comment.
        """
        if "//" in previous and not following.startswith(("\n", "\r\n")):
            return self._newline + indent + following.lstrip()
        return following

    def _split_gaps(self, span: _Span) -> tuple[list[str], list[str], str]:
        """Return the whitespace and comments around the members of a JSON object or array.

        The results are the text before each member, the rest of each member's last line, and the
        text that closes the container.
        """
        before, after = [], []
        position = span.start + 1 + len(self._rest_of_line(span.start + 1))
        for member in span.members:
            before.append(_remove_comma(self._text[position : member.key_start]))
            after.append(self._rest_of_line(member.end))
            position = member.end + len(after[-1])
        return before, after, self._text[position : span.end]

    def _rest_of_line(self, position: int) -> str:
        rest = _REST_OF_LINE.match(self._text, position)
        return rest[0] if rest else ""

    def _indent_at(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _format_new(self, value: Any, indent: str | None) -> str:
        """Format a value that has no original text. If `indent` is None, use a single line."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        written = json.dumps(value, indent=self._indent_unit, ensure_ascii=False)
        return written.replace("\n", self._newline + indent)


def _remove_comma(between: str) -> str:
    """Remove the comma from the text between two values, leaving commas in comments alone."""
    comma = JSON_COMMENT_PATTERN.sub(lambda comment: " " * len(comment[0]), between).find(",")
    return between if comma < 0 else between[:comma] + between[comma + 1 :]
