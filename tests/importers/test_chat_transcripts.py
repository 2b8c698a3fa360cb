import json

from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.workflows.import_files import import_files

LOOK_UP = {"id": "c1", "function": {"name": "find_bike", "arguments": '{"number": 12}'}}
MESSAGES = [
    {"role": "system", "content": "You hire out bikes."},
    {"role": "user", "content": [{"type": "text", "text": "Is bike 12 free?"}]},
    {"role": "assistant", "content": None, "tool_calls": [LOOK_UP]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"free": true}'},
    {"role": "assistant", "content": "<think>It is free.</think>Yes."},
    {"role": "user", "content": "###STOP###"},
]


def write_chats(project):
    entries = [
        {"task_id": 4, "reward": 1.0, "traj": MESSAGES},
        {"id": "second", "reward": 0.5, "messages": MESSAGES},
        {"messages": MESSAGES},
    ]
    return project.write("chats.jsonl", "\n".join(map(json.dumps, entries)))


def test_messages_become_turns_and_tool_calls(project, out):
    import_files(project.write("chat.json", MESSAGES), out)
    [result] = RunFolder.open(out).load_results()
    assert [(turn.speaker, turn.text) for turn in result.record.turns] == [
        ("caller", "Is bike 12 free?"),
        ("agent", "Yes."),
    ]
    assert [(call.name, call.arguments, call.result) for call in result.record.tool_calls] == [
        ("find_bike", {"number": 12}, {"free": True})
    ]


def test_a_call_passes_only_with_a_reward_of_one(project, out):
    import_files(write_chats(project), out)
    results = RunFolder.open(out).load_results()
    assert {result.call.scenario: result.verdict.outcome for result in results} == {
        "Task 4": "pass",
        "second": "fail",
        "chats 3": "error",
    }


def test_imported_chats_keep_their_run_id_so_importing_again_adds_no_run(project, out):
    source = write_chats(project)
    for _ in range(2):
        import_files(source, out, rename_on_conflict=True)
        # If this id changes, users who import the same file again get a duplicate run.
        assert [run.name for run in (out / "runs").iterdir()] == ["chat-results-ecc16939a511"]
