"""Rewrites YAML text with new data while keeping its layout, so that diffs stay small."""

import io
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString
from ruamel.yaml.tokens import AliasToken

from voicelab_gui.config.parsing.data_file import VerbatimNumber, to_comparison_key
from voicelab_gui.config.parsing.json_rewriter import find_original_indexes
from voicelab_gui.config.parsing.yaml_file import YamlFile
from voicelab_gui.core.errors import FileError

_MAX_PASSES = 3
_ANCHOR = re.compile(r"&\S+\s+")
_COMMENT_AFTER = re.compile(r"[ \t]*(#[^\r\n]*)?(?=\r?\n|\Z)")
_DASH = re.compile(r"^[ \t-]*?(-)(?=\s)", re.MULTILINE)

# Tools that read YAML 1.1 would take these strings for booleans or numbers, so they are quoted.
_NOT_TEXT_IN_YAML_1_1 = re.compile(r"(?i)yes|no|on|off|[-+]?\d[\d_]*(:\d\d?)+(\.\d*)?")


def rewrite_yaml(text: str, data: Any) -> str:
    """Return YAML `text` changed so that it holds `data`, keeping its layout and comments.

    Changing a value that has an anchor (`&name`) also changes each alias (`*name`) of it, so a
    second pass gives the aliases their values from `data`. If the text cannot be edited in place,
    all of it is written again. Raises FileError if `text` cannot be parsed.
    """
    file = YamlFile(Path(), text)
    if to_comparison_key(file.data) == to_comparison_key(data):
        return text
    with suppress(FileError):
        for _ in range(_MAX_PASSES):
            rewriter = _Rewriter(text)
            root = _compose_without_aliases(file, text)
            spliced = rewriter.rewrite(root, file.data, data, root.start_mark.index)
            if spliced is None:
                break
            text = text[: root.start_mark.index] + spliced + text[rewriter.find_end(root) :]
            if (file := YamlFile(Path(), text)).data == data:
                return text
    with suppress(FileError):
        if YamlFile(Path(), fresh := dump_yaml(data)).data == data:
            return fresh
    return json.dumps(data, indent=2) + "\n"


def _compose_without_aliases(file: YamlFile, text: str) -> Node:
    """Parse YAML to a node tree in which each `*alias` stays plain text and is not expanded."""
    if "*" not in text:
        return file.root
    letters = list(text)
    yaml = YAML(typ="safe", pure=True)
    for token in yaml.scan(text):
        if isinstance(token, AliasToken):
            letters[token.start_mark.index] = "x"
    root: Node = next(iter(yaml.compose_all("".join(letters))))
    return root


def dump_yaml(data: Any) -> str:
    """Return `data` as YAML text in block style, with each number as it was originally written."""
    yaml = YAML()
    out = io.StringIO()
    yaml.width = 2**20
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(VerbatimNumber, _represent_verbatim)
    yaml.dump(_choose_string_styles(data), out)
    return out.getvalue().removesuffix("...\n")


def _format_on_one_line(value: Any) -> str:
    """Return `value` as JSON, with each number as it was written."""
    if isinstance(value, dict):
        pairs = (
            f"{_format_on_one_line(key)}: {_format_on_one_line(item)}"
            for key, item in value.items()
        )
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_format_on_one_line, value)) + "]"
    return (
        str(value) if isinstance(value, VerbatimNumber) else json.dumps(value, ensure_ascii=False)
    )


def _represent_verbatim(representer: Any, number: VerbatimNumber) -> Any:
    return representer.represent_scalar("tag:yaml.org,2002:float", str(number))


