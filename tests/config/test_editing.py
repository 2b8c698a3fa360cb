import json

import pytest

from tests.support.project import scenario
from voicelab_gui.config.editing.edit_buffer import EditBuffer
from voicelab_gui.config.editing.project_change import ProjectChange
from voicelab_gui.config.editing.recovery import RecoveryJournal
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.loading.project_scanner import find_project_files
from voicelab_gui.config.user_settings import get_user_config_dir
from voicelab_gui.core.errors import InputError


def begin(project, edits):
    return ProjectChange(
        project.folder, {file.path: file for file in find_project_files(project.folder)}, edits
    )


def test_keystrokes_share_a_step_until_a_pause_or_another_field(project):
    path, now = project.write("a.txt", ""), [0]
    edits = EditBuffer(lambda: now[0])
    for text, field, pause in (("a", 1, 0), ("ab", 1, 0), ("abc", 1, 9), ("abcd", 2, 0)):
        now[0] += pause
        edits.apply_change("typing", {path: text}, field)
    assert [edits.undo_or_redo(-1).after[path] for _ in range(3)] == ["abc", "ab", ""]
    assert (edits.undo_or_redo(-1), edits.unsaved) == (None, {})


def test_a_save_keeps_the_encoding_and_touches_no_unchanged_file(project):
    changed, same = project.folder / "a.json", project.write("b.json", "{ }")
    changed.write_bytes('"é"'.encode("utf-16"))
    edits, before = EditBuffer(), same.stat().st_mtime_ns
    edits.apply_change("", {changed: '"è"', same: "{}"})
    edits.apply_change("", {same: "{ }"})
    edits.save()
    assert (changed.read_bytes(), same.stat().st_mtime_ns) == ('"è"'.encode("utf-16"), before)


def test_renaming_leaves_alone_what_only_looks_the_same(project):
    tool = project.file("tools/a.json", "tool", name="a")
    project.file("other/a.json", "tool", name="b")
    metric = {"name": "c", "type": "tool_called", "tool": "a"}
    referrer = project.file(
        "s.json",
        "scenario",
        **scenario(
            tools=["tools\\a.json"], metrics=[metric], agent_context={"tools": ["tools/a.json"]}
        ),
    )
    project.file(
        "t.json", "scenario", **scenario(tools=["other/a.json", {"name": "a"}], metrics=[metric])
    )
    change = begin(project, EditBuffer())
    target = change.rename(tool, "new")
    assert change.texts.keys() == {tool, target, referrer}
    data = json.loads(change.texts[referrer])
    assert (data["tools"], data["metrics"][0]["tool"]) == (["tools/new.json"], "new")
    assert data["agent_context"] == {"tools": ["tools/a.json"]}


def test_an_open_windows_edits_are_not_recovered_and_its_journal_holds_no_key(project):
    path, first, edits = (
        project.write("a.json", "{}"),
        RecoveryJournal(project.folder),
        EditBuffer(),
    )
    edits.apply_change("", {path: "line\\nsk-proj-0123456789abcdefghijklmn"})
    first.save(edits)
    assert RecoveryJournal(project.folder).recover(EditBuffer()) == []
    [journal] = get_user_config_dir().rglob("*.json")
    assert "0123456789" not in journal.read_text()
    first.close()


def test_an_invalidated_loader_agrees_with_a_fresh_one(project):
    metric = project.folder / "m.json"
    case = project.file("a.json", "scenario", **scenario(metrics=["m.json"]))
    suite, drafts = project.suite(None, "a.json"), {}
    loader = ConfigLoader(drafts)
    header = '{"version": 1, "kind": "metric", "name": "m", "type": '
    for text in (
        None,
        header + '"judge", "criterion": "x"}',
        header,
        header + '"contains", "text": "a"}',
        None,
    ):
        drafts[metric] = text
        loader.invalidate(metric, is_gone=text is None)
        loader.validate_shallow(case)
        fresh = ConfigLoader(drafts)
        assert (loader.load(suite), loader.problems) == (fresh.load(suite), fresh.problems)


def test_a_rename_updates_names_only_where_the_tool_is_offered_and_the_name_is_free(project):
    metric = {"name": "c", "type": "tool_called", "tool": "a"}
    tool, unused = (project.file(f"{name}.json", "tool", name="a") for name in ("t", "unused"))
    project.file("b.json", "tool", name="b")
    case = project.file("s.json", "scenario", **scenario(tools=["b.json"], metrics=[metric]))
    project.suite(project.python_agent(tools=["t.json"]), "s.json")
    for path, new, changed in ((unused, "c", []), (tool, "b", []), (tool, "c", [case])):
        change = begin(project, EditBuffer())
        change.update_name_references(path, "a", new)
        assert list(change.texts) == changed


def test_deleting_fails_if_a_referring_file_cannot_be_read(project):
    tool = project.file("t.json", "tool", name="a")
    project.write("s.json", '{"kind": "scenario" "tools": ["t.json"]}')
    with pytest.raises(InputError, match=r"s\.json"):
        begin(project, EditBuffer()).delete(tool)


def test_recovery_keeps_what_was_in_the_file_and_notices_a_newer_one(project):
    code = "sk-2024-winter-jacket-blue"
    same, newer, edits = project.write("a.json", code), project.write("b.json", "1"), EditBuffer()
    edits.apply_change("", {same: f"{code}!", newer: "2"})
    crashed = RecoveryJournal(project.folder)
    crashed.save(edits)
    crashed._lock.release()
    newer.write_text("3")
    RecoveryJournal(project.folder).recover(again := EditBuffer())
    assert again.unsaved == edits.unsaved
    assert [again.has_changed_on_disk(path) for path in (same, newer)] == [False, True]


def test_one_suites_error_in_a_shared_scenario_does_not_stop_another(project):
    project.file("s.json", "scenario", **scenario())
    bad = project.suite(None, "s.json", metrics=scenario()["metrics"]).rename(
        project.folder / "bad.json"
    )
    good, loader = project.suite(None, "s.json"), ConfigLoader()
    assert [loader.load(path) and len(loader.blocking_errors(path)) for path in (bad, good)] == [
        1,
        0,
    ]
