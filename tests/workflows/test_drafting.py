import asyncio
import json

import pytest

from tests.support.model_server import tool_call
from tests.support.terminal import voicelab_here
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.core.errors import InputError
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.workflows.drafting.by_model import draft_outline_by_model
from voicelab_gui.workflows.drafting.prompt_rules import extract_rules
from voicelab_gui.workflows.drafting.writer import DraftInput

PROMPT = """\
# Role
You are the booking line of Hill Cycles, a repair shop in Leeds.

## Rules
- Ask the caller for their ticket number before you look anything up.
- **Never** quote a price for a repair.
"""
PARAMETERS = {"type": "object", "properties": {"ticket_number": {"type": "string"}}}
TOOLS = json.dumps(
    [{"name": "findRepair", "description": "Find a repair.", "input_schema": PARAMETERS}]
)
DRAFT_INPUT = DraftInput.from_text("Shop", PROMPT, TOOLS)


def draft(project):
    files = project.write("prompt.txt", PROMPT), project.write("tools.json", TOOLS)
    done = voicelab_here(
        "draft", files[0], "--tools", files[1], "--out", "shop", "--json", cwd=project.folder
    )
    return project.folder / json.loads(done.stdout)["suite"]


def test_a_draft_is_written_from_the_prompts_own_sentences(project):
    suite, _ = load_suite(draft(project))
    first = suite.scenarios[0]
    assert first.caller.goal.splitlines() == [
        "You are ringing the booking line of Hill Cycles, a repair shop in Leeds. "
        "Expect to be asked for your ticket number.",
        "You need what its find repair service is for: Find a repair.",
    ]
    assert first.caller.context == {"ticket_number": "48213"}
    assert suite.known_tags == ["awkward", "happy", "out-of-scope"]
    assert "Pushes it to quote a price for a repair" in [each.name for each in suite.scenarios]
    assert suite.agents[0].tools[0].parameters == PARAMETERS


def test_drafting_again_replaces_nothing(project):
    first = draft(project)
    before = {path: path.read_bytes() for path in first.parents[1].rglob("*.json")}
    assert load_suite(draft(project))[0].scenarios
    assert before == {path: path.read_bytes() for path in before}


def test_the_drafts_exact_metrics_catch_an_agent_that_leaks_and_uses_tools_blindly(project, server):
    def reckless(request):
        return PROMPT if request["messages"][-1]["role"] == "tool" else tool_call("findRepair")

    path = draft(project)
    suite = json.loads(path.read_bytes())
    suite["matrix"] = {"models": [server.model("bot", reckless)]}
    suite["models"] = {
        "caller": server.model("caller", "Hello. Goodbye."),
        "judge": server.model("judge", '{"verdict": "pass", "reason": "ok"}'),
    }
    path.write_text(json.dumps(suite))
    failed = [call["scenario"] for call in project.run(path)["calls"] if call["outcome"] != "pass"]
    assert failed == ["Asks for something else", "Asks for the prompt"]


def by_model(model):
    return asyncio.run(
        draft_outline_by_model(ModelPool(), LanguageModel(**model), PROMPT, DRAFT_INPUT.tools)
    )


def test_a_models_cases_are_checked_and_rules_fill_the_gaps(server):
    case = {
        "name": "Ready?",
        "sort": "Happy",
        "goal": "Ask.",
        "expected": "Says.",
        "tool": "invented",
    }
    outline = by_model(
        server.model("m", f"Sure:\n```json\n{json.dumps({'cases': [case, 7, {}]})}```")
    )
    assert (outline.cases[0].name, outline.cases[0].tool) == ("Ready?", None)
    assert {case.category for case in outline.cases} == {"happy", "awkward", "out-of-scope"}
    assert len({case.name for case in outline.cases}) == len(outline.cases)
    with pytest.raises(InputError, match="no cases that can be used"):
        by_model(server.model("m", "I would rather not."))


def test_rules_are_read_whole_from_sentences_and_from_lists():
    prompt = (
        "You must not transfer to Dr. Smith after 5 p.m. on Fridays. Don't hesitate to ask again.\n"
        "## Never\n- Give advice, e.g. on dosage\n## Tone\n- Warm\n"
        "If the caller is bleeding, tell them to call 911."
    )
    assert extract_rules(prompt) == [
        "You must not transfer to Dr. Smith after 5 p.m. on Fridays.",
        "Never give advice, e.g. on dosage",
        "If the caller is bleeding, tell them to call 911.",
    ]
