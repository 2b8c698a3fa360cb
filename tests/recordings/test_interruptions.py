"""Tests the interruption metrics on a real person who cuts in on a live agent."""

import json

import pytest

from tests.support.conversation import score

CLIPS = {
    "01-hard-interruption": "pass",
    "04-backchannel-halt": "fail",
    "04-backchannel-restart": "fail",
    "06-double-talk": "pass",
    "08-rapid-1": "pass",
    "10-quiet-interrupt": "fail",
}


@pytest.mark.parametrize("transcript", [False, pytest.param(True, marks=pytest.mark.embedded)])
@pytest.mark.parametrize("name", CLIPS)
def test_each_labelled_clip_gets_its_labels_verdict(analyse, shared, name, transcript):
    folder = shared / "data/interruptions"
    label = json.loads((folder / f"vapi-default-{name}.json").read_text())
    analysis = analyse(folder / label["audio"], transcript=transcript)
    assert (analysis.method, analysis.agent) == ("channels", "Right")
    record = next(analyse.folder.load_results()).record
    result = score(record, "yields" if label["expected"]["yield"] else "backchannel")
    assert result.status == CLIPS[name], result.reason
    assert record.turns[result.evidence[0]].start == pytest.approx(
        label["caller_onset_sec"], abs=0.3
    )
