"""A call counts as damaged because its files cannot be read, whatever its reason says."""

from datetime import UTC, datetime

import pytest

from voicelab_gui.core import events as ev
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall, RunInfo

CALL = PlannedCall(id="call-1", scenario="Refund", agent="desk", repeat=1)
VERDICT = Verdict(outcome="error", reason="The agent reported that scores.json is damaged.")


@pytest.fixture
def run(tmp_path):
    info = RunInfo(
        name="run",
        mode="text",
        started=datetime.now(UTC),
        seed=0,
        versions={},
        suite={"scenarios": []},
        calls=[CALL],
    )
    run = RunFolder.create(tmp_path / "run", info)
    folder = run.call_folder(CALL.id)
    folder.replace_events([ev.CallEnded(at=1, reason="hung_up", message="The caller hung up.")])
    folder.save_verdict(VERDICT)
    return run


def test_a_readable_call_is_not_damaged_even_if_its_reason_uses_the_word(run):
    assert not run.load_result(CALL).is_damaged
    assert run.load_final_verdict(CALL.id) == VERDICT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("scores.json", "{"),
        ("events.jsonl", "{\n"),
        ("events.jsonl", '{"at": 0, "kind": "text_arrived", "turn": 4, "text": ""}\n'),
    ],
    ids=["scores", "unparsable event", "lost events"],
)
def test_a_call_with_an_unreadable_file_is_a_damaged_error_and_not_final(run, name, content):
    path = run.call_folder(CALL.id).path / name
    path.write_text(content)
    result = run.load_result(CALL)
    assert (result.is_damaged, result.verdict.outcome) == (True, "error")
    assert f"{path} is damaged" in result.verdict.reason
    assert run.load_final_verdict(CALL.id) is None
