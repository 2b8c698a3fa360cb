"""Measures the speed and accuracy of intent tests.

    python benchmarks/intents.py speed
    python benchmarks/intents.py accuracy SET...

`make bench` runs `speed`. `accuracy` gives the local classifier half of each intent's utterances as
examples, and tests it on the other half.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication

from voicelab_gui.intents.results import is_out_of_scope
from voicelab_gui.intents.set_files import load_set, save_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.theme import apply_theme

SENTENCE = "please send the money today or cancel my account hello help how much balance is left"
SPOKEN_UTTERANCES = 40


def voicelab(folder: Path, *arguments: object) -> Any:
    """Run a `voicelab` command in `folder`, and return its JSON output."""
    command = [sys.executable, "-m", "voicelab_gui", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)


async def longest_stall_ms(work: Any) -> float:
    """Await `work`, and return the longest time for which it blocked the event loop."""
    task, worst = asyncio.ensure_future(work), 0.0
    while not task.done():
        began = time.perf_counter()
        await asyncio.sleep(0.002)
        worst = max(worst, time.perf_counter() - began)
    await task
    return 1000 * worst


async def open_log(folder: Path) -> None:
    """Open a logged run in the window, and print how long that takes and stalls the window."""
    (window := MainWindow(folder)).show()
    window.show_mode("intents")
    await asyncio.sleep(2)
    page = window.intents.evidence
    idle, began = await longest_stall_ms(asyncio.sleep(1)), time.perf_counter()
    busy = await longest_stall_ms(window.intents.show_entry(page.evidence, page.visible_entries[0]))
    took = time.perf_counter() - began
    print(
        f"The evidence log opens in {took:.1f} s; longest stall {busy:.0f} ms, idle {idle:.0f} ms"
    )
    window.close()


def speed(scratch: Path) -> None:
    """Time the rule classifier on two large test sets, and then time opening the log."""
    draw, times = random.Random(0), []
    (project := scratch / "project").mkdir()
    for count in (10_000, 100_000):
        rows = [" ".join(draw.sample(SENTENCE.split(), 7)) for _ in range(count)]
        save_set(scratch / "a.json", IntentSet(id="a", expected_intent="greeting", utterances=rows))
        began = time.perf_counter()
        assert sum(voicelab(project, "run", scratch / "a.json")["counts"].values()) == count
        times.append(time.perf_counter() - began)
        print(f"{count:,} utterances through the rules: {times[-1]:.1f} s")
    print(f"  {times[1] / times[0]:.1f}×")
    app = QApplication([])
    apply_theme("light")
    run_in_qt(app, open_log(project))


def accuracy(path: Path, scratch: Path) -> None:
    """Print the local classifier's accuracy on clean, noisy and spoken utterances of a set."""
    source, by_intent = load_set(path), defaultdict(list)
    for each in source.utterances:
        by_intent[source.get_label(each)].append(each)
    outside = [
        each for name in list(by_intent) if is_out_of_scope(name) for each in by_intent.pop(name)
    ]
    for utterances in by_intent.values():
        random.Random(0).shuffle(utterances)
    for name, rows in (
        ("examples", [each for utterances in by_intent.values() for each in utterances[::2]]),
        ("tests", [each for utterances in by_intent.values() for each in utterances[1::2]]),
        ("outside", outside),
    ):
        save_set(scratch / f"{name}.json", IntentSet(id=name, utterances=rows))

    def report(command: str, name: str, *more: object) -> Any:
        return voicelab(scratch, "intents", command, name, "--examples=examples.json", *more)

    def show(title: str, found: dict[str, Any]) -> None:
        print(f"  {title}: {found['rate']:.1%} of {found['count']:,}")

    print(f"{path.parent.name}: {len(by_intent)} intents; a guess gets {1 / len(by_intent):.1%}")
    voicelab(scratch, "intents", "noise", "tests.json", "--out=noisy.json", "--replace")
    text = report("score", "noisy.json")
    for part in ("clean", "noise", "disfluency"):
        show(part, text["parts"][part])
    if outside:
        show("out of scope, declined", report("score", "outside.json")["parts"]["clean"])
    heard = report(
        "audio", "tests.json", f"--limit={SPOKEN_UTTERANCES}", "--speed=1", "--snr=10", "--snr=0"
    )
    for line in heard["lines"]:
        show(f"spoken, {line['line']}", line)
    print(f"  spoken misses: {heard['blames']}")


if __name__ == "__main__":
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as name:
        os.environ["VOICELAB_HOME"] = name
        if sys.argv[1] == "speed":
            speed(Path(name).resolve())
        for each in sys.argv[2:]:
            accuracy(Path(each).resolve(), Path(name))
