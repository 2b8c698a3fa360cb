"""Checks the data that the agent's tools left behind, as EVA, a voice agent benchmark, does."""

from typing import Any, Literal

from voicelab_gui.evaluation.metrics.final_state import StateEvaluator
from voicelab_gui.util.state_diff import StateComparer

# EVA sorts these lists before it compares them, so their order does not matter.
_UNORDERED_LISTS = {
    "standby_list",
    "notifications",
    "bookings",
    "system_accounts",
    "group_memberships",
    "asset_recoveries",
}


class TaskCompletion(StateEvaluator, title="Task completion (EVA)"):
    """Passes if the final state equals the expected state, by the rules of the EVA benchmark.

    The exception is the state's "session" entry, which records who was authenticated. That entry
    may contain more than the expected data.
    """

    type: Literal["task_completion"]

    def find_differences(self, expected: Any, actual: Any) -> list[str]:
        if not isinstance(actual, dict):
            return ["The final state is not a JSON object, so it cannot be compared."]
        sessions = StateComparer(allows_extra_keys=True)
        tables = StateComparer(
            is_ordered=lambda path: path[-1] not in _UNORDERED_LISTS,
            is_ignored=lambda path: path == ("session",),
        )
        return [
            *sessions.find_differences(_extract_session(expected), _extract_session(actual)),
            *tables.find_differences(_normalise_nulls(expected), _normalise_nulls(actual)),
        ]


def _extract_session(state: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of the tools' data with only the "session" entry, which says who logged in.

    Its text values are changed to lower case, so that comparisons ignore case.
    """
    items = (state.get("session") or {}).items()
    session = {key: value.lower() if isinstance(value, str) else value for key, value in items}
    return {"session": session}


def _normalise_nulls(value: Any) -> Any:
    """Replace the strings "none" and "null" with None at every depth of `value`.

    EVA, the voice agent benchmark that this metric follows, does the same before comparing data.
    """
    if isinstance(value, dict):
        return {key: _normalise_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_normalise_nulls(item) for item in value]
    return None if isinstance(value, str) and value.strip().lower() in ("none", "null") else value
