"""Loading and calling the user's Python, away from the loop that times the call."""

import asyncio
import hashlib
import importlib
import importlib.util
import inspect
import sys
import threading
import traceback
from collections.abc import AsyncIterable, Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from voicelab_gui.core.errors import CallFaultError, InputError, VoiceLabError, describe_error
from voicelab_gui.util.secrets import register_secrets

_importing = threading.Lock()
_neighbours: dict[Path, set[str]] = {}
"""The importable names in each folder that an agent has come from."""
_loaded_files: set[str] = set()


def find_script_files(script: Path, error_hint: str) -> list[Path]:
    """The file and the neighbours that it imports, found without running any of them."""
    if script.suffix != ".py":
        return [script]
    finder = ModuleFinder(path=[str(script.parent)])
    try:
        finder.run_script(str(script))
    except (SyntaxError, AttributeError, ImportError) as error:
        raise InputError(
            f"Could not tell which files {script} imports ({error}). {error_hint}"
        ) from error
    files = (getattr(module, "__file__", None) for module in finder.modules.values())
    return sorted({Path(file) for file in files if file})


@contextmanager
def translate_user_errors(name: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one line that says where."""
    try:
        yield
    except VoiceLabError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not _is_library(frame.filename)]
        where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
        raise CallFaultError(f"{name} raised {describe_error(error)}{where}.") from error


def _is_library(filename: str) -> bool:
    homes = (str(Path(__file__).parent.parent), sys.prefix, sys.base_prefix, "<")
    return filename.startswith(homes)


def load_module(source: Path | str, *, keep_loaded: bool = False) -> ModuleType:
    """A file, which may import its neighbours, or a module importable from the working folder.

    A `lasting` file is never forgotten, so that objects of its classes can be pickled.
    """
    with _importing:
        if isinstance(source, str):
            with _neighbours_in(Path.cwd()), _learning_keys():
                return importlib.import_module(source)
        # Two folders may each have an agent.py.
        name = f"{source.stem}_{hashlib.sha256(bytes(source)).hexdigest()[:8]}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, source)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                with _neighbours_in(source.parent), _learning_keys():
                    spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
            if not keep_loaded:
                _loaded_files.add(name)
        return sys.modules[name]


def unload_user_modules() -> None:
    """The next run in this process loads each file as it is then."""
    with _importing:
        while _loaded_files:
            sys.modules.pop(_loaded_files.pop(), None)


@contextmanager
def _learning_keys() -> Iterator[None]:
    """A module may read a .env of its own, even if it then fails."""
    try:
        yield
    finally:
        register_secrets()


@contextmanager
def _neighbours_in(folder: Path) -> Iterator[None]:
    """Two versions of an agent have helpers of the same names, and each must get its own."""
    if folder not in _neighbours:
        files = (*folder.glob("*.py"), *folder.glob("*/*.py"))
        _neighbours[folder] = {
            file.relative_to(folder).parts[0].removesuffix(".py") for file in files
        }
    others = (names for other, names in _neighbours.items() if other != folder)
    clashing = _neighbours[folder] & set().union(*others)
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    _forget(clashing)
    try:
        yield
    finally:
        _forget(clashing)
        # An import in mid-call could not tell whose is meant; this makes it an ImportError.
        for name in clashing:
            sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def _forget(names: set[str]) -> None:
    # Children first: a namespace package looks its parent up to know its own path.
    for name, module in sorted(sys.modules.copy().items(), reverse=True):
        if (top := name.partition(".")[0]) in names:
            places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", [])]
            homes = tuple(str(folder / top) for folder in _neighbours)
            if module is None or any(place.startswith(homes) for place in places):
                del sys.modules[name]


def resolve_awaitable(answer: Any) -> Any:
    """Of a function that may be async. Blocks."""
    return _wait_for(_awaited(answer)) if inspect.isawaitable(answer) else answer


def deliver_reply(reply: Any, say: Callable[[str], None]) -> None:
    """Pass on a reply: text, None, or pieces of text, plain or async. Blocks until it is done."""
    if inspect.isawaitable(reply):
        deliver_reply(_wait_for(_awaited(reply)), say)
    elif isinstance(reply, AsyncIterable):
        _wait_for(_each(reply, say))
    elif isinstance(reply, Iterable) and not isinstance(reply, str | bytes | Mapping):
        for piece in reply:
            say(_text(piece))
    elif reply is not None:
        say(_text(reply))


def _text(piece: Any) -> str:
    if not isinstance(piece, str):
        raise CallFaultError(f"The agent answered with {type(piece).__name__}; it should be text.")
    return piece


async def _awaited(reply: Any) -> Any:
    return await reply


async def _each(pieces: AsyncIterable[Any], say: Callable[[str], None]) -> None:
    async for piece in pieces:
        say(_text(piece))


def _wait_for(work: Coroutine[Any, Any, Any]) -> Any:
    async def kept_in() -> Any:
        try:
            return await work
        except SystemExit as exit:  # It would stop the loop that all async agents share.
            raise RuntimeError(f"SystemExit({exit.code})") from exit

    with _importing:
        loop = _agents_loop()
    return asyncio.run_coroutine_threadsafe(kept_in(), loop).result()


@cache
def _agents_loop() -> asyncio.AbstractEventLoop:
    """One loop for all async agents, since their clients and pools belong to a single loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
