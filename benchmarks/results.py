"""Measure Results mode on a call of one hour and on a run of 10,000 calls.

The call is compared with plotting raw samples in pyqtgraph, and the run with a run of 1,000 calls.
`make bench` runs this benchmark. It uses the display if there is one, or else draws off screen.
It reads memory use from /proc, so it needs Linux.
"""

import asyncio
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyqtgraph
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from voicelab_gui.audio.frames import SAMPLE_RATE, decode_audio
from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Score, Verdict
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall, RunInfo
from voicelab_gui.ui.results.run_page import RunPage
from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.theme import apply_theme
from voicelab_gui.util.files import RESOURCES_DIR
from voicelab_gui.workflows.results.catalogue import IndexedRun

HOUR_S = 3600
TURN_S = 5
WORDS = ("order", "refund", "booking", "card", "flight", "room", "price", "delay", "name", "date")


def write_run(path: Path, calls: int, turns: int, mode: ev.CallMode) -> RunFolder:
    """Write a finished run of generated calls, about 80% of which pass."""
    rng = random.Random(0)
    planned = [
        PlannedCall(id=f"c{n}", scenario=f"case {n // 10}", agent="bot", repeat=n % 10 + 1)
        for n in range(calls)
    ]
    suite = {"name": path.name, "scenarios": [{"name": call.scenario} for call in planned[::10]]}
    facts = {"started": datetime.now(UTC), "seed": 0, "versions": {}}
    info = RunInfo(name=path.name, mode=mode, suite=suite, calls=planned, **facts)
    run = RunFolder.create(path, info)
    for call in planned:
        with run.call_folder(call.id).open_event_log() as write:
            write(ev.CallStarted(at=0, mode=mode))
            for turn in range(turns):
                start, end = turn * TURN_S + rng.random(), turn * TURN_S + 4
                write(ev.TurnStarted(at=start, turn=turn, speaker=ev.SPEAKERS[turn % 2]))
                write(ev.TextArrived(at=start, turn=turn, text=" ".join(rng.sample(WORDS, 4))))
                write(ev.TurnEnded(at=end, turn=turn, start=start, end=end, spans=[(start, end)]))
            write(ev.CallEnded(at=turns * TURN_S, reason="hung_up", message="Hung up."))
        status = "pass" if rng.random() < 0.8 else "fail"
        scores = {f"m{n}": Score(status=status, reason="", value=rng.random()) for n in range(5)}
        run.call_folder(call.id).save_verdict(Verdict(outcome=status, reason="", scores=scores))
    run.finish(None)
    return run


