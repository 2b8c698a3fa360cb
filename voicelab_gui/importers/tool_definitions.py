"""Reads tool definitions as OpenAI, Anthropic, MCP and Gemini write them."""

from collections.abc import Iterator
from typing import Any

from voicelab_gui.config.tools.definitions import iter_tool_definitions
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.util.text import quote_names

_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
_HOLDERS = ("function", "tools", "functions", "result")
_GEMINI_HOLDERS = ("functionDeclarations", "function_declarations")


def _entries(data: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Whatever stands where a definition would, so that a faulty one is not silently lost."""
    keys = data if isinstance(data, dict) and not data.keys() & _SCHEMAS else {}
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _entries(item, (*place, index))
    elif holders := [key for key in (*_HOLDERS, *_GEMINI_HOLDERS) if key in keys]:
        for key in holders:
            yield from _entries(data[key], (*place, key))
    else:
        yield place, data


def _is_tool(place: KeyPath, entry: Any) -> bool:
    if not isinstance(entry, dict) or not entry.keys() & {"name", "description"}:
        return False
    is_function = place[-1:] == ("function",) or str(entry.get("type")).lower() == "function"
    return is_function or bool(entry.keys() & _SCHEMAS)


class ToolImporter:
    def recognises(self, data: Any) -> bool:
        return any(_is_tool(place, entry) for place, entry in _entries(data))

    def convert(self, source: ImportSource) -> None:
        left_out: dict[str, None] = {}
        for place, entry in _entries(source.data):
            # Any place will do to say that this stands in a list of tools, and may be bare.
            definition = next(iter_tool_definitions(entry, ("tools",)), None)
            if definition and definition.fields["name"].strip():
                fields = dict(definition.fields)
                source.add_document(place, "tool", fields.pop("name"), **fields)
                left_out |= dict.fromkeys(definition.ignored_keys)
            else:
                _explain(source, place, entry)
        if left_out:
            source.warn(
                (), f"A tool has no place for {quote_names(left_out)}, so that was left out."
            )


def _explain(source: ImportSource, place: KeyPath, entry: Any) -> None:
    if not _is_tool(place, entry):
        source.warn(place, "This is not a function's definition, and was left out.")
    elif not isinstance(entry.get("name"), str) or not entry["name"].strip():
        source.fail((*place, "name"), "This tool has no name.", "Give it one, as text.")
    else:
        key = next((key for key in _SCHEMAS if key in entry), "parameters")
        fix = 'Write a JSON Schema, such as {"type": "object", "properties": {}}.'
        source.fail((*place, key), "The tool's parameters should be an object.", fix)
