"""What differs in the settings of two runs."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from voicelab_gui.store.run_folder import RunFolder, strip_directories

_LONGEST_SHOWN = 400
_SAYS_NOTHING = ("name", "run_id", "exported", "seed")


@dataclass(frozen=True)
class SettingChange:
    place: str
    before: str
    after: str


def diff_settings(
    a: RunFolder, b: RunFolder, agents: tuple[str | None, str | None] = (None, None)
) -> list[SettingChange]:
    """Where each side has one agent, the two are compared whatever their names."""
    return list(_changes(_settings(a, agents[0]), _settings(b, agents[1]), ()))


def _settings(run: RunFolder, agent: str | None) -> dict[str, Any]:
    calls = {call.agent: call for call in run.info.calls if agent in (None, call.agent)}
    agents = {name: run.settings.agent(name, call.axes) for name, call in calls.items()}
    suite = run.info.suite | {
        key: run.info.scoring_suite().get(key) for key in ("metrics", "models")
    }
    axes = run.info.suite.get("matrix", {})
    matrix = {axis: each for axis, each in axes.items() if axis in ("personas", "lines")}
    rest = {key: value for key, value in suite.items() if key not in ("agents", "matrix")}
    who = {"agent": next(iter(agents.values()))} if len(agents) == 1 else {"agents": agents}
    return dict(
        strip_directories(
            who | rest | matrix | {"git commit": run.info.git_commit, "versions": run.info.versions}
        )
    )


def _changes(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[SettingChange]:
    old, new = _by_name(old), _by_name(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (
            key for key in old | new if key not in _SAYS_NOTHING or path not in ((), ("agent",))
        ):
            yield from _changes(old.get(key), new.get(key), (*path, key))
    elif old != new and not all(each in (None, "", [], {}) for each in (old, new)):
        if isinstance(old, str) and isinstance(new, str):
            lines = list(difflib.unified_diff(_sentences(old), _sentences(new), n=0))[2:]
            old, new = (" ".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        yield SettingChange(" › ".join(path), _shown(old), _shown(new))


def _by_name(value: Any) -> Any:
    is_named = (
        isinstance(value, list)
        and value
        and all(isinstance(each, dict) and "name" in each for each in value)
    )
    return {str(each["name"]): each for each in value} if is_named else value


def _sentences(text: str) -> list[str]:
    return text.replace(". ", ".\n").splitlines()


def _shown(value: Any) -> str:
    text = (
        "–"
        if value in (None, "")
        else value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
