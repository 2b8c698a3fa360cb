"""Assembles tool calls from the fragments in which a streamed reply delivers them."""

import json
from dataclasses import dataclass, field
from typing import Any

from voicelab_gui.core.errors import CallFaultError

_MAX_TOOL_CALLS = 1000


@dataclass
class AssembledToolCall:
    """A streamed tool call, built from the fragments that have arrived so far."""

    id: str
    index: int | None
    name: str = ""
    arguments: Any = None
    """The arguments as JSON text or as a parsed value, or None if no fragment had any."""
    was_repeated: bool = False
    """Whether the whole call arrived again with the same id, which may be a second call."""
    extra_fields: dict[str, Any] = field(default_factory=dict)
    """Any other fields that the fragments had, such as a result."""

    @property
    def is_complete(self) -> bool:
        """Whether all of the tool call's arguments have arrived."""
        if not isinstance(self.arguments, str):
            return self.arguments is not None
        if not self.arguments.rstrip().endswith("}"):
            return False
        try:
            json.loads(self.arguments)
        except (ValueError, RecursionError):
            return False
        return True


class ToolCallAssembler:
    """Collects streamed fragments into tool calls, deciding which tool call each one belongs to.

    Servers label the fragments differently. Indexes may skip numbers, alternate between tool calls
    or all be 0. Ids may be on every fragment, only on the first, or left out.
    """

    def __init__(self) -> None:
        self.calls: list[AssembledToolCall] = []

    def add(self, id: str, index: int | None, name: str, arguments: Any) -> AssembledToolCall:
        """Add a fragment, and return the tool call that it belongs to."""
        call = self._find_continued_call(id, index, name, arguments)
        if call is None:
            if len(self.calls) >= _MAX_TOOL_CALLS:
                message = (
                    f"One reply contained more than {_MAX_TOOL_CALLS:,} tool calls. "
                    "Check whether the agent is stuck in a loop."
                )
                raise CallFaultError(message, "too_large")
            self.calls.append(call := AssembledToolCall(id, index))
        call.was_repeated |= bool(name and arguments) and call.is_complete
        call.id = call.id or id
        call.name = call.name or name
        if isinstance(arguments, str) and isinstance(call.arguments, str) and not call.is_complete:
            call.arguments += arguments
        elif arguments not in (None, "") or call.arguments is None:
            call.arguments = arguments
        return call

    def get_sorted_calls(self) -> list[AssembledToolCall]:
        """Return the tool calls sorted by index, and by order of arrival within one index."""
        return sorted(self.calls, key=lambda call: call.index or 0)

    def _find_continued_call(
        self, id: str, index: int | None, name: str, arguments: Any
    ) -> AssembledToolCall | None:
        """Return the latest tool call that a fragment continues, or None if it starts a new one."""
        same_id = [call for call in self.calls if id and call.id == id]
        for call in reversed(same_id or self.calls):
            is_other_id = id and call.id and id != call.id
            is_other_index = None not in (index, call.index) and index != call.index
            # Some servers give every fragment a different id, and put the name only in the first.
            if is_other_index or (is_other_id and (name or call.is_complete)):
                continue
            if name and call.name and name != call.name:
                return None
            is_repeat = id and id == call.id and arguments in (None, "", call.arguments)
            has_more = arguments not in (None, "")
            is_new = call.is_complete and (name or has_more) and not is_repeat
            is_unnumbered = name and not id and index is None
            return None if is_new or is_unnumbered else call
        return None
