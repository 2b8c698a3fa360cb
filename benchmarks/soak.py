"""Memory, threads and file handles while the window runs calls for half an hour.

Two thirds of the time go to one long run of spoken calls, and the rest to short runs of text.

    python benchmarks/soak.py [MINUTES]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from load.phone_calls import phone_suite, write_turns
from load.processes import stand_in
from load.suites import http_agent, three_turns, write_suite
from load.window import in_window

from voicelab_gui.ui.shell.main_window import MainWindow

_SAMPLES, _PARTS = 100, 5
Sample = tuple[float, int, int]


def sample(process: psutil.Process) -> Sample:
    handles = process.num_handles() if sys.platform == "win32" else process.num_fds()
    return process.memory_info().rss / 1e6, process.num_threads(), handles


def show(title: str, samples: list[Sample]) -> None:
    size = max(1, len(samples) // _PARTS)
    print(f"{title}, the median of each fifth:")
    for name, values in zip(("MB", "threads", "handles"), zip(*samples, strict=True), strict=True):
        parts = (values[start : start + size] for start in range(0, size * _PARTS, size))
        print(f"  {name}:", *(f"{statistics.median(part):.0f}" for part in parts if part))


async def one_long_run(window: MainWindow, suite: Path, seconds: float) -> None:
    me, samples = psutil.Process(), []
    window.run_bar.select_suite(suite)
    run = asyncio.ensure_future(window.launcher.run_or_stop())
    for _ in range(_SAMPLES):
        await asyncio.sleep(seconds / _SAMPLES)
        [engine] = [each for each in me.children() if each.cmdline()[-1].endswith("engine")]
        samples.append((sample(me), sample(engine)))
    print("One run of spoken calls:", window.run_model.format_counts())
    await window.launcher.run_or_stop()
    await run
    for title, each in zip(("The window", "The engine"), zip(*samples, strict=True), strict=True):
        show(title, list(each))


async def short_runs(window: MainWindow, suite: Path, seconds: float) -> None:
    until, samples, outcomes = time.monotonic() + seconds, [], Counter[str]()
    window.run_bar.select_suite(suite)
    while time.monotonic() < until:
        await window.launcher.run_or_stop()
        outcomes.update(window.run_model.statuses)
        samples.append(sample(psutil.Process()))
    print(f"{len(samples)} runs of text calls: {dict(outcomes)}")
    show("The window", samples)


def main(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        turns = write_turns(folder, 2)
        with stand_in("phone_agent.py", turns) as phone, stand_in("desk.py", 0.2) as desk:
            spoken = write_suite(folder, "spoken", **phone_suite(phone.host, 6, 2), repeats=1000)
            fields = {"agents": [http_agent(desk.host)], "scenarios": [three_turns()]}
            text = write_suite(folder, "text", **fields, repeats=50)

            async def steps(window: MainWindow) -> None:
                await one_long_run(window, spoken, seconds * 2 / 3)
                await short_runs(window, text, seconds / 3)

            in_window(folder, steps)


if __name__ == "__main__":
    main(60 * float(sys.argv[1] if sys.argv[1:] else 30))
