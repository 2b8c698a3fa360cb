import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.recordings.segments import analyse, segment
from voicelab_gui.core.errors import InputError
from voicelab_gui.recordings.findings import find_gaps, find_overlaps
from voicelab_gui.recordings.options import AnalysisOptions, FindingThresholds
from voicelab_gui.recordings.reports import build_replay_json
from voicelab_gui.recordings.segment_files import load_segments


def test_the_reference_rttms_give_replays_events_except_its_two_false_slow_replies(shared):
    folder = shared / "data/diarization"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        [path] = folder.rglob(f"{name}.rttm")
        report = build_replay_json(analyse(load_segments(name, path, is_only_recording=True)))
        slow = [] if name in ("trn00", "trn04") else expected["slow_responses"]
        for part, expected_events in (
            ("overlap", expected["overlaps"]),
            ("latency", slow + expected["intra_speaker_pauses"]),
        ):
            events = report[part]["events"]
            assert len(events) == len(expected_events), name
            assert [
                {key: a[key] for key in b} for a, b in zip(events, expected_events, strict=True)
            ] == expected_events


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 30), st.integers(1, 8))))
def test_gaps_and_overlaps_are_the_seconds_with_no_speaker_and_with_several(spans):
    segments = [segment(speaker, start, start + length) for speaker, start, length in spans]
    talking = [{part.speaker for part in segments if part.start <= n < part.end} for n in range(40)]
    spoken = [n for n, speakers in enumerate(talking) if speakers] or [0]

    def seconds(findings):
        return [n for finding in findings for n in range(int(finding.start), int(finding.end))]

    assert seconds(find_gaps(segments)) == [
        n for n in range(spoken[0], spoken[-1]) if not talking[n]
    ]
    assert seconds(find_overlaps(segments)) == [n for n in range(40) if len(talking[n]) > 1]


@pytest.mark.parametrize(
    ("text", "thresholds", "expected"),
    [
        ("No, no no NO.", {}, [("No", 4, "unnatural")]),
        ("no no no no", {"min_n": 2}, [("no no", 2, "natural")]),
        ("I I think so", {}, [("I", 2, "natural")]),
        ("it is 4 4 4 7", {}, [("4", 3, "natural")]),
        ("How can I help? How can I help you?", {}, [("How can I help", 2, "unnatural")]),
        ("How can I help? How can I help you?", {"max_n": 3}, []),
        ("Não, não é — é isso", {}, [("Não", 2, "natural"), ("é", 2, "natural")]),
        ("that is that", {}, []),
    ],
)
def test_repeats_are_found_and_labelled(text, thresholds, expected):
    found = analyse([segment("a", 0, 5, text)], **thresholds).findings
    assert [(repeat.text, repeat.count, repeat.label) for repeat in found] == expected


def test_a_repeat_goes_on_through_an_interjection_but_not_through_an_answer():
    first, again = segment("a", 0, 2, "are you there"), segment("a", 3, 5, "are you there")
    assert len(analyse([first, segment("b", 1, 1.1, "mm"), again]).get_findings("repetition")) == 1
    assert not analyse([first, segment("b", 2.1, 2.9, "pardon"), again]).get_findings("repetition")


@pytest.mark.parametrize(
    ("segments", "label"),
    [
        ([segment("b", 0, 1, "My order?"), segment("a", 4, 5, "Yes.")], "unnatural"),
        ([segment("a", 0, 1, "Your number?"), segment("b", 4, 5, "Six.")], "natural"),
        ([segment("a", 0, 1, "One moment please."), segment("a", 9, 10, "Done.")], "natural"),
        (
            [segment("b", 0, 1, "Is it ten cents a minute?"), segment("a", 9, 10, "Yes.")],
            "unnatural",
        ),
        ([segment("b", 0, 5, "So then"), segment("a", 1, 3, "M" * 35 + ", no")], "unnatural"),
        ([segment("a", 0, 1, "It costs"), segment("a", 4, 5, "ten.")], "unnatural"),
        ([segment("a", 0, 1, "It is free."), segment("a", 4, 5, "Bye.")], "natural"),
        ([segment("b", 0, 5, "So then"), segment("a", 1, 3, "Mm-hmm, okay.")], "natural"),
        ([segment("b", 0, 5, "So then"), segment("a", 1, 3, "We are open")], "unnatural"),
    ],
)
def test_rules_label_a_finding_by_its_length_and_words(segments, label):
    assert [(finding.label, finding.labelled_by) for finding in analyse(segments).findings] == [
        (label, "rules")
    ]


def test_a_loosely_written_rttm_is_read_and_an_invalid_line_is_reported(tmp_path):
    path = tmp_path / "x.rttm"
    lines = [";; note", "", "speaker\tx\t1\t1,5\t2\t<NA>\t<NA>\tZoë", "SPEAKER y 1 0 1 - - B - -"]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert load_segments("X", path, is_only_recording=True) == [segment("Zoë", 1.5, 3.5)]
    with pytest.raises(InputError, match='no lines for "z", only for "x", "y"'):
        load_segments("z", path, is_only_recording=True)
    path.write_text("\nSPEAKER x 1 soon 2 <NA> <NA> A", "utf-8")
    with pytest.raises(InputError, match=r"x.rttm:2: error: This line needs"):
        load_segments("x", path, is_only_recording=True)


def test_segments_are_read_from_a_folder_of_rttms_and_from_pyannote_json(project):
    expected = [segment("A", 0.5, 2)]
    project.write("rttms/call.rttm", "SPEAKER call 1 0.5 1.5 <NA> <NA> A <NA> <NA>")
    assert load_segments("call", project.folder / "rttms", is_only_recording=False) == expected
    with pytest.raises(InputError, match=r"has no other\.rttm"):
        load_segments("other", project.folder / "rttms", is_only_recording=False)
    job = {"output": {"diarization": [{"speaker": "A", "start": 0.5, "end": 2}]}}
    assert load_segments("call", project.write("job.json", job), is_only_recording=True) == expected
    with pytest.raises(InputError, match='no "diarization" list'):
        load_segments("call", project.write("job.json", {"output": {}}), is_only_recording=True)


@pytest.mark.parametrize("model", [FindingThresholds, AnalysisOptions])
def test_every_setting_has_a_label_and_help_and_no_title_is_a_class_name(model):
    assert model.model_json_schema()["title"] != model.__name__
    assert all(field.title and field.description for field in model.model_fields.values())
