"""What holds for every importer."""

import copy
import json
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


def test_every_shared_file_imports_or_is_named_for_what_it_is(data):
    for path in (path for path in data.rglob("*") if path.is_file()):
        errors = [each.message for each in find_import_problems(path) if each.severity == "error"]
        assert bool(errors) != is_importable(path), path
        assert not any("not a shape" in text or "not valid" in text for text in errors), path


@pytest.mark.parametrize(
    ("folder", "command"),
    [("eva/output", "voicelab show"), ("nlu", "voicelab run"), ("diarization", "voicelab analyze")],
)
def test_a_folder_that_needs_no_importing_says_what_opens_it(data, out, folder, command):
    with pytest.raises(FileError, match=command):
        import_files(data / folder, out)
    assert not out.exists()


def test_the_whole_shared_folder_imports_validly_with_the_rest_summed_up(data, out):
    imported = import_files(data, out)
    assert not has_errors(validate_paths([out])[1])
    assert len([each for each in imported.problems if "passed over" in each.message]) < 20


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


def test_a_file_without_its_telling_key_is_told_so(project):
    source = project.write("a.json", {"instructions": "Hi", "test_mode": "text", "turns": 1})
    assert [each.message for each in find_import_problems(source) if each.severity == "error"] == [
        '"voice_model" is missing.'
    ]


def test_a_broken_file_stops_a_folder_only_if_it_looks_importable(project, out):
    project.write("a.json", CASE)
    project.write("editor.json", '{"tabs": ')
    assert len(import_files(project.folder, out).suites) == 1
    project.write("b.json", TEXT[:-5])
    with pytest.raises(FileError, match=r"b\.json:\d+: error: This is not valid JSON"):
        import_files(project.folder, out)


def test_beside_a_project_a_clash_is_renamed_and_references_follow(project, out):
    first = import_files(project.write("a.json", CASE), out)
    changed = project.write("a.json", CASE | {"voice_model": {"voice": "sage"}})
    second = import_files(changed, out, rename_on_conflict=True)
    voices = [load_suite(each.suites[0])[0].agents[0].voice for each in (first, second)]
    assert voices == ["ash", "sage"]
    assert set(first.files) & set(second.files) == {out / "scenarios/a.json"}
    assert import_files(changed, out, rename_on_conflict=True).files == second.files


def test_a_failed_write_leaves_no_part_of_the_import(data, out):
    out.mkdir()
    (out / "suites").write_text("in the way")
    with pytest.raises(WriteError):
        import_files(data / "fine-voicing", out)
    assert [path.name for path in out.rglob("*") if path.is_file()] == ["suites"]


def test_a_file_run_directly_makes_the_calls_that_its_suites_would(data, imported):
    def calls(suite):
        return [(plan.id, {each.name for each in plan.metrics}) for plan in expand(suite, 1)]

    merged, _ = import_suite_in_memory(data / MATRIX)
    assert calls(merged) == [call for each in imported(data / MATRIX)[0] for call in calls(each)]
    assert merged.models.judge.model == "gpt-4o-mini"


def test_a_file_with_nothing_to_run_points_to_import(data):
    with pytest.raises(FileError, match=r"holds metrics, but no test.*voicelab import"):
        import_suite_in_memory(data / "voice-lab/matrix/eval_metrics.json")


def places(value, place=()):
    if isinstance(value, dict | list) and len(place) < 7:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in ("expected_scenario_db", "response"):
                yield (*place, key)
                yield from places(item, (*place, key))


ODD = [None, "", " ", 0, -1, 1e300, True, "\ud800", "../x", "a\0b", "{{x}}", [], {}, [{}], [[]]]
ODD += [[None], {"": ""}, {"name": " "}, "local/none", "<LOC:>", 10**30]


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
    changes = st.tuples(st.sampled_from(list(places(original))), st.sampled_from([..., *ODD]))

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.lists(changes, min_size=1, max_size=3))
    def check(edits):
        damaged = copy.deepcopy(original)
        for (*outer, key), value in edits:
            with suppress(LookupError, TypeError):
                holder = damaged
                for step in outer:
                    holder = holder[step]
                if value is ...:
                    del holder[key]
                else:
                    holder[key] = copy.deepcopy(value)
        with tempfile.TemporaryDirectory() as folder, suppress(InputError):
            source = Path(folder, "theirs", "file.json")
            source.parent.mkdir()
            source.write_text(json.dumps(damaged), encoding="utf-8")
            imported = import_files(source, Path(folder, "out"))
            assert not has_errors(validate_paths(imported.files)[1])

    check()
