"""Behaviour that every importer shares."""

import copy
import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.core.errors import FileError, InputError, WriteError
from voicelab_gui.core.problems import has_errors
from voicelab_gui.importers.common.files import read_data_file
from voicelab_gui.importers.common.in_memory import (
    find_import_problems,
    import_suite_in_memory,
    is_importable,
)
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.workflows.import_files import import_files

MATRIX = "voice-lab/matrix/test_scenarios.json"
CASE = {"voice_model": {"voice": "ash"}, "instructions": "Olá", "test_mode": "text", "turns": 1}
TEXT = json.dumps(CASE, indent=1, ensure_ascii=False)


def list_errors(path):
    problems = find_import_problems(path)
    return [problem.message for problem in problems if problem.severity == "error"]


def test_every_shared_file_imports_or_is_identified(data):
    for path in (path for path in data.rglob("*") if path.is_file()):
        errors = list_errors(path)
        assert bool(errors) != is_importable(path), path
        assert not any(
            re.search("not in a (supported )?format|not valid", text) for text in errors
        ), path


@pytest.mark.parametrize(
    ("folder", "command"),
    [("eva/output", "voicelab show"), ("nlu", "voicelab run"), ("diarization", "voicelab analyze")],
)
def test_a_folder_that_needs_no_importing_says_what_opens_it(data, out, folder, command):
    with pytest.raises(FileError, match=command):
        import_files(data / folder, out)
    assert not out.exists()


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("set.json", {"utterances": ["Hi"]}, "voicelab run"),
        ("log.txt", "=== Robustness Report: a ===", "voicelab intents evidence"),
        ("call.wav", "RIFF", "voicelab analyze"),
        ("call.rttm", "SPEAKER call 1 0.0 1.0 <NA> <NA> A <NA> <NA>", "--rttm"),
        ("rated.jsonl", '{"expected_rating": 2}', "voicelab measure-judge"),
        ("result.json", {"record_id": "1"}, "voicelab show"),
        ("prompt.txt", "Note: be polite", "paste it into an agent"),
        ("other.json", {"colour": 3}, "Voice Lab imports files from"),
    ],
)
def test_a_file_that_cannot_be_imported_gets_advice(project, out, name, content, advice):
    with pytest.raises(FileError, match=advice):
        import_files(project.write(name, content), out)
    assert not out.exists()


def test_skipped_files_in_a_folder_get_one_warning_for_each_kind(project, out):
    project.write("case.json", CASE)
    for name in "abc":
        project.write(f"{name}.wav", "RIFF")
        project.write(f"{name}.json", {"colour": name})
    problems = import_files(project.folder, out).problems
    skipped = {problem.file.name: problem for problem in problems if "skipped" in problem.message}
    assert sorted(skipped) == ["a.json", "a.wav"]
    assert all("2 similar files" in problem.message for problem in skipped.values())
    assert "voicelab analyze" in skipped["a.wav"].fix
    assert skipped["a.json"].fix == ""


def test_the_whole_shared_folder_imports_validly_with_few_warnings_about_skipped_files(data, out):
    imported = import_files(data, out)
    assert not has_errors(validate_paths([out])[1])
    assert 0 < sum("file was skipped" in problem.message for problem in imported.problems) < 20


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", TEXT.encode("utf-16")),
        ("a.txt", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a", f"// Mine\n{TEXT[:-2]},\n}}".encode()),
        ("a.jsonl", TEXT.encode()),
        ("a.json", TEXT.replace("test_mode", "testMode").replace(": 1", ': "1"').encode()),
        (
            "a.txt",
            "voice_model:\n  voice: Ash\ninstructions: Olá\ntest_mode: Text\nturns: 1".encode(),
        ),
    ],
)
def test_the_way_a_file_is_saved_makes_no_difference(project, name, content):
    clean = import_suite_in_memory(project.write("clean/a.json", CASE))[0]
    (project.folder / name).write_bytes(content)
    assert import_suite_in_memory(project.folder / name)[0] == clean


def test_a_file_that_lacks_its_main_key_is_still_recognised(project):
    source = project.write("a.json", {"instructions": "Hi", "test_mode": "text", "turns": 1})
    assert list_errors(source) == ['"voice_model" is missing.']


