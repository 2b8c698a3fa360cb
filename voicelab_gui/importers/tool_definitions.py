"""Imports tool definitions in the formats of OpenAI, Anthropic, MCP and Gemini."""

from collections.abc import Iterator
from typing import Any

from voicelab_gui.config.tools.definitions import iter_tool_definitions
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.importers.common.base import ImportSource
from voicelab_gui.util.text import quote_names

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
_WRAPPER_KEYS = (
    "function",
    "tools",
    "functions",
    "result",
    "functionDeclarations",
    "function_declarations",
)


class ToolImporter:
    """Imports each function definition in a file as a tool."""

    def recognises(self, data: Any) -> bool:
        return any(_is_tool(place, entry) for place, entry in _iter_entries(data))

    def convert(self, source: ImportSource) -> None:
        ignored_keys: dict[str, None] = {}
        for place, entry in _iter_entries(source.data):
            # Passing a place says that the entry is in a list of tools, so it needs no wrapper.
            definition = next(iter_tool_definitions(entry, ("tools",)), None)
            if definition and definition.fields["name"].strip():
                fields = dict(definition.fields)
                source.add_document(place, "tool", fields.pop("name"), **fields)
                ignored_keys |= dict.fromkeys(definition.ignored_keys)
            else:
                _report_invalid_entry(source, place, entry)
        if ignored_keys:
            names = quote_names(ignored_keys)
            source.warn((), f"A tool cannot store these fields, so they were skipped: {names}.")


def _iter_entries(data: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each tool definition in a parsed file with its key path, such as `("tools", 0)`.

    Invalid definitions are yielded too, so that they can be reported.
    """
    keys = data if isinstance(data, dict) and not data.keys() & _SCHEMA_KEYS else {}
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from _iter_entries(item, (*place, index))
    elif wrapper_keys := [key for key in _WRAPPER_KEYS if key in keys]:
        for key in wrapper_keys:
            yield from _iter_entries(data[key], (*place, key))
    else:
        yield place, data


def _is_tool(place: KeyPath, entry: Any) -> bool:
    if not isinstance(entry, dict) or not entry.keys() & {"name", "description"}:
        return False
    is_function = place[-1:] == ("function",) or str(entry.get("type")).lower() == "function"
    return is_function or bool(entry.keys() & _SCHEMA_KEYS)


def _report_invalid_entry(source: ImportSource, place: KeyPath, entry: Any) -> None:
    if not _is_tool(place, entry):
        source.warn(place, "This entry is not a function definition, so it was skipped.")
    elif not isinstance(entry.get("name"), str) or not entry["name"].strip():
        source.fail((*place, "name"), "This tool has no name.", 'Set "name" to a text value.')
    else:
        key = next((key for key in _SCHEMA_KEYS if key in entry), "parameters")
        fix = 'Write a JSON Schema, such as {"type": "object", "properties": {}}.'
        source.fail((*place, key), "The tool's parameters must be an object.", fix)
