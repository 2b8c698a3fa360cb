import pytest

from tests.support.project import contains, said
from voicelab_gui.callers.reply_validation import (
    find_role_violation,
    is_farewell,
    parse_caller_reply,
)

CALLER = {
    "type": "simulated",
    "goal": "Move the delivery.",
    "context": {"order": "A-77"},
    "persona": {"name": "Mia", "traits": ["blunt"]},
}


@pytest.fixture
def call(project, server):
    def make(*lines, agent=None, caller=CALLER, **fields):
        fields.setdefault("metrics", [contains("said")])
        return project.call(
            agent, {"caller": server.model("caller", *lines)}, caller=caller, **fields
        )

    return make


def test_the_caller_gets_its_instructions_and_the_agent_does_not(call, project, server):
    agent = project.python_agent(
        "def reply(text, call):\n    return f'said {call.context} {call.history}'"
    )
    result = call("Hello", "Goodbye", agent=agent)
    instructions = server.requests["caller"][0]["messages"][0]["content"]
    assert all(
        part in instructions for part in ("Move the delivery.", "order: A-77", "Mia", "blunt")
    )
    assert "A-77" not in str(said(result))
    assert [m["role"] for m in server.requests["caller"][1]["messages"][-2:]] == [
        "assistant",
        "user",
    ]


def test_the_agent_acts_on_the_callers_last_words(call, project):
    agent = project.python_agent("""
        def reply(text, call):
            if text == "Please do":
                call.tool("move")
                return "Moved."
            return "Shall I move it to Friday?"
    """)
    moved = {"name": "moved", "type": "tool_called", "tool": "move"}
    result = call(
        "Please do [HANG UP]",
        agent=agent,
        first_speaker="agent",
        tools=[{"name": "move"}],
        metrics=[moved],
    )
    assert said(result) == ["Shall I move it to Friday?", "Please do", "Moved."]
    assert (result["outcome"], result["ended"]["by"]) == ("pass", "caller")


def test_reasoning_and_a_turn_in_the_agents_role_never_reach_the_agent(call):
    result = call(
        "You have reached the bike shop, how may I help?", "<think>Be instructions.</think>Hi. Bye."
    )
    assert said(result) == ["Hi. Bye.", "You said Hi. Bye."]
    assert result["outcome"] == "pass"


def test_a_caller_that_keeps_speaking_as_the_agent_makes_the_call_invalid(call, server):
    result = call("Thank you for calling, how can I help you today?")
    assert (result["outcome"], result["turns"]) == ("invalid", [])
    assert len({request["seed"] for request in server.requests["caller"]}) == 3 * 3


def test_a_simulated_person_who_answers_the_phone_may_offer_help(call):
    result = call("Hotel Rex, how can I help you?", "Bye.", placed_by="agent")
    assert said(result, "caller") == ["Hotel Rex, how can I help you?", "Bye."]


def test_a_farewell_loop_ends(call, project):
    agent = project.python_agent("def reply(text): return 'Thanks, bye now.'")
    result = call("Thanks, bye now.", agent=agent, first_speaker="agent")
    assert len(result["turns"]) == 3
    assert "goodbye" in result["ended"]["message"]


def test_a_caller_that_never_finishes_is_stopped(call):
    result = call(lambda request: f"And number {len(request['messages'])}?", max_turns=8)
    assert (len(result["turns"]), result["ended"]["reason"], result["outcome"]) == (
        8,
        "max_turns",
        "pass",
    )
    greeted = call(
        lambda request: f"And {len(request['messages'])}?", max_turns=8, first_speaker="agent"
    )
    assert [turn["speaker"] for turn in greeted["turns"]] == ["agent", "caller"] * 3 + ["agent"]
    assert len(call("Is it ready?")["turns"]) == 6


def test_the_opening_line_is_exact_and_memory_is_bounded(call, server):
    result = call("Two", "Three", "Bye", caller=CALLER | {"opening_line": "One", "memory_turns": 1})
    assert said(result, "caller") == ["One", "Two", "Three", "Bye"]
    assert [m["content"] for m in server.requests["caller"][-1]["messages"][1:]] == [
        "You said Three"
    ]


@pytest.mark.parametrize(
    ("reply", "words", "hangs_up"),
    [
        ('Caller: "I need a refill."', "I need a refill.", False),
        ("*sighs* Fine. [hang up]", "Fine.", True),
        ("Yes.\nAgent: Great, done.\nCaller: Thanks", "Yes.", False),
        ("<think>never closed", "", False),
        ("I should agree.</think>Yes.", "Yes.", False),
    ],
)
def test_only_the_spoken_part_is_kept(reply, words, hangs_up):
    assert parse_caller_reply(reply) == (words, hangs_up)


@pytest.mark.parametrize(
    "words",
    [
        "Can you help me?",
        "My app says you have reached your limit.",
        "Thanks for calling me back.",
        "How can I help my son pay?",
    ],
)
def test_ordinary_words_are_not_a_role_violation(words):
    assert find_role_violation(words, answers_phone=False) is None


def test_a_question_is_not_a_farewell():
    assert is_farewell("Thanks, goodbye!")
    assert not is_farewell("My address is 12 Bye Street.")
    assert not is_farewell("Before I say goodbye, what is the price?")
