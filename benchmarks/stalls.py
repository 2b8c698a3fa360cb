"""Measure the longest time that the window is unresponsive, when idle and while 50 calls stream."""

import asyncio
import tempfile
import time
from pathlib import Path

from load.phone_calls import phone_suite, write_turns
from load.processes import compile_once, stand_in
from load.suites import write_suite
from load.window import in_window

from voicelab_gui.ui.shell.main_window import MainWindow

AGENT = """
import time
def reply(text):
    for word in range(20):
        time.sleep(0.02)
        yield "word "
"""
CONCURRENCY = 50
ROUNDS = 3


def write_streaming_suite(folder: Path) -> Path:
    """Write a suite of text calls to an agent that streams its replies word by word."""
    (folder / "agent.py").write_text(AGENT, encoding="utf-8")
    scenario = {
        "name": "Chatter",
        "first_speaker": "caller",
        "caller": {"type": "script", "lines": ["Hello"] * 3},
        "metrics": [{"name": "Talks", "type": "contains", "text": "word"}],
    }
    agent = {"name": "Streamer", "type": "python", "source": "agent.py"}
    size = {"repeats": 8 * CONCURRENCY, "concurrency": CONCURRENCY}
    return write_suite(folder, "text", agents=[agent], scenarios=[scenario], **size)


async def longest_gap_ms(until: asyncio.Future[None]) -> float:
    """Tick every 5 ms until `until` is done, and return the longest gap between two ticks."""
    longest = 0.0
    while not until.done():
        start = time.perf_counter()
        await asyncio.sleep(0.005)
        longest = max(longest, time.perf_counter() - start)
    return 1000 * longest


async def measure(window: MainWindow, suites: list[Path]) -> None:
    """Print the window's longest stall when idle, and then during each run of each suite."""
    print(f"Idle: {await longest_gap_ms(asyncio.ensure_future(asyncio.sleep(10))):.0f} ms")
    for suite in suites:
        window.run_bar.select_suite(suite)
        for _ in range(ROUNDS):
            gap = await longest_gap_ms(asyncio.ensure_future(window.launcher.run_or_stop()))
            counts = window.run_model.format_counts()
            print(f"{suite.stem.capitalize()} calls: {gap:.0f} ms; {counts}")


def main() -> None:
    """Run the benchmark and print its results."""
    compile_once()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        with stand_in("phone_agent.py", write_turns(folder, 3)) as phone:
            voice = write_suite(folder, "voice", **phone_suite(phone.host, CONCURRENCY, 3))
            suites = [write_streaming_suite(folder), voice]
            in_window(folder, lambda window: measure(window, suites))


if __name__ == "__main__":
    main()
