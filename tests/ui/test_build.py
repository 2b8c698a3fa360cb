"""Tests of editing project files through the forms in Build mode."""

import asyncio
import json

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from tests.support.project import contains, scenario, script
from tests.support.window import (
    add,
    answer,
    button,
    click,
    container,
    dialog,
    field,
    pick_file,
    press,
    retype,
    save,
    saved,
    shown_text,
    until,
)
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.workflows.demo import prepare_demo
from voicelab_gui.workflows.export.suite import export_suite


def test_every_sample_opens_as_a_form_without_being_changed(in_window, project):
    prepare_demo(project.folder)

    async def steps(window):
        assert len(window.workspace.files) == 11
        for file in list(window.workspace.files.values()):
            window.build.tree.select(file.path)
            await asyncio.sleep(0.01)
            click(button(window.build.document.form, "More options", -1))
            assert field(window, "name").text() == file.name
            assert window.build.document.form.value == saved(file.path)
        assert window.workspace.edits.unsaved == {}

    in_window(steps)


def test_a_problem_shows_at_its_field_as_it_is_typed_and_prevents_a_run(in_window, project):
    suite = project.suite()
    before = suite.read_bytes()

    async def steps(window):
        retype(field(window, "repeats"), "lots")
        message = container(window, "repeats").message_label
        await until(lambda: message.isVisible() and "whole number" in message.text())
        await until(lambda: window.build.problems.list.count() == 1)
        assert suite.read_bytes() == before

        retype(field(window, "repeats"), "")
        await until(lambda: not message.isVisible())
        assert window.workspace.edits.unsaved == {}

        retype(field(window, "repeats"), "0")
        click(window.run_bar.run_button)
        await until(lambda: "cannot be run" in window.banner.text.text())
        assert "at least 1" in message.text()
        assert window.build.isVisible()
        assert not (project.folder / "runs").exists()

    in_window(steps)


def test_a_problem_leads_to_its_field_even_in_a_collapsed_section(in_window, project):
    project.file("a.json", "scenario", **scenario())
    broken = project.file("b.json", "scenario", **scenario(time_limit_s=-1))

    async def steps(window):
        problems = window.build.problems.list
        problems.itemActivated.emit(problems.item(0))
        assert window.build.document.path == broken
        await until(lambda: field(window, "time_limit_s").isVisible())
        assert window.focusWidget() is field(window, "time_limit_s")
        await until(lambda: not field(window, "time_limit_s").visibleRegion().isEmpty(), 5)

    in_window(steps)


def test_lists_types_files_and_pairs_are_edited_through_widgets(in_window, project):
    project.file("people/sam.json", "persona", name="Sam")
    project.file("quick.json", "metric", name="Quick", type="latency", max_ms=900)
    path = project.file(
        "a.json", "scenario", **scenario(metrics=[contains("one"), contains("two")])
    )

    async def steps(window):
        field(window, "caller").setCurrentText("Simulated")
        QTest.keyClicks(field(window, "caller", "goal"), "Pay.")
        field(window, "caller", "persona").setCurrentText("Sam  (sam.json)")
        context = container(window, "caller", "context").editor
        for key, value, form in (("pin", "007", "Text"), ("age", "41", "JSON")):
            context.add_button.click()
            QTest.keyClicks(context.pairs[-1].key, key)
            QTest.keyClicks(context.pairs[-1].text, value)
            context.pairs[-1].form.setCurrentText(form)
        add(window, ["metrics"], "Quick")
        await asyncio.sleep(0.01)
        field(window, "metrics", 2).setFocus()
        press(field(window, "metrics", 2), "Alt+Up")
        await asyncio.sleep(0.01)
        click(button(container(window, "metrics"), "Remove"))
        field(window, "metrics", 1).setCurrentText("Calls a tool")
        QTest.keyClicks(field(window, "metrics", 1, "tool"), "pay")
        await save(window)

    in_window(steps)
    assert saved(path)["caller"] == {
        "type": "simulated",
        "goal": "Pay.",
        "persona": "people/sam.json",
        "context": {"pin": "007", "age": 41},
    }
    assert saved(path)["metrics"] == [
        "quick.json",
        {"name": "says two", "type": "tool_called", "tool": "pay"},
    ]
    assert validate_paths([project.folder])[1] == []


