"""What Voice Lab adds, each figure beside a baseline from the same run: `make bench`."""

import asyncio
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from voicelab_gui.core.files import SAMPLES

AGENT = """
import time
def reply(text):
    for word in range(20):
        time.sleep(0.02)
        yield "word "
"""
CALLS, AT_ONCE, LINES = 200, 50, 3


def median_seconds(work: Callable[[], object], runs: int) -> float:
    def timed() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(timed() for _ in range(runs))


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def write_suite(folder: Path) -> Path:
    (folder / "agent.py").write_text(AGENT, encoding="utf-8")
    scenario = {
        "name": "Chatter",
        "first_speaker": "caller",
        "caller": {"type": "script", "lines": ["Hello"] * LINES},
        "metrics": [{"name": "Talks", "type": "contains", "text": "word"}],
    }
    suite = {
        "version": 1,
        "kind": "suite",
        "name": "Load",
        "repeats": CALLS,
        "concurrency": AT_ONCE,
    }
    agent = {"name": "Streamer", "type": "python", "source": "agent.py"}
    path = folder / "suite.json"
    path.write_text(
        json.dumps(suite | {"agents": [agent], "scenarios": [scenario]}), encoding="utf-8"
    )
    return path


def validating() -> tuple[float, float]:
    return (
        median_seconds(lambda: python("-m", "voicelab_gui", "validate", SAMPLES), 5),
        median_seconds(lambda: python("-c", "import pydantic, jsonschema"), 5),
    )


def calling(suite: Path) -> tuple[float, float]:
    bare = (
        f"{AGENT}\nfrom concurrent.futures import ThreadPoolExecutor as Pool\n"
        f"def call(number): return [list(reply('')) for _ in range({LINES})]\n"
        f"list(Pool({AT_ONCE}).map(call, range({CALLS})))"
    )
    outs = (suite.parent / f"run-{number}" for number in range(3))
    return (
        median_seconds(lambda: python("-m", "voicelab_gui", "run", suite, "--out", next(outs)), 3),
        median_seconds(lambda: python("-c", bare), 3),
    )


def longest_stall(suite: Path) -> tuple[float, float]:
    """The longest gap between 5 ms timer ticks while the suite runs, and while the window idles."""
    from PySide6.QtWidgets import QApplication

    from voicelab_gui.ui.shell.loop import run_in_qt
    from voicelab_gui.ui.shell.window import MainWindow
    from voicelab_gui.ui.theme import apply_theme

    async def longest_gap(until: asyncio.Future[None]) -> float:
        longest = 0.0
        while not until.done():
            start = time.perf_counter()
            await asyncio.sleep(0.005)
            longest = max(longest, time.perf_counter() - start)
        return longest

    async def measure() -> tuple[float, float]:
        window = MainWindow(suite.parent)
        window.show()
        window.show_mode("live")  # Built on first use, once; that is not the cost of a run.
        await asyncio.sleep(3)
        idle = await longest_gap(asyncio.ensure_future(asyncio.sleep(5)))
        busy = await longest_gap(asyncio.ensure_future(window.run_or_stop()))
        assert window.live.calls.statuses == ["pass"] * CALLS
        window.close()
        await window.wait_closed()
        return busy, idle

    app = QApplication(["benchmark", "-platform", "offscreen"])
    apply_theme("light")
    return run_in_qt(app, measure())


def main() -> None:
    # As pip leaves an installed package, and as the baseline's are.
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "voicelab_gui", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        suite = write_suite(Path(folder).resolve())
        for work, baseline, (ours, theirs) in (
            ("validate the samples", "importing pydantic and jsonschema", validating()),
            (f"{CALLS} streamed text calls", "the agent alone in threads", calling(suite)),
            ("the window's longest stall in those", "idle", longest_stall(suite)),
        ):
            print(f"{work}: {ours:.3f} s; {baseline}: {theirs:.3f} s; {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
