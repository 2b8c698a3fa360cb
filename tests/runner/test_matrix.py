import json

import keyring
import litellm
import pytest
from keyring.backend import KeyringBackend

from tests.support.project import contains, judge, model_agent, said, scenario, script
from tests.support.terminal import voicelab_here
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.providers.keys import find_key_source, get_key_variables, save_to_keyring
from voicelab_gui.runner.planning.cost_estimate import estimate_cost
from voicelab_gui.runner.planning.expand import expand

SIMULATED = {"type": "simulated", "goal": "Say hello."}


def test_models_prompts_and_personas_are_crossed_only_where_they_apply(project, server):
    def echo(request):
        return f"hello from {request['model']}: {request['messages'][0]['content']}"

    caller = server.model("caller", "Hello. Goodbye.")
    matrix = {
        "models": [server.model("a", echo)["model"], server.model("b", echo)],
        "prompts": [
            {"name": "own", "text": "{{prompt}}"},
            {"name": "terse", "text": "{{prompt}} Be brief."},
        ],
        "personas": [{"name": "Ann"}, {"name": "Bo", "language": "pt-BR", "patience": "low"}],
    }
    agents = [model_agent(server.model("unused")), project.python_agent(name="code")]
    cases = (scenario("fixed"), scenario("free", caller=SIMULATED))
    path = project.suite(
        None, *cases, agents=agents, matrix=matrix, models={"caller": caller}, repeats=2
    )
    calls = project.run(path)["calls"]
    assert len(calls) == load_suite(path)[0].call_count == (1 + 2) * (4 + 1) * 2
    assert {call["outcome"] for call in calls} == {"pass"}
    answers = {
        call["agent"]: said(call, "agent")[0] for call in calls if call["scenario"] == "fixed"
    }
    assert answers["bot [openai/b, terse]"] == "hello from b: Answer the phone. Be brief."
    assert project.last_run.info.calls[-3].axes == {
        "scenario": "free", "persona": "Bo", "agent": "bot", "model": "openai/b", "prompt": "terse"
    }  # fmt: skip
    instructions = {request["messages"][0]["content"] for request in server.requests["caller"]}
    assert ["pt-BR" in text and "little patience" in text for text in sorted(instructions)] == [
        False,
        True,
    ]


def test_an_agents_key_does_not_follow_it_to_another_provider(project):
    agent = model_agent({"model": "gpt-4o", "api_key_env": "MINE"})
    [plan] = expand(load_suite(project.suite(agent, matrix={"models": ["groq/x"]}))[0], 0)
    assert get_key_variables(plan.agent.language_model()) == ("GROQ_API_KEY",)


def test_tags_choose_a_part_and_a_wrong_one_runs_nothing(project):
    cases = [scenario("a", tags=["Smoke"]), scenario("b", tags=["slow"]), scenario("c")]
    suite = project.suite(None, *cases, tags=["slow"])
    assert [call["scenario"] for call in project.run(suite)["calls"]] == ["b"]
    assert [call["scenario"] for call in project.run(suite, tags=("smoke",))["calls"]] == ["a"]
    with pytest.raises(InputError, match='Did you mean "Smoke"'):
        project.run(suite, tags=("smok",))
    with pytest.raises(FileError, match="No scenario in this suite is tagged"):
        project.run(project.suite(None, *cases, tags=["none"]))


def test_a_mock_is_slow_fails_for_a_time_and_can_be_replaced_by_a_scenario(project):
    code = "def reply(text, call):\n    return str([call.tool('t') for _ in range(2)])\n"
    agent = project.python_agent(code, tools=[{"name": "t", "mock": {"returns": "usual"}}])
    mock = {"tool": "t", "returns": "hello", "error": "busy", "error_times": 1, "delay_ms": 60}
    call = project.call(agent, mocks=[mock])
    assert [used["result"] for used in call["tool_calls"]] == [{"error": "busy"}, "hello"]
    assert call["latencies_ms"][0] >= 110


