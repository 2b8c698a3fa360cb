"""The final state, compared by EVA's rules."""

from typing import Any, Literal

from voicelab_gui.evaluation.metrics.final_state import StateEvaluator
from voicelab_gui.util.state_diff import StateComparer

_IN_ANY_ORDER = {
    *("standby_list", "notifications", "bookings"),
    *("system_accounts", "group_memberships", "asset_recoveries"),
}


class TaskCompletion(StateEvaluator, title="Task completion (EVA)"):
    """The caller was authenticated as the expected session says, and all other tables are equal."""

    type: Literal["task_completion"]

    def find_differences(self, expected: Any, actual: Any) -> list[str]:
        if not isinstance(actual, dict):
            return ["The state is not an object of tables."]
        wanted, got = (
            {"session": _folded(each.get("session") or {})} for each in (expected, actual)
        )
        tables = StateComparer(
            is_ordered=lambda path: path[-1] not in _IN_ANY_ORDER,
            is_ignored=lambda path: path == ("session",),
        )
        return [
            *StateComparer(allows_extra_keys=True).find_differences(wanted, got),
            *tables.find_differences(_with_nulls(expected), _with_nulls(actual)),
        ]


def _folded(session: dict[str, Any]) -> dict[str, Any]:
    return {key: each.lower() if isinstance(each, str) else each for key, each in session.items()}


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return None if isinstance(value, str) and value.strip().lower() in ("none", "null") else value
