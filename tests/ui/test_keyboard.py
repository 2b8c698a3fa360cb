"""Tests that the forms can be used with only a keyboard."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.project import scenario, script
from tests.support.window import controls, press, saved, until
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS
from voicelab_gui.ui.widgets.basic import CollapsibleSection
from voicelab_gui.workflows.demo import prepare_demo


def tab_through(window):
    """Press Tab until the focus repeats, and return the widgets that had the focus."""
    reached = []
    while True:
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        if window.focusWidget() in reached:
            return reached
        reached.append(window.focusWidget())


async def expand_sections(page):
    """Expand every collapsed section of `page`, including nested sections."""
    while closed := [
        section
        for section in page.findChildren(CollapsibleSection)
        if section.body is None and section.isVisible()
    ]:
        for section in closed:
            section.expand()
        await asyncio.sleep(0.02)
    await asyncio.sleep(0.05)


def check_page(window, page):
    """Assert that Tab reaches every control of `page`, and that each control has a name."""
    expected, reached = controls(page), tab_through(window)
    assert expected
    assert expected <= set(reached)
    assert window.run_bar.suite_picker in reached  # No field traps the focus.
    assert [w for w in expected if not (w.accessibleName() or getattr(w, "text", str)())] == []


def test_tab_reaches_every_control_of_every_form_and_each_has_a_name(in_window, project):
    prepare_demo(project.folder)
    project.file(
        "z.json", "scenario", **scenario("z", caller=script("{{a}}"), variables=[{"a": "b"}])
    )

    async def steps(window):
        window.activateWindow()
        await until(window.isActiveWindow)
        for kind in DOCUMENT_KINDS:
            for file in window.workspace.files_of_kind(kind)[:2]:
                window.build.open_file(file.path)
                await expand_sections(window.build.document.form)
                window.build.document.focus_field()
                check_page(window, window.build.document)
        window.show_mode("settings")
        for number in range(window.settings.tabs.count()):
            window.settings.tabs.setCurrentIndex(number)
            await expand_sections(window.settings)
            window.settings.tabs.setFocus()
            check_page(window, window.settings.tabs.currentWidget())

    in_window(steps)


def test_a_script_is_found_written_reordered_and_saved_with_keys_alone(in_window, project):
    path = project.file("a.json", "scenario", **scenario("greeting", caller=script("One")))
    project.file("b.json", "scenario", **scenario("first"))

    async def send_keys(window, *strokes):
        """Press each key sequence in turn. A stroke that starts with a colon is typed as text."""
        for stroke in strokes:
            if stroke.startswith(":"):
                QTest.keyClicks(window.focusWidget(), stroke[1:])
            else:
                press(window.focusWidget() or window, stroke)
            await asyncio.sleep(0.02)

    async def steps(window):
        window.activateWindow()
        await until(window.isActiveWindow)
        await send_keys(window, "Ctrl+F", ":greeting", "Return")
        while window.focusWidget().accessibleName() != "Words":
            await send_keys(window, "Tab")
        await send_keys(window, "Return", ":Two", "Alt+Up", "Ctrl+S")
        await until(lambda: not window.workspace.edits.unsaved)

    in_window(steps)
    assert saved(path)["caller"]["lines"] == ["Two", "One"]
