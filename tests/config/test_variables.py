import pytest

from tests.support.project import contains, said, scenario, script
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.config.parsing.csv_table import read_table
from voicelab_gui.core.errors import FileError, InputError

ROWS = [{"name": "Zoë, Jr", "pin": "007"}, {"name": "Li", "pin": "12"}]


@pytest.mark.parametrize("wanted", [(), ("Name",)])
@pytest.mark.parametrize(
    "content",
    [
        'name,pin\n"Zoë, Jr",007\nLi,12\n'.encode(),
        'name, pin\r\n"Zoë, Jr", 007\r\n\r\n,\r\nLi, 12'.encode("utf-8-sig"),
        "name;pin\rZoë, Jr;007\rLi;12\r".encode(),
        "sep=;\nname;pin;\nZoë, Jr;007;\nLi;12;\n".encode(),
        "name\tpin\nZoë, Jr\t007\nLi\t12\n".encode("utf-16"),
        'Callers for May\n\nname,pin\n"Zoë, Jr",007\nLi,12\n'.encode(),
        "Callers, May 2026;\nname;pin\nZoë, Jr;007\nLi;12\n".encode(),
        ',name,pin\n0,"Zoë, Jr",007\n1,Li,12\n'.encode(),
    ],
    ids=range(8),
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content, wanted):
    (tmp_path / "t.csv").write_bytes(content)
    assert read_table(tmp_path / "t.csv", wanted) == ROWS


def test_one_column_of_sentences_keeps_its_commas(project):
    table = project.write("t.csv", 'Lines\nline\nHello, you\n"Yes, please"\n')
    assert read_table(table, ["line"]) == [{"line": "Hello, you"}, {"line": "Yes, please"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,pin\n", "no rows"),
        (b"name,Name\na,b\n", "Two columns"),
        (b"name,pin\nReyes, Dana,1\nLi,2\n", "t.csv:2.*3 cells"),
        (b'name,pin\n"Li,2\nAl,3\n', "quote"),
        ("name,pin\nZoë,1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_ambiguous_table_gets_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(FileError, match=cause):
        read_table(tmp_path / "t.csv", ["name"])


def test_each_row_is_a_case_with_its_own_lines_mocks_and_metrics(project):
    project.write("rows.csv", "Drink,How many\ntea,2\n{{how_many}},3\n")
    agent = project.python_agent("def reply(text, call):\n    return call.tool('order', n=2)\n")
    tool = {"name": "order", "description": "{{theirs}}", "mock": {"returns": "{{ drink }} it is"}}
    metric = {
        "name": "n",
        "type": "tool_called",
        "tool": "order",
        "arguments": {"n": "{{how_many|number}}"},
    }
    case = scenario(
        caller=script("One {{drink}}"), tools=[tool], metrics=[metric], variables="rows.csv"
    )
    calls = project.run(project.suite(agent, case))["calls"]
    assert [(call["scenario"], said(call), call["outcome"]) for call in calls] == [
        ("hello [tea]", ["One tea", "tea it is"], "pass"),
        ("hello [{{how_many}}]", ["One {{how_many}}", "{{how_many}} it is"], "fail"),
    ]


def test_rows_that_begin_alike_are_still_told_apart(project):
    rows = [{"a": "x"}, {"a": "x"}, {"a": "x #2"}]
    calls = project.run(project.suite(None, scenario(caller=script("{{a}}"), variables=rows)))[
        "calls"
    ]
    assert len({call["scenario"] for call in calls}) == 3


@pytest.mark.parametrize(
    ("fields", "severity", "advice"),
    [
        ({"caller": script("{{nmae}}")}, "error", 'Did you mean "name"'),
        ({"metrics": [contains("{{pin}}")]}, "error", 'Row 2 has no value for "pin"'),
        ({"agent_context": {"n": "{{name|number}}"}}, "error", "not a number"),
        ({}, "warning", "every row makes the same call"),
    ],
)
def test_a_mistake_with_variables_is_found_before_any_call(project, fields, severity, advice):
    rows = [{"name": "Li", "pin": "1"}, {"name": "Al"}]
    [problem] = validate_paths(
        [project.file("a.json", "scenario", **scenario(**fields, variables=rows))]
    )[1]
    assert problem.severity == severity
    assert advice in problem.message_with_fix


@pytest.mark.parametrize(
    ("rows", "outcome"), [([{"pin": "4417"}], "fail"), ([{"pin": "-"}], "error"), ([], "error")]
)
def test_a_suites_never_metric_is_filled_in_or_is_an_error(project, rows, outcome):
    case = scenario(caller=script("hello 4417"), variables=rows)
    suite = project.suite(None, case, metrics=[contains("{{pin}}", never=True)])
    assert project.run(suite)["calls"][0]["outcome"] == outcome


def test_metrics_that_get_one_name_from_a_row_are_refused(project):
    case = scenario(
        metrics=[contains("{{a}}"), contains("{{b}}")], variables=[{"a": "x", "b": "x"}]
    )
    with pytest.raises(InputError, match="Two metrics"):
        project.run(project.suite(None, case))
