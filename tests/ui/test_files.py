"""Tests of renaming, deleting, searching, undoing and recovering project files."""

import asyncio
import subprocess
import sys

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QMessageBox

from tests.support.project import scenario
from tests.support.window import (
    answer,
    button,
    click,
    command,
    container,
    dialog,
    field,
    new,
    press,
    reply,
    retype,
    save,
    saved,
    until,
)
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.workflows.demo import prepare_demo


def contents(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}


def test_renaming_a_tool_updates_its_path_and_its_name_everywhere(in_window, project):
    prepare_demo(project.folder)

    async def steps(window):
        window.build.open_file(project.folder / "tools/look-up.json")
        command(window, "Rename file…")
        await reply(window, "find_rx")
        await until(lambda: window.build.document.path.name == "find-rx.json")
        await save(window)
        assert saved(project.folder / "scenarios/refill.json")["metrics"][0]["tool"] == "find_rx"
        retype(field(window, "name"), "search")
        await save(window)

    in_window(steps)
    refill = saved(project.folder / "scenarios/refill.json")
    assert (refill["tools"], refill["metrics"][0]["tool"]) == (["../tools/find-rx.json"], "search")
    assert not (project.folder / "tools/look-up.json").exists()
    assert [p for p in validate_paths([project.folder])[1] if "tool" in p.message] == []


def test_undoing_every_kind_of_change_restores_every_byte(in_window, project):
    prepare_demo(project.folder)
    before = contents(project)

    async def steps(window):
        window.build.open_file(project.folder / "personas/dana.json")
        command(window, "Delete file…")
        assert "Refill in a hurry" in (await dialog(window, QMessageBox)).text()
        await answer(window, "Delete")
        await until(lambda: window.workspace.edits.unsaved)
        assert "persona" not in window.build.document.form.value["caller"]
        command(window, "Duplicate file")
        await until(lambda: window.build.document.path.name.endswith("copy.json"))
        await new(window, "Metric", "Quick")
        QTest.keyClicks(field(window, "text"), "hello")
        await save(window)
        assert contents(project) != before
        while window.workspace.edits.peek_undo_or_redo(-1):
            window.modes.undo_or_redo(-1)
        assert window.build.document.path.name == "dana.json"
        await save(window)

    in_window(steps)
    assert contents(project) == before


def test_undo_in_a_text_field_is_the_projects_undo(in_window, project):
    project.file("a.json", "persona", name="Sam", mood="calm")

    async def steps(window):
        window.activateWindow()
        await until(window.isActiveWindow)
        field(window, "patience").setCurrentText("Low")
        field(window, "name").setFocus()
        QTest.keyClicks(field(window, "name"), "Old ")
        for _ in range(2):
            press(window.focusWidget(), "Ctrl+Z")
            await asyncio.sleep(0.01)
        assert window.workspace.edits.unsaved == {}
        assert window.focusWidget() is field(window, "patience")

    in_window(steps)


def test_search_finds_by_name_and_by_content(in_window, project):
    prepare_demo(project.folder)

    async def steps(window):
        QTest.keyClicks(window.build.search, "DANA")
        assert {path.name for path in window.build.tree.visible_paths} >= {
            "dana.json",
            "refill.json",
        }
        assert "polite.json" not in {path.name for path in window.build.tree.visible_paths}
        press(window.build.search, "Return")
        assert window.build.document.path.name == "dana.json"

    in_window(steps)


def test_a_long_list_is_paged_and_searched_and_loses_no_entry(in_window, project):
    suite = project.suite(None, *(scenario(f"case {number}") for number in range(150)))

    async def steps(window):
        scenarios = container(window, "scenarios").editor
        assert button(scenarios, "Show more (130 not shown)")
        QTest.keyClicks(scenarios.search, "case 149")
        await asyncio.sleep(0.01)
        click(button(scenarios, "Remove"))
        await save(window)

    in_window(steps)
    assert [case["name"] for case in saved(suite)["scenarios"]] == [f"case {n}" for n in range(149)]


