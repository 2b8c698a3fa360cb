"""Tools as providers write them: OpenAI's, Anthropic's, MCP's and Gemini's definitions."""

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
_WRAPPERS = ("function", "tools", "functions", "result", "functionDeclarations")
_WRAPPERS += ("function_declarations",)  # type: ignore[assignment]
_AROUND = re.compile(r"\A\s*(```\w*)?\s*((const|let|var)\s+)?(\w+\s*=)?|[;,]?\s*(```)?\s*\Z")


@dataclass(frozen=True)
class ParsedToolDefinition:
    fields: dict[str, Any]
    """Those of a Voice Lab tool."""
    ignored_keys: list[str]
    place: KeyPath


def iter_tool_definitions(data: Any, place: KeyPath = ()) -> Iterator[ParsedToolDefinition]:
    """One definition, a list of them, or a request or MCP reply that holds them."""
    if isinstance(data, list):
        for index, item in enumerate(data):
            yield from iter_tool_definitions(item, (*place, index))
    elif isinstance(data, dict) and _is_definition(data, place):
        fields = {
            "parameters" if key in _SCHEMA_KEYS else key: value
            for key, value in data.items()
            if key in ("name", "description", "strict", *_SCHEMA_KEYS) and value is not None
        }
        left_out = [key for key in data if key not in (*fields, *_SCHEMA_KEYS, "type", "strict")]
        yield ParsedToolDefinition(fields, left_out, place)
    elif isinstance(data, dict):
        for key in (key for key in _WRAPPERS if key in data):
            yield from iter_tool_definitions(data[key], (*place, key))


def _is_definition(data: dict[str, Any], place: KeyPath) -> bool:
    if not isinstance(data.get("name"), str):
        return False
    has_schema = any(isinstance(data.get(key), dict) for key in _SCHEMA_KEYS)
    is_bare = data.keys() <= {"name", "description", "type", "strict"}
    return has_schema or (is_bare and (data.get("type") == "function" or bool(place)))


def parse_tool_definitions(text: str) -> list[ParsedToolDefinition]:
    """From JSON, or a literal copied out of Python code. Raises InputError."""
    text = _AROUND.sub("", text.strip()).strip()
    if not text:
        raise InputError("Paste a tool's definition.")
    if definitions := list(iter_tool_definitions(_parsed(text))):
        return definitions
    raise InputError(
        'There is no tool here. A definition has a "name", and its schema under "parameters" '
        '(OpenAI), "input_schema" (Anthropic) or "inputSchema" (MCP).'
    )


def _parsed(text: str) -> Any:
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
