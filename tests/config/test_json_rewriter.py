import difflib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicelab_gui.config.editing.edit_buffer import EditBuffer
from voicelab_gui.config.parsing.json_file import JsonFile
from voicelab_gui.config.parsing.json_rewriter import rewrite_json

TYPED = """// Refills
{
\t"name": "caf\\u00e9", // shown in reports
\t"traits": ["calm", "slow"],

\t// The slow one first.
\t"lines": [
\t\t"One", // greeting
\t\t"Two"
\t],
\t"limit": 1.50
}
"""


def data_of(text):
    return JsonFile(Path(), text).data


@pytest.mark.parametrize(
    ("changes", "lines"),
    [
        ({}, []),
        (
            {"name": "Bar"},
            [
                '- \t"name": "caf\\u00e9", // shown in reports',
                '+ \t"name": "Bar", // shown in reports',
            ],
        ),
        (
            {"traits": ["slow", "shy"]},
            ['- \t"traits": ["calm", "slow"],', '+ \t"traits": ["slow", "shy"],'],
        ),
        ({"lines": ["Two"]}, ['- \t\t"One", // greeting']),
        ({"lines": ["Zero", "One", "Two"]}, ['+ \t\t"Zero",']),
        (
            {"more": {"a": 1}},
            ['- \t"limit": 1.50', '+ \t"limit": 1.50,', '+ \t"more": {', '+ \t\t"a": 1', "+ \t}"],
        ),
    ],
)
def test_an_edit_changes_only_its_own_lines(changes, lines):
    edited = rewrite_json(TYPED, data_of(TYPED) | changes)
    difference = difflib.ndiff(TYPED.splitlines(), edited.splitlines())
    assert [line for line in difference if line[0] in "+-"] == lines


def test_a_comment_moves_with_its_value():
    edited = rewrite_json(TYPED, data_of(TYPED) | {"lines": ["Two", "One"]})
    assert '\t\t"Two",\n\t\t"One" // greeting\n' in edited


def test_a_closing_bracket_is_not_swallowed_by_a_comment():
    assert data_of(rewrite_json("[1 // a\n,2/* b\n */]", [1])) == [1]


values = st.recursive(
    st.sampled_from([None, True, 1, 1.0, "", "a,//b", '"]']),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=10,
)
gaps = st.sampled_from(["", "", " ", "\n  ", "\r\n", " // a, b\n", "/* ,\n */", "\n// c\n"])


@st.composite
def typed(draw, value):
    """Draw the JSON text of `value` in any layout that the parser accepts."""
    if isinstance(value, dict):
        members = [
            f"{json.dumps(key)}{draw(gaps)}:{draw(typed(item))}" for key, item in value.items()
        ]
    elif isinstance(value, list):
        members = [draw(typed(item)) for item in value]
    else:
        return draw(gaps) + json.dumps(value) + draw(gaps)
    inside = ",".join(draw(gaps) + member for member in members)
    if members:
        inside += draw(st.sampled_from(["", ","]))
    inside += draw(gaps)
    return draw(gaps) + (f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]") + draw(gaps)


@settings(max_examples=400)
@given(st.lists(values, min_size=1, max_size=3), st.data())
def test_any_layout_ends_up_holding_exactly_the_new_data(old, data):
    text = data.draw(typed(old))
    new = data.draw(st.lists(st.sampled_from(old) | values, max_size=4))
    assert rewrite_json(text, old) == text
    assert json.dumps(data_of(rewrite_json(text, new))) == json.dumps(new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_keeps_the_encoding_and_line_ends(tmp_path, encoding):
    path = tmp_path / "a.json"
    path.write_bytes('{\r\n    "name": "Łódź"\r\n}'.encode(encoding))
    edits = EditBuffer()
    edits.apply_change("", {path: rewrite_json(edits.text(path), {"name": "Łódź", "mood": "calm"})})
    edits.save()
    assert path.read_bytes() == '{\r\n    "name": "Łódź",\r\n    "mood": "calm"\r\n}'.encode(
        encoding
    )
