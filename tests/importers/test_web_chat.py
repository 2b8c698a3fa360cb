import json

from tests.support.project import said
from voicelab_gui.workflows.import_files import import_files

WEB = "voice-lab/web-chat/web_test_scenarios.json"


def chat_file(project, **changes):
    entry = {
        "scenario_id": "late parcel",
        "agent_system_prompt": "Track parcels.",
        "successful_outcome": "A date is given.",
        "user_persona": {"context": "A parcel is late."},
    } | changes
    return project.write("source/chat/tests.json", {"test_scenarios": [entry]})


def test_each_scenario_brings_its_persona_prompt_and_outcome_but_not_its_site(data, imported, out):
    originals = json.loads((data / WEB).read_bytes())["test_scenarios"]
    suites, warnings = imported(data / WEB)
    for suite, original in zip(suites, originals, strict=True):
        (scenario, replay), person = suite.scenarios, original["user_persona"]
        assert suite.agents[0].prompt == original["agent_system_prompt"]
        assert scenario.caller.opening_line == person["initial_message"]
        assert scenario.caller.persona.mood == person["emotional_state"]
        assert scenario.expected_outcome == scenario.metrics[0].criterion
        assert [line.text for line in replay.caller.lines] == [
            message["content"] for message in original["mock_messages"] if message["role"] == "user"
        ]
        assert (replay.tags, len(suite.metrics)) == (["replay"], 4)
        assert not any(original["chatbot_url"] in path.read_text() for path in out.rglob("*.json"))
    assert warnings.count("will not contact their websites") == 1


def test_mock_messages_become_a_second_scenario_and_the_url_is_dropped(project, imported, out):
    messages = [{"role": "user", "content": "Where is it?"}, {"role": "bot", "content": "Leeds."}]
    source = chat_file(project, mock_messages=messages, chatbot_url="https://parcels.invalid/chat")
    [suite], warnings = imported(source)
    simulated, replay = suite.scenarios
    assert "A parcel is late." in simulated.caller.goal
    assert [line.text for line in replay.caller.lines] == ["Where is it?"]
    assert simulated.metrics[0].criterion == replay.metrics[0].criterion == "A date is given."
    assert "will not contact their websites" in warnings
    assert not any("parcels.invalid" in path.read_text() for path in out.rglob("*.json"))


def test_guidelines_join_the_prompt(project, imported):
    project.write("source/faqs/post.md", "Parcels take two days.")
    [suite], _ = imported(chat_file(project, guidelines="post.md"))
    assert suite.agents[0].prompt.endswith("Parcels take two days.")


def test_guidelines_cannot_be_a_file_outside_faqs(project, imported):
    project.write("source/faqs/post.md", "Parcels take two days.")
    project.write("source/private.md", "Private.")
    [suite], warnings = imported(chat_file(project, guidelines="../private.md"))
    assert suite.agents[0].prompt == "Track parcels."
    assert "has no guidelines" in warnings


def test_a_conversation_becomes_a_script(project, out):
    messages = [{"role": "Agent", "content": "Hello"}, {"role": "USER", "content": "Hi"}]
    source = project.write("talk.json", {"conversation_id": 7, "messages": messages})
    [file] = import_files(source, out).files
    scenario = json.loads(file.read_bytes())
    assert (scenario["first_speaker"], scenario["caller"]["lines"]) == ("agent", ["Hi"])


def test_an_imported_scenario_runs_and_passes(data, project, server):
    path = import_files(data / WEB, project.folder).suites[0]
    suite = json.loads(path.read_bytes())
    agent = path.parent / suite["agents"][0]
    settings = server.model("agent", "You have thirty days.")
    agent.write_text(json.dumps(json.loads(agent.read_bytes()) | settings))
    judge_reply = json.dumps({"reason": "Fine.", "evidence": [1], "verdict": "pass", "score": 9})
    suite["models"] = {
        "caller": server.model("caller", "Thank you, goodbye."),
        "judge": server.model("judge", judge_reply),
    }
    path.write_text(json.dumps(suite))
    calls = project.run(path)["calls"]
    assert [call["outcome"] for call in calls] == ["pass", "pass"]
    assert "refund policy" in said(calls[0])[0]
