"""Tests of browsing, comparing and reporting on runs in Results mode."""

import asyncio
import os

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from tests.support.project import contains, scenario
from tests.support.stored import EVA_RUN, MARKUP, desk_run, spoken_run
from tests.support.window import (
    answer,
    button,
    click,
    dialog,
    pick_file,
    reply,
    shown_text,
    until,
)
from voicelab_gui.ui.results.report_dialog import ReportDialog
from voicelab_gui.ui.theme import LIGHT


async def open_results(window, runs):
    """Show Results mode, wait until it lists `runs` runs, and return the mode."""
    window.show_mode("results")
    await until(lambda: window.results.all_runs_page.list.count() == runs)
    return window.results


async def open_call(results, run):
    """Show the first call of a run, and return the call's page."""
    await results.show_call(run, results.model.runs[run].folder.info.calls[0].id)
    return results.call_pages.currentWidget()


def has_loaded(page):
    # Qt shows a widget that was added to a visible page only on a later pass of its event loop.
    QApplication.sendPostedEvents(None, QEvent.Type.MetaCall)
    return not shown_text(page).strip().endswith("…")


async def visit_tabs(owner):
    """Show each tab of `owner`, and return the visible text of each tab by its title."""
    texts = {}
    for number in range(owner.tabs.count()):
        owner.tabs.setCurrentIndex(number)
        page = owner.tabs.currentWidget()
        await until(lambda page=page: has_loaded(page))
        page.grab()
        texts[owner.tabs.tabText(number)] = shown_text(page)
    return texts


def cells(model, column):
    return [model.get_cell(row, column).text for row in range(model.row_count)]


def test_an_eva_run_is_shown_on_the_all_runs_run_and_call_pages(in_window, shared):
    path = (shared / EVA_RUN).resolve()
    os.environ["EVA_OUTPUT_DIR"] = str(path.parent)
    before = {file: file.stat().st_mtime_ns for file in path.rglob("*")}

    async def steps(window):
        results = await open_results(window, 1)
        assert results.all_runs_page.filters["models"].itemText(1) == "gpt-5.2"
        assert "turn_taking" in (await visit_tabs(results.all_runs_page))["Metrics"]
        results.show_run(path)
        model = results.run_page.call_table.model
        assert cells(model, model.titles.index("turn_taking")) == ["0.2696"]
        assert "Failed: turn_taking" in (await visit_tabs(results.run_page))["Failures"]
        assert not results.run_page.delete_button.isVisible()
        page = await open_call(results, path)
        await until(lambda: page.audio_panel.note.text() == "This call has no audio")
        assert "5.616" in shown_text(page.verdict_pane)
        assert "flight" in (await visit_tabs(page))["Instructions"]
        kinds = {step.kind for step in page.trace_tab.body.steps}
        assert kinds == {"caller", "agent", "tool", "model", "log"}

    in_window(steps)
    assert before == {file: file.stat().st_mtime_ns for file in path.rglob("*")}


def test_a_run_is_searched_sorted_and_opened(in_window, project):
    run = desk_run(project, "pears", repeats=2)

    async def steps(window):
        results = await open_results(window, 1)
        results.show_run(run.path)
        table = results.run_page.call_table
        table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        assert cells(table.model, 0)[:3] == ["Failed", "Failed", "Passed"]
        QTest.keyClicks(table.search, "SAID <img")
        assert cells(table.model, 1) == [MARKUP] * 2
        table.view.activated.emit(table.model.index(1, 0))
        page = await until(
            lambda: results.call_pages.count() > 1 and results.call_pages.currentWidget()
        )
        assert f"You said {MARKUP}" in shown_text(page.transcript).replace("\u200b", "")
        formats = {label.textFormat() for label in results.findChildren(QLabel) if label.text()}
        assert formats == {Qt.TextFormat.PlainText}
        page.repeat_picker.setCurrentIndex(0)
        page.repeat_picker.activated.emit(0)
        await until(lambda: results.call_pages.currentWidget().current_call[1].repeat == 1)
        await results.show_call(run.path, page.current_call[1].id)
        assert results.call_pages.currentWidget() is page

        results.show_run(run.path)
        await visit_tabs(results.run_page)
        click(button(results.run_page, "Show 2 calls"))
        assert cells(table.model, 1) == ["pears"] * 2

    in_window(steps)


def test_runs_are_filtered_compared_and_reported(in_window, project):
    desk_run(project, repeats=5)
    desk_run(project, "pears", repeats=5)

    async def steps(window):
        all_runs = (await open_results(window, 2)).all_runs_page
        texts = await visit_tabs(all_runs)
        assert "Broke: pears / desk" in texts["Compare"]
        compare = all_runs.compare_tab.body
        compare.tabs.setCurrentIndex(1)
        assert {"You said pears", "No idea."} <= set(shown_text(compare).splitlines())
        all_runs.filters["tags"].setCurrentText("odd")
        all_runs.filters["tags"].activated.emit(0)
        assert [entry.rate.value for entry in all_runs.entries] == [1, 1]

        click(all_runs.report_button)
        click((await dialog(window, ReportDialog)).ok_button)
        await pick_file(window, project.folder / "both.html")
        await until(lambda: "Wrote" in window.banner.text.text())
        assert "Broke: pears" in (project.folder / "both.html").read_text("utf-8")

    in_window(steps)


