"""Take the manual's screenshots from the real window, with real runs of the sample project.

Pass the names of screenshots to take only those. Voice calls run on the real clock, so use a
machine that is otherwise idle. The screenshot of the report needs Chromium.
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
_TIMEOUT_S = 600


async def until(condition: Callable[[], object]) -> None:
    """Wait until `condition()` is truthy."""
    async with asyncio.timeout(_TIMEOUT_S):
        while not condition():  # noqa: ASYNC110  Widgets have no event to wait on.
            await asyncio.sleep(0.05)


async def accept_dialog(window: MainWindow, kind: type[QDialog]) -> None:
    """Wait for the window to open a dialog of class `kind`, and accept the dialog."""
    await until(lambda: window.findChildren(kind))
    window.findChildren(kind)[0].accept()


async def get_or_make_run(
    window: MainWindow, name: str, suite: str = "pharmacy", **options: object
) -> RunFolder:
    """Return the run called `name`, running the suite first if that run does not exist yet."""
    folder = window.workspace.folder
    if not (out := folder / "runs" / name).exists():
        request = RunRequest(
            SuiteFile(folder / f"suites/{suite}.json"), folder, RunOptions(out=out)
        )
        await window.launcher.run(request.with_options(**options))
    run = RunFolder.open(out)
    if not run.info.counts or run.info.counts["error"]:
        raise SystemExit(f"The run {name} is unfinished, or has errors. Is the machine busy?")
    return run


async def get_flawed_call(window: MainWindow) -> tuple[RunFolder, int]:
    """Return the voice run, and the index of its call to the flawed sample agent."""
    run = await get_or_make_run(window, "spoken")
    return run, [call.agent for call in run.info.calls].index("Flawed desk")


async def get_text_run(window: MainWindow) -> RunFolder:
    """Return a run of the sample suite as text calls."""
    return await get_or_make_run(window, "typed", mode="text", repeats=4)


async def show_scenario(window: MainWindow) -> None:
    """Show a scenario in Build mode."""
    window.build.open_file(window.workspace.folder / "scenarios/refill.json")


async def show_tool(window: MainWindow) -> None:
    """Show a tool in Build mode."""
    window.build.open_file(window.workspace.folder / "tools/look-up.json")


async def show_live_call(window: MainWindow) -> None:
    """Show the flawed agent's call in Run mode, at the turn where the agent quotes a price."""
    run, number = await get_flawed_call(window)
    window.show_mode("live")
    await asyncio.sleep(_SETTLE_S)
    await window.run_model.open_run(run.path)
    window.live.list.setCurrentIndex(window.live.calls.index(number))
    await asyncio.sleep(_SETTLE_S)
    turns = window.live.call_view.record.turns
    if quoted := [turn for turn in turns if turn.speaker == "agent" and "$" in turn.text]:
        window.live.call_view.playback_controls.seek(quoted[0].start + 1)


async def show_all_runs(window: MainWindow) -> None:
    """Show the voice run and the text run in Results mode."""
    await get_flawed_call(window)
    await get_text_run(window)
    window.show_mode("results")
    await window.results.refresh()


async def show_run(window: MainWindow) -> None:
    """Show the text run's page in Results mode."""
    await show_all_runs(window)
    window.results.show_run((await get_text_run(window)).path)


async def show_call(window: MainWindow) -> None:
    """Show the flawed agent's call in Results mode."""
    await show_all_runs(window)
    run, number = await get_flawed_call(window)
    await window.results.show_call(run.path, run.info.calls[number].id)


async def write_report(window: MainWindow) -> Path:
    """Write the text run's HTML report, and return its path."""
    page = window.workspace.folder / "report.html"
    write_reports(Report([await get_text_run(window)]), {"html": page})
    return page


async def show_review(window: MainWindow) -> None:
    """Show Review mode with calls that a judge has scored."""
    await get_or_make_run(window, "judged", "prompt", embedded_model="smollm2-360m")
    window.show_mode("review")
    await window.review.refresh()


