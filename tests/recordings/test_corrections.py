import pytest

from tests.recordings.segments import analyse, segment
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import Score
from voicelab_gui.recordings.call_storage import save_as_call
from voicelab_gui.recordings.corrections import (
    choose_agent,
    replace_segment,
    resize_segment,
    set_agent_speaker,
)
from voicelab_gui.store.call_folder import CallFolder

SLOW_CALL = [segment("b", 0, 2, "A table for two."), segment("a", 5, 7, "Of course, come in.")]


@pytest.mark.parametrize(
    ("choice", "speakers", "agent", "is_guess"),
    [
        ("", ["Right", "Left"], "Right", True),
        ("", ["caller", "voice-bot"], "voice-bot", False),
        ("1", ["Right", "Left"], "Left", False),
        ("2", ["Ida", "Bo"], "Bo", False),
        ("right", ["Channel 1", "Channel 2", "Channel 3"], "Channel 2", False),
    ],
)
def test_the_agent_is_chosen_by_name_number_or_side(choice, speakers, agent, is_guess):
    assert choose_agent(choice, speakers) == (agent, is_guess)


def test_resizing_a_segment_updates_the_findings_and_drops_words_outside_it():
    analysis = analyse(SLOW_CALL)
    reply = analysis.segments[1]
    corrected = replace_segment(analysis, reply, resize_segment(reply, 2.5, 6))
    assert (len(analysis.findings), corrected.findings) == (1, [])
    assert corrected.is_corrected
    assert corrected.segments[1].text == "Of course,"


def test_the_agents_only_segment_cannot_be_removed():
    analysis = analyse(SLOW_CALL)
    with pytest.raises(InputError, match="agent with no speech"):
        replace_segment(analysis, analysis.segments[1])


def test_changing_the_agent_swaps_the_tracks_and_invalidates_other_scores(tmp_path):
    folder = CallFolder(tmp_path)
    tracks = {"caller": "b", "agent": "a"}
    for side, speaker in tracks.items():
        folder.track_path(side).write_text(speaker)
    analysis = analyse(SLOW_CALL).model_copy(update={"tracks": tracks})
    save_as_call(analysis, folder)
    verdict = folder.load_verdict()
    assert verdict.scores["Slow replies"].status == "fail"
    scores = verdict.scores | {"Polite": Score(status="pass", reason="It was polite.")}
    folder.save_verdict(verdict.model_copy(update={"scores": scores}))

    save_as_call(set_agent_speaker(analysis, "b"), folder)
    scores = folder.load_verdict().scores
    assert (scores["Slow replies"].status, scores["Polite"].status) == ("pass", "error")
    assert folder.track_path("agent").read_text() == "b"
