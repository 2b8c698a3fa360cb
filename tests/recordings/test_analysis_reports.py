from tests.recordings.segments import analyse, segment
from voicelab_gui.recordings.reports import (
    SUMMARY_COLUMNS,
    build_analysis_json,
    build_replay_json,
    format_summary_cells,
)

CALL = [
    segment("b", 0, 2, "Two tickets please."),
    segment("a", 5, 7, "For which"),
    segment("a", 10, 13, "day day day is that?"),
    segment("b", 12, 14, "Friday night."),
    segment("a", 14.5, 15, "Done."),
]


def test_the_summary_counts_findings_and_gives_the_agents_latency():
    assert dict(zip(SUMMARY_COLUMNS, format_summary_cells(analyse(CALL)), strict=True)) == {
        "Unnatural": "4",
        "Slow replies": "1",
        "Pauses": "1",
        "Overlaps": "1",
        "Repetitions": "1",
        "Mean latency": "1.8 s",
        "Worst latency": "3 s",
    }


def test_the_json_lists_every_reply_and_marks_the_slow_reply():
    responses = build_analysis_json(analyse(CALL))["responses"]
    assert [(reply["latency_ms"], reply["slow"], reply.get("label")) for reply in responses] == [
        (3000, True, "unnatural"),
        (500, False, None),
    ]


def test_replays_json_has_replays_keys_for_each_kind_of_finding():
    report = build_replay_json(analyse(CALL))
    assert report["latency"]["summary"] == {
        "total_events": 2,
        "slow_responses": 1,
        "intra_speaker_pauses": 1,
        "average_latency": {"b": 3, "a": 3},
        "max_latency": {"b": 3, "a": 3},
        "natural_count": {"b": 0, "a": 0},
        "unnatural_count": {"b": 1, "a": 1},
    }
    slow_reply, pause = report["latency"]["events"]
    reason = slow_reply["extracted"]["analysis"]
    assert slow_reply == {
        "type": "slow_response",
        "prev_speaker": "b",
        "next_speaker": "a",
        "gap_start": 2,
        "gap_end": 5,
        "latency": 3,
        "audio_window": {"start": 0, "end": 10},
        "voxtral_analysis": f"Rule-based: {reason}",
        "extracted": {"analysis": reason, "result": "unnatural"},
        "labelled_by": "rules",
    }
    assert (pause["type"], pause["speaker"], pause["duration"]) == ("intra_speaker_pause", "a", 3)
    [overlap] = report["overlap"]["events"]
    assert overlap["interruption"] == {"interrupter": "b", "interrupted": ["a"]}
    [repeat] = report["repetition"]["events"]
    assert (repeat["phrase"], repeat["n_gram_size"], repeat["count"]) == ("day", 1, 3)
