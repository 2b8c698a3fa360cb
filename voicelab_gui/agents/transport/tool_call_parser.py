"""Reads the tool calls that an agent reports, in the shapes that frameworks give them."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from voicelab_gui.call.tools import Toolbox, parse_tool_arguments
from voicelab_gui.providers.tool_call_assembler import ToolCallAssembler
from voicelab_gui.util.text import quote_names

_TOOL_NAME = re.compile(r"[\w.:/-]+")
_WRAPPERS = ("function", "functioncall", "tooluse", "toolcall")
_IDS = ("callid", "toolcallid", "tooluseid", "id")
_NAMES = ("name", "toolname", "tool", "functionname", "function")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "toolinput", "paramsasjson")
_RESULTS = ("result", "output", "response", "observation")
_LISTS = ("toolcalls", "toolcall", "functioncall", "functioncalls", "tooluse", "toolinvocations")


def find_tool_calls_key(document: Any, depth: int = 8) -> str | None:
    """Look through an answer for what seem to be tool calls, and return their key."""
    if isinstance(document, dict):
        for key, value in document.items():
            if value and isinstance(value, dict | list) and _plain_key(key) in _LISTS:
                return str(key)
        document = list(document.values())
    if not isinstance(document, list) or not depth:
        return None
    return next(filter(None, (find_tool_calls_key(each, depth - 1) for each in document)), None)


class ReportedToolCalls:
    """Collects the tool calls of one answer, whole or in fragments, and then records them."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox, self._assembler = toolbox, ToolCallAssembler()
        self._began_at: dict[int, float | None] = {}

    def add(self, entries: Any, at: float | None = None) -> None:
        """Take a tool call or a list of them. Raises TypeError or ValueError for anything else."""
        ids: set[str] = set()
        if isinstance(entries, str) and entries.lstrip().startswith(("[", "{")):
            entries = json.loads(entries)
        for entry in entries if isinstance(entries, list) else [entries]:
            is_name = isinstance(entry, str) and _TOOL_NAME.fullmatch(entry)
            fields = _fields({"name": entry} if is_name else entry)
            name, index = _first(fields, _NAMES, str) or "", _first(fields, ["index"], int)
            # One list never holds a call twice, so an id that it repeats is no id.
            call_id = str(_first(fields, _IDS, str | int) or "")
            call_id = "" if call_id in ids and name else call_id
            ids.add(call_id)
            call = self._assembler.add(call_id, index, name, _first(fields, _ARGUMENTS, object))
            # A call that comes again with its result is the same call.
            call.was_repeated &= _first(fields, _RESULTS, object) is None
            call.extra_fields |= {key: value for key, value in fields.items() if value is not None}
            self._began_at.setdefault(id(call), at)

    def record(self, *, only_complete: bool = False) -> None:
        """Put the calls on the record. Raises ValueError if one has no name."""
        for call in self._assembler.get_sorted_calls():
            if only_complete and not (call.name and call.is_complete):
                continue
            if not call.name:
                raise ValueError("a tool call has no name")
            if call.was_repeated:
                self._toolbox.record_unobserved(
                    "tool_count",
                    f"The agent reported a call of {call.name} twice under one id, so it may have "
                    "made one call or two. Give each call an id of its own.",
                    call.name,
                )
            arguments = call.arguments
            if arguments is None:
                arguments = {}
                self._toolbox.record_unobserved(
                    "tool_arguments",
                    f"The agent's call of {call.name} came with no arguments, only "
                    f'{quote_names(call.extra_fields)}. Report them as "arguments".',
                    call.name,
                )
            arguments = parse_tool_arguments(arguments) if isinstance(arguments, str) else arguments
            result = _first(call.extra_fields, _RESULTS, object)
            self._toolbox.record_call(call.name, arguments, result, self._began_at[id(call)])


def _plain_key(key: object) -> str:
    """One spelling for tool_calls, toolCalls and tool-calls."""
    return str(key).lower().replace("_", "").replace("-", "")


def _fields(entry: Any) -> dict[str, Any]:
    """A call's fields by their plain keys. OpenAI, Gemini and Bedrock keep some a level down."""
    if not isinstance(entry, dict):
        raise TypeError("a tool call is not an object")
    fields = {_plain_key(key): value for key, value in entry.items()}
    for wrapper in _WRAPPERS:
        if isinstance(fields.get(wrapper), dict):
            fields |= _fields(fields.pop(wrapper))
    return fields


def _first(fields: Mapping[str, Any], keys: Sequence[str], kind: Any) -> Any:
    values = (fields[key] for key in keys if fields.get(key) is not None)
    return next((value for value in values if isinstance(value, kind)), None)
