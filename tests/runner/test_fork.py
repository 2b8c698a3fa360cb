from tests.support.model_server import tool_call
from tests.support.project import model_agent, said, scenario, script
from voicelab_gui.runner.request import Fork
from voicelab_gui.workflows.save_as_test import SourceCall

CASE = scenario(caller=script("hello", "two", "three"), tools=[{"name": "t"}])


def fork(project, call, turn, **more):
    origin = Fork(run=project.last_run.path, call_id=call["id"], turn=turn, **more)
    return project.run(origin)["calls"][0]


def test_a_prompted_agent_repeats_its_answers_and_is_asked_only_from_the_fork_on(project, server):
    agent = model_agent(server.model("m", tool_call("t", a=1), "hello A", "B", "C", "D", "E"))
    [call] = project.run(project.suite(agent, CASE))["calls"]
    forked = fork(project, call, 2)
    assert said(forked) == ["hello", "hello A", "two", "D", "three", "E"]
    assert forked["tool_calls"] == call["tool_calls"]
    assert [m["role"] for m in server.requests["m"][4]["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert forked["notes"] == ["The replay ends here, and the call continues live."]


def test_another_agents_different_answers_are_pointed_out(project):
    [call] = project.run(project.suite(None, CASE))["calls"]
    code = "def reply(text):\n    return 'No' if text == 'two' else f'You said {text}'\n"
    other = project.file("other.json", "agent", **project.python_agent(code, name="other"))
    forked = fork(project, call, 4, agent=other)
    assert said(forked, "caller") == ["hello", "two", "three"]
    assert forked["notes"][0] == 'Turn 3 differs from the original call, which had: "You said two"'


def test_a_simulated_caller_continues_from_the_replay_and_a_call_becomes_a_scenario(
    project, server
):
    models = {"caller": server.model("c", "hello, it is 4417", "Goodbye.", "Bye.")}
    case = scenario(caller={"type": "simulated", "goal": "Ask.", "context": {"pin": "4417"}})
    [call] = project.run(project.suite(None, case, models=models))["calls"]
    source = SourceCall.load(project.last_run, call["id"])
    assert said(fork(project, call, 2), "caller") == ["hello, it is 4417", "Bye."]
    assert server.requests["c"][-1]["messages"][-2]["content"] == "hello, it is 4417"
    made = source.build_scenario("new", "brief", source.suggest_metrics(), project.folder)
    assert {"says hello", "Says 4417"} <= {metric["name"] for metric in made["metrics"]}
    assert (made["caller"]["opening_line"], made["caller"]["context"]) == (
        "hello, it is 4417",
        {"pin": "4417"},
    )


def test_with_no_window_a_persons_turn_is_said_for_them_or_is_an_error(project):
    assert project.call(caller=script({"text": "hello", "human": True}))["outcome"] == "pass"
    for caller in (script({"human": True}), {"type": "human"}):
        call = project.call(caller=caller)
        assert (call["outcome"], "in the window" in call["reason"]) == ("error", True)
