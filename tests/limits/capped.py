"""Runs the real command under a memory cap, in a child of a fork server that has imported it."""

import multiprocessing
import os
import sys
import time
from contextlib import chdir
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

CAP_MB = 1000
_TIMEOUT_S = 120
_PRELOADED_MODULES = ["voicelab_gui.cli.main", "voicelab_gui.cli.run_suite", "aiohttp"]


@dataclass(frozen=True)
class CappedResult:
    """A command's exit status and output, with the time and memory that it used."""

    status: int
    output: str
    seconds: float
    peak_mb: int


def capped(folder, *arguments):
    """Run a command in `folder` with at most CAP_MB of memory, and return a CappedResult."""
    # The fork server silently ignores a module that it cannot import.
    assert all(map(find_spec, _PRELOADED_MODULES)), _PRELOADED_MODULES
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(_PRELOADED_MODULES)
    parent_end, child_end = forks.Pipe()
    process = forks.Process(target=_execute, args=(folder, list(map(str, arguments)), child_end))
    process.start()
    child_end.close()
    try:
        assert parent_end.poll(_TIMEOUT_S), "The command did not end."
        return parent_end.recv()
    finally:
        process.kill()
        process.join()


def _execute(folder, arguments, pipe):
    import resource

    from voicelab_gui.cli.main import execute

    # The cap is on data, because each thread reserves much address space that it never uses.
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_MB * 2**20,) * 2)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with chdir(folder), Path("output.txt").open("w+", encoding="utf-8") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
        began = time.perf_counter()
        status = execute(arguments)
        seconds = time.perf_counter() - began
        sys.stdout.flush()
        output.seek(0)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        pipe.send(CappedResult(status, " ".join(output.read().split()), seconds, peak_mb))
