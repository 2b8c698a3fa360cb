"""Parses the tool calls that an agent reports, in the JSON formats of common agent frameworks."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from voicelab_gui.call.tools import Toolbox, parse_tool_arguments
from voicelab_gui.providers.tool_call_assembler import ToolCallAssembler
from voicelab_gui.util.text import quote_names

_TOOL_NAME = re.compile(r"[\w.:/-]+")
_WRAPPER_KEYS = ("function", "functioncall", "tooluse", "toolcall")
_ID_KEYS = ("callid", "toolcallid", "tooluseid", "id")
_NAME_KEYS = ("name", "toolname", "tool", "functionname", "function")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params", "toolinput", "paramsasjson")
_RESULT_KEYS = ("result", "output", "response", "observation")
_TOOL_CALL_KEYS = (
    "toolcalls",
    "toolcall",
    "functioncall",
    "functioncalls",
    "tooluse",
    "toolinvocations",
)


def find_tool_calls_key(document: Any, depth: int = 8) -> str | None:
    """Return the key under which a JSON response seems to list tool calls, or None."""
    if isinstance(document, dict):
        for key, value in document.items():
            if value and isinstance(value, dict | list) and _normalize_key(key) in _TOOL_CALL_KEYS:
                return str(key)
        document = list(document.values())
    if not isinstance(document, list) or not depth:
        return None
    return next(filter(None, (find_tool_calls_key(item, depth - 1) for item in document)), None)


class ReportedToolCalls:
    """Collects the tool calls in one response, whole or in streamed fragments, and logs them."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._assembler = ToolCallAssembler()
        self._started_at: dict[int, float | None] = {}

    def add(self, entries: Any, at: float | None = None) -> None:
        """Add a tool call, a fragment of a tool call, or a list of either.

        Raises TypeError or ValueError if `entries` is anything else.
        """
        ids: set[str] = set()
        if isinstance(entries, str) and entries.lstrip().startswith(("[", "{")):
            entries = json.loads(entries)
        for entry in entries if isinstance(entries, list) else [entries]:
            is_name = isinstance(entry, str) and _TOOL_NAME.fullmatch(entry)
            fields = _flatten_fields({"name": entry} if is_name else entry)
            name = _find_value(fields, _NAME_KEYS, str) or ""
            index = _find_value(fields, ["index"], int)
            # A list never holds the same tool call twice, so an id that is repeated is ignored.
            call_id = str(_find_value(fields, _ID_KEYS, str | int) or "")
            call_id = "" if call_id in ids and name else call_id
            ids.add(call_id)
            call = self._assembler.add(
                call_id, index, name, _find_value(fields, _ARGUMENT_KEYS, object)
            )
            # A tool call that is sent again with its result is not a second tool call.
            call.was_repeated &= _find_value(fields, _RESULT_KEYS, object) is None
            call.extra_fields |= {key: value for key, value in fields.items() if value is not None}
            self._started_at.setdefault(id(call), at)

    def record(self, *, only_complete: bool = False) -> None:
        """Log the tool calls that were collected. Raises ValueError if a tool call has no name.

        With `only_complete`, tool calls whose name or arguments have not fully arrived are skipped.
        """
        for call in self._assembler.get_sorted_calls():
            if only_complete and not (call.name and call.is_complete):
                continue
            if not call.name:
                raise ValueError("a tool call has no name")
            if call.was_repeated:
                self._toolbox.record_unobserved(
                    "tool_count",
                    f"The agent reported the tool {call.name} twice with the same id, so it may "
                    "have made one call or two. Make the agent give each tool call a unique id.",
                    call.name,
                )
            arguments = call.arguments
            if arguments is None:
                arguments = {}
                self._toolbox.record_unobserved(
                    "tool_arguments",
                    f"The agent reported a call to the tool {call.name} without its arguments. "
                    f"The report had only these fields: {quote_names(call.extra_fields)}. "
                    'Make the agent report the arguments in a field named "arguments".',
                    call.name,
                )
            arguments = parse_tool_arguments(arguments) if isinstance(arguments, str) else arguments
            result = _find_value(call.extra_fields, _RESULT_KEYS, object)
            self._toolbox.record_call(call.name, arguments, result, self._started_at[id(call)])


def _normalize_key(key: object) -> str:
    """Return a key in a form that makes "tool_calls", "toolCalls" and "tool-calls" equal."""
    return str(key).lower().replace("_", "").replace("-", "")


def _flatten_fields(entry: Any) -> dict[str, Any]:
    """Return a tool call's fields as one flat dictionary with normalised keys.

    OpenAI, Gemini and Bedrock nest some of the fields inside a wrapper object.
    """
    if not isinstance(entry, dict):
        raise TypeError("a tool call is not an object")
    fields = {_normalize_key(key): value for key, value in entry.items()}
    for wrapper in _WRAPPER_KEYS:
        if isinstance(fields.get(wrapper), dict):
            fields |= _flatten_fields(fields.pop(wrapper))
    return fields


def _find_value(fields: Mapping[str, Any], keys: Sequence[str], kind: Any) -> Any:
    """Return the first value under any of `keys` that is not null and has the type `kind`."""
    values = (fields[key] for key in keys if fields.get(key) is not None)
    return next((value for value in values if isinstance(value, kind)), None)
