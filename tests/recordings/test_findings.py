import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicelab_gui.core.errors import InputError
from voicelab_gui.recordings.analysis import RecordingAnalysis, SpeakerSegment, TimedWord
from voicelab_gui.recordings.call_storage import recompute_findings
from voicelab_gui.recordings.findings import find_gaps, find_overlaps
from voicelab_gui.recordings.options import FindingThresholds
from voicelab_gui.recordings.reports import build_replay_json
from voicelab_gui.recordings.segment_files import load_segments


def analysed(segments, **limits):
    facts = {"source": "", "duration": 99, "method": "channels", "sees_overlaps": True}
    return recompute_findings(
        RecordingAnalysis(
            agent="a", thresholds=FindingThresholds(**limits), segments=segments, **facts
        )
    )


def said(speaker, start, end, text=""):
    step = (end - start) / max(1, len(text.split()))
    words = [
        TimedWord(text=f" {word}", start=start + n * step, end=start + (n + 1) * step)
        for n, word in enumerate(text.split())
    ]
    return SpeakerSegment(speaker=speaker, start=start, end=end, words=words)


def test_the_reference_rttms_give_replays_events_less_its_two_false_ones(shared):
    folder = shared / "data/diarization"
    for name, wanted in json.loads((folder / "expected.json").read_bytes()).items():
        [path] = folder.rglob(f"{name}.rttm")
        ours = build_replay_json(analysed(load_segments(name, path, is_only_recording=True)))
        slow = [] if name in ("trn00", "trn04") else wanted["slow_responses"]
        for part, theirs in (
            ("overlap", wanted["overlaps"]),
            ("latency", slow + wanted["intra_speaker_pauses"]),
        ):
            events = ours[part]["events"]
            assert len(events) == len(theirs), name
            assert [
                {key: a[key] for key in b} for a, b in zip(events, theirs, strict=True)
            ] == theirs


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 30), st.integers(1, 8))))
def test_gaps_and_overlaps_are_the_seconds_with_nobody_and_with_several(spans):
    segments = [said(who, start, start + length) for who, start, length in spans]
    talking = [{each.speaker for each in segments if each.start <= n < each.end} for n in range(40)]
    spoken = [n for n, who in enumerate(talking) if who] or [0]

    def seconds(found):
        return [n for each in found for n in range(int(each.start), int(each.end))]

    assert seconds(find_gaps(segments)) == [
        n for n in range(spoken[0], spoken[-1]) if not talking[n]
    ]
    assert seconds(find_overlaps(segments)) == [n for n in range(40) if len(talking[n]) > 1]


@pytest.mark.parametrize(
    ("text", "limits", "wanted"),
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
def test_repeats(text, limits, wanted):
    found = analysed([said("a", 0, 5, text)], **limits).findings
    assert [(each.text, each.count, each.label) for each in found] == wanted


def test_a_repeat_goes_on_through_an_interjection_but_not_through_an_answer():
    first, again = said("a", 0, 2, "are you there"), said("a", 3, 5, "are you there")
    assert len(analysed([first, said("b", 1, 1.1, "mm"), again]).get_findings("repetition")) == 1
    assert not analysed([first, said("b", 2.1, 2.9, "pardon"), again]).get_findings("repetition")


@pytest.mark.parametrize(
    ("segments", "label"),
    [
        ([said("b", 0, 1, "My order?"), said("a", 4, 5, "Yes.")], "unnatural"),
        ([said("a", 0, 1, "Your number?"), said("b", 4, 5, "Six.")], "natural"),
        ([said("a", 0, 1, "One moment please."), said("a", 9, 10, "Done.")], "natural"),
        ([said("b", 0, 1, "Is it ten cents a minute?"), said("a", 9, 10, "Yes.")], "unnatural"),
        ([said("b", 0, 5, "So then"), said("a", 1, 3, "M" * 35 + ", no")], "unnatural"),
        ([said("a", 0, 1, "It costs"), said("a", 4, 5, "ten.")], "unnatural"),
        ([said("a", 0, 1, "It is free."), said("a", 4, 5, "Bye.")], "natural"),
        ([said("b", 0, 5, "So then"), said("a", 1, 3, "Mm-hmm, okay.")], "natural"),
        ([said("b", 0, 5, "So then"), said("a", 1, 3, "We are open")], "unnatural"),
    ],
)
def test_the_rules(segments, label):
    assert [(each.label, each.labelled_by) for each in analysed(segments).findings] == [
        (label, "rules")
    ]


def test_an_rttm_as_people_save_it_and_one_that_is_wrong(tmp_path):
    path = tmp_path / "x.rttm"
    lines = [";; note", "", "speaker\tx\t1\t1,5\t2\t<NA>\t<NA>\tZoë", "SPEAKER y 1 0 1 - - B - -"]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert load_segments("X", path, is_only_recording=True) == [said("Zoë", 1.5, 3.5)]
    with pytest.raises(InputError, match='no lines for "z", only for "x", "y"'):
        load_segments("z", path, is_only_recording=True)
    path.write_text("\nSPEAKER x 1 soon 2 <NA> <NA> A", "utf-8")
    with pytest.raises(InputError, match=r"x.rttm:2: error: This line lacks"):
        load_segments("x", path, is_only_recording=True)
