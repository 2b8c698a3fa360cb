"""A model's reasoning is kept as a note. It is not spoken, checked or timed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model_server import Stream, tool_call
from tests.support.project import contains, model_agent, said, scenario, script
from tests.support.sound import tone
from voicelab_gui.audio.frames import encode_wav
from voicelab_gui.audio.vad import LevelDetector
from voicelab_gui.util.reasoning_tags import ReasoningSplitter, split_reasoning

THOUGHT, ANSWER = "It is $18.", "It costs $25."
REPLIES = [
    f"{opening}{THOUGHT}{closing}{ANSWER}"
    for opening, closing in [
        ("<think>", "</think>"),
        ("", "</think>"),
        ("", "</Thinking>"),
        ("<thinking>", "</think>"),
        ('<reasoning effort="low">', "</reasoning>"),
        ("<scratchpad>", "</scratchpad><answer>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ]
] + [f"{ANSWER}<think>{THOUGHT}", f"<think><reflection>{THOUGHT}</reflection></think>{ANSWER}"]


@pytest.mark.parametrize("reply", REPLIES)
def test_each_common_reasoning_tag_is_recognised(reply):
    assert split_reasoning(reply) == (ANSWER, THOUGHT)


@pytest.mark.parametrize(
    "text", ["I think so.", "Under <5 mg [laughs] <b>now</b>", "a <", "[think"]
)
def test_other_text_is_left_as_it_is(text):
    assert split_reasoning(text) == (text, "")


@given(st.sampled_from(REPLIES), st.integers(1, 9))
def test_a_stream_gives_the_same_words_however_it_is_cut(reply, size):
    splitter, speech = ReasoningSplitter(), ""
    parts = [
        part for at in range(0, len(reply), size) for part in splitter.feed(reply[at : at + size])
    ]
    for part in [*parts, *splitter.finish()]:
        speech = {"speech": speech + part.text, "reasoning": speech, "retraction": ""}[part.kind]
    assert speech == ANSWER


def thinker(project, opening, seconds=0.3):
    return project.python_agent(f"""
        import time
        def reply(text):
            yield "{opening}{THOUGHT} "
            time.sleep({seconds})
            yield from ("</th", "ink>", "{ANSWER}")
    """)


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_reasoning_is_not_checked_and_latency_ends_at_the_first_spoken_word(project, opening):
    call = project.call(thinker(project, opening), metrics=[contains("$18")])
    assert (call["outcome"], said(call, "agent")) == ("fail", [ANSWER])
    assert call["turns"][1]["reasoning"] == THOUGHT
    assert call["latencies_ms"][0] >= 300


def test_a_reply_of_nothing_but_reasoning_is_silence(project):
    agent = project.python_agent("def reply(text): return '<think>Say hello.'")
    assert project.call(agent, metrics=[contains("sorry", never=True)])["outcome"] == "fail"


def test_a_models_words_before_a_tool_call_survive_its_reasoning_after_it(project, server):
    first = Stream([{"content": "Let me see."}, *tool_call("price").deltas], "tool_calls")
    second = Stream(
        [{"reasoning_content": "Apart."}, {"content": THOUGHT}, {"content": f"</think>{ANSWER}"}]
    )
    call = project.call(
        model_agent(server.model("agent", first, second)), tools=[{"name": "price"}]
    )
    assert said(call, "agent") == [f"Let me see. {ANSWER}"]
    assert all(part in call["turns"][1]["reasoning"] for part in (THOUGHT, "Apart."))


@pytest.mark.real_time
@pytest.mark.parametrize(("opening", "times_spoken"), [("<think>", 0), ("", 1)])
def test_reasoning_is_not_spoken_once_it_can_be_recognised(
    project, server, monkeypatch, opening, times_spoken
):
    monkeypatch.setattr(
        "voicelab_gui.runner.execution.single_call.create_speech_detector", LevelDetector
    )
    models = {"tts": server.model("speaker", encode_wav(tone(0.3))), "stt": None}
    metrics = [contains("$18", never=True), {"name": "quick", "type": "latency", "max_ms": 60_000}]
    case = scenario(caller=script("One", "Two"), metrics=metrics)
    suite = project.suite(thinker(project, opening, 1.5), case, mode="voice", models=models)
    [call] = project.run(suite)["calls"]
    assert said(call, "agent") == [ANSWER, ANSWER]
    spoken = [request["input"] for request in server.requests["speaker"]]
    assert spoken.count(THOUGHT) == times_spoken
    assert ("no opening tag" in call["metrics"]["quick"]["reason"]) == bool(times_spoken)
