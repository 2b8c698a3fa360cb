"""The real command under a memory cap, in a process forked from one that has done the importing."""

import multiprocessing
import os
import sys
import time
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

CAP_MB = 1000
_PATIENCE_S = 120


@dataclass(frozen=True)
class Ending:
    status: int
    output: str
    seconds: float
    peak_mb: int


def capped(folder, *arguments):
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["voicelab_gui.cli.main", "voicelab_gui.cli.run_suite", "aiohttp"])
    ours, theirs = forks.Pipe()
    process = forks.Process(target=_execute, args=(folder, list(map(str, arguments)), theirs))
    process.start()
    theirs.close()
    try:
        assert ours.poll(_PATIENCE_S), "The command did not end."
        return ours.recv()
    finally:
        process.kill()
        process.join()


def _execute(folder, arguments, pipe):
    import resource

    from voicelab_gui.cli.main import execute

    # The cap on data, not on addresses, of which each thread reserves many that it never uses.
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
        pipe.send(Ending(status, " ".join(output.read().split()), seconds, peak_mb))
