"""Starts stand-in agents, and measures the time and memory that a command uses."""

import compileall
import json
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import psutil

HERE = Path(__file__).parent


@dataclass(frozen=True)
class StandIn:
    """A stand-in agent that runs in another process."""

    host: str

    def report(self) -> Any:
        """Return what the agent has recorded since the last report."""
        with urlopen(f"http://{self.host}/report") as answer:
            return json.load(answer)


@contextmanager
def stand_in(script: str, *arguments: object) -> Iterator[StandIn]:
    """Run a script of this folder as a stand-in agent until the block ends."""
    command = [sys.executable, str(HERE / script), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield StandIn(f"127.0.0.1:{int(process.stdout.readline())}")
        finally:
            process.kill()


@dataclass(frozen=True)
class Cost:
    """The time and memory that a command used, and what it printed."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak memory of the process and its children together."""
    printed: str


@cache
def compile_once() -> None:
    """Compile Voice Lab and its libraries, as pip does, so that compiling is not timed."""
    for folder in (HERE.parents[1] / "voicelab_gui", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2, workers=0)


def voicelab(*arguments: object) -> list[str]:
    """Return the command line that runs `voicelab` with these arguments."""
    compile_once()
    return [sys.executable, "-m", "voicelab_gui", *map(str, arguments)]


def cost_of(command: list[str], folder: Path, env: dict[str, str] | None = None) -> Cost:
    """Run a command in `folder`, and return the time and memory that it used."""
    before, began, peak_bytes = _children_cpu(), time.perf_counter(), 0
    with (log := folder / "printed.txt").open("wb") as out:
        process = psutil.Popen(command, cwd=folder, env=env, stdout=out, stderr=out)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(each.memory_info().rss for each in family))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.25)
            break
    seconds, printed = time.perf_counter() - began, log.read_text(encoding="utf-8")
    return Cost(seconds, _children_cpu() - before, peak_bytes / 1e6, printed)


def _children_cpu() -> float:
    times = psutil.Process().cpu_times()
    return float(times.children_user + times.children_system)