def test_trying_another_type_loses_nothing_and_off_is_written_as_null(in_window, project):
    suite = project.suite(None, scenario(caller=script("One", "Two")))
    before = saved(suite)

    async def steps(window):
        for title in ("Simulated", "Script"):
            field(window, "scenarios", 0, "caller").setCurrentText(title)
        field(window, "models", "stt").setCurrentText("Off")
        await save(window)

    in_window(steps)
    assert saved(suite) == before | {"models": {"stt": None}}


def test_the_json_tab_fixes_a_file_that_cannot_be_shown_as_a_form(in_window, project):
    path = project.write("a.json", '{"version": 1, "kind": "persona" "name": "Sam"}')

    async def steps(window):
        document = window.build.document
        assert "JSON tab" in shown_text(document.form)
        document.tabs.setCurrentWidget(document.source)
        document.source.setPlainText('{"version": 1, "kind": "persona", "name": "Ann", "odd": 1}')
        document.tabs.setCurrentWidget(document.form)
        QTest.keyClicks(field(window, "name"), "Jo-")
        await save(window)

    in_window(steps)
    assert saved(path) == {"version": 1, "kind": "persona", "name": "Jo-Ann", "odd": 1}


def test_retyping_a_field_changes_only_its_own_line(in_window, project):
    text = '{"version": 1, "kind": "persona",\n "name": "Sam", // for the shop\n "mood": "calm"}'
    path = project.write("a.json", text)

    async def steps(window):
        retype(field(window, "name"), "Ann")
        await save(window)

    in_window(steps)
    assert path.read_text() == text.replace("Sam", "Ann")


def test_a_removal_can_be_undone_and_redone(in_window, project):
    path = project.file("a.json", "scenario", **scenario(caller=script("One", "Two")))

    async def steps(window):
        document = window.build.document
        click(button(container(window, "caller", "lines"), "Remove"))
        window.modes.undo_or_redo(-1)
        assert (document.form.value, window.workspace.edits.unsaved) == (saved(path), {})
        window.modes.undo_or_redo(1)
        assert document.form.value["caller"]["lines"] == ["Two"]

    in_window(steps)


def test_an_export_in_the_project_is_not_offered_for_editing_or_running(in_window, project):
    suite = project.suite()
    export_suite(suite, project.folder / "ci.json")

    async def steps(window):
        assert [file.path for file in list(window.workspace.files.values())] == [suite]

    in_window(steps)


def test_a_new_scenario_joins_the_chosen_suite(in_window, project):
    suite = project.suite()

    async def steps(window):
        next(a for a in window.build.new_menu.actions() if a.text() == "Scenario…").trigger()
        question = await dialog(window, QInputDialog)
        question.setTextValue("Lost card")
        question.accept()
        await until(lambda: window.workspace.edits.unsaved)
        QTest.keyClicks(field(window, "caller", "goal"), "Block it.")
        await save(window)

    in_window(steps)
    assert saved(suite)["scenarios"][1] == "scenarios/lost-card.json"
    assert saved(project.folder / "scenarios/lost-card.json")["caller"]["goal"] == "Block it."


def test_neither_closing_nor_an_outside_edit_loses_work(in_window, project):
    path = project.file("a.json", "persona", name="Sam")

    async def steps(window):
        retype(field(window, "name"), "Mine")
        window.close()
        await answer(window, "Cancel")
        await asyncio.sleep(0.05)
        assert window.isVisible()

        project.file("a.json", "persona", name="Theirs")
        click(window.build.document.save_button)
        await answer(window, "Reload from disk")
        await until(lambda: field(window, "name").text() == "Theirs")

        retype(field(window, "name"), "Final")
        window.close()
        await answer(window, "Save")
        await until(lambda: not window.isVisible())

    in_window(steps)
    assert saved(path)["name"] == "Final"


def test_an_empty_project_offers_to_import_files(in_window, tmp_path):
    foreign_file = tmp_path / "test_details.json"
    foreign_file.write_text(
        json.dumps({"Book a table": {"system_prompt": "Hi.", "persona": {"name": "Ana"}}})
    )

    async def steps(window):
        assert not window.run_bar.run_button.isEnabled()
        click(button(window.build, "Import…"))
        await pick_file(window, foreign_file)
        await until(lambda: window.run_bar.suite_picker.currentText() == "Book a table")

    in_window(steps)