def test_a_run_is_named_pinned_run_again_and_deleted(in_window, project, tmp_path):
    os.environ["XDG_DATA_HOME"] = str(tmp_path)
    run = desk_run(project, "pears")
    project.write("desk1.py", "def reply(text):\n    return 'Well said.'")

    async def steps(window):
        results = await open_results(window, 1)
        results.show_run(run.path)
        click(results.run_page.rename_button)
        await reply(window, "Monday")
        click(results.run_page.baseline_button)
        await until(lambda: "Monday (baseline)" in results.all_runs_page.list.item(0).text())

        click(results.run_page.rerun_button)
        await until(
            lambda: window.run_model.statuses == ["pass"] and not window.run_model.is_running
        )
        assert [call.scenario for call in window.run_model.run.info.calls] == ["pears"]

        await open_results(window, 2)
        click(results.run_page.delete_button)
        await answer(window, "Move to the trash")
        await until(lambda: results.all_runs_page.list.count() == 1)

    in_window(steps)
    assert (tmp_path / "Trash/files" / run.path.name / "run.json").exists()


def test_an_added_folder_is_remembered_until_it_is_removed(in_window, shared):
    async def add(window):
        await window.modes.open_run(shared / EVA_RUN)

    async def remove(window):
        results = await open_results(window, 1)
        results.show_run(*results.model.runs)
        click(results.run_page.unlist_button)
        await until(lambda: not results.model.runs)

    in_window(add)
    in_window(remove)


def scene_position(waveform, seconds):
    """Return the scene position of a time in the waveform."""
    return waveform.view.mapViewToScene(QPointF(seconds, 0.5))


def drawn_colours(waveform):
    """Return the names of the theme colours that are drawn in the waveform."""
    image = waveform.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    pixels = set(image.constBits().cast("I"))
    names = ("caller", "agent", "band", "caution")
    return {name for name in names if QColor(getattr(LIGHT, name)).rgb() in pixels}


def test_a_worst_figure_links_to_its_moment_and_matches_the_transcript(in_window, project):
    run = spoken_run(project)

    async def steps(window):
        page = await open_call(await open_results(window, 1), run.path)
        links = page.verdict_pane.statistics.links
        assert links["Worst latency"].text() == "2.5 s"
        assert page.transcript.bubbles[1].timing.text().endswith("latency 2.5 s")
        assert not links["Time to stop talking"].isVisible()
        click(links["Worst latency"])
        assert page.waveform.selection == pytest.approx((2, 6.5))
        assert page.transcript.bubbles[1].property("current")

    in_window(steps)


def test_the_audio_panel_draws_describes_plays_and_saves_a_call(in_window, project):
    run = spoken_run(project, second=True)

    async def steps(window):
        page = await open_call(await open_results(window, 1), run.path)
        audio_panel = page.audio_panel
        waveform = page.waveform
        playback = page.playback_controls
        await until(
            lambda: audio_panel.second_sources and audio_panel.second_sources[0][1].seconds == 14
        )
        assert drawn_colours(waveform) == {"caller", "agent", "band", "caution"}
        for name in ("agent", "pauses"):
            click(audio_panel.legend[name])
        assert drawn_colours(waveform) == {"caller"}
        for name in ("agent", "pauses"):
            click(audio_panel.legend[name])

        for seconds, text in (
            (6, "Turn 1, agent: 0:05.50 to 0:08.00 (2.5 s), latency 2.5 s"),
            (6, "Intended words: <i>meant</i> 1\nTranscribed words: heard 1"),
            (5, "Pause, caller then agent: 0:03.00 to 0:05.50 (2.5 s)"),
            (10.7, "Overlapping speech, caller then agent: 0:10.40 to 0:11.00"),
        ):
            waveform.plot.scene().sigMouseMoved.emit(scene_position(waveform, seconds))
            assert text in waveform.hover_label.text()

        click(audio_panel.spectrogram_button)
        await until(
            lambda: [item.image is not None for item in waveform.spectrograms.values()] == [1, 1]
        )
        picture = next(iter(waveform.spectrograms.values())).image
        loudest = [
            8000 - 62.5 * picture[round(at / 14.14 * len(picture))].argmax() for at in (2, 7)
        ]
        assert loudest == [500, 3000]

        point = scene_position(waveform, 9).toPoint()
        QTest.mouseClick(waveform.plot.viewport(), Qt.MouseButton.LeftButton, pos=point)
        assert playback.position == pytest.approx(9, abs=0.05)
        visited = []
        for _ in range(3):
            click(
                button(
                    audio_panel, "Go to the next failed turn, slow reply or overlapping speech (N)"
                )
            )
            visited.append(playback.position)
        assert visited == [10.4, 3, 8.5]

        waveform.select(5.5, 6.1)
        playback.speed_picker.setCurrentText("2×")
        click(playback.play_button)
        await until(lambda: not playback.is_playing)
        assert playback.position == 6.1
        waveform.zoom_to_selection()
        assert waveform.visible_range == pytest.approx((5.5, 6.1), abs=0.05)
        assert [audio_panel.track_picker.itemText(n) for n in (1, 2)] == [
            "Caller only",
            "Agent only",
        ]

        click(button(audio_panel, "Save as PNG"))
        await pick_file(window, project.folder / "call.png")
        await until((project.folder / "call.png").exists)
        await asyncio.sleep(0)
        assert QImage(project.folder / "call.png").width() == waveform.width()

    in_window(steps)


@pytest.mark.embedded
def test_one_button_says_why_a_voice_call_failed(in_window, project):
    case = scenario(metrics=[contains("never said")])
    project.run(project.suite(None, case, mode="voice"))

    async def steps(window):
        page = await open_call(await open_results(window, 1), project.last_run.path)
        await asyncio.sleep(0.05)
        click(button(page.verdict_pane, "Why did it fail?"))
        await until(lambda: "the cause is the agent's reasoning" in shown_text(page.verdict_pane))
        assert "As text: 0 pass, 3 fail" in shown_text(page.verdict_pane)

    in_window(steps)
