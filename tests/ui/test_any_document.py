"""Property tests that edit generated documents through the real forms."""

import copy
import json

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QToolButton,
    QWidget,
)

from tests.support.window import container, field, press
from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.config.parsing.yaml_rewriter import dump_yaml
from voicelab_gui.ui.widgets.basic import CollapsibleSection

words = st.text(st.sampled_from('abé東 "\\,/#:'), min_size=1, max_size=6)
anything = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 5) | st.just(1.0) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
extras = {
    "description": words,
    "default": anything,
    "x-own": anything,
    "enum": st.lists(anything, max_size=2),
}
types = st.sampled_from(["string", "integer", "float", "any", ["string", "null"]])
schemas = st.recursive(
    st.fixed_dictionaries({}, optional={"type": types, "$ref": words, **extras}),
    lambda inner: (
        st.fixed_dictionaries({"type": st.just("array"), "items": inner}, optional=extras)
        | st.fixed_dictionaries(
            {"properties": st.dictionaries(words, inner, min_size=1, max_size=3)},
            optional={"type": st.just("dict"), "required": st.lists(words, max_size=2), **extras},
        )
    ),
    max_leaves=5,
)
parameters = st.fixed_dictionaries(
    {"properties": st.dictionaries(words, schemas, min_size=1, max_size=3)}
)
tools = st.fixed_dictionaries(
    {"name": words, "parameters": parameters},
    optional={"mock": st.fixed_dictionaries({"returns": anything}), "unknown": anything},
)
metrics = words | st.fixed_dictionaries(
    {"name": words, "type": st.sampled_from(["contains", "judge", "latency", "odd"])},
    optional={"text": anything, "max_ms": anything},
)
callers = st.fixed_dictionaries(
    {"type": st.just("script"), "lines": st.lists(words, max_size=2)}
) | st.fixed_dictionaries(
    {"type": st.just("simulated")}, optional={"context": anything, "persona": anything}
)
BODIES = {
    "tool": tools,
    "metric": metrics.filter(lambda metric: isinstance(metric, dict)),
    "persona": st.fixed_dictionaries(
        {}, optional=dict.fromkeys(["traits", "speaking_rate", "patience"], anything)
    ),
    "scenario": st.fixed_dictionaries(
        {"caller": callers},
        optional={
            "tools": st.lists(tools, max_size=2),
            "metrics": st.lists(metrics, max_size=2),
            "variables": anything,
        },
    ),
    "suite": st.fixed_dictionaries(
        {}, optional=dict.fromkeys(["agents", "scenarios", "matrix", "models", "tags"], anything)
    ),
}
FILE_FORMATS = (
    ("a.json", lambda data: json.dumps(data)),
    (
        "a.json",
        lambda data: (
            "// Ours\r\n" + json.dumps(data, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
        ),
    ),
    ("a.yaml", lambda data: "# Ours\n" + dump_yaml(data)),
)
few_examples = settings(
    max_examples=15,
    phases=[Phase.generate],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


def open_document(window, data, kind, body):
    """Open a document in a randomly chosen file format, and return its path, data and text."""
    name, write = data.draw(st.sampled_from(FILE_FORMATS))
    document = {"version": 1, "kind": kind, "name": "x", **body}
    path = window.workspace.folder / name
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    window.workspace.discard_edits()
    window.workspace.apply_edit("creating", {path: write(document)})
    window.build.open_file(path)
    assert window.workspace.edits.text(path) == write(document)
    return path, document, write(document)


def undo_to(window, path, text):
    """Undo every edit, check that the file is back to `text`, and then undo its creation."""
    while window.workspace.edits.peek_undo_or_redo(-1).label != "creating":
        window.modes.undo_or_redo(-1)
    assert window.workspace.edits.text(path) == text
    window.modes.undo_or_redo(-1)
    assert window.workspace.edits.unsaved == {}


def test_one_edit_to_any_tool_changes_nothing_else_and_undo_restores_its_text(in_window):
    async def steps(window):
        @few_examples
        @given(st.data(), tools)
        def check(data, tool):
            path, document, text = open_document(window, data, "tool", tool)
            tree = container(window, "parameters").editor
            expected = copy.deepcopy(document)
            place = data.draw(st.sampled_from(list(tree._rows)))
            tree.reveal(place)
            press(tree.detail.description, "Ctrl+End")
            QTest.keyClicks(tree.detail.description, "!")
            part = get_value_at(expected["parameters"], place)
            part["description"] = part.get("description", "") + "!"
            edited = window.workspace.edits.text(path)
            assert json.dumps(read_data_file(path, edited).data) == json.dumps(expected)
            assert len([line for line in edited.splitlines() if line not in text.splitlines()]) <= 3
            undo_to(window, path, text)

        check()

    in_window(steps)


def use_control(form, number):
    """Use one control of the form, skipping any that opens a menu or dialog, or runs a model."""
    for section in form.widget().findChildren(CollapsibleSection):
        section.expand()
    QApplication.sendPostedEvents(None, QEvent.Type.MetaCall)
    safe_buttons = (
        "Remove",
        "Add to",
        "Add a parameter",
        "Move the",
        "Duplicate the",
        "Required",
        "Must not happen",
    )
    controls = [
        widget
        for widget in form.widget().findChildren(QWidget)
        if widget.isVisibleTo(form.widget()) and widget.isEnabled()
        if isinstance(widget, QLineEdit | QPlainTextEdit | QComboBox)
        or (
            isinstance(widget, QAbstractButton)
            and (widget.accessibleName() or widget.text()).startswith(safe_buttons)
            and not (isinstance(widget, QToolButton) and widget.menu())
        )
    ]
    widget = controls[number % len(controls)]
    if isinstance(widget, QAbstractButton):
        widget.click()
    elif isinstance(widget, QComboBox):
        widget.setCurrentIndex(number % (widget.count() or 1))
    else:
        QTest.keyClicks(widget, "7")


def test_an_edit_to_any_document_keeps_its_other_data_and_all_edits_can_be_undone(in_window):
    async def steps(window):
        @few_examples
        @given(st.data(), st.sampled_from(list(BODIES)), st.lists(st.integers(0, 999), max_size=6))
        def check(data, kind, control_numbers):
            body = data.draw(BODIES[kind].filter(lambda body: body.get("type") != "odd"))
            path, document, text = open_document(window, data, kind, body)
            QTest.keyClicks(field(window, "name"), "!")
            edited = read_data_file(path, window.workspace.edits.text(path)).data
            assert json.dumps(edited) == json.dumps(document | {"name": "!" + document["name"]})
            for number in control_numbers:
                use_control(window.build.document.form, number)
                current = read_data_file(path, window.workspace.edits.text(path)).data
                assert current == window.build.document.form.value
            undo_to(window, path, text)

        check()

    in_window(steps)
