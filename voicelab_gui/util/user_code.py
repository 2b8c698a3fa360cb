"""Loads and calls the user's Python code without blocking the event loop that times a call."""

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
from pathlib import Path
from types import ModuleType
from typing import Any

from voicelab_gui.core.errors import CallFaultError, InputError, VoiceLabError, describe_error
from voicelab_gui.util.secrets import register_secrets

_import_lock = threading.Lock()
_module_names_by_folder: dict[Path, set[str]] = {}
"""The names of the importable modules in each folder that user code has been loaded from."""
_unloadable_modules: set[str] = set()


def find_script_files(script: Path, error_hint: str) -> list[Path]:
    """Return a script and the files in its folder that it imports, without running any of them.

    Raises InputError, with `error_hint` added to the message, if the imports cannot be analysed.
    """
    if script.suffix != ".py":
        return [script]
    from modulefinder import ModuleFinder  # `voicelab validate` starts faster without it.

    finder = ModuleFinder(path=[str(script.parent)])
    try:
        finder.run_script(str(script))
    except (SyntaxError, AttributeError, ImportError) as error:
        raise InputError(
            f"Could not determine which files {script} imports ({error}). {error_hint}"
        ) from error
    files = (getattr(module, "__file__", None) for module in finder.modules.values())
    return sorted({Path(file) for file in files if file})


@contextmanager
def translate_user_errors(name: str) -> Iterator[None]:
    """Convert an exception from the user's code into a CallFaultError with its file and line."""
    try:
        yield
    except VoiceLabError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        user_frames = [frame for frame in frames if not _is_library_file(frame.filename)]
        where = (
            f" ({Path(user_frames[-1].filename).name}, line {user_frames[-1].lineno})"
            if user_frames
            else ""
        )
        raise CallFaultError(f"{name} raised {describe_error(error)}{where}.") from error


def _is_library_file(filename: str) -> bool:
    prefixes = (str(Path(__file__).parent.parent), sys.prefix, sys.base_prefix, "<")
    return filename.startswith(prefixes)


def load_module(source: Path | str, *, keep_loaded: bool = False) -> ModuleType:
    """Import the user's code, given the path of a file or the name of a module.

    A file can import other files in its folder. A module name is resolved from the working folder.
    With `keep_loaded`, the file is never unloaded, so that instances of its classes can be pickled.
    """
    with _import_lock:
        if isinstance(source, str):
            with _isolate_imports(Path.cwd()), _register_secrets_afterwards():
                return importlib.import_module(source)
        # The hash keeps the module names distinct when two folders each have an agent.py.
        name = f"{source.stem}_{hashlib.sha256(bytes(source)).hexdigest()[:8]}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, source)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                with _isolate_imports(source.parent), _register_secrets_afterwards():
                    spec.loader.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
            if not keep_loaded:
                _unloadable_modules.add(name)
        return sys.modules[name]


def unload_user_modules() -> None:
    """Unload the user's files, so that the next run in this process picks up any edits."""
    with _import_lock:
        while _unloadable_modules:
            sys.modules.pop(_unloadable_modules.pop(), None)


@contextmanager
def _register_secrets_afterwards() -> Iterator[None]:
    """Mark the environment's API keys for redaction when the `with` block ends or raises.

    The user's module may have loaded a .env file while it was being imported.
    """
    try:
        yield
    finally:
        register_secrets()


@contextmanager
def _isolate_imports(folder: Path) -> Iterator[None]:
    """Make imports in the `with` block use the modules in `folder`.

    Two versions of an agent may have helper modules with the same names, and each version must
    import its own helpers.
    """
    if folder not in _module_names_by_folder:
        files = (*folder.glob("*.py"), *folder.glob("*/*.py"))
        _module_names_by_folder[folder] = {
            file.relative_to(folder).parts[0].removesuffix(".py") for file in files
        }
    others = (names for other, names in _module_names_by_folder.items() if other != folder)
    clashing = _module_names_by_folder[folder] & set().union(*others)
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    _remove_cached_modules(clashing)
    try:
        yield
    finally:
        _remove_cached_modules(clashing)
        # Importing one of these names during a call would be ambiguous, so it raises ImportError.
        for name in clashing:
            sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def _remove_cached_modules(names: set[str]) -> None:
    """Remove the user's modules with these top-level names from `sys.modules`."""
    # Submodules are removed first, because a namespace package needs its parent to find its path.
    for name, module in sorted(sys.modules.copy().items(), reverse=True):
        if (top := name.partition(".")[0]) in names:
            locations = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", [])]
            prefixes = tuple(str(folder / top) for folder in _module_names_by_folder)
            if module is None or any(place.startswith(prefixes) for place in locations):
                del sys.modules[name]


def resolve_awaitable(result: Any) -> Any:
    """Return the result of a function that may be async, blocking until an awaitable is done."""
    return _run_on_shared_loop(_await_result(result)) if inspect.isawaitable(result) else result


def deliver_reply(reply: Any, on_text: Callable[[str], None]) -> None:
    """Pass each piece of a Python agent's reply to `on_text`, and block until the reply ends.

    The reply may be a string, None, an iterable or async iterable of strings, or an awaitable that
    gives one of these.
    """
    if inspect.isawaitable(reply):
        deliver_reply(_run_on_shared_loop(_await_result(reply)), on_text)
    elif isinstance(reply, AsyncIterable):
        _run_on_shared_loop(_deliver_async_pieces(reply, on_text))
    elif isinstance(reply, Iterable) and not isinstance(reply, str | bytes | Mapping):
        for piece in reply:
            on_text(_require_text(piece))
    elif reply is not None:
        on_text(_require_text(reply))


def _require_text(piece: Any) -> str:
    if not isinstance(piece, str):
        raise CallFaultError(
            f"The agent replied with a value of type {type(piece).__name__}, but it should be text."
        )
    return piece


async def _await_result(reply: Any) -> Any:
    return await reply


async def _deliver_async_pieces(pieces: AsyncIterable[Any], on_text: Callable[[str], None]) -> None:
    async for piece in pieces:
        on_text(_require_text(piece))


def _run_on_shared_loop(work: Coroutine[Any, Any, Any]) -> Any:
    """Run a coroutine on the event loop that all async user code shares, and return its result."""

    async def run_without_exit() -> Any:
        try:
            return await work
        except SystemExit as exit:  # SystemExit would stop the loop that async agents share.
            raise RuntimeError(
                f"The code tried to exit Python (SystemExit with code {exit.code!r})"
            ) from exit

    with _import_lock:
        loop = _start_shared_loop()
    return asyncio.run_coroutine_threadsafe(run_without_exit(), loop).result()


@cache
def _start_shared_loop() -> asyncio.AbstractEventLoop:
    """Return the event loop for all async user code, starting it on first use.

    There is only one loop, because an agent's clients and connection pools are tied to the loop
    that created them.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