def test_an_object_moved_to_its_own_file_keeps_valid_references(in_window, project):
    project.file("m.json", "metric", name="m", type="contains", text="hi")
    suite = project.suite(None, scenario(metrics=["m.json"]))

    async def steps(window):
        window.build.open_file(suite)
        await asyncio.sleep(0.01)
        for key in ("scenarios", "agents"):
            menu = button(container(window, key), "Move or duplicate this item").menu()
            menu.actions()[-1].trigger()
        await save(window)

    in_window(steps)
    assert saved(suite)["scenarios"] == ["scenarios/hello.json"]
    assert validate_paths([project.folder]) == (4, [])


def test_an_outside_change_is_shown_or_offered_as_a_choice(in_window, project):
    path = project.file("a.json", "persona", name="Sam")

    async def steps(window):
        document = window.build.document
        project.file("a.json", "persona", name="Theirs")
        await until(lambda: field(window, "name").text() == "Theirs")
        retype(field(window, "name"), "Mine")
        project.file("a.json", "persona", name="Theirs again")
        await until(document.conflict_bar.isVisible)
        click(button(document.conflict_bar, "Reload from disk"))
        assert field(window, "name").text() == "Theirs again"
        window.modes.undo_or_redo(-1)
        await save(window)

    in_window(steps)
    assert saved(path)["name"] == "Mine"


def test_a_yaml_file_is_a_form_and_keeps_its_comments(in_window, project):
    text = "# Ours\nversion: 1\nkind: persona\nname: Sam  # the first\ntraits:\n- calm\n"
    path = project.write("a.yaml", text)

    async def steps(window):
        retype(field(window, "name"), "Ann")
        await save(window)

    in_window(steps)
    assert path.read_text() == text.replace("Sam", "Ann")


CRASHING_EDITOR = """
import asyncio, os, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.main_window import MainWindow

async def edit():
    window = MainWindow(Path(sys.argv[1]))
    while not window.build.document.path:
        await asyncio.sleep(0.01)
    window.build.document.form.container_at(("mood",)).editor.field.setEditText("half fini")
    while not list(Path(os.environ["VOICELAB_HOME"]).rglob("*.json")):
        await asyncio.sleep(0.05)
    os._exit(9)

run_in_qt(QApplication([]), edit())
"""


def test_edits_are_recovered_once_after_a_crash(in_window, project):
    path = project.file("a.json", "persona", name="Sam")
    assert (
        subprocess.run(
            [sys.executable, "-c", CRASHING_EDITOR, project.folder], check=False
        ).returncode
        == 9
    )

    async def recovered(window):
        assert field(window, "mood").currentText() == "half fini"
        assert "did not close properly" in window.banner.text.text()
        assert "mood" not in saved(path)

    async def clean(window):
        assert window.workspace.edits.unsaved == {}

    in_window(recovered)
    in_window(clean)


def test_a_linked_file_and_a_cell_that_is_being_typed_in_are_saved(in_window, project, tmp_path):
    target = project.file("a.json", "scenario", **scenario(variables=[{"n": 7}])).rename(
        tmp_path / "a.json"
    )
    (project.folder / "a.json").symlink_to(target)

    async def steps(window):
        table = container(window, "variables").editor.table
        table.edit(table.model().index(0, 0))
        retype(table.findChild(QLineEdit), "81")
        await save(window)

    in_window(steps)
    assert saved(target)["variables"] == [{"n": 81}]


def test_a_file_that_changed_while_it_was_closed_opens_as_it_is_now(in_window, project):
    project.file("a.json", "persona", name="A")
    other = project.file("b.json", "persona", name="B")

    async def steps(window):
        for name in ("Second", "Third"):
            project.file("b.json", "persona", name=name)
            window.build.open_file(other)
            assert field(window, "name").text() == name
            window.build.open_file(project.folder / "a.json")

    in_window(steps)