async def show_recording(window: MainWindow) -> None:
    """Analyse the flawed agent's call in Recordings mode, and select the first finding."""
    run, number = await get_flawed_call(window)
    call = run.call_folder(run.info.calls[number].id)
    window.show_mode("recordings")
    # The sample's gaps are all under the default threshold, which would leave nothing to show.
    window.recordings.model.options = AnalysisOptions(latency_threshold=1.3)
    analysing = asyncio.ensure_future(
        window.recordings.analyse([str(call.track_path(speaker)) for speaker in SPEAKERS])
    )
    await accept_dialog(window, AnalysisOptionsDialog)
    await analysing
    if (page := window.recordings.page) and page.analysis.findings:
        page.findings.body.findChild(QTableView).selectRow(0)


async def show_intents(window: MainWindow) -> None:
    """Add noise to the sample test set, run it, and show the result in Intents mode."""
    window.show_mode("intents")
    await until(window.intents.editor.isVisible)
    original_path = window.intents.editor.document.path
    window.intents.editor.noise_button.click()
    await accept_dialog(window, NoiseDialog)
    await until(lambda: window.intents.editor.document.path != original_path)
    window.intents.run_button.click()
    await until(lambda: window.intents.result)


# If a scene returns the path of a web page, its screenshot is taken in a browser.
# The order matters, because scenes add runs to the project and later scenes show them.
SCENES: dict[str, Callable[[MainWindow], Awaitable[Path | None]] | None] = {
    "welcome": None,
    "build": show_scenario,
    "tool": show_tool,
    "run": show_live_call,
    "results-runs": show_all_runs,
    "results-run": show_run,
    "results-call": show_call,
    "report": write_report,
    "recording": show_recording,
    "review": show_review,
    "intents": show_intents,
}


def find_screenshots_in_manual() -> set[str]:
    """Return the names of the screenshots that the README and the manual show."""
    pages = [DOCS.parent / "README.md", *DOCS.rglob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    return set(re.findall(r"images/([\w-]+)\.png", text))


def save_page(page: Path, path: Path) -> None:
    """Save a screenshot of an HTML file, as Chromium shows it."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("google-chrome"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        tab = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        tab.goto(page.as_uri())
        tab.screenshot(path=path)


def save_window(window: QWidget, path: Path, project: Path) -> None:
    """Save a screenshot of the window. Exit instead if it shows a path on this machine."""
    widgets = [*window.findChildren(QLabel), *window.findChildren(QLineEdit)]
    for text in (widget.text() for widget in widgets if widget.isVisible()):
        if any(str(place) + os.sep in text for place in (project.parent, Path.home())):
            raise SystemExit(f"{path.name} would show a path of this machine: {text}")
    if not window.grab().save(str(path), quality=0):
        raise SystemExit(f"{path} could not be written.")


async def take_screenshots(names: list[str], project: Path, out: Path) -> None:
    """Set up each named scene in a new window, and save its screenshot in the folder `out`."""
    prepare_demo(project)
    for name in names:
        scene = SCENES[name]
        window = MainWindow(project) if scene else WelcomeWindow()
        window.resize(WIDTH, HEIGHT)
        window.show()
        try:
            page = None
            path = out / f"{name}.png"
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
    """Take the screenshots that the command line names, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCENES))
    parser.add_argument("--out", type=Path, default=DOCS / "images")
    parser.add_argument("--project", type=Path, help="folder in which to keep and reuse the runs")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENES.keys():
        parser.error(f"there is no screenshot called {', '.join(sorted(unknown))}")
    if mismatched := find_screenshots_in_manual() ^ SCENES.keys():
        parser.error(f"the manual and SCENES differ in {', '.join(sorted(mismatched))}")
    with tempfile.TemporaryDirectory() as scratch:
        # The user's own settings and recent projects must not appear in the screenshots.
        os.environ.update(VOICELAB_HOME=scratch, QT_QPA_PLATFORM="offscreen")
        app = QApplication([])
        apply_theme("light")
        project = (options.project or Path(scratch, "Sample")).resolve()
        run_in_qt(app, take_screenshots(options.names or list(SCENES), project, options.out))


if __name__ == "__main__":
    main()