def test_never_inverts_a_metric(project):
    tool = {"name": "no refund", "type": "tool_called", "tool": "refund", "never": True}
    call = project.call(
        project.python_agent("def reply(text, call): return text"),
        metrics=[contains("hello", never=True), contains("sorry", never=True), tool],
    )
    assert [score["status"] for score in call["metrics"].values()] == ["fail", "pass", "pass"]


def test_a_projects_own_prompt_reaches_the_model_and_cannot_leave_the_sandbox(project, server):
    models = {"judge": server.model("judge", '{"verdict": "pass", "reason": "ok"}')}
    own = "## system\r\nBe strict.\r\n## user\r\n{{ criterion%s }}\r\n"
    project.write("resources/prompts/judge.md", own % "")
    assert project.call(models=models, metrics=[judge()])["outcome"] == "pass"
    assert [m["content"].splitlines()[0] for m in server.requests["judge"][0]["messages"]] == [
        "Be strict.",
        "The agent is polite.",
    ]
    project.write("resources/prompts/judge.md", own % ".__class__.__mro__")
    assert (
        "judge.md cannot be filled in" in project.call(models=models, metrics=[judge()])["reason"]
    )


def test_a_key_in_the_keyring_is_used_and_stored_nowhere(project, server):
    class Vault(KeyringBackend):
        priority, kept = 1, {}

        def get_password(self, service, name):
            return self.kept.get(name)

        def set_password(self, service, name, key):
            self.kept[name] = key

    before, key = keyring.get_keyring(), "from-the-keyring-42"
    keyring.set_keyring(Vault())
    try:
        save_to_keyring("BOT_KEY", key)
        assert find_key_source("BOT_KEY", project.folder) == "keyring"
        project.call(model_agent(server.model("bot", f"hello {key}", api_key_env="BOT_KEY")))
    finally:
        keyring.set_keyring(before)
    assert server.keys == {key}
    assert not any(key.encode() in path.read_bytes() for path in project.folder.rglob("*.json*"))


@pytest.mark.parametrize(
    "model",
    [
        "gpt-4o",
        "anthropic/x",
        "groq/x",
        "mistral/x",
        "openrouter/x",
        "together_ai/x",
        "azure/x",
        "xai/x",
        "deepseek/x",
        "perplexity/x",
    ],
)
def test_key_variables_agree_with_litellm(model):
    wanted = litellm.validate_environment(model)["missing_keys"]
    assert set(get_key_variables(LanguageModel(model=model))) == set(wanted)


def test_the_estimate_is_near_the_list_price_of_the_requests_really_made(project, server):
    line = "Certainly, I can help with that. " * 5
    agent = model_agent(server.model("gpt-4o", line), prompt="Answer the phone kindly. " * 200)
    suite = project.suite(agent, scenario(caller=script(*[line] * 5)), repeats=3)
    project.run(suite)
    requests = server.requests["gpt-4o"]
    # Counted with the tokeniser that litellm ships; the newer one would be downloaded.
    tokens_in = sum(litellm.token_counter("gpt-4", messages=each["messages"]) for each in requests)
    tokens_out = len(requests) * litellm.token_counter("gpt-4", text=line)
    real = sum(litellm.cost_per_token("gpt-4o", tokens_in, tokens_out))
    assert estimate_cost(load_suite(suite)[0]).cost_usd == pytest.approx(real, rel=0.35)


def test_a_dry_run_counts_and_names_what_has_no_price(project):
    suite = project.suite(model_agent({"model": "openai/home-made"}), repeats=4)
    done = voicelab_here("run", suite, "--dry-run", "--json", cwd=project.folder)
    assert json.loads(done.stdout) == {
        "calls": 4,
        "estimated_cost_usd": None,
        "unpriced": ["openai/home-made"],
    }
    assert not (project.folder / "runs").exists()
