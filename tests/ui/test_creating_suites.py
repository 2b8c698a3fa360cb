"""Tests that create whole suites using only the window's widgets."""

import asyncio
import json

import jsonschema
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.project import ROOT, scenario, script
from tests.support.window import (
    add,
    button,
    click,
    command,
    container,
    dialog,
    export,
    field,
    new,
    pick_file,
    retype,
    save,
    saved,
    shown_text,
    until,
)
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.user_settings import UserSettings
from voicelab_gui.ui.build.draft_dialog import DraftDialog
from voicelab_gui.ui.editors.try_metric_panel import TryMetricPanel
from voicelab_gui.ui.widgets.file_picker import FilePickerDialog

PROMPT = "You are the booking line of Hill Cycles, a repair shop. Never quote a price."


def test_a_suite_with_a_tool_a_persona_and_metrics_is_built_and_exported(
    in_window, project, tmp_path
):
    def type_into(window, text, *place):
        QTest.keyClicks(field(window, *place), text)

    async def steps(window):
        await new(window, "Tool", "order")
        tree = container(window, "parameters").editor
        click(tree.add_button)
        QTest.keyClicks(tree.detail.name, "items")
        tree.detail.required.click()
        tree.detail.type.setCurrentText("array")
        QTest.keyClick(tree.tree, Qt.Key.Key_Down)
        tree.detail.type.setCurrentText("object")
        click(tree.add_inside_button)
        QTest.keyClicks(tree.detail.name, "size")
        tree.detail.choices.setPlainText("small\nlarge")

        await new(window, "Persona", "Sam")
        type_into(window, "brisk, polite", "traits")
        field(window, "patience").setCurrentText("Low")
        container(window, "speaking_rate").editor.slider.setValue(25)

        await new(window, "Suite", "Orders")
        await new(window, "Agent", "Desk")
        type_into(window, "Take orders.", "prompt")
        await new(window, "Scenario", "One pizza")
        type_into(window, "Order a pizza.", "caller", "goal")
        field(window, "caller", "persona").setCurrentText("Sam  (sam.json)")
        add(window, ["tools"], "order")
        metrics = (
            ("Says", "text", "thanks"),
            ("Calls a tool", "tool", "order"),
            ("Replies in time", "max_ms", "900"),
        )
        for number, (title, key, text) in enumerate(metrics):
            add(window, ["metrics"], title)
            type_into(window, f"Check {number}", "metrics", number, "name")
            type_into(window, text, "metrics", number, key)
        await export(window, tmp_path / "ci.json", "Suite file and GitHub Actions job")

    in_window(steps)
    exported = saved(tmp_path / "ci.json")
    jsonschema.validate(exported, saved(ROOT / "schemas/suite.schema.json"))
    [case] = exported["scenarios"]
    size = {"type": "string", "enum": ["small", "large"]}
    items = {"type": "array", "items": {"type": "object", "properties": {"size": size}}}
    assert case["tools"][0]["parameters"] == {
        "type": "object",
        "properties": {"items": items},
        "required": ["items"],
    }
    assert case["caller"]["persona"] == {
        "name": "Sam",
        "traits": ["brisk", "polite"],
        "speaking_rate": 1.25,
        "patience": "low",
    }
    assert [metric["type"] for metric in case["metrics"]] == ["contains", "tool_called", "latency"]
    assert list(tmp_path.glob(".github/workflows/*.yml"))


def test_a_pasted_prompt_becomes_a_draft_that_one_undo_removes(in_window, project):
    async def steps(window):
        click(button(window.build, "Draft from a prompt…"))
        box = await dialog(window, DraftDialog)
        click(box.ok_button)
        await until(lambda: "prompt is empty" in box.draft_button.message_label.text())
        box.prompt.setPlainText(PROMPT)
        box.tools.field.setPlainText('[{"name": "book", "inputSchema": {"type": "object"}}]')
        click(box.ok_button)
        await until(lambda: window.run_bar.tag_picker.count() == 4)
        assert list(project.folder.iterdir()) == []
        window.modes.undo_or_redo(-1)
        assert (window.workspace.files, window.workspace.edits.unsaved) == ({}, {})
        window.modes.undo_or_redo(1)
        await save(window)

    in_window(steps)
    suite, _ = load_suite(project.folder / "suites/project.json")
    assert suite.known_tags == ["awkward", "happy", "out-of-scope"]


