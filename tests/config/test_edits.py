import json

import pytest

from tests.support.project import scenario
from voicelab_gui.config.editing.edits import Edits
from voicelab_gui.config.editing.operations import Change
from voicelab_gui.config.editing.recovery import Journal
from voicelab_gui.config.loading import Loader
from voicelab_gui.config.project import project_files
from voicelab_gui.config.settings import home
from voicelab_gui.core.errors import InputError


def begin(project, edits):
    return Change(
        project.folder, {file.path: file for file in project_files(project.folder)}, edits
    )


def test_keystrokes_share_a_step_until_a_pause_or_another_field(project):
    path, now = project.write("a.txt", ""), [0]
    edits = Edits(lambda: now[0])
    for text, field, pause in (("a", 1, 0), ("ab", 1, 0), ("abc", 1, 9), ("abcd", 2, 0)):
        now[0] += pause
        edits.change("typing", {path: text}, field)
    assert [edits.step(-1).after[path] for _ in range(3)] == ["abc", "ab", ""]
    assert (edits.step(-1), edits.unsaved) == (None, {})


def test_a_save_keeps_the_encoding_and_touches_no_unchanged_file(project):
    changed, same = project.folder / "a.json", project.write("b.json", "{ }")
    changed.write_bytes('"é"'.encode("utf-16"))
    edits, before = Edits(), same.stat().st_mtime_ns
    edits.change("", {changed: '"è"', same: "{}"})
    edits.change("", {same: "{ }"})
    edits.save()
    assert (changed.read_bytes(), same.stat().st_mtime_ns) == ('"è"'.encode("utf-16"), before)


def test_renaming_leaves_alone_what_only_looks_the_same(project):
    tool = project.file("tools/a.json", "tool", name="a")
    project.file("other/a.json", "tool", name="b")
    check = {"name": "c", "type": "tool_called", "tool": "a"}
    ours = project.file(
        "s.json",
        "scenario",
        **scenario(
            tools=["tools\\a.json"], metrics=[check], agent_context={"tools": ["tools/a.json"]}
        ),
    )
    project.file(
        "t.json", "scenario", **scenario(tools=["other/a.json", {"name": "a"}], metrics=[check])
    )
    change = begin(project, Edits())
    target = change.rename(tool, "new")
    assert change.texts.keys() == {tool, target, ours}
    data = json.loads(change.texts[ours])
    assert (data["tools"], data["metrics"][0]["tool"]) == (["tools/new.json"], "new")
    assert data["agent_context"] == {"tools": ["tools/a.json"]}


def test_a_living_windows_edits_are_not_taken_and_no_key_is_kept(project):
    path, first, mine = project.write("a.json", "{}"), Journal(project.folder), Edits()
    mine.change("", {path: "line\\nsk-proj-0123456789abcdefghijklmn"})
    first.keep(mine)
    assert Journal(project.folder).recover(Edits()) == []
    [kept] = home().rglob("*.json")
    assert "0123456789" not in kept.read_text()
    first.close()


def test_a_loader_that_forgets_agrees_with_a_fresh_one(project):
    metric = project.folder / "m.json"
    case = project.file("a.json", "scenario", **scenario(metrics=["m.json"]))
    suite, drafts = project.suite(None, "a.json"), {}
    loader = Loader(drafts)
    header = '{"version": 1, "kind": "metric", "name": "m", "type": '
    for text in (
        None,
        header + '"judge", "criterion": "x"}',
        header,
        header + '"contains", "text": "a"}',
        None,
    ):
        drafts[metric] = text
        loader.forget(metric, is_gone=text is None)
        loader.glance(case)
        fresh = Loader(drafts)
        assert (loader.load(suite), loader.problems) == (fresh.load(suite), fresh.problems)


def test_a_name_is_followed_only_where_this_tool_is_offered_and_never_onto_anothers(project):
    check = {"name": "c", "type": "tool_called", "tool": "a"}
    tool, unused = (project.file(f"{name}.json", "tool", name="a") for name in ("t", "unused"))
    project.file("b.json", "tool", name="b")
    case = project.file("s.json", "scenario", **scenario(tools=["b.json"], metrics=[check]))
    project.suite(project.python_agent(tools=["t.json"]), "s.json")
    for path, new, changed in ((unused, "c", []), (tool, "b", []), (tool, "c", [case])):
        change = begin(project, Edits())
        change.follow_name(path, "a", new)
        assert list(change.texts) == changed


def test_a_user_that_cannot_be_read_is_not_passed_over(project):
    tool = project.file("t.json", "tool", name="a")
    project.write("s.json", '{"kind": "scenario" "tools": ["t.json"]}')
    with pytest.raises(InputError, match=r"s\.json"):
        begin(project, Edits()).delete(tool)


def test_recovery_keeps_what_was_in_the_file_and_notices_a_newer_one(project):
    code = "sk-2024-winter-jacket-blue"
    same, newer, mine = project.write("a.json", code), project.write("b.json", "1"), Edits()
    mine.change("", {same: f"{code}!", newer: "2"})
    crashed = Journal(project.folder)
    crashed.keep(mine)
    crashed._lock.release()
    newer.write_text("3")
    Journal(project.folder).recover(again := Edits())
    assert again.unsaved == mine.unsaved
    assert [again.changed_on_disk(path) for path in (same, newer)] == [False, True]


def test_one_suites_error_in_a_shared_scenario_does_not_stop_another(project):
    project.file("s.json", "scenario", **scenario())
    bad = project.suite(None, "s.json", metrics=scenario()["metrics"]).rename(
        project.folder / "bad.json"
    )
    good, loader = project.suite(None, "s.json"), Loader()
    assert [loader.load(path) and len(loader.errors_in(path)) for path in (bad, good)] == [1, 0]
