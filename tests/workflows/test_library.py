import json

import pytest

from tests.support.model_server import tool_call
from tests.support.project import model_agent, script
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS
from voicelab_gui.config.tools.argument_validation import find_argument_errors
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.util.values import find_phrase
from voicelab_gui.workflows.library import LIBRARY_FOLDER, list_library_files, plan_library_copy

DOMAINS = ["airline", "bank", "hotel", "pharmacy", "shop"]
REFILL = LIBRARY_FOLDER / "scenarios/pharmacy-refill.json"


def plans_of(domain):
    return expand(load_suite(LIBRARY_FOLDER / f"suites/{domain}-suite.json")[0], seed=0)


def text_on_disk(path):
    return path.read_bytes().decode() if path.exists() else None


def copy_into(project, *paths):
    copies, texts = plan_library_copy(paths, project.folder, text_on_disk)
    for path, text in texts.items():
        project.write(path, text)
    return copies, texts


def test_the_library_is_a_project_without_a_problem():
    count, problems = validate_paths([LIBRARY_FOLDER])
    assert problems == []
    assert count == sum(len(list_library_files(kind)) for kind in DOCUMENT_KINDS)


def test_every_entry_has_its_own_name_and_a_line_about_it():
    counts = {"persona": 20, "metric": 26, "agent": 5, "suite": 5, "scenario": 22, "tool": 19}
    for kind, count in counts.items():
        entries = list_library_files(kind)
        assert len({entry.name for entry in entries}) == len(entries) == count
        for entry in entries:
            assert (
                entry.description.endswith(".")
                and "\n" not in entry.description
                and len(entry.description) < 200
            )


@pytest.mark.parametrize("domain", DOMAINS)
def test_each_domain_has_happy_awkward_and_out_of_scope_calls(domain):
    scenarios = [plan.scenario for plan in plans_of(domain)]
    tags = {tuple(scenario.tags) for scenario in scenarios}
    assert tags == {(domain, "happy"), (domain, "awkward"), (domain, "out-of-scope")}
    for scenario in scenarios:
        assert scenario.caller.persona and scenario.caller.context and scenario.expected_outcome
        assert scenario.tools and all(tool.strict for tool in scenario.tools)


@pytest.mark.parametrize("domain", DOMAINS)
def test_an_agent_that_only_says_okay_fails_every_metric_that_asks_for_something(
    domain, project, server
):
    entries = [
        entry for entry in list_library_files("scenario") if entry.path.name.startswith(domain)
    ]
    copies, _ = copy_into(project, *(entry.path for entry in entries))
    suite = project.suite(
        model_agent(server.model("agent", "Okay.")),
        *map(str, copies),
        models={"caller": server.model("caller", "That is no help, goodbye.")},
    )
    calls = {call["scenario"]: call for call in project.run(suite)["calls"]}
    for scenario in (plan.scenario for plan in plans_of(domain)):
        call = calls[scenario.name]
        assert {name: score["status"] for name, score in call["metrics"].items()} == {
            metric.name: "pass" if metric.never else "fail" for metric in scenario.metrics
        }
        assert call["outcome"] == "fail" or "out-of-scope" in scenario.tags


@pytest.mark.parametrize("domain", DOMAINS)
def test_what_a_metric_asks_for_fits_the_tools_and_can_be_learnt_from_them(domain):
    for plan in plans_of(domain):
        tools = {tool.name: tool for tool in plan.tools}
        results = json.dumps([tool.mock.model_dump() for tool in plan.tools])
        for metric in plan.scenario.metrics:
            if metric.type == "tool_called":
                faults = find_argument_errors(tools[metric.tool].parameters, metric.arguments)
                assert [fault for fault in faults if "required" not in fault] == []
            elif not metric.never and not plan.scenario.caller.persona.language:
                assert find_phrase(results, metric.text)


def test_an_agent_that_does_the_job_passes_with_no_judge(project, server):
    [copy], _ = copy_into(project, REFILL)
    scenario = json.loads(copy.read_bytes()) | {"caller": script("Refill 1234, please.")}
    project.write(copy, scenario)
    answers = (
        "Hello.",
        tool_call("order_refill", number="1234"),
        lambda request: json.loads(request["messages"][-1]["content"])["ready"],
    )
    suite = project.suite(model_agent(server.model("agent", *answers)), str(copy))
    assert project.run(suite)["counts"]["pass"] == 1


def test_a_copy_brings_what_it_names_and_writes_nothing_itself(project):
    copies, texts = plan_library_copy([REFILL], project.folder, text_on_disk)
    assert copies == [project.folder / "scenarios/pharmacy-refill.json"]
    assert {path.parent.name for path in texts} == {"scenarios", "personas", "tools"}
    assert list(project.folder.iterdir()) == []
    copy_into(project, REFILL)
    assert validate_paths([project.folder]) == (len(texts), [])


def test_files_that_are_already_there_are_reused_whatever_their_line_endings(project):
    copies, texts = copy_into(project, REFILL)
    for path, text in texts.items():
        path.write_bytes(text.replace("\n", "\r\n").encode())
    assert copy_into(project, REFILL) == (copies, {})


def test_a_file_that_differs_is_kept_and_references_follow_the_copy(project):
    copy_into(project, REFILL)
    mine = project.file("personas/straightforward.json", "persona", name="Mine")
    [copy], texts = copy_into(project, REFILL)
    assert {path.name for path in texts} == {"straightforward-2.json", "pharmacy-refill-2.json"}
    assert json.loads(mine.read_bytes())["name"] == "Mine"
    assert json.loads(texts[copy])["caller"]["persona"] == "../personas/straightforward-2.json"
    assert copy_into(project, REFILL) == ([copy], {})


def test_only_library_files_are_copied(project):
    with pytest.raises(InputError, match="not in the library"):
        plan_library_copy([project.suite()], project.folder, text_on_disk)
