"""Parses tool definitions in the formats of OpenAI, Anthropic, MCP and Gemini."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.json_file import JsonFile, JsonLinesFile
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
_WRAPPER_KEYS = (
    "function",
    "tools",
    "functions",
    "result",
    "functionDeclarations",
    "function_declarations",
)
# This matches the Markdown fence or the assignment around a definition that was copied from code.
_SURROUNDING_CODE = re.compile(
    r"\A\s*(```\w*)?\s*((const|let|var)\s+)?(\w+\s*=)?|[;,]?\s*(```)?\s*\Z"
)


@dataclass(frozen=True)
class ParsedToolDefinition:
    """One tool definition that was found in a provider's format, and where it was found."""

    fields: dict[str, Any]
    """The definition converted to the fields of a Voice Lab tool."""
    ignored_keys: list[str]
    place: KeyPath


def iter_tool_definitions(data: Any, place: KeyPath = ()) -> Iterator[ParsedToolDefinition]:
    """Yield each tool definition in parsed data.

    The data can be one definition, a list of definitions, or a request or MCP reply that contains
    definitions.
    """
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from iter_tool_definitions(item, (*place, index))
    elif isinstance(data, dict) and _is_definition(data, place):
        fields = {
            "parameters" if key in _SCHEMA_KEYS else key: value
            for key, value in data.items()
            if key in ("name", "description", "strict", *_SCHEMA_KEYS) and value is not None
        }
        ignored_keys = [
            key for key in data if key not in (*fields, *_SCHEMA_KEYS, "type", "strict")
        ]
        yield ParsedToolDefinition(fields, ignored_keys, place)
    elif isinstance(data, dict):
        for key in (key for key in _WRAPPER_KEYS if key in data):
            yield from iter_tool_definitions(data[key], (*place, key))


def _is_definition(data: dict[str, Any], place: KeyPath) -> bool:
    if not isinstance(data.get("name"), str):
        return False
    has_schema = any(isinstance(data.get(key), dict) for key in _SCHEMA_KEYS)
    is_bare = data.keys() <= {"name", "description", "type", "strict"}
    return has_schema or (is_bare and (data.get("type") == "function" or bool(place)))


def parse_tool_definitions(text: str) -> list[ParsedToolDefinition]:
    """Return the tool definitions in pasted JSON, or in a literal copied from Python code.

    Raises InputError if the text cannot be parsed or contains no definition.
    """
    text = _SURROUNDING_CODE.sub("", text.strip()).strip()
    if not text:
        raise InputError("The text is empty. Paste a tool's definition.")
    if definitions := list(iter_tool_definitions(_parse_literal(text))):
        return definitions
    raise InputError(
        'This text has no tool definition. A definition needs a "name", and a schema under '
        '"parameters" '
        '(OpenAI), "input_schema" (Anthropic) or "inputSchema" (MCP).'
    )


def _parse_literal(text: str) -> Any:
    """Parse text as JSON, JSON Lines, comma-separated JSON values or a Python literal."""
    try:
        return JsonFile(Path(), text).data
    except FileError as error:
        [problem] = error.problems
    with suppress(FileError):
        return JsonLinesFile(Path(), text).data
    with suppress(FileError):
        return JsonFile(Path(), f"[{text}]").data
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, FileError):
        return JsonFile(Path(), json.dumps(ast.literal_eval(text))).data
    raise InputError(f"Line {problem.line}: {problem.message_with_fix}")
