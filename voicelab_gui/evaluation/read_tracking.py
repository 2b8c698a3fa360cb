"""Tracks which parts of a call a user's Python metric reads, to check that they were captured.

For example, a metric may find no forbidden tool call only because the agent does not report its
tool calls. Tracking the reads catches this without any check in the user's code.
"""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from voicelab_gui.core.evidence import (
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    ToolCallsRequirement,
    WordsRequirement,
    explain_missing_evidence,
    has_hidden_tool_text,
)
from voicelab_gui.core.record import CallRecord, Turn

_KEYS_READ_IN_BULK = ("turns", "tool_calls", "text")
"""These keys count as read when a function goes through a whole dictionary, like `json.dumps`."""


class ReadTracker:
    """Tracks which parts of a call a user's Python metric reads, such as its tool calls.

    If Voice Lab could not observe one of those parts, the metric's result cannot be trusted.
    """

    def __init__(self, record: CallRecord, tools: Sequence[str] = ()) -> None:
        self._record = record
        self._tools = tools
        self._needs: dict[EvidenceRequirement, None] = {}

    def record_call_read(self, name: str) -> None:
        """Record that the metric read the call's field with this name."""
        tools: Sequence[str | None] = self._tools or (None,)
        needs_by_field: dict[str, list[EvidenceRequirement]] = {
            "tool_calls": [ToolCallsRequirement(tool, with_arguments=True) for tool in tools],
            "transcript": [
                WordsRequirement("agent"),
                *(ToolCallsRequirement(tool) for tool in tools),
            ],
            "state": ["state"],
            "ended_by": ["hang_up"],
            "latencies_ms": ["times"],
        }
        self._needs |= dict.fromkeys(needs_by_field.get(name, []))

    def record_turn_read(self, turn: Turn, name: str) -> None:
        """Record that the metric read a turn's field with this name."""
        if name in ("text", "heard"):
            self._needs[WordsRequirement(turn.speaker)] = None
        elif name in ("start", "end"):
            self._needs["times"] = None

    def find_evidence_gap(self) -> str | None:
        """Return a message if the metric read data that was not captured, or else None.

        An example is reading the tool calls of an agent that does not report them.
        """
        has_read_tool_calls = any(isinstance(need, ToolCallsRequirement) for need in self._needs)
        if has_read_tool_calls and has_hidden_tool_text(self._record):
            return HIDDEN_TEXT_MESSAGE
        return explain_missing_evidence(self._record, list(self._needs))


class ReadTrackingDict(dict[str, Any]):
    """A dictionary that calls `on_read` with each key that is read from it."""

    def __init__(self, items: Mapping[str, Any], on_read: Callable[[str], None]) -> None:
        super().__init__(items)
        self._on_read = on_read
        self._keys_being_copied: set[str] = set()
        """The keys that `**` or `dict()` is about to fetch. Such a fetch is not a real read."""

    def keys(self) -> Any:
        self._record_bulk_read()
        self._keys_being_copied = set(super().keys())
        return super().keys()

    def __getitem__(self, key: str) -> Any:
        if key in self._keys_being_copied:
            self._keys_being_copied.remove(key)
        else:
            self._on_read(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self._on_read(key)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self._on_read(key)
        return super().pop(key, *default)

    def __iter__(self) -> Iterator[str]:
        self._record_bulk_read()
        return super().__iter__()

    def __repr__(self) -> str:
        self._record_bulk_read()
        return super().__repr__()

    def items(self) -> Any:
        self._record_bulk_read()
        return super().items()

    def values(self) -> Any:
        self._record_bulk_read()
        return super().values()

    def copy(self) -> "ReadTrackingDict":
        return ReadTrackingDict(dict(super().items()), self._on_read)

    def __deepcopy__(self, memo: dict[int, Any]) -> "ReadTrackingDict":
        return ReadTrackingDict(copy.deepcopy(dict(super().items()), memo), self._on_read)

    def _record_bulk_read(self) -> None:
        for key in _KEYS_READ_IN_BULK:
            self._on_read(key)
