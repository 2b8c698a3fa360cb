"""Take the manual's screenshots from the real window, with real runs of the sample project.

Name some to take only those. Spoken calls are timed, so use a machine that is otherwise idle.
The report's picture needs Chromium.
"""

import argparse
import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from playwright.sync_api import sync_playwright
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QLineEdit, QTableView, QWidget

from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.reports.report import Report
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.ui.intents.dialogs import NoiseDialog
from voicelab_gui.ui.recordings.options_dialog import AnalysisOptionsDialog
from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.shell.welcome_window import WelcomeWindow
from voicelab_gui.ui.theme import apply_theme
from voicelab_gui.workflows.demo import prepare_demo
from voicelab_gui.workflows.results.report_files import write_reports

DOCS = Path(__file__).parent
WIDTH, HEIGHT = 1280, 720
_SETTLE_S = 1.5
_PATIENCE_S = 600


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(_PATIENCE_S):
        while not condition():  # noqa: ASYNC110  Widgets have no event to wait on.
            await asyncio.sleep(0.05)


async def accept(window: MainWindow, kind: type[QDialog]) -> None:
    await until(lambda: window.findChildren(kind))
    window.findChildren(kind)[0].accept()


async def run_of(
    window: MainWindow, name: str, suite: str = "pharmacy", **choices: object
) -> RunFolder:
    """Made once, for every picture that shows it."""
    folder = window.workspace.folder
    if not (out := folder / "runs" / name).exists():
        request = RunRequest(
            SuiteFile(folder / f"suites/{suite}.json"), folder, RunOptions(out=out)
        )
        await window.launcher.run(request.with_options(**choices))
    run = RunFolder.open(out)
    if not run.info.counts or run.info.counts["error"]:
        raise SystemExit(f"The run {name} is unfinished, or has errors. Is the machine busy?")
    return run


async def flawed_call(window: MainWindow) -> tuple[RunFolder, int]:
    run = await run_of(window, "spoken")
    return run, [call.agent for call in run.info.calls].index("Flawed desk")


async def typed_run(window: MainWindow) -> RunFolder:
    return await run_of(window, "typed", mode="text", repeats=4)


async def build(window: MainWindow) -> None:
    window.build.open_file(window.workspace.folder / "scenarios/refill.json")


async def tool(window: MainWindow) -> None:
    window.build.open_file(window.workspace.folder / "tools/look-up.json")


async def live(window: MainWindow) -> None:
    run, number = await flawed_call(window)
    window.show_mode("live")
    await asyncio.sleep(_SETTLE_S)
    await window.run_model.open_run(run.path)
    window.live.list.setCurrentIndex(window.live.calls.index(number))
    await asyncio.sleep(_SETTLE_S)
    turns = window.live.call_view.record.turns
    if quoted := [each for each in turns if each.speaker == "agent" and "$" in each.text]:
        window.live.call_view.playback_controls.seek(quoted[0].start + 1)


async def all_runs(window: MainWindow) -> None:
    await flawed_call(window)
    await typed_run(window)
    window.show_mode("results")
    await window.results.refresh()


async def one_run(window: MainWindow) -> None:
    await all_runs(window)
    window.results.show_run((await typed_run(window)).path)


async def one_call(window: MainWindow) -> None:
    await all_runs(window)
    run, number = await flawed_call(window)
    await window.results.show_call(run.path, run.info.calls[number].id)


async def report(window: MainWindow) -> Path:
    page = window.workspace.folder / "report.html"
    write_reports(Report([await typed_run(window)]), {"html": page})
    return page


async def review(window: MainWindow) -> None:
    await run_of(window, "judged", "prompt", embedded_model="smollm2-360m")
    window.show_mode("review")
    await window.review.refresh()


async def recording(window: MainWindow) -> None:
    run, number = await flawed_call(window)
    call = run.call_folder(run.info.calls[number].id)
    window.show_mode("recordings")
    # The sample's gaps are all under the usual threshold, which would leave nothing to show.
    window.recordings.model.options = AnalysisOptions(latency_threshold=1.3)
    analysing = asyncio.ensure_future(
        window.recordings.analyse([str(call.track_path(each)) for each in SPEAKERS])
    )
    await accept(window, AnalysisOptionsDialog)
    await analysing
    if (page := window.recordings.page) and page.analysis.findings:
        page.findings.body.findChild(QTableView).selectRow(0)


async def intents(window: MainWindow) -> None:
    window.show_mode("intents")
    await until(window.intents.editor.isVisible)
    plain = window.intents.editor.document.path
    window.intents.editor.noise_button.click()
    await accept(window, NoiseDialog)
    await until(lambda: window.intents.editor.document.path != plain)
    window.intents.run_button.click()
    await until(lambda: window.intents.result)


# A scene that returns a web page is pictured in a browser. Later scenes add runs to the project.
SCENES: dict[str, Callable[[MainWindow], Awaitable[Path | None]] | None] = {
    "welcome": None,
    "build": build,
    "tool": tool,
    "run": live,
    "results-runs": all_runs,
    "results-run": one_run,
    "results-call": one_call,
    "report": report,
    "recording": recording,
    "review": review,
    "intents": intents,
}


def shown_in_the_manual() -> set[str]:
    pages = [DOCS.parent / "README.md", *DOCS.rglob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    return set(re.findall(r"images/([\w-]+)\.png", text))


def save_page(page: Path, path: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("google-chrome"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        tab = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        tab.goto(page.as_uri())
        tab.screenshot(path=path)


def save_window(window: QWidget, path: Path, project: Path) -> None:
    texts = (each for kind in (QLabel, QLineEdit) for each in window.findChildren(kind))
    for text in (each.text() for each in texts if each.isVisible()):
        if any(str(place) + os.sep in text for place in (project.parent, Path.home())):
            raise SystemExit(f"{path.name} would show a path of this machine: {text}")
    if not window.grab().save(str(path), quality=0):
        raise SystemExit(f"{path} could not be written.")


async def take(names: list[str], project: Path, out: Path) -> None:
    prepare_demo(project)
    for name in names:
        scene = SCENES[name]
        window = MainWindow(project) if scene else WelcomeWindow()
        window.resize(WIDTH, HEIGHT)
        window.show()
        try:
            page, path = None, out / f"{name}.png"
            if scene and isinstance(window, MainWindow):
                await window.open_task
                await window.workspace.validate()
                page = await scene(window)
            await asyncio.sleep(_SETTLE_S)
            if window.banner.is_showing_error:
                raise SystemExit(f"{name}: {window.banner.text.text()}")
            if page:
                await asyncio.to_thread(save_page, page, path)
            else:
                save_window(window, path, project)
            print(path.name)
        finally:
            window.close()
            await window.wait_closed()
            window.deleteLater()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCENES))
    parser.add_argument("--out", type=Path, default=DOCS / "images")
    parser.add_argument("--project", type=Path, help="keep the runs here, and use them again")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENES.keys():
        parser.error(f"there is no picture called {', '.join(sorted(unknown))}")
    if odd := shown_in_the_manual() ^ SCENES.keys():
        parser.error(f"the manual and SCENES differ in {', '.join(sorted(odd))}")
    with tempfile.TemporaryDirectory() as scratch:
        # The user's own settings and recent projects stay out of the pictures.
        os.environ.update(VOICELAB_HOME=scratch, QT_QPA_PLATFORM="offscreen")
        app = QApplication([])
        apply_theme("light")
        project = (options.project or Path(scratch, "Sample")).resolve()
        run_in_qt(app, take(options.names or list(SCENES), project, options.out))


if __name__ == "__main__":
    main()
