import pytest

from tests.recordings.segments import analyse, segment
from voicelab_gui.recordings.call_storage import save_as_call
from voicelab_gui.store.call_folder import CallFolder

GREETING = segment("a", 0, 1, "Good morning.")
ASKS_TO_WAIT = segment("a", 0, 1, "One moment please.")
QUESTION = segment("b", 2, 3, "Are you open?")


def caller_tries_again(at):
    return [segment("b", at, at + 1, "Hello?"), segment("a", at + 1.5, at + 2, "Yes.")]


def score(folder, segments):
    save_as_call(analyse(segments), CallFolder(folder))
    return CallFolder(folder).load_verdict()


@pytest.mark.parametrize(
    "segments",
    [
        [GREETING, QUESTION, *caller_tries_again(13)],
        [GREETING, QUESTION],
        [ASKS_TO_WAIT, QUESTION, *caller_tries_again(40)],
    ],
    ids=["the caller speaks again", "the recording ends", "far longer than a moment"],
)
def test_an_agent_that_leaves_a_question_unanswered_fails(tmp_path, segments):
    verdict = score(tmp_path, segments)
    assert verdict.outcome == "fail"
    assert "the agent did not answer" in verdict.reason
    assert verdict.scores["Slow replies"].evidence == (1,)


@pytest.mark.parametrize(
    "segments",
    [
        [GREETING, QUESTION, *caller_tries_again(6)],
        [ASKS_TO_WAIT, QUESTION, *caller_tries_again(13)],
        [GREETING, segment("b", 2, 3, "I will get my card."), *caller_tries_again(13)],
        [GREETING, QUESTION, segment("a", 3.5, 5, "Yes. Anything else?")],
        [GREETING, segment("c", 1, 2, "Hi."), QUESTION, *caller_tries_again(13)],
    ],
    ids=["a short wait", "asked to wait", "no question", "the agent asked", "three speakers"],
)
def test_other_silences_of_the_caller_do_not_fail_the_agent(tmp_path, segments):
    assert score(tmp_path, segments).outcome == "pass"
