"""The registry of agent, caller, metric and importer types. Each type is loaded on first use.

Most types are listed as entry points. Other types are registered at run time, either by a program
that uses the Python API or by a file that the user lists in `VOICELAB_PLUGINS`.
"""

import os
from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.core.errors import InputError, VoiceLabError

KindFamily = Literal["agent", "caller", "metric", "importer"]

_unlisted: dict[tuple[KindFamily, str], type] = {}
"""The types that were registered at run time, and so are not listed as entry points."""
_files_begun: set[str] = set()
"""The files in `VOICELAB_PLUGINS` that have been run, or are being run."""


@cache
def _read_entry_points() -> EntryPoints:
    return entry_points()  # type: ignore[return-value, unused-ignore]


@cache
def _get_entry_points(family: KindFamily) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in _read_entry_points().select(group=f"voicelab.{family}s")}


def get_runtime_kinds() -> tuple[type, ...]:
    """Return the classes, such as metrics, that were added with `register_kind` at run time.

    Classes that are installed as entry points are not included.
    """
    _load_plug_in_files()
    return tuple(_unlisted.values())


def has_plug_ins() -> bool:
    """Return whether a plug-in has added any agent, caller or metric type."""
    families: tuple[KindFamily, ...] = ("agent", "caller", "metric")
    entries = (entry for family in families for entry in _get_entry_points(family).values())
    return bool(get_runtime_kinds()) or any(
        not entry.module.startswith("voicelab_gui.") for entry in entries
    )


def list_kind_names(family: KindFamily) -> list[str]:
    """Return the sorted type names in a category such as "metric", including plug-in types."""
    _load_plug_in_files()
    return sorted(
        [
            *_get_entry_points(family),
            *(name for kind_family, name in _unlisted if kind_family == family),
        ]
    )


def load_kind_class(family: KindFamily, name: str) -> Any:
    """Import and return the class of the agent, caller, metric or importer type `name`."""
    _load_plug_in_files()
    return _unlisted.get((family, name)) or _load_entry_point(family, name)


def register_kind(family: KindFamily, name: str, kind: type) -> None:
    """Register the class `kind`, so that project files can use `name` as a `type`.

    Registering the same name again replaces the earlier class, so that a notebook cell can be run
    twice. Raises InputError if an entry point already uses the name for a different class.
    """
    if not (entry := _get_entry_points(family).get(name)):
        _unlisted[family, name] = kind
    elif (entry.module, entry.attr) != (kind.__module__, kind.__qualname__):
        raise InputError(f'The {family} type "{name}" exists already. Choose another name.')


@cache
def _load_entry_point(family: KindFamily, name: str) -> Any:
    return _get_entry_points(family)[name].load()


def _load_plug_in_files() -> None:
    """Run each file in `VOICELAB_PLUGINS` that has not been run yet.

    Only the user's own environment can set this variable. `voicelab_gui/__init__.py` prevents a
    project's `.env` file from setting it.
    """
    for name in os.environ.get("VOICELAB_PLUGINS", "").split(os.pathsep):
        if name and name not in _files_begun:
            _files_begun.add(name)
            try:
                _run_plug_in_file(Path(name))
            except VoiceLabError:
                _files_begun.discard(name)
                raise


def _run_plug_in_file(path: Path) -> None:
    from voicelab_gui.util.user_code import load_module, translate_user_errors

    if path.suffix != ".py" or not path.is_file():
        cause = "is not a Python file" if path.exists() else "does not exist"
        raise InputError(f"VOICELAB_PLUGINS names {path}, which {cause}.")
    try:
        with translate_user_errors("A file in VOICELAB_PLUGINS"):
            load_module(path.resolve(), keep_loaded=True)
    except VoiceLabError as error:
        raise InputError(str(error)) from error
