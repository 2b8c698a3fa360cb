"""Results mode on an hour's call and on 10,000 calls, each beside its baseline: `make bench`.

It uses the display if there is one, and draws off screen if not. Memory is read on Linux.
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

HOUR, TURN_S = 3600, 5
WORDS = ("order", "refund", "booking", "card", "flight", "room", "price", "delay", "name", "date")


def write_run(path: Path, calls: int, turns: int, mode: ev.CallMode) -> RunFolder:
    draw = random.Random(0)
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
                start, end = turn * TURN_S + draw.random(), turn * TURN_S + 4
                write(ev.TurnStarted(at=start, turn=turn, speaker=ev.SPEAKERS[turn % 2]))
                write(ev.TextArrived(at=start, turn=turn, text=" ".join(draw.sample(WORDS, 4))))
                write(ev.TurnEnded(at=end, turn=turn, start=start, end=end, spans=[(start, end)]))
            write(ev.CallEnded(at=turns * TURN_S, reason="hung_up", message="Hung up."))
        status = "pass" if draw.random() < 0.8 else "fail"
        scores = {f"m{n}": Score(status=status, reason="", value=draw.random()) for n in range(5)}
        run.call_folder(call.id).save_verdict(Verdict(outcome=status, reason="", scores=scores))
    run.finish(None)
    return run


def write_tracks(run: RunFolder) -> None:
    speech = np.resize(decode_audio(RESOURCES_DIR / "audio/talker.ogg"), TURN_S * SAMPLE_RATE)
    for who in ev.SPEAKERS:
        with soundfile.SoundFile(
            run.call_folder("c0").track_path(who), "w", SAMPLE_RATE, 1
        ) as file:
            for turn in range(HOUR // TURN_S):
                file.write(speech * (ev.SPEAKERS[turn % 2] == who))


def megabytes(which: str) -> float:
    lines = Path("/proc/self/status").read_text("ascii").splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(which)) / 1000


def frames(plot: pyqtgraph.PlotWidget, count: int) -> list[float]:
    """Milliseconds to show each of a fixed series of views, from 1 s wide to the whole hour."""
    draw, times = random.Random(0), []
    for _ in range(count):
        width = HOUR ** draw.random()
        left = draw.uniform(0, HOUR - width)
        began = time.perf_counter()
        plot.setXRange(left, left + width, padding=0)
        plot.viewport().repaint()
        times.append(1000 * (time.perf_counter() - began))
    return times


async def long_call(window: MainWindow, run: RunFolder) -> None:
    window.show_mode("results")
    await window.results.refresh()
    before, began = megabytes("VmRSS"), time.perf_counter()
    await window.results.show_call(run.path, "c0")
    page, opened = window.results.call_pages.currentWidget(), time.perf_counter() - began
    page.audio_panel.spectrogram_button.click()
    while any(peaks.seconds < HOUR for _, peaks in page.audio_panel.sources):  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    whole = time.perf_counter() - began
    await asyncio.sleep(0.3)
    ours = frames(page.waveform.plot, 600)
    added = megabytes("VmHWM") - before
    print(f"An hour's call opens in {opened:.2f} s, is all drawn after {whole:.1f} s")
    print(f"  adds {added:.0f} MB; 95% of frames take at most {np.percentile(ours, 95):.1f} ms")
    raw = pyqtgraph.PlotWidget()
    raw.resize(page.waveform.size())
    raw.disableAutoRange()
    for track in run.call_folder("c0").tracks().values():
        samples = soundfile.read(track, dtype="float32")[0]
        raw.plot(np.arange(len(samples)) / SAMPLE_RATE, samples, skipFiniteCheck=True)
    for name, tuned in (
        ("with its own clipping and peak downsampling", True),
        ("as they are", False),
    ):
        raw.setClipToView(tuned)
        raw.setDownsampling(1, auto=tuned, mode="peak")
        raw.show()
        QApplication.processEvents()
        count = 100 if tuned else 3
        theirs = frames(raw, count)
        slow = np.percentile(theirs, 95)
        ratio = slow / np.percentile(ours, 95)
        print(f"  raw samples in pyqtgraph, {name}: {slow:,.0f} ms, {ratio:,.0f}×")
    raw.close()


def large_run(window: MainWindow, run: RunFolder) -> dict[str, float]:
    began = time.perf_counter()
    IndexedRun(run.path)
    times: dict[str, list[float]] = {"index": [1000 * (time.perf_counter() - began)]}

    def timed(name: str, act: Callable[..., object], *arguments: object) -> None:
        began = time.perf_counter()
        act(*arguments)
        pages[-1].repaint()
        times.setdefault(name, []).append(1000 * (time.perf_counter() - began))

    def open_it() -> None:
        pages.append(RunPage(IndexedRun(run.path), window.banner))
        pages[-1].resize(1200, 640)
        pages[-1].show()
        QApplication.processEvents()

    pages: list[RunPage] = []
    for _ in range(9):
        timed("open", open_it)
        table, down = pages[-1].call_table, Qt.SortOrder.DescendingOrder
        timed("sort", table.view.horizontalHeader().setSortIndicator, 5, down)
        timed("filter", table.outcome_filter.setCurrentIndex, 2)
        timed("search", table.search.setText, "refund card")
        table.set_query(replace(table.query, search="", outcome=""))
        timed("sort by a metric", table.view.horizontalHeader().setSortIndicator, 9, down)
        pages[-1].close()
    return {name: statistics.median(each) for name, each in times.items()}


async def measure(folder: Path) -> None:
    (project := folder / "project").mkdir()
    hour = write_run(project / "runs/hour", 1, HOUR // TURN_S, "voice")
    write_tracks(hour)
    window = MainWindow(project)
    window.show()
    await long_call(window, hour)
    runs = [write_run(folder / str(calls), calls, 6, "text") for calls in (1000, 10_000)]
    small, large = (large_run(window, run) for run in runs)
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
