"""Measure start-up time and typing latency in a project of 2,000 scenarios.

Start-up is compared with an empty window, and each keystroke with one frame at 60 Hz.
`make bench` runs this benchmark. It uses the display if there is one, or else draws off screen.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIOS = 2000
STARTS = 9
KEYSTROKES = 300
FRAME_S = 1 / 60

EMPTY_WINDOW_SCRIPT = """
import os, pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([])
window = QMainWindow()
window.setCentralWidget(pyqtgraph.PlotWidget())
window.resize(1280, 720)
window.show()
app.processEvents()
window.repaint()
os._exit(0)
"""
# This script runs the real command, and exits once the tree is full and the first form is drawn.
VOICE_LAB_SCRIPT = f"""
import os, sys
exit_now = os._exit  # Voice Lab replaces this function, to guard against users' code.
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget
from voicelab_gui.cli.main import execute

def exit_when_ready(window):
    if window.build.document.isVisible():
        QApplication.sendPostedEvents()
        window.repaint()
        exit_now(len(window.build.tree.visible_paths) < {SCENARIOS})
    QTimer.singleShot(1, lambda: exit_when_ready(window))

QMainWindow.show = lambda window: (QWidget.show(window), exit_when_ready(window))
execute([sys.argv[1]])
"""


def write_project(folder: Path) -> None:
    """Write a suite of many scenarios that all share one tool and one persona."""

    def write(kind: str, name: str, **fields: object) -> str:
        path = folder / f"{kind}s" / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        document = {"version": 1, "kind": kind, "name": name, **fields}
        path.write_text(json.dumps(document, indent=2), encoding="utf-8")
        return f"../{kind}s/{name}.json"

    properties = {f"field_{n}": {"type": "string", "description": "A field."} for n in range(12)}
    tool = write("tool", "look_up", parameters={"type": "object", "properties": properties})
    persona = write("persona", "hurried", description="Has a bus to catch.")
    scenarios = [
        write(
            "scenario",
            f"case-{number:04}",
            tags=[f"group-{number % 10}"],
            caller={
                "type": "simulated",
                "goal": f"Find out what order {number} will cost, and when it will come.",
                "persona": persona,
                "context": {"name": "Dana Reyes", "order": str(number)},
            },
            tools=[tool],
            metrics=[
                {"name": "Looks it up", "type": "tool_called", "tool": "look_up"},
                {"name": "Gives the price", "type": "contains", "text": "$12"},
                {"name": "In time", "type": "latency", "max_ms": 1500},
            ],
        )
        for number in range(SCENARIOS)
    ]
    agent = write("agent", "desk", type="model", model="gpt-4o-mini", prompt="Answer the phone.")
    write("suite", "everything", agents=[agent], scenarios=scenarios)


def measure_start_up(folder: Path) -> tuple[float, float]:
    """Return the median start-up seconds of Voice Lab and of an empty window, run alternately."""

    def time_script(code: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", code, folder], check=True)
        return time.perf_counter() - start

    app_times, bare_times = zip(
        *((time_script(VOICE_LAB_SCRIPT), time_script(EMPTY_WINDOW_SCRIPT)) for _ in range(STARTS)),
        strict=True,
    )
    return statistics.median(app_times), statistics.median(bare_times)


def measure_typing(folder: Path) -> dict[str, list[float]]:
    """Return two timings for each edited file, in seconds at the 95th percentile.

    The first is from a key press until the field is validated. The second is until it is drawn.
    """
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from voicelab_gui.ui.shell.event_loop import run_in_qt
    from voicelab_gui.ui.shell.main_window import MainWindow
    from voicelab_gui.ui.theme import apply_theme

    async def type_in(window: MainWindow, file: str, *place: str) -> list[float]:
        window.build.open_file(folder / file)
        await window.workspace.validate()
        container = window.build.document.form.container_at(place)
        field = container.editor.field
        validated, drawn = [], []
        field.setFocus()
        await asyncio.sleep(1)
        for number in range(KEYSTROKES):
            # The field is emptied and filled alternately, so each key changes its validity.
            empties = number % 2 == 0
            field.selectAll()
            start = time.perf_counter()
            QTest.keyClick(field, Qt.Key.Key_Delete if empties else Qt.Key.Key_A)
            validated.append(time.perf_counter() - start)
            assert container.message_label.isHidden() != empties
            QApplication.sendPostedEvents()
            drawn.append(time.perf_counter() - start)
            # An occasional longer pause lets the rest of the project be validated.
            await asyncio.sleep(0.6 if number % 25 == 24 else 0.05)
        return [statistics.quantiles(times, n=20)[-1] for times in (validated, drawn)]

    async def measure() -> dict[str, list[float]]:
        window = MainWindow(folder)
        window.show()
        while not window.workspace.is_open:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        figures = {
            "a scenario": await type_in(window, "scenarios/case-0007.json", "caller", "goal"),
            "the tool that every scenario uses": await type_in(
                window, "tools/look_up.json", "name"
            ),
            "the suite that lists every scenario": await type_in(
                window, "suites/everything.json", "name"
            ),
        }
        window.workspace.discard_edits()
        window.close()
        await window.wait_closed()
        return figures

    app = QApplication([])
    apply_theme("light")
    return run_in_qt(app, measure())


def main() -> None:
    """Run the benchmark and print its results."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve() / "project"
        folder.mkdir()
        os.environ["VOICELAB_HOME"] = name
        write_project(folder)
        app_s, bare_s = measure_start_up(folder)
        print(
            f"usable window: {app_s:.3f} s; an empty window: {bare_s:.3f} s; {app_s / bare_s:.2f}x"
        )
        for where, (validated, drawn) in measure_typing(folder).items():
            print(
                f"a keystroke in {where}: validated in {1000 * validated:.1f} ms "
                f"({validated / FRAME_S:.2f} frames), drawn in {1000 * drawn:.1f} ms"
            )


if __name__ == "__main__":
    main()