def test_the_judge_model_from_settings_writes_the_draft(in_window, project, server):
    case = {"name": "Flat tyre", "sort": "happy", "goal": "Book a repair.", "expected": "Books it."}
    judge = server.model(
        "writer", json.dumps({"brief": "You are ringing a shop.", "cases": [case]})
    )
    UserSettings(models={"judge": judge}).save()

    async def steps(window):
        command(window, "Suite drafted from a prompt…")
        box = await dialog(window, DraftDialog)
        box.prompt.setPlainText(PROMPT)
        click(box.ok_button)
        await until(lambda: window.workspace.files)
        await save(window)

    in_window(steps)
    suite, _ = load_suite(project.folder / "suites/project.json")
    assert suite.scenarios[0].caller.goal == "You are ringing a shop.\nBook a repair."
    assert suite.models.judge.model == "openai/writer"


def test_the_library_is_searched_and_copied_from_inside_a_form(in_window, project):
    path = project.file(
        "a.json", "scenario", **scenario(caller={"type": "simulated", "goal": "Hi"})
    )

    async def steps(window):
        button(
            container(window, "caller", "persona"), "Choose a project file or built-in item"
        ).click()
        picker = await dialog(window, FilePickerDialog)
        QTest.keyClicks(picker.search, "hurry")
        click(picker.ok_button)
        await until(lambda: len(window.workspace.edits.unsaved) == 2)
        await save(window)

    in_window(steps)
    assert "hurry" in saved(project.folder / saved(path)["caller"]["persona"])["name"]


def test_a_csv_file_makes_cases_and_the_suite_counts_and_prices_them(in_window, project):
    table = project.write("rows.csv", "Drinks\n\nDrink;Price\ntea;$3\ncoffee;$4\n")
    path = project.file("a.json", "scenario", **scenario(caller=script("One {{drink}}")))
    agent = {"name": "Desk", "type": "model", "prompt": "Serve. " * 4000, "model": "gpt-4o"}
    suite = project.suite(agent, "a.json", repeats=5)

    async def steps(window):
        rows = container(window, "variables").editor
        rows.csv_button.click()
        await pick_file(window, table)
        await until(lambda: rows.summary.text() == "2 cases from rows.csv")
        rows.copy_button.click()
        rows.model.setData(rows.model.index(1, 1), "$5")
        window.build.open_file(suite)
        container(window, "matrix", "models").editor.add("gpt-4o", "gpt-4o-mini")
        await until(lambda: "20 text calls · about $" in shown_text(window.build.document))
        assert "20 text calls" in window.run_bar.size_label.total.text()
        await save(window)

    in_window(steps)
    assert saved(path)["variables"] == [
        {"Drink": "tea", "Price": "$3"},
        {"Drink": "coffee", "Price": "$5"},
    ]


def test_trying_a_scenario_stores_one_call_that_a_metric_can_be_tried_on(in_window, project):
    rows = [{"word": "hello"}, {"word": "other"}]
    project.file("a.json", "scenario", **scenario(caller=script("{{word}}"), variables=rows))
    project.file("unfinished.json", "scenario", name="unfinished")
    project.suite(None, "unfinished.json", repeats=9)
    metric = project.file("m.json", "metric", name="m", type="contains", text="you said")

    async def steps(window):
        click(window.build.document.try_button)
        await until(
            lambda: window.run_model.statuses == ["pass"] and not window.run_model.is_running
        )
        window.show_mode("build")
        window.build.open_file(metric)
        panel = window.build.document.form.findChild(TryMetricPanel)
        await until(lambda: panel.score_label.text().startswith("Passed"))
        assert panel.evidence_label.text() == "Turn 1, agent: You said hello"
        retype(field(window, "text"), "goodbye")
        await until(lambda: panel.score_label.text().startswith("Failed"))

    in_window(steps)


def test_dropped_files_are_imported_even_if_one_is_invalid(in_window, project, tmp_path):
    good, bad = tmp_path / "people.jsonl", tmp_path / "bad.json"
    good.write_text('{"persona": "A retired baker who dislikes phones"}\n')
    bad.write_text('{"a": ')

    async def steps(window):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in (bad, good)])
        drop_arguments = (
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(window, kind(QPointF(600, 300), *drop_arguments))
        await until(lambda: "Imported 1 file" in window.banner.text.text())
        assert "bad.json:1" in window.banner.text.text()
        await asyncio.sleep(0.01)
        assert "retired baker" in field(window, "description").text

    in_window(steps)