def _choose_string_styles(value: Any) -> Any:
    """Mark multi-line strings as literal blocks, and mark ambiguous strings to be quoted."""
    if isinstance(value, dict):
        return {key: _choose_string_styles(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_choose_string_styles(item) for item in value]
    if isinstance(value, str) and "\n" in value.strip() and value.replace("\n", "").isprintable():
        is_plain = value.removesuffix("\n") == value.strip()
        return LiteralScalarString(value) if is_plain else value
    if isinstance(value, str) and _NOT_TEXT_IN_YAML_1_1.fullmatch(value):
        return DoubleQuotedScalarString(value)
    return value


class _Rewriter:
    """Builds the new text of YAML nodes, reusing the original text wherever data is unchanged."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def find_end(self, node: Node) -> int:
        """Return the offset just past the last value in `node` and any comment on that line."""
        end: int = node.end_mark.index
        while _is_block(node):
            key, node = node.value[-1] if isinstance(node, MappingNode) else (None, node.value[-1])
            end = self._find_end_of_empty(key, node) or node.end_mark.index
        while self._text[end - 1].isspace():
            end -= 1
        return self._skip_comment(end)

    def _skip_comment(self, end: int) -> int:
        comment = _COMMENT_AFTER.match(self._text, end)
        return comment.end() if comment else end

    def _find_end_of_empty(self, key: Node | None, value: Node) -> int | None:
        """Return the text offset after the colon of a YAML `key:` with no value, or else None.

        The parser gives an omitted value no reliable position, so the colon's position is used.
        """
        if key is None or value.value != "" or getattr(value, "style", None):
            return None
        return self._text.find(":", key.end_mark.index) + 1

    def rewrite(self, node: Node, old: Any, new: Any, start: int) -> str | None:
        """Return the text from `start` to the end of `node`, changed from `old` to `new`.

        Returns None if the node cannot be edited in place and must be replaced.
        """
        text = self._text
        end = self.find_end(node)
        if to_comparison_key(old) == to_comparison_key(new):
            return text[start:end]
        if _is_block(node) and new and type(old) is type(new):
            return self._rewrite_block(node, *_collapse_merged_keys(node, old, new), start)
        if _is_block(node) or getattr(node, "style", None) in ("|", ">") or old is None:
            return None
        written = dump_yaml(new).rstrip("\n") if isinstance(node, ScalarNode) else None
        if written is None or isinstance(new, dict | list):
            written = _format_on_one_line(new)
        if "\n" in written:
            return None
        anchor = _ANCHOR.match(text, node.start_mark.index)
        return (
            text[start : anchor.end() if anchor else node.start_mark.index]
            + written
            + text[node.end_mark.index : end]
        )

    def _rewrite_block(self, node: Node, old: Any, new: Any, start: int) -> str | None:
        """Rewrite a block mapping or sequence member by member, or return None if that fails."""
        text = self._text
        is_object = isinstance(old, dict)
        values = [pair[1] for pair in node.value] if is_object else node.value
        ends = [self.find_end(value) for value in values]
        if is_object:
            for index, pair in enumerate(node.value):
                ends[index] = self._skip_comment(self._find_end_of_empty(*pair) or ends[index])
            starts = [key.start_mark.index for key, _ in node.value]
        else:
            dashes = [_DASH.search(text, end) for end in ends[:-1]]
            anchor = _ANCHOR.match(text, node.start_mark.index)
            first = anchor.end() if anchor else node.start_mark.index
            starts = [first, *(dash.start(1) if dash else 0 for dash in dashes)]
        if any(begin < end for begin, end in zip(starts, [start, *ends], strict=False)):
            return None
        indent = self._newline + " " * (starts[0] - text.rfind("\n", 0, starts[0]) - 1)
        prefixes = [
            indent,
            *(text[end:begin] for end, begin in zip(ends, starts[1:], strict=False)),
        ]
        old_values = list(old.values()) if is_object else old
        parts = [text[start : starts[0]]]
        for number, (key, origin) in enumerate(
            zip(new, find_original_indexes(old, new), strict=True)
        ):
            item = new[key] if is_object else key
            body = None
            if origin is not None and to_comparison_key(old_values[origin]) == to_comparison_key(
                item
            ):
                body = text[starts[origin] : ends[origin]]
            elif origin is not None:
                body = self.rewrite(values[origin], old_values[origin], item, starts[origin])
            if body is None:
                fresh = dump_yaml({key: item}) if is_object else _outdent(dump_yaml([item]))
                body = fresh.rstrip("\n").replace("\n", indent)
            prefix = prefixes[origin or 0]
            parts += [prefix if number else prefix.lstrip(), body]
        return "".join(parts)


def _collapse_merged_keys(node: Node, old: Any, new: Any) -> tuple[Any, Any]:
    """Return `old` and `new` without the keys that a YAML mapping inherits through `<<`.

    `<<` is YAML's merge key, which copies in the keys of another mapping. Leaving those keys out
    lets the rewritten text keep its `<<` line. There are two exceptions. An inherited key whose
    value changed stays in `new`. If an inherited key was removed, all of `new` is returned, so that
    its keys replace the `<<` line.
    """
    keys = [key.value for key, _ in node.value] if isinstance(node, MappingNode) else []
    if "<<" not in keys:
        return old, new
    written = {key: old.get(key) for key in keys}
    if old.keys() - new.keys() - set(keys):
        return written, new  # A merged key was removed, so the merge has to be expanded.
    retained = {key: new.get(key) for key in keys if key == "<<" or key in new}
    changed = {key: value for key, value in new.items() if key not in old or old[key] != value}
    return written, retained | changed


def _is_block(node: Node) -> bool:
    return isinstance(node, CollectionNode) and not node.flow_style


def _outdent(text: str) -> str:
    return re.sub(r"(?m)^  ", "", text)
