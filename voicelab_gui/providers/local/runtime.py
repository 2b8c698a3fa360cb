"""Loads each embedded model once per process, and shares it between concurrent calls."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.providers.base import OnProgress, UsageMeter
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread

Runtime = TypeVar("Runtime")
T = TypeVar("T")

_MIN_REPORTED_WAIT_S = 0.01
_loaded: dict[str, "SharedModel[Any]"] = {}


def get_inference_thread_count() -> int:
    """Return the number of threads that an embedded model should use.

    More threads would not make these small models faster, and would delay the calls' audio.
    """
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = usable or 2
    return cores if cores <= 4 else min(8, max(4, cores // 2))


def create_onnx_session(path: Path) -> Any:
    """Load an ONNX model. It runs on a GPU if the installed onnxruntime supports one."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = get_inference_thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    preferred = ("CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")
    providers = [name for name in preferred if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(path, options, providers=providers)


class SharedModel(Generic[Runtime]):
    """An AI model that is loaded on this machine and shared by calls, one request at a time."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        self._name = name
        self._runtime = runtime
        self._lock = threading.Lock()

    async def run(self, work: Callable[[Runtime, threading.Event], T], meter: UsageMeter) -> T:
        """Run `work` in a thread once the model is free, and report any wait to `meter`.

        `work` receives the loaded model, and an event that is set if the request is cancelled.
        """
        loop = asyncio.get_running_loop()
        queued_at = time.perf_counter()
        abandoned = threading.Event()

        def run_when_free() -> T:
            with self._lock:
                if abandoned.is_set():
                    raise InterruptedError
                if (queued := time.perf_counter() - queued_at) > _MIN_REPORTED_WAIT_S:
                    reason = f"Waited {format_duration(queued)} for {self._name}, which was busy."
                    loop.call_soon_threadsafe(meter.on_wait, queued, 0.0, reason)
                return work(self._runtime, abandoned)

        try:
            return await run_in_thread(run_when_free)
        finally:
            abandoned.set()


def load_once(
    name: str, find: Callable[[], Path], load: Callable[[Path], Runtime], on_progress: OnProgress
) -> SharedModel[Runtime]:
    """Return the named local AI model, loading it only the first time that it is asked for.

    `find` locates the model's files, and `load` loads them.
    """
    if name not in _loaded:
        path = find()
        on_progress(f"Loading {name}", None)
        try:
            _loaded[name] = SharedModel(name, load(path))
        except Exception as error:
            raise RunFaultError(
                f"Could not load {name}: {describe_error(error)}. If its files are damaged, "
                "delete its folder from the model cache. Run voicelab doctor to find the cache."
            ) from error
    return _loaded[name]
