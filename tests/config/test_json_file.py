import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicelab_gui.config.parsing.json_file import JsonFile
from voicelab_gui.core.errors import FileError

awkward_text = st.text('a"\\{}[],: \n\té/*', max_size=6)
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | awkward_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward_text, inner, max_size=3),
    max_leaves=12,
)


def leaves(value, place=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*place, key))
    else:
        yield place, value


@given(documents, st.sampled_from([2, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_every_value_is_found_on_its_own_line(document, indent, newline):
    text = json.dumps(document, indent=indent).replace("\n", newline)
    file = JsonFile(Path("any.json"), text)
    assert file.data == document
    found = [(file.make_problem(place, "", "").line, value) for place, value in leaves(document)]
    assert len({line for line, _ in found}) == len(found)
    for line, value in found:
        assert text.split(newline)[line - 1].rstrip(",").endswith(json.dumps(value))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    path = tmp_path / "file.json"
    path.write_bytes('{\r\n"name": "Łódź"}\r\n'.encode(encoding))
    assert JsonFile(path).data == {"name": "Łódź"}


def test_comments_and_trailing_commas_are_read_and_lines_stay_true():
    text = '// It\'s "odd\n{"url": "http://a/*b*/,]", /* one\ntwo */\n"list": [1, // last\n],}'
    file = JsonFile(Path("any.json"), text)
    assert file.data == {"url": "http://a/*b*/,]", "list": [1]}
    assert file.make_problem(("list", 0), "", "").line == 4


@pytest.mark.parametrize(
    ("content", "line", "advice"),
    [
        (b"", 1, "empty"),
        (b'{\n"a": 1\n"b": 2}', 3, "missing comma"),
        (b'{"a": [1,\n2', 2, "stops early"),
        (b"{\n'a': 1}", 2, "double quotes"),
        (b'{"a": 1,\n"a": 2}', 2, '"a" is given twice'),
        (b'{\n"a": NaN}', 2, "NaN is not JSON"),
        (b'{\n"a": "caf\xe9"}', 2, "not UTF-8"),
        (b"[" * 100 + b"]" * 100, 1, "64 levels"),
        (b"[" * 100_000, 1, "64 levels"),
        (b"1" * 10_000, 1, "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_json_names_the_line_and_the_cause(tmp_path, content, line, advice):
    (tmp_path / "file.json").write_bytes(content)
    with pytest.raises(FileError) as refusal:
        JsonFile(tmp_path / "file.json")
    [problem] = refusal.value.problems
    assert (problem.line, advice in problem.message_with_fix) == (line, True), problem
