"""Puts together tool calls that arrive in fragments."""

import json
from dataclasses import dataclass, field
from typing import Any

from voicelab_gui.core.errors import CallFaultError

_MOST_CALLS = 1000


@dataclass
class AssembledToolCall:
    """One tool call, as far as it has arrived."""

    id: str
    index: int | None
    name: str = ""
    arguments: Any = None
    """JSON text or a parsed value. None if no fragment has given any."""
    was_repeated: bool = False
    """Whether it came again, whole and under the same id, which may or may not be a second call."""
    extra_fields: dict[str, Any] = field(default_factory=dict)
    """Whatever else its fragments gave, such as a result."""

    @property
    def is_complete(self) -> bool:
        """Whether its arguments need no further fragment."""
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
    """Tells a new call from more of an earlier one.

    Servers differ. Indexes may be sparse, interleaved or all 0, and ids may be repeated on every
    fragment, given only on the first, or left out.
    """

    def __init__(self) -> None:
        self.calls: list[AssembledToolCall] = []

    def add(self, id: str, index: int | None, name: str, arguments: Any) -> AssembledToolCall:
        """Add a fragment. Returns the call that it belongs to."""
        call = self._continued(id, index, name, arguments)
        if call is None:
            if len(self.calls) >= _MOST_CALLS:
                message = f"One reply held over {_MOST_CALLS:,} tool calls. Look for a loop."
                raise CallFaultError(message, "too_large")
            self.calls.append(call := AssembledToolCall(id, index))
        call.was_repeated |= bool(name and arguments) and call.is_complete
        call.id, call.name = call.id or id, call.name or name
        if isinstance(arguments, str) and isinstance(call.arguments, str) and not call.is_complete:
            call.arguments += arguments
        elif arguments not in (None, "") or call.arguments is None:
            call.arguments = arguments
        return call

    def get_sorted_calls(self) -> list[AssembledToolCall]:
        """The calls by their index, and those with one index as they came."""
        return sorted(self.calls, key=lambda call: call.index or 0)

    def _continued(
        self, id: str, index: int | None, name: str, arguments: Any
    ) -> AssembledToolCall | None:
        """The latest call that a fragment can be more of, if there is one."""
        named = [call for call in self.calls if id and call.id == id]
        for call in reversed(named or self.calls):
            is_other_id = id and call.id and id != call.id
            is_other_index = None not in (index, call.index) and index != call.index
            # Some servers give each fragment an id of its own, but only the first a name.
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
