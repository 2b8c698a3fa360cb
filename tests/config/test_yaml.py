import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.project import contains, said, scenario, script
from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.config.parsing.yaml_file import YamlFile
from voicelab_gui.config.parsing.yaml_rewriter import dump_yaml, rewrite_yaml
from voicelab_gui.core.errors import FileError
from voicelab_gui.runner.planning.stored_suite import load_stored_plan
from voicelab_gui.workflows.export.suite import export_suite

SUITE = """\
version: 1
kind: suite
name: Hours  # kept
agents:
- {name: Desk, type: model, prompt: Answer.}
scenarios:
  # the only one
  - name: Sunday
    caller:
      type: simulated
      goal: |
        Ask when it opens.
        Then go.
      context: {pin: 0042, born: 1985-04-12, smoker: no, age: 41}
    metrics: [m.json]
"""
texts = st.text(st.sampled_from("ab:#- \n'\"{é1"), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=10,
)
documents = st.dictionaries(texts, values, min_size=1, max_size=4)


def read(text):
    return YamlFile(Path("a.yaml"), text).data


def test_a_yaml_suite_names_json_files_and_keeps_references_as_text(project):
    project.file("m.json", "metric", name="m", type="contains", text="ten")
    suite, _ = load_suite(project.write("suite.yml", SUITE))
    context = {"pin": "0042", "born": "1985-04-12", "smoker": "no", "age": 41}
    assert suite.scenarios[0].caller.context == context


@pytest.mark.parametrize("written", ["12.50", "007", "1e3", "no", "10:30", "1.0", "-0", "0.10"])
def test_a_scalar_is_kept_as_written_where_text_is_expected(project, written):
    text = f"""
        version: 1
        kind: scenario
        name: {written}
        tags: [{written}]
        caller: {{type: script, lines: [{written}, {{text: {written}}}]}}
        metrics: [{{name: m, type: contains, text: {written}}}]
    """
    case = ConfigLoader().load(project.write("case.yaml", text))
    lines = [line.text for line in case.caller.lines]
    assert {case.name, *case.tags, *lines, case.metrics[0].text} == {written}
    assert str(read(dump_yaml(read(f"a: {written}")))["a"]) == written
    [kept] = read(line := f"a: [{written}]")["a"]
    assert str(read(rewrite_yaml(line, {"a": [kept, "new"]}))["a"][0]) == written


def test_a_variable_keeps_its_zeros_in_a_text_and_is_still_a_number_after_an_export(project):
    case = scenario(
        caller=script("It is {{price}}"),
        metrics=[contains("{{price}}")],
        agent_context={"price": "{{price}}"},
        variables=[{"price": "PRICE"}],
    )
    suite = project.suite(None, case)
    suite.write_text(suite.read_text("utf-8").replace('"PRICE"', "12.50"), "utf-8")
    export_suite(suite, exported := project.folder / "ci.json")
    for path in (suite, exported):
        [call] = project.run(path)["calls"]
        assert said(call, "caller") == ["It is 12.50"]
        assert load_stored_plan(project.last_run, call["id"])[1].scenario.agent_context == {
            "price": 12.5
        }


def test_a_problem_in_yaml_has_its_line(project):
    project.write("suite.yaml", SUITE.replace("goal:", "gaol:"))
    problems = validate_paths([project.folder])[1]
    assert [p.line for p in problems if 'Did you mean "goal"' in p.fix] == [11]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\na: 2", "given twice"),
        ("a:\n\tb: 1", "not valid YAML"),
        ("a: 1\n---\nb: 2", "second document"),
        ("a: !!python/object/apply:os.getcwd x", "tag"),
        ("a: {{name}}", "not text"),
        ("a: &a [*a]", "levels deep"),
        ("[" * 5000, "levels deep"),
        ("# nothing", "empty"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "Aliases",
        ),
    ],
    ids=range(9),
)
def test_invalid_yaml_is_refused_with_its_cause(text, cause):
    with pytest.raises(FileError, match=cause):
        read(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_lines(newline):
    text = SUITE.replace("\n", newline)
    data = read(text)
    data["name"] = "Opening: hours"
    data["scenarios"][0]["caller"]["goal"] = "Ask.\nLeave.\n"
    data["scenarios"].append("other.json")
    wanted = SUITE.replace("Hours", "'Opening: hours'").replace("Ask when it opens", "Ask")
    wanted = wanted.replace("Then go", "Leave") + "  - other.json\n"
    assert rewrite_yaml(text, data) == wanted.replace("\n", newline)


@given(documents, documents)
def test_any_rewrite_reads_back(old, new):
    assert read(rewrite_yaml(dump_yaml({"top": old}), {"top": old | new})) == {"top": old | new}
    assert rewrite_yaml(json.dumps(old), old) == json.dumps(old)


SHARING = """\
base: &base  # shared
  a: &one 1  # one
  b: 2
empty:
# about copy
copy:
  <<: *base
  c: *one  # same
list:
  - x
  # second
  - y
"""


@pytest.mark.parametrize(
    ("change", "lines_changed"),
    [
        (lambda data: data.update(empty="now"), 1),
        (lambda data: data["copy"].update(c=5), 1),
        (lambda data: data["copy"].update(b=5), 1),
        (lambda data: data["base"].update(a=5), 3),
        (lambda data: data["list"].reverse(), 0),
    ],
    ids=range(5),
)
def test_anchors_merges_and_empty_values_keep_their_comments(change, lines_changed):
    data = read(SHARING)
    change(data)
    text = rewrite_yaml(SHARING, data)
    assert (read(text), text.count("#")) == (data, SHARING.count("#"))
    assert len(set(text.splitlines()) - set(SHARING.splitlines())) == lines_changed


def test_other_tools_yaml_and_a_prompt_of_the_users_own_are_passed_over(project):
    project.write("k.yaml", "apiVersion: v1\nkind: Agent\n")
    project.write("resources/prompts/agent.md", "You answer the phone.")
    project.suite()
    assert validate_paths([project.folder]) == (1, [])


def test_a_number_sign_that_would_cut_a_text_short_is_refused():
    with pytest.raises(FileError, match="start of a comment"):
        YamlFile(Path("a.yaml"), "name: Order #1\r\ntext: order #9999\r\n")
    assert (
        YamlFile(Path("a.yaml"), "text: 'order #9999' #1\nname: a #2").data["text"] == "order #9999"
    )
