"""The kinds of agent, caller, metric and importer, each loaded on first use.

Most are listed by entry point. The rest are registered by code that runs in this process: the
program that uses the Python API, or a file that the user names in `VOICELAB_PLUGINS`.
"""

import os
from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.core.errors import InputError, VoiceLabError

KindFamily = Literal["agent", "caller", "metric", "importer"]

_unlisted: dict[tuple[KindFamily, str], type] = {}
_files_begun: set[str] = set()


@cache
def _installed() -> EntryPoints:
    return entry_points()  # type: ignore[return-value, unused-ignore]


@cache
def _entries(family: KindFamily) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in _installed().select(group=f"voicelab.{family}s")}


def get_runtime_kinds() -> tuple[type, ...]:
    """Those registered at run time, which another process may not know."""
    _load_plug_in_files()
    return tuple(_unlisted.values())


def has_plug_ins() -> bool:
    """Whether anything but Voice Lab adds a kind that can stand in a file."""
    families: tuple[KindFamily, ...] = ("agent", "caller", "metric")
    entries = (entry for family in families for entry in _entries(family).values())
    return bool(get_runtime_kinds()) or any(
        not entry.module.startswith("voicelab_gui.") for entry in entries
    )


def list_kind_names(family: KindFamily) -> list[str]:
    _load_plug_in_files()
    return sorted([*_entries(family), *(name for its, name in _unlisted if its == family)])


def load_kind_class(family: KindFamily, name: str) -> Any:
    _load_plug_in_files()
    return _unlisted.get((family, name)) or _listed_class(family, name)


def register_kind(family: KindFamily, name: str, kind: type) -> None:
    """A later class of that name replaces an earlier, as when a notebook's cell is run again."""
    if not (entry := _entries(family).get(name)):
        _unlisted[family, name] = kind
    elif (entry.module, entry.attr) != (kind.__module__, kind.__qualname__):
        raise InputError(f'The {family} type "{name}" exists already. Choose another name.')


@cache
def _listed_class(family: KindFamily, name: str) -> Any:
    return _entries(family)[name].load()


def _load_plug_in_files() -> None:
    """Only the user's own environment names these: the package shields it from any `.env`."""
    for name in os.environ.get("VOICELAB_PLUGINS", "").split(os.pathsep):
        if name and name not in _files_begun:
            _files_begun.add(name)
            try:
                _run_file(Path(name))
            except VoiceLabError:
                _files_begun.discard(name)
                raise


def _run_file(path: Path) -> None:
    from voicelab_gui.util.user_code import load_module, translate_user_errors

    if path.suffix != ".py" or not path.is_file():
        cause = "is not a Python file" if path.exists() else "does not exist"
        raise InputError(f"VOICELAB_PLUGINS names {path}, which {cause}.")
    try:
        with translate_user_errors("A file in VOICELAB_PLUGINS"):
            load_module(path.resolve(), keep_loaded=True)
    except VoiceLabError as error:
        raise InputError(str(error)) from error
