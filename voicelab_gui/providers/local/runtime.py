"""One loaded copy of each embedded model, which calls take turns to use."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from voicelab_gui.core.errors import RunFaultError, describe_error
from voicelab_gui.providers.base import OnProgress, UsageMeter
from voicelab_gui.util.threads import run_in_thread

Runtime = TypeVar("Runtime")
T = TypeVar("T")

_NOTICEABLE_WAIT_S = 0.01
_loaded: dict[str, "SharedModel[Any]"] = {}


def get_inference_thread_count() -> int:
    """Beyond a few threads these small models get no faster, and starve the audio."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = usable or 2
    return cores if cores <= 4 else min(8, max(4, cores // 2))


def create_onnx_session(path: Path) -> Any:
    """On a GPU, if this build of onnxruntime has one."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = get_inference_thread_count()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    wanted = ("CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(path, options, providers=providers)


class SharedModel(Generic[Runtime]):
    def __init__(self, name: str, runtime: Runtime) -> None:
        self._name = name
        self._runtime = runtime
        self._lock = threading.Lock()

    async def run(self, work: Callable[[Runtime, threading.Event], T], meter: UsageMeter) -> T:
        """Run `work` in a thread. Its second argument is set once nobody wants the result."""
        loop, asked, abandoned = asyncio.get_running_loop(), time.perf_counter(), threading.Event()

        def in_turn() -> T:
            with self._lock:
                if abandoned.is_set():
                    raise InterruptedError
                if (queued := time.perf_counter() - asked) > _NOTICEABLE_WAIT_S:
                    reason = f"Waited {queued:.1f} s for {self._name}, which was busy."
                    loop.call_soon_threadsafe(meter.on_wait, queued, 0.0, reason)
                return work(self._runtime, abandoned)

        try:
            return await run_in_thread(in_turn)
        finally:
            abandoned.set()


def load_once(
    name: str, find: Callable[[], Path], load: Callable[[Path], Runtime], on_progress: OnProgress
) -> SharedModel[Runtime]:
    if name not in _loaded:
        path = find()
        on_progress(f"Loading {name}", None)
        try:
            _loaded[name] = SharedModel(name, load(path))
        except Exception as error:
            raise RunFaultError(
                f"Could not load {name}: {describe_error(error)}. If its files are damaged, delete its "
                "folder in the model cache; voicelab doctor says where that is."
            ) from error
    return _loaded[name]
