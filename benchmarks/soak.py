"""Measure memory, threads and file handles while the window runs calls for half an hour.

Two thirds of the time go to one long run of voice calls, and the rest to short runs of text calls.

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

_SAMPLES = 100
_PARTS = 5
Sample = tuple[float, int, int]


def take_sample(process: psutil.Process) -> Sample:
    """Return a process's memory in megabytes, its thread count and its open file handles."""
    handles = process.num_handles() if sys.platform == "win32" else process.num_fds()
    return process.memory_info().rss / 1e6, process.num_threads(), handles


def print_medians(title: str, samples: list[Sample]) -> None:
    """Print the median of each figure over each fifth of the samples, so that growth is visible."""
    size = max(1, len(samples) // _PARTS)
    print(f"{title}, the median of each fifth:")
    for name, values in zip(("MB", "threads", "handles"), zip(*samples, strict=True), strict=True):
        parts = (values[start : start + size] for start in range(0, size * _PARTS, size))
        print(f"  {name}:", *(f"{statistics.median(part):.0f}" for part in parts if part))


async def measure_long_run(window: MainWindow, suite: Path, seconds: float) -> None:
    """Sample the window and the engine during one run of voice calls that lasts `seconds`."""
    window_process = psutil.Process()
    samples = []
    window.run_bar.select_suite(suite)
    run = asyncio.ensure_future(window.launcher.run_or_stop())
    for _ in range(_SAMPLES):
        await asyncio.sleep(seconds / _SAMPLES)
        [engine] = [
            child for child in window_process.children() if child.cmdline()[-1].endswith("engine")
        ]
        samples.append((take_sample(window_process), take_sample(engine)))
    print("One run of voice calls:", window.run_model.format_counts())
    await window.launcher.run_or_stop()
    await run
    window_samples, engine_samples = zip(*samples, strict=True)
    print_medians("The window", list(window_samples))
    print_medians("The engine", list(engine_samples))


async def measure_short_runs(window: MainWindow, suite: Path, seconds: float) -> None:
    """Repeat a short run for `seconds`, and sample the window after each run."""
    deadline = time.monotonic() + seconds
    samples = []
    outcomes = Counter[str]()
    window.run_bar.select_suite(suite)
    while time.monotonic() < deadline:
        await window.launcher.run_or_stop()
        outcomes.update(window.run_model.statuses)
        samples.append(take_sample(psutil.Process()))
    print(f"{len(samples)} runs of text calls: {dict(outcomes)}")
    print_medians("The window", samples)


def main(seconds: float) -> None:
    """Run the benchmark for `seconds` and print its results."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        turns = write_turns(folder, 2)
        with stand_in("phone_agent.py", turns) as phone, stand_in("desk.py", 0.2) as desk:
            voice = write_suite(folder, "voice", **phone_suite(phone.host, 6, 2), repeats=1000)
            fields = {"agents": [http_agent(desk.host)], "scenarios": [three_turns()]}
            text = write_suite(folder, "text", **fields, repeats=50)

            async def steps(window: MainWindow) -> None:
                await measure_long_run(window, voice, seconds * 2 / 3)
                await measure_short_runs(window, text, seconds / 3)

            in_window(folder, steps)


if __name__ == "__main__":
    main(60 * float(sys.argv[1] if sys.argv[1:] else 30))
