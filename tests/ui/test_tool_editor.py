"""Tests of the editor for a tool's parameters and mock."""

import asyncio
import copy
import json

from PySide6.QtTest import QTest

from tests.support.window import (
    button,
    click,
    command,
    container,
    dialog,
    field,
    press,
    retype,
    save,
    saved,
    until,
)
from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.config.tools.parameter_schema import find_strict_mode_problems
from voicelab_gui.ui.editors.try_tool_panel import TryToolPanel
from voicelab_gui.ui.widgets.dialogs import Dialog
from voicelab_gui.ui.widgets.tool_paste import ToolDefinitionsInput

ORDER = {
    "type": "object",
    "properties": {
        "size": {"type": "integer", "enum": [1, 2], "x-unit": "litres"},
        "note": {"type": "string", "maxLength": 9},
    },
    "required": ["size"],
}


def editor(window):
    return container(window, "parameters").editor


async def paste(window, text):
    """Wait for the dialog that takes tool definitions, and submit `text`."""
    box = await dialog(window, Dialog)
    box.findChild(ToolDefinitionsInput).field.setPlainText(text)
    click(box.ok_button)
    await asyncio.sleep(0.01)


def test_every_bfcl_tool_takes_one_edit_and_keeps_all_else(in_window, project, shared):
    lines = (shared / "data/bfcl/tools.jsonl").read_text("utf-8").splitlines()
    originals = [json.loads(line)["function"] for line in lines]
    assert len(originals) == 240

    async def steps(window):
        command(window, "Tools from pasted definitions…")
        await paste(window, "\n".join(lines))
        await until(lambda: len(window.workspace.files) == 240)
        paths = list(window.workspace.files)
        await save(window)
        before = {path: path.read_text("utf-8") for path in paths}
        expected = {}
        for path, original in zip(paths, originals, strict=True):
            window.build.open_file(path)
            tree = editor(window)
            definition = copy.deepcopy(original)
            for item in tree._rows.values():  # Selecting a parameter must change nothing.
                tree.tree.setCurrentItem(item)
            assert path not in window.workspace.edits.unsaved
            if place := max(tree._rows, key=len, default=None):
                tree.reveal(place)
                text = tree.detail.description
                edited = get_value_at(definition["parameters"], place)
            else:
                text = field(window, "description")
                edited = definition
            press(text, "Ctrl+End")
            QTest.keyClicks(text, "!")
            edited["description"] = edited.get("description", "") + "!"
            schema = "../.voicelab/tool.schema.json"
            expected[path] = {"$schema": schema, "version": 1, "kind": "tool", **definition}
            await asyncio.sleep(0)
        await save(window)
        for path in paths:
            assert json.dumps(saved(path)) == json.dumps(expected[path])
            old, new = before[path].splitlines(), path.read_text("utf-8").splitlines()
            # A description that is added also puts a comma on the line before it.
            assert 1 <= len([line for line in new if line not in old]) <= 1 + len(new) - len(old)

    in_window(steps)


def test_renaming_retyping_and_reordering_keep_other_keywords(in_window, project):
    mock = {"cases": [{"when": {"size": 2}}]}
    path = project.file("t.json", "tool", name="order", parameters=ORDER, mock=mock)

    async def steps(window):
        tree = editor(window)
        retype(tree.detail.name, "volume")
        tree.detail.nullable.click()
        press(tree.tree, "Down")
        retype(tree.detail.name, "volume")
        assert "Another parameter" in tree.detail.message_label.text()
        retype(tree.detail.name, "note")
        for kind in ("array", "object", "string"):
            tree.detail.type.setCurrentText(kind)
        click(button(tree, "Move the parameter up"))
        await save(window)

    in_window(steps)
    assert saved(path)["mock"] == {"cases": [{"when": {"volume": 2}}]}
    assert json.dumps(saved(path)["parameters"]) == json.dumps(
        {
            "type": "object",
            "properties": {
                "note": {"type": "string", "maxLength": 9},
                "volume": {"type": ["integer", "null"], "enum": [1, 2, None], "x-unit": "litres"},
            },
            "required": ["volume"],
        }
    )


def test_a_pasted_definition_is_warned_about_and_made_strict(in_window, project):
    path = project.file("t.json", "tool", name="new", mock={"returns": "done"})
    anthropic = {"name": "order", "input_schema": ORDER, "cache_control": {"type": "ephemeral"}}

    async def steps(window):
        click(button(editor(window), "Paste tool JSON…"))
        await paste(window, json.dumps(anthropic))
        assert field(window, "name").text() == "order"
        assert "cache_control" in window.banner.text.text()
        assert "have 2 problems in OpenAI's strict mode" in editor(window).strict_mode_label.text()
        field(window, "strict").click()
        assert '"note" to be required' in container(window, "parameters").message_label.text()
        click(editor(window).strict_button)
        assert container(window, "parameters").message_label.isHidden()
        await save(window)

    in_window(steps)
    assert saved(path)["mock"] == {"returns": "done"}
    assert list(find_strict_mode_problems(saved(path)["parameters"])) == []


def test_trying_a_call_shows_the_case_the_result_and_what_is_wrong(in_window, project):
    mock = {"cases": [{"when": {"size": 2}, "returns": "large", "delay_ms": 800}], "error": "down"}
    project.file("t.json", "tool", name="order", parameters=ORDER, mock=mock)

    async def steps(window):
        panel = await until(lambda: window.findChild(TryToolPanel))
        retype(panel.arguments.pairs[0].text, "2")
        panel.button.click()
        assert panel.result_label.text() == '"large"'
        assert panel.notes_label.text() == (
            "Case 1 of the mock matches these arguments. The agent would wait 800 ms."
        )
        retype(panel.arguments.pairs[0].text, "7")
        panel.button.click()
        assert json.loads(panel.result_label.text()) == {"error": "down"}
        assert "7 is not one of [1, 2]" in panel.errors_label.text()
        assert window.workspace.edits.unsaved == {}

    in_window(steps)