def write_tracks(run: RunFolder) -> None:
    """Write an hour of audio for the run's first call, in which the speakers alternate."""
    speech = np.resize(decode_audio(RESOURCES_DIR / "audio/talker.ogg"), TURN_S * SAMPLE_RATE)
    silence = np.zeros_like(speech)
    for speaker in ev.SPEAKERS:
        with soundfile.SoundFile(
            run.call_folder("c0").track_path(speaker), "w", SAMPLE_RATE, 1
        ) as file:
            for turn in range(HOUR_S // TURN_S):
                file.write(speech if ev.SPEAKERS[turn % 2] == speaker else silence)


def read_memory_mb(field: str) -> float:
    """Return a memory figure of this process in megabytes, such as VmRSS or VmHWM."""
    lines = Path("/proc/self/status").read_text("ascii").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1000


def time_frames(plot: pyqtgraph.PlotWidget, count: int) -> list[float]:
    """Return the milliseconds taken to draw each of `count` views, from 1 s to 1 hour wide."""
    rng = random.Random(0)
    times = []
    for _ in range(count):
        width = HOUR_S ** rng.random()
        left = rng.uniform(0, HOUR_S - width)
        began = time.perf_counter()
        plot.setXRange(left, left + width, padding=0)
        plot.viewport().repaint()
        times.append(1000 * (time.perf_counter() - began))
    return times


async def measure_long_call(window: MainWindow, run: RunFolder) -> None:
    """Print the time and memory needed to open and scroll through a call of one hour."""
    window.show_mode("results")
    await window.results.refresh()
    before = read_memory_mb("VmRSS")
    began = time.perf_counter()
    await window.results.show_call(run.path, "c0")
    page = window.results.call_pages.currentWidget()
    opened = time.perf_counter() - began
    page.audio_panel.spectrogram_button.click()
    while any(peaks.seconds < HOUR_S for _, peaks in page.audio_panel.sources):  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    whole = time.perf_counter() - began
    await asyncio.sleep(0.3)
    frame_times = time_frames(page.waveform.plot, 600)
    p95_ms = np.percentile(frame_times, 95)
    added = read_memory_mb("VmHWM") - before
    print(f"An hour's call opens in {opened:.2f} s, is all drawn after {whole:.1f} s")
    print(f"  adds {added:.0f} MB; 95% of frames take at most {p95_ms:.1f} ms")
    raw = pyqtgraph.PlotWidget()
    raw.resize(page.waveform.size())
    raw.disableAutoRange()
    for track in run.call_folder("c0").tracks().values():
        samples = soundfile.read(track, dtype="float32")[0]
        raw.plot(np.arange(len(samples)) / SAMPLE_RATE, samples, skipFiniteCheck=True)
    for name, tuned in (
        ("with clipping and peak downsampling", True),
        ("with no optimisation", False),
    ):
        raw.setClipToView(tuned)
        raw.setDownsampling(1, auto=tuned, mode="peak")
        raw.show()
        QApplication.processEvents()
        count = 100 if tuned else 3
        raw_frame_times = time_frames(raw, count)
        raw_p95_ms = np.percentile(raw_frame_times, 95)
        ratio = raw_p95_ms / p95_ms
        print(f"  raw samples in pyqtgraph, {name}: {raw_p95_ms:,.0f} ms, {ratio:,.0f}×")
    raw.close()


def measure_large_run(window: MainWindow, run: RunFolder) -> dict[str, float]:
    """Return the median milliseconds taken to index, open, sort, filter and search a run."""
    began = time.perf_counter()
    IndexedRun(run.path)
    times: dict[str, list[float]] = {"index": [1000 * (time.perf_counter() - began)]}

    def timed(name: str, action: Callable[..., object], *arguments: object) -> None:
        began = time.perf_counter()
        action(*arguments)
        pages[-1].repaint()
        times.setdefault(name, []).append(1000 * (time.perf_counter() - began))

    def open_run_page() -> None:
        pages.append(RunPage(IndexedRun(run.path), window.banner))
        pages[-1].resize(1200, 640)
        pages[-1].show()
        QApplication.processEvents()

    pages: list[RunPage] = []
    for _ in range(9):
        timed("open", open_run_page)
        table = pages[-1].call_table
        descending = Qt.SortOrder.DescendingOrder
        timed("sort", table.view.horizontalHeader().setSortIndicator, 5, descending)
        timed("filter", table.outcome_filter.setCurrentIndex, 2)
        timed("search", table.search.setText, "refund card")
        table.set_query(replace(table.query, search="", outcome=""))
        timed("sort by a metric", table.view.horizontalHeader().setSortIndicator, 9, descending)
        pages[-1].close()
    return {name: statistics.median(values) for name, values in times.items()}


async def measure(folder: Path) -> None:
    """Write the runs in `folder`, measure Results mode on them, and print the results."""
    (project := folder / "project").mkdir()
    hour = write_run(project / "runs/hour", 1, HOUR_S // TURN_S, "voice")
    write_tracks(hour)
    window = MainWindow(project)
    window.show()
    await measure_long_call(window, hour)
    runs = [write_run(folder / str(calls), calls, 6, "text") for calls in (1000, 10_000)]
    small, large = (measure_large_run(window, run) for run in runs)
    for name, ms in small.items():
        ratio = large[name] / ms
        print(f"{name}: 1,000 calls {ms:,.0f} ms, 10,000 {large[name]:,.0f} ms, {ratio:.2f}×")
    window.close()
    await window.wait_closed()


if __name__ == "__main__":
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as name:
        os.environ["VOICELAB_HOME"] = name
        app = QApplication([])
        apply_theme("light")
        run_in_qt(app, measure(Path(name).resolve()))
