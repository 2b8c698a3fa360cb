"""Runs every connector through the same cases. A connector's calls are made concurrently."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from tests.support.project import Project, contains, said, script
from tests.support.standins import hosted, pipecat, plain, rooms
from tests.support.standins.bot import KEY, WORDS, Behaviour
from tests.support.standins.calling import LINE, LOOKS_UP, build_run, execute_call, set_up
from voicelab_gui.config.registry import list_kind_names

pytestmark = pytest.mark.real_time

STAND_INS = [
    *(plain.Http, plain.RawSocket, plain.Twilio),
    *(pipecat.PipecatSocket, pipecat.PipecatWebRtc, pipecat.CloudSocket),
    *(rooms.CloudRoom, rooms.Daily, rooms.LiveKit),
    *(hosted.Realtime, hosted.Ultravox, hosted.ElevenLabs, hosted.Vapi, hosted.Gemini),
]
TOOLS = [{"name": "look_up", "mock": {"returns": "ok"}}, {"name": "end_call", "ends_call": True}]
TWICE = {"caller": script(LINE, LINE)}
INTERRUPTS = {"caller": script(LINE, LINE | {"manner": "interruption", "after_s": 1})}
CASES = {
    "talk": (Behaviour(greets=True), {"first_speaker": "agent", **TWICE}),
    "tool": (Behaviour(uses_tool=True), {"metrics": [LOOKS_UP]}),
    "hang_up": (Behaviour(answers=(1.2,), then="hang_up"), TWICE),
    "mute": (Behaviour(is_mute=True), {"reply_timeout_s": 1.5}),
    "cancel": (Behaviour(answers=(5,)), {"caller": script(*[LINE] * 30)}),
    "refused": (Behaviour(connect_failure="closed"), {}),
    "bad_key": (Behaviour(connect_failure=401), {}),
    "rate_limit": (Behaviour(connect_failure=429), {}),
    "timeout": (Behaviour(connect_failure="stall"), {}),
    "dropped": (Behaviour(answers=(3,), then="drop"), TWICE),
    "malformed": (Behaviour(answers=(3,), then="garble"), TWICE),
    "too_large": (Behaviour(answers=(3,), then="flood"), TWICE),
    "wrong_rate": (Behaviour(wrong_rate=True), {}),
}
MAX_STALL_MS = 25
MAX_TIMING_RETRIES = 2
DELAYS = (0.2, 0.7, 0.45)
# These run separately, because both ends of a dozen WebRTC calls can make one loop fall behind.
TIMED_CASES = {
    "timing": (Behaviour(delays=DELAYS), {"caller": script(*[LINE] * len(DELAYS))}),
    "interruption": (Behaviour(answers=(5, 0.4)), INTERRUPTS),
}


async def run_cases(project, kind, cases):
    async def stop_once_heard(stand_in, run):
        await stand_in.has_heard.wait()
        run.stop()

    async with AsyncExitStack() as stack:
        runs, stand_ins = {}, {}
        for name, (behaviour, fields) in cases.items():
            stand_in = stand_ins[name] = await stack.enter_async_context(kind(behaviour).serving())
            agent = stand_in.settings() | ({"timeout_s": 1} if name == "timeout" else {})
            text = {"mode": "text", "metrics": [contains(WORDS)]} if kind is plain.Http else {}
            runs[name] = build_run(project, agent, tools=TOOLS, **text | fields)
            if name == "cancel":
                stand_in.start(stop_once_heard(stand_in, runs[name]))
        calls = await asyncio.gather(
            *(execute_call(runs[name], stand_in) for name, stand_in in stand_ins.items())
        )
        await asyncio.sleep(0.3)  # Let the last hang-up messages arrive.
        return {
            name: call | {"stand_in": stand_in, "left_open": set(stand_in.open_resources)}
            for (name, stand_in), call in zip(stand_ins.items(), calls, strict=True)
        }


@pytest.fixture(scope="module", params=STAND_INS, ids=lambda kind: kind.__name__)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def calls(kind, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("conformance") / "project")
    with pytest.MonkeyPatch.context() as monkeypatch:
        set_up(project, monkeypatch)
        found = {}
        for group in (CASES, TIMED_CASES):
            cases = {name: case for name, case in group.items() if name not in kind.SKIPPED_CASES}
            found |= asyncio.run(run_cases(project, kind, cases))
        # A stall of this machine adds to the latency in the stand-in too, so that call is redone.
        for _ in range(MAX_TIMING_RETRIES):
            if "timing" in found and found["timing"]["timing"]["tester_late_ms"] > MAX_STALL_MS:
                found |= asyncio.run(run_cases(project, kind, {"timing": TIMED_CASES["timing"]}))
    return found


def skip_unless_supported(kind, case):
    if case in kind.SKIPPED_CASES:
        pytest.skip("this cannot arise in that protocol")


def test_every_connector_has_a_stand_in():
    async def types():
        stand_ins = [kind() for kind in STAND_INS]
        for stand_in in stand_ins:
            stand_in.url = stand_in.ws = ""
        return {stand_in.settings()["type"] for stand_in in stand_ins}

    assert asyncio.run(types()) == set(list_kind_names("agent")) - {"model", "python"}


def test_a_call_has_a_greeting_several_turns_and_a_hang_up(calls, kind):
    call = calls["talk"]
    assert (call["outcome"], call["ended"]["by"]) == ("pass", "caller"), call["reason"]
    assert [turn["speaker"] for turn in call["turns"]] == ["agent", "caller"] * 2 + ["agent"]
    assert said(call, "agent") == [WORDS if kind.SENDS_TEXT else ""] * 3
    heard = [turn["heard"] for turn in call["turns"][1::2]]
    assert heard == ["hello there" if kind.SENDS_CALLER_TRANSCRIPT else None] * 2


def test_an_interruption_drops_what_was_not_yet_heard(calls, kind):
    skip_unless_supported(kind, "interruption")
    call = calls["interruption"]
    _, long, interruption, *_ = call["turns"]
    assert (call["outcome"], interruption["manner"]) == ("pass", "interruption"), call["reason"]
    assert long["end"] - long["start"] < 3
    if kind.SENDS_TEXT and not hasattr(kind, "frames"):
        assert long["text"].startswith("one") and long["intended"].startswith(WORDS)
        assert not long["text"].startswith(WORDS)


def test_a_tool_call_is_checked_where_it_is_visible(calls, kind):
    call = calls["tool"]
    assert call["metrics"]["tool"]["status"] == ("pass" if kind.SHOWS_TOOLS else "error")
    if kind.MOCKS_TOOLS:
        assert call["stand_in"].tool_result.result() == "ok"


def test_an_agent_that_hangs_up_is_heard_to_the_end_and_scored(calls, kind):
    call = calls["hang_up"]
    assert (call["ended"]["by"], len(call["turns"])) == ("agent", 2)
    assert {score["status"] for score in call["metrics"].values()} == {"pass"}
    assert (call["outcome"], "1 line left" in call["reason"]) == ("error", True)
    if kind is not plain.Http:
        assert call["turns"][1]["end"] - call["turns"][1]["start"] > 1


def test_an_agent_that_never_speaks_fails(calls):
    assert calls["mute"]["outcome"] == "fail", calls["mute"]["reason"]


@pytest.mark.parametrize("fault", [*list(CASES)[6:]])
def test_each_connection_failure_is_an_error_with_its_cause_and_keeps_the_turns(calls, kind, fault):
    skip_unless_supported(kind, fault)
    call, cause = calls[fault], fault.replace("wrong", "sample")
    assert (call["outcome"], call["ended"]["cause"]) == ("error", cause), call["reason"]
    if CASES[fault][0].then:
        assert [turn["speaker"] for turn in call["turns"]][:2] == ["caller", "agent"]


def test_an_unknown_event_is_logged_once(calls, kind):
    skip_unless_supported(kind, "unknown_event")
    names = [event.name for event in calls["talk"]["events"] if event.kind == "passed_over"]
    assert names.count("novelty") == 1


def test_nothing_is_left_open_not_even_on_cancel_and_no_secret_is_kept(calls):
    assert calls["cancel"]["ended"]["reason"] == "cancelled"
    assert {name: call["left_open"] for name, call in calls.items() if call["left_open"]} == {}
    assert [mistake for call in calls.values() for mistake in call["stand_in"].mistakes] == []
    stored = json.dumps([event.model_dump() for call in calls.values() for event in call["events"]])
    assert KEY not in stored and "secret" not in stored


def test_latency_is_within_the_bound(calls, kind):
    skip_unless_supported(kind, "timing")
    call = calls["timing"]
    true_delays_ms = [1000 * seconds for seconds in call["stand_in"].true_delays]
    if (late_ms := call["timing"]["tester_late_ms"]) > MAX_STALL_MS:
        pytest.skip(f"this machine stalled in every attempt, the last time for {late_ms} ms")
    bound = kind.ERROR_MS + 2 * late_ms
    assert call["latencies_ms"] == pytest.approx(true_delays_ms, abs=bound)
    assert len(true_delays_ms) == len(DELAYS)
