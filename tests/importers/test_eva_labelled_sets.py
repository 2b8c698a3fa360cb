import json

import pytest

from voicelab_gui.core.errors import InputError
from voicelab_gui.importers.eva.labelled_sets import read_labelled_set

RATED_CALL = {
    "expected_rating": 2,
    "trace": [
        {"event_type": "user_utterance", "utterance": "Is the pool open?"},
        {"event_type": "tool_call", "tool_name": "get_hours", "params": {}},
        {"event_type": "tool_response", "response": '{"open": false}'},
        {"event_type": "agent_utterance", "utterance": "It is."},
    ],
}


def read(project, name, *records):
    return read_labelled_set(project.write(name, "\n".join(map(json.dumps, records))))


@pytest.mark.parametrize(
    ("name", "metric"),
    [("faithfulness.jsonl", "faithfulness"), ("progression.jsonl", "conversation-progression")],
)
def test_a_rated_call_takes_its_metric_from_the_file_name(project, name, metric):
    [[example]] = read(project, name, RATED_CALL, RATED_CALL | {"invalid": True})
    assert (example.metric, example.label, example.reply_turn) == (metric, 2, None)
    assert [turn.text for turn in example.record.turns] == ["Is the pool open?", "It is."]
    assert [call.result for call in example.record.tool_calls] == [{"open": False}]


def test_each_rated_reply_is_an_example(project):
    turns = [
        {"role": "user", "content": "Towels?"},
        {"role": "assistant", "content": "At the desk.", "expected_rating": 3},
    ]
    [[example]] = read(project, "a.jsonl", {"conv_turns": turns})
    assert (example.metric, example.label, example.reply_turn) == ("conciseness", 3, 1)


def test_each_key_entity_in_a_transcript_is_an_example(project):
    entities = [{"value": "lane 4", "correct": True}, {"value": "Friday", "correct": False}]
    record = {
        "user_tts": {"1": "Lane 4 on Friday."},
        "transcription": {"1": "Lane four on my day."},
        "labels": [{"turn_id": "1", "entities": entities}],
    }
    [examples] = read(project, "a.jsonl", record)
    assert [(example.key_entity, example.label) for example in examples] == [
        ("lane 4", 1),
        ("Friday", 0),
    ]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (RATED_CALL, "not clear which metric"),
        ({"intended_turns": {}}, "not the audio itself"),
        ({"trace": []}, "a.jsonl:1: This is not a labelled EVA record"),
        ({"invalid": True}, "no labelled records"),
    ],
)
def test_a_set_that_cannot_be_used_says_why(project, record, message):
    with pytest.raises(InputError, match=message):
        read(project, "a.jsonl", record)