def test_a_broken_file_stops_a_folder_only_if_it_looks_importable(project, out):
    project.write("a.json", CASE)
    project.write("editor.json", '{"tabs": ')
    assert len(import_files(project.folder, out).suites) == 1
    project.write("b.json", TEXT[:-5])
    with pytest.raises(FileError, match=r"b\.json:\d+: error: This is not valid JSON"):
        import_files(project.folder, out)


def test_a_conflicting_file_can_be_renamed_and_references_follow(project, out):
    first = import_files(project.write("a.json", CASE), out)
    changed = project.write("a.json", CASE | {"voice_model": {"voice": "sage"}})
    second = import_files(changed, out, rename_on_conflict=True)
    voices = [load_suite(result.suites[0])[0].agents[0].voice for result in (first, second)]
    assert voices == ["ash", "sage"]
    assert set(first.files) & set(second.files) == {out / "scenarios/a.json"}
    assert import_files(changed, out, rename_on_conflict=True).files == second.files


def test_a_failed_write_leaves_no_part_of_the_import(project, out):
    project.write("a.json", CASE)
    project.write("a-result.json", {"conversation": [{"role": "assistant", "content": "Hello"}]})
    out.mkdir()
    (out / "suites").write_text("in the way")
    with pytest.raises(WriteError):
        import_files(project.folder, out)
    assert [path.name for path in out.rglob("*") if path.is_file()] == ["suites"]


def test_a_file_run_directly_makes_the_calls_that_its_suites_would(data, imported):
    def calls(suite):
        return [(plan.id, {metric.name for metric in plan.metrics}) for plan in expand(suite, 1)]

    merged, _ = import_suite_in_memory(data / MATRIX)
    assert calls(merged) == [call for suite in imported(data / MATRIX)[0] for call in calls(suite)]
    assert merged.models.judge.model == "gpt-4o-mini"


def test_a_file_with_nothing_to_run_points_to_import(project):
    source = project.write("eval_metrics.json", {"polite": {"eval_prompt": "Is it polite?"}})
    with pytest.raises(FileError, match=r"contains metrics, but no test.*voicelab import"):
        import_suite_in_memory(source)


def iter_places(value, place=()):
    if isinstance(value, dict | list) and len(place) < 7:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in ("expected_scenario_db", "response"):
                yield (*place, key)
                yield from iter_places(item, (*place, key))


ODD_VALUES = [
    None,
    "",
    " ",
    0,
    -1,
    1e300,
    True,
    "\ud800",
    "../x",
    "a\0b",
    "{{x}}",
    [],
    {},
    [{}],
    [[]],
]
ODD_VALUES += [[None], {"": ""}, {"name": " "}, "local/none", "<LOC:>", 10**30]


@pytest.mark.parametrize(
    "name",
    [
        MATRIX,
        "voice-lab/flat/test_details.json",
        "voice-lab/matrix/eval_metrics.json",
        "voice-lab/web-chat/web_test_scenarios.json",
        "fine-voicing/config.example.json",
        "fine-voicing/test-suites/test.example.json",
        "fine-voicing/test-results/test-result.example.json",
        "eva/data/itsm_dataset.json",
        "eva/configs/agents/airline_agent.yaml",
        "bfcl/tools.jsonl",
    ],
)
def test_a_damaged_file_imports_validly_or_gets_a_message(data, name):
    original = read_data_file(data / name).data
    original = original[:1] if isinstance(original, list) else original
    changes = st.tuples(
        st.sampled_from(list(iter_places(original))), st.sampled_from([..., *ODD_VALUES])
    )

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.lists(changes, min_size=1, max_size=3))
    def check(edits):
        damaged = copy.deepcopy(original)
        for (*outer, key), value in edits:
            with suppress(LookupError, TypeError):
                container = damaged
                for step in outer:
                    container = container[step]
                if value is ...:
                    del container[key]
                else:
                    container[key] = copy.deepcopy(value)
        with tempfile.TemporaryDirectory() as folder, suppress(InputError):
            source = Path(folder, "source", "file.json")
            source.parent.mkdir()
            source.write_text(json.dumps(damaged), encoding="utf-8")
            imported = import_files(source, Path(folder, "out"))
            assert not has_errors(validate_paths(imported.files)[1])

    check()
