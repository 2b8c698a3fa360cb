"""Finds the settings that differ between two runs."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import strip_directories

_MAX_VALUE_LENGTH = 400
# Two runs are expected to differ in these keys of the suite or the agent, so they are not listed.
_IGNORED_KEYS = ("name", "run_id", "exported", "seed")


@dataclass(frozen=True)
class SettingChange:
    """A setting that differs between two runs, with its path and both values ready to display."""

    place: str
    before: str
    after: str


def diff_settings(
    a: RunFolder, b: RunFolder, agents: tuple[str | None, str | None] = (None, None)
) -> list[SettingChange]:
    """List the settings that changed from run `a` to run `b`.

    Agents are normally matched by name. If each run has just one agent, or `agents` names one from
    each run, those two agents are compared even if their names differ.
    """
    return list(_iter_changes(_collect_settings(a, agents[0]), _collect_settings(b, agents[1]), ()))


def _collect_settings(run: RunFolder, agent: str | None) -> dict[str, Any]:
    calls = {call.agent: call for call in run.info.calls if agent in (None, call.agent)}
    agents = {name: run.settings.agent(name, call.axes) for name, call in calls.items()}
    suite = run.info.suite | {
        key: run.info.scoring_suite().get(key) for key in ("metrics", "models")
    }
    axes = run.info.suite.get("matrix", {})
    settings: dict[str, Any] = (
        {"agent": next(iter(agents.values()))} if len(agents) == 1 else {"agents": agents}
    )
    settings |= {key: value for key, value in suite.items() if key not in ("agents", "matrix")}
    settings |= {axis: values for axis, values in axes.items() if axis in ("personas", "lines")}
    settings |= {"git commit": run.info.git_commit, "versions": run.info.versions}
    return dict(strip_directories(settings))


def _iter_changes(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[SettingChange]:
    """Yield the differences between two JSON values.

    For text, such as a prompt, only the sentences that changed are included.
    """
    old, new = _index_by_name(old), _index_by_name(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key not in _IGNORED_KEYS or path not in ((), ("agent",)):
                yield from _iter_changes(old.get(key), new.get(key), (*path, key))
    elif old != new and not all(value in (None, "", [], {}) for value in (old, new)):
        if isinstance(old, str) and isinstance(new, str):
            diff = difflib.unified_diff(_split_sentences(old), _split_sentences(new), n=0)
            lines = list(diff)[2:]
            old, new = (" ".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        yield SettingChange(" › ".join(path), _format_value(old), _format_value(new))


def _index_by_name(value: Any) -> Any:
    """Turn a list of named objects into a dictionary by name, so that their order is ignored."""
    is_named_list = (
        isinstance(value, list)
        and value
        and all(isinstance(item, dict) and "name" in item for item in value)
    )
    return {str(item["name"]): item for item in value} if is_named_list else value


def _split_sentences(text: str) -> list[str]:
    return text.replace(". ", ".\n").splitlines()


def _format_value(value: Any) -> str:
    if value in (None, ""):
        return "–"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}…"
