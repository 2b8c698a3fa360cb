"""Diagnoses three agents with planted faults, using the real embedded speech models."""

import asyncio

import pytest

from tests.support.project import contains, scenario, script
from voicelab_gui.workflows.diagnosis import diagnose_call

AGENTS = {
    "reasoning": "def reply(text):\n    return 'It is lost.'",
    # A recogniser writes "4417", and this agent knows digits only as words.
    "hearing": (
        "def reply(text):\n    return 'It is sent.' if 'four one seven' in text else 'Which?'"
    ),
    "noise": "def reply(text):\n    return 'It is sent.' if 'order' in text.lower() else 'Pardon?'",
}


@pytest.mark.embedded
@pytest.mark.parametrize("cause", AGENTS)
def test_each_planted_fault_gets_its_cause(project, cause):
    case = scenario(
        caller=script("Where is order four four one seven?"), metrics=[contains("sent")]
    )
    loud = {
        "lines": [
            {"name": "roar", "noise": "white", "snr_db": -10, "telephone": True, "packet_loss": 40}
        ]
    }
    suite = project.suite(
        project.python_agent(AGENTS[cause]), case, mode="voice", matrix=loud, seed=1
    )
    assert project.run(suite)["counts"]["fail"] == 1
    found = asyncio.run(diagnose_call(project.last_run, None, project.folder, repeats=1))
    assert (found.cause, len(found.steps)) == (cause, list(AGENTS).index(cause) + 1), (
        found.full_text
    )
