"""Opens a small run in EVA's layout, which each test writes for itself."""

import json
from datetime import UTC, datetime

import pytest

from voicelab_gui.core.errors import InputError
from voicelab_gui.workflows.results.loader import open_run

RUN = "output/2026-01-02_03-04-05.000006"
BOOKED = {"seat": "2A"}
UNCHANGED = {"seat": "9C"}


def write_record(project, name, final_state, eva_score):
    """Write a call with one exchange, in which EVA expected the state to become BOOKED."""
    turns = [("user", 100, 102), ("assistant", 103, 105)]
    audio_events = [
        {"event_type": kind, "user": who, "audio_timestamp": at, "timestamp": at * 1000}
        for who, start, end in turns
        for kind, at in (("audio_start", start), ("audio_end", end))
    ]
    transcript = [
        {"message_type": "user", "value": "Seat 2A, please.", "timestamp": 102_000},
        {"message_type": "assistant", "value": "Done.", "timestamp": 103_000},
    ]
    files = {
        "user_simulator_events.jsonl": "\n".join(map(json.dumps, audio_events)),
        "audit_log.json": {"transcript": transcript},
        "result.json": {"completed": True, "conversation_ended_reason": "goodbye"},
        "initial_scenario_db.json": UNCHANGED,
        "final_scenario_db.json": final_state,
        "metrics.json": {
            "context": {"expected_scenario_db": BOOKED},
            "metrics": {"task_completion": {"score": eva_score}},
        },
    }
    for file, content in files.items():
        project.write(f"{RUN}/records/{name}/{file}", content)


@pytest.fixture
def eva_folder(project):
    """A run with two trials of one scenario. EVA's scores contradict the final states."""
    config = {"domain": "airline", "model": {"llm": "small", "api_key": "not-a-real-key"}}
    project.write(f"{RUN}/config.json", config)
    write_record(project, "1.1/trial_0", BOOKED, eva_score=0)
    write_record(project, "1.1/trial_1", UNCHANGED, eva_score=1)
    write_record(project, "1.1/trial_1_attempt_1", UNCHANGED, eva_score=0)
    return project.folder / RUN


def task_statuses(run):
    return [result.verdict.scores["task_completion"].status for result in run.load_results()]


def test_trials_become_repeats_with_evas_scores_and_discarded_attempts_are_left_out(eva_folder):
    run = open_run(eva_folder.parents[1])

    assert [(call.scenario, call.agent, call.repeat) for call in run.info.calls] == [
        ("1.1", "small", 1),
        ("1.1", "small", 2),
    ]
    assert run.info.started == datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
    assert "not-a-real-key" not in run.info.model_dump_json()
    assert [result.verdict.outcome for result in run.load_results()] == ["fail", "pass"]
    turns = next(run.load_results()).record.turns
    assert [(turn.speaker, turn.start, turn.end) for turn in turns] == [
        ("caller", 0, 2),
        ("agent", 3, 5),
    ]


def test_recomputed_scores_come_from_the_final_state_and_nothing_is_written(eva_folder):
    before = sorted(eva_folder.rglob("*"))

    assert task_statuses(open_run(eva_folder, recompute_scores=True)) == ["pass", "fail"]
    assert sorted(eva_folder.rglob("*")) == before


def test_a_dataset_replaces_evas_copy_of_the_expected_state(project, eva_folder):
    record = {
        "id": "1.1",
        "current_date_time": "2026-01-02 03:04",
        "user_goal": {"high_level_user_goal": "Keep the seat."},
        "user_config": {},
        "ground_truth": {"expected_scenario_db": {"seat": "5F"}},
    }
    dataset = project.write("dataset.json", [record])

    assert task_statuses(open_run(eva_folder, dataset)) == ["fail", "fail"]


def test_a_call_with_no_expected_state_is_an_error(eva_folder):
    trial = eva_folder / "records/1.1/trial_0"
    (trial / "metrics.json").unlink()

    [result] = open_run(trial).load_results()

    assert result.verdict.outcome == "error" and "--dataset" in result.verdict.reason


def test_missing_records_and_missing_audio_are_reported(project, eva_folder):
    project.write(f"{RUN}/metrics_summary.json", {"total_records": 5})
    run = open_run(eva_folder)
    result = next(run.load_results())

    assert run.problems() == ["EVA's summary counts 5 records, but the folder has 2."]
    missing = run.call_folder(result.call.id).describe_missing_files(result.record)
    assert missing == ["The call has no audio."]


def test_a_folder_with_several_runs_is_refused(project, eva_folder):
    (project.folder / "output/other/records").mkdir(parents=True)

    with pytest.raises(InputError, match="2 runs of EVA"):
        open_run(project.folder / "output")
