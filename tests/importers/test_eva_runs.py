"""Reads a small EVA run that the tests write themselves."""

import json

import pytest

from voicelab_gui.core.record import CallRecord
from voicelab_gui.importers.eva.recorded_call import EvaRecordedCall
from voicelab_gui.importers.eva.scores import read_eva_scores
from voicelab_gui.workflows.results.loader import open_run

START = 1_700_000_000
QUESTION = "Renew my library book."
ANSWER = "It is renewed."


def timestamp(seconds):
    return round(1000 * (START + seconds))


def audio_events(user, start, end):
    return [
        {
            "timestamp": timestamp(at),
            "event_type": kind,
            "user": user,
            "audio_timestamp": START + at,
        }
        for kind, at in (("audio_start", start), ("audio_end", end))
    ]


def audit_entry(seconds, message_type, value):
    return {"timestamp": timestamp(seconds), "message_type": message_type, "value": value}


@pytest.fixture
def call_folder(project):
    simulator_log = [
        {"timestamp": timestamp(0), "type": "user_speech", "data": {"text": QUESTION}},
        *audio_events("simulated_user", 1, 3),
        *audio_events("framework_agent", 4.5, 6),
    ]
    audit_log = [
        audit_entry(3.2, "user", "Renew my library hook."),
        audit_entry(3.5, "tool_call", {"tool": "renew", "parameters": {"book": 8}}),
        audit_entry(3.6, "tool_response", {"tool": "renew", "response": {"weeks": 3}}),
        audit_entry(4, "assistant", ANSWER),
    ]
    transcript = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
    context = {
        "audio_timestamps_user_turns": {"1": [[START + 1, START + 3]]},
        "audio_timestamps_assistant_turns": {"1": [[START + 4.5, START + 6]]},
        "intended_user_turns": {"1": QUESTION},
        "intended_assistant_turns": {"1": ANSWER},
    }
    metrics = {
        "task_completion": {"score": 1},
        "conciseness": {
            "score": 1,
            "normalized_score": 0,
            "details": {"per_turn_normalized": {"1": 0}},
        },
        "faithfulness": {"error": "The judge timed out."},
        "response_speed": {"score": 1.5},
    }
    files = {
        "user_simulator_events.jsonl": "\n".join(map(json.dumps, simulator_log)),
        "transcript.jsonl": "\n".join(map(json.dumps, transcript)),
        "audit_log.json": {"transcript": audit_log},
        "metrics.json": {"context": context, "metrics": metrics},
        "result.json": {"completed": True, "conversation_ended_reason": "goodbye"},
        "initial_scenario_db.json": {"weeks": 0},
        "final_scenario_db.json": {"weeks": 3},
        "agent_perf_stats.csv": "model,prompt_tokens,output_tokens,cost\nsmall,40,5,0.25\n",
    }
    for name, content in files.items():
        project.write(f"records/7/{name}", content)
    return project.folder / "records/7"


@pytest.mark.parametrize("use_metrics_turns", [True, False])
def test_the_metrics_file_and_the_logs_give_the_same_call(call_folder, use_metrics_turns):
    call = EvaRecordedCall(call_folder, use_metrics_turns=use_metrics_turns)
    record = CallRecord(call.events)
    assert call.files.problems == []
    assert [(turn.speaker, turn.start, turn.end, turn.text) for turn in record.turns] == [
        ("caller", 1, 3, QUESTION),
        ("agent", 4.5, 6, ANSWER),
    ]
    assert [(made.name, made.result) for made in record.tool_calls] == [("renew", {"weeks": 3})]
    assert [usage.cost_usd for usage in record.usage] == [0.25]
    assert (record.end_event.reason, record.end_event.by) == ("hung_up", "caller")


def test_evas_results_become_scores_by_its_pass_marks(call_folder):
    scores = read_eva_scores(EvaRecordedCall(call_folder, use_metrics_turns=True))
    assert {name: score.status for name, score in scores.items()} == {
        "task_completion": "pass",
        "conciseness": "fail",
        "faithfulness": "error",
        "response_speed": "not_applicable",
    }
    assert scores["conciseness"].evidence == (1,)


def test_a_call_with_damaged_files_falls_back_to_its_transcript_and_says_why(call_folder):
    (call_folder / "metrics.json").write_text('{"context": ')
    (call_folder / "user_simulator_events.jsonl").unlink()
    call = EvaRecordedCall(call_folder, use_metrics_turns=True)
    record = CallRecord(call.events)
    assert [turn.text for turn in record.turns] == [QUESTION, ANSWER]
    assert not record.start_event.timed
    assert call.files.problems == [
        "metrics.json is cut off or damaged.",
        "user_simulator_events.jsonl is missing.",
    ]


def test_a_run_opens_with_its_agents_models_and_without_its_keys(project, call_folder):
    config = {
        "model": {"stt": "deepgram", "stt_params": {"api_key": "a-made-up-key"}, "llm": "small"},
        "model_list": [{"model_name": "small", "litellm_params": {"model": "groq/small"}}],
    }
    project.write("config.json", config)
    run = open_run(project.folder)
    [agent] = run.info.suite["agents"]
    assert (agent["name"], agent["providers"]) == ("deepgram + small", ["deepgram", "groq"])
    assert "a-made-up-key" not in json.dumps(agent)
    assert [result.verdict.outcome for result in run.load_results()] == ["fail"]
