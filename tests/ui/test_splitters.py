"""Tests that pane sizes which an earlier release saved in window.json are still found."""

from tests.support.recordings import CALL, write_call
from tests.support.stored import spoken_run
from tests.support.window import click, dialog, until
from voicelab_gui.ui.recordings.options_dialog import AnalysisOptionsDialog
from voicelab_gui.ui.shell.mode_stack import MODES
from voicelab_gui.ui.widgets.splitter import PersistentSplitter
from voicelab_gui.ui.window_state import update_window_state

SAVED_KEYS = [
    "AcrossPage horizontal",
    "BuildMode horizontal",
    "CallPage horizontal",
    "CallPage vertical",
    "CallView horizontal",
    "CallView vertical",
    "IntentsMode horizontal",
    "Labelling horizontal",
    "RecordingPage horizontal",
    "RecordingPage vertical",
    "ReviewMode horizontal",
    "RunMode horizontal",
    "TraceView horizontal",
]


def test_every_splitter_has_the_key_that_users_have_saved(in_window, project, tmp_path):
    run = spoken_run(project)
    write_call(recording := tmp_path / "call.wav", CALL[:3])
    update_window_state(panes={"AcrossPage horizontal": [400, 800]})

    async def steps(window):
        for name in MODES:
            window.show_mode(name)
        window.show_mode("results")
        splitter = window.results.all_runs_page.findChild(PersistentSplitter)
        await until(lambda: 380 < splitter.sizes()[0] < 420, 10)

        await window.modes.open_call(run.path, "call-1")
        page = window.results.call_pages.currentWidget()
        page.tabs.setCurrentWidget(page.trace_tab)
        window.tasks.start(window, window.open_dropped_files([recording]))
        options = await dialog(window, AnalysisOptionsDialog)
        options.form.container_at(("transcript",)).editor.focusProxy().click()
        click(options.ok_button)
        await until(lambda: window.recordings.page)
        assert sorted(child.key for child in window.findChildren(PersistentSplitter)) == SAVED_KEYS

    in_window(steps)
