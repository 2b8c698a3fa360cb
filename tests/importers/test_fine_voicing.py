import json

import pytest

from tests.support.terminal import voicelab_here
from voicelab_gui.importers.common.in_memory import import_suite_in_memory
from voicelab_gui.reports.junit import render_junit
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.workflows.import_files import import_files

RESULT = "fine-voicing/test-results/test-result.example.json"


def case(project, name="lettings", **changes):
    defaults = {"voice_model": {"model": "realtime"}, "instructions": "Let flats.", "turns": 2}
    return project.write(f"test-suites/{name}.json", defaults | {"test_mode": "text"} | changes)


def test_the_example_case_finds_its_settings(data, imported):
    [suite], warnings = imported(data / "fine-voicing/test-suites/test.example.json")
    [agent], [scenario] = suite.agents, suite.scenarios
    assert (agent.type, agent.model, agent.voice) == (
        "openai-realtime",
        "gpt-realtime-2.1",
        "alloy",
    )
    assert (suite.mode, scenario.first_speaker, scenario.max_turns) == ("text", "caller", 4)
    assert agent.prompt in scenario.caller.brief_from
    assert "conversation-evaluation.txt" in warnings


def test_prompts_and_models_come_from_the_settings(project, imported):
    project.write("brief.txt", "Invent a caller for: ${instructions} Not ${instructions}.")
    project.write("mark.txt", "Mark this: ${instructions}\nGive your answer as JSON only.")
    project.write(
        "config.json",
        {
            "conversation_generator": {"model": "gpt-4o", "system_prompt_path": "./brief.txt"},
            "conversation_evaluator": {
                "conversation": {"provider": "Groq", "model": "m", "system_prompt_path": "mark.txt"}
            },
        },
    )
    [suite], _ = imported(case(project, test_mode="TTS", language="pt"))
    [scenario] = suite.scenarios
    assert scenario.caller.brief_from == "Invent a caller for: Let flats. Not ${instructions}."
    assert [metric.advisory for metric in scenario.metrics] == [False, True]
    assert scenario.metrics[0].criterion == "Mark this: Let flats."
    assert (suite.models.caller.model, suite.models.judge.model) == ("gpt-4o", "groq/m")
    assert (suite.mode, scenario.caller.persona.language) == ("voice", "pt")


@pytest.mark.parametrize("source", ["fine-voicing", "fine-voicing/config.example.json"])
def test_the_settings_bring_each_case_and_result_once(data, out, source):
    first = import_files(data / source, out)
    assert (len(first.suites), first.runs[0].parent) == (1, out / "runs")
    assert len(RunFolder.open(first.runs[0]).info.calls) == 1
    assert import_files(data / source, out).runs == first.runs == list((out / "runs").iterdir())


def test_settings_with_no_cases_give_their_metrics(project, out):
    imported = import_files(project.write("config.json", {"conversation_evaluator": {}}), out)
    assert [path.parent.name for path in imported.files] == ["metrics", "metrics"]
    assert "no test cases" in imported.problems[0].message


def test_a_result_is_a_run_with_no_made_up_figures(data, out, tmp_path):
    assert import_files(data / RESULT, out).runs == [out] == import_files(data / RESULT, out).runs
    [call] = json.loads(voicelab_here("show", out, "--json", cwd=tmp_path).stdout)["calls"]
    original = json.loads((data / RESULT).read_bytes())
    assert [turn["text"] for turn in call["turns"]] == [
        message["content"] for message in original["conversation"]
    ]
    assert [(score["value"], score["evidence"]) for score in call["metrics"].values()] == [
        (5, [0, 1]),
        (5, [2, 3]),
    ]
    assert (call["outcome"], call["cost_usd"], call["latencies_ms"]) == ("pass", None, [])
    assert call["tokens"] is None
    assert {turn[edge] for turn in call["turns"] for edge in ("start", "end")} == {None}
    assert original["evaluation"]["information"] in call["notes"][0]
    (tmp_path / "junit.xml").write_text(render_junit([RunFolder.open(out)]), encoding="utf-8")


def write_result(project, *scores):
    messages = ["Is the flat free?", "It is.", "Can I see it?", "Perhaps."]
    conversation = [
        {"role": "assistant" if index % 2 else "user", "content": text}
        for index, text in enumerate(messages)
    ]
    ratings = [{"score": score, "explanation": "Short."} for score in scores]
    evaluation = {"conversation": {"evaluation": ratings}, "information": {"flat": "2B"}}
    content = {"conversation": conversation, "evaluation": evaluation}
    return project.write("test-results/lettings-1700000000000-result.json", content)


@pytest.mark.parametrize(
    ("scores", "outcome", "evidence"),
    [
        ((5, 4), "pass", [(0, 1), (2, 3)]),
        ((5, 3), "fail", [(0, 1), (2, 3)]),
        ((5,), "pass", [()]),
        ((), "error", []),
    ],
)
def test_a_result_becomes_a_call_with_its_scores(project, out, scores, outcome, evidence):
    import_files(write_result(project, *scores), out)
    [result] = RunFolder.open(out).load_results()
    assert (result.call.scenario, result.verdict.outcome) == ("lettings", outcome)
    assert [turn.speaker for turn in result.record.turns] == ["caller", "agent", "caller", "agent"]
    assert [score.evidence for score in result.verdict.scores.values()] == evidence


def test_an_imported_result_keeps_its_run_id_so_importing_again_adds_no_run(project, out):
    case(project)
    write_result(project, 5, 3)
    settings = project.write("config.json", {"conversation_generator": {}})
    for _ in range(2):
        import_files(settings, out)
        # If this id changes, users who import the same results again get a duplicate run.
        assert [run.name for run in (out / "runs").iterdir()] == [
            "fine-voicing-results-ef8d9e444312"
        ]


def test_a_key_reaches_no_file_and_no_message(project, imported, out):
    key, other = "plain.0123456789abcdef", "sk-proj-" + "a1" * 16
    model = {"provider": "ultravox", "apiKey": key}
    [suite], warnings = imported(case(project, voice_model=model, instructions=f"{key} {other}"))
    written = warnings + "".join(path.read_text() for path in out.rglob("*.json"))
    assert key not in written and other not in written
    assert "ULTRAVOX_API_KEY" in warnings and "OPENAI_API_KEY" in warnings
    assert (suite.agents[0].type, suite.mode) == ("ultravox", "voice")


def test_cases_that_differ_in_mode_say_so_when_run_as_one(project):
    case(project, "a")
    case(project, "b", test_mode="tts")
    suite, warnings = import_suite_in_memory(
        project.write("config.json", {"conversation_generator": {}})
    )
    assert (suite.mode, suite.call_count) == ("voice", 2)
    assert "A run has only one mode" in warnings[-1].message
