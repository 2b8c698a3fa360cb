"""Tests an agent that plays the caller, and behaviour that only some connectors have."""

import asyncio
import sys

import numpy as np
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from tests.support.project import contains, model_agent, said, script
from tests.support.sound import tone
from tests.support.standins import hosted, pipecat, plain, rooms
from tests.support.standins.bot import WORDS, Behaviour, pcm
from tests.support.standins.calling import LINE, LOOKS_UP, TALKS, build_run, execute_call, set_up
from voicelab_gui.audio.codecs import PcmCodec
from voicelab_gui.core.errors import InputError

pytestmark = pytest.mark.real_time


@pytest.fixture(autouse=True)
def _stand_ins(project, monkeypatch):
    set_up(project, monkeypatch)


def call_between(project, caller_kind, agent_kind, uses_tool=False, **caller):
    async def run_call():
        calling = caller_kind(Behaviour(uses_tool=uses_tool, delays=(0.8,)))
        tested = agent_kind(Behaviour(greets=True, delays=(0.8,)))
        async with calling.serving(), tested.serving():
            agent = {"name": "other", "end_of_turn_s": 0.5, **calling.settings()}
            fields = {"caller": {"type": "agent", "agent": agent, **caller}, "max_turns": 5}
            run = build_run(project, tested.settings(), first_speaker="agent", **fields)
            call = await execute_call(run)
            assert not calling.mistakes + tested.mistakes
            assert call["outcome"] == "pass", call["reason"]
            return call, calling, tested

    return asyncio.run(run_call())


def test_the_caller_waits_while_an_agent_reports_that_it_is_still_replying(project):
    async def list_speakers(kind):
        async with kind(Behaviour(thinks=True)).serving() as stand_in:
            call = await execute_call(build_run(project, stand_in.settings()), stand_in)
            return [turn["speaker"] for turn in call["turns"]]

    async def run_calls():
        return await asyncio.gather(*map(list_speakers, kinds))

    kinds = hosted.Realtime, hosted.Gemini, hosted.Ultravox, pipecat.PipecatSocket, rooms.LiveKit
    assert asyncio.run(run_calls()) == [["caller", "agent", "agent"]] * len(kinds)


def test_a_speech_model_plays_the_persona_and_its_tools_are_not_the_agents(project):
    persona = {"name": "Dana", "mood": "cross"}
    call, calling, _ = call_between(
        project, hosted.Realtime, plain.Twilio, True, goal="Get a refund.", persona=persona
    )
    assert [turn["speaker"] for turn in call["turns"]] == ["agent", "caller"] * 2 + ["agent"]
    assert (call["outcome"], said(call, "caller"), call["tool_calls"]) == ("pass", [WORDS] * 2, [])
    session = calling.received[0]["session"]
    assert all(words in session["instructions"] for words in ("Dana", "cross", "refund", "hang_up"))
    assert [tool["name"] for tool in session["tools"]] == ["hang_up"]


def test_two_deployed_agents_meet_in_one_room_and_are_recorded(project):
    call, calling, tested = call_between(project, rooms.Daily, rooms.Daily, same_room=True)
    assert [turn["speaker"] for turn in call["turns"]] == ["agent", "caller"] * 2 + ["agent"]
    assert (call["outcome"], calling.room is tested.room, calling.open_resources) == (
        "pass",
        True,
        set(),
    )


@pytest.mark.parametrize(
    ("behaviour", "reason", "words"),
    [
        (Behaviour(), "max_turns", "5 turns"),
        (Behaviour(is_mute=True), "broke_brief", "plays the caller was silent"),
        (
            Behaviour(connect_failure=429),
            "fault",
            'The agent that plays the caller, "other", had an error',
        ),
    ],
)
def test_a_quick_a_mute_and_a_refused_caller_each_end_the_call(project, behaviour, reason, words):
    async def run_call():
        calling, tested = plain.RawSocket(behaviour), plain.RawSocket(Behaviour(greets=True))
        async with calling.serving(), tested.serving():
            caller = {"type": "agent", "agent": {"name": "other", **calling.settings()}}
            limits = {"max_turns": 5, "reply_timeout_s": 2, "time_limit_s": 20}
            agent = tested.settings() | {"end_of_turn_s": 0.5}
            return await execute_call(
                build_run(project, agent, caller=caller, first_speaker="agent", **limits)
            )

    ended = asyncio.run(run_call())["ended"]
    assert (ended["reason"], words in ended["message"]) == (reason, True), ended


def test_two_agents_talk_as_text(project, server):
    other = project.python_agent(
        "def reply(text):\n    return 'Hello, is it ' + (text or 'you')", "other"
    )
    caller = {"type": "agent", "agent": other}
    call = project.call(
        model_agent(server.model("m", "hello")),
        caller=caller,
        max_turns=4,
        metrics=[contains("hello")],
    )
    assert said(call) == ["Hello, is it you", "hello", "Hello, is it hello", "hello"]


def call_stand_in(project, stand_in, **fields):
    async def run_call():
        async with stand_in().serving() as server:
            return await execute_call(build_run(project, server.settings(), **fields)), server

    return asyncio.run(run_call())


@pytest.mark.parametrize("shown", [{}, {"function_name": "look_up"}])
def test_a_bot_that_hides_a_tools_name_or_arguments_is_not_failed_for_it(project, shown):
    class Shy(pipecat.PipecatSocket):
        async def unknown(self):
            await self.rtvi("llm-function-call-in-progress", tool_call_id="1", **shown)
            await self.rtvi("llm-function-call-stopped", tool_call_id="1")

    call, _ = call_stand_in(project, Shy, metrics=[LOOKS_UP, TALKS])
    score = call["metrics"]["tool"]
    assert (score["status"], "function_call_report_level" in score["reason"]) == (
        "error",
        True,
    )


def test_what_an_agent_says_it_heard_is_scored_and_keys_go_out_as_events(project):
    metrics = [{"name": "wer", "type": "word_error_rate"}]
    caller = script(LINE | {"text": "Hello Dana"}, {"keys": "1"})
    call, bot = call_stand_in(project, pipecat.PipecatSocket, caller=caller, metrics=metrics)
    assert call["metrics"]["wer"]["value"] == 50
    key_events = [message["data"] for message in bot.received if message["type"] == "dtmf"]
    assert key_events == [{"buttons": ["1"]}]


def test_a_room_that_is_still_being_made_at_a_cancel_is_deleted(project):
    async def run_call():
        async with rooms.Daily().serving() as server:
            run = build_run(project, server.settings())
            calling = asyncio.create_task(execute_call(run))
            while "room" not in server.open_resources:
                await asyncio.sleep(0.005)
            run.stop()
            assert ((await calling)["ended"]["reason"], server.open_resources) == (
                "cancelled",
                set(),
            )

    asyncio.run(run_call())


def test_a_stop_during_clean_up_still_deletes_the_room(project, monkeypatch):
    async def run_call():
        async with rooms.Daily().serving() as server:
            run, leave = build_run(project, server.settings()), rooms.CallClient.leave
            monkeypatch.setattr(
                rooms.CallClient, "leave", lambda *given: (run.stop(), leave(*given))
            )
            await execute_call(run)
            assert server.open_resources == set()

    asyncio.run(run_call())


def test_an_error_that_vapi_reports_after_the_call_is_not_a_hang_up(project):
    class Broken(hosted.Vapi):
        async def unknown(self):
            await self.hang_up()

        async def stored(self, request):
            return web.json_response(
                {"status": "ended", "endedReason": "pipeline-error-llm-failed"}
            )

    call, _ = call_stand_in(project, Broken)
    assert (call["outcome"], "llm-failed" in call["reason"]) == ("error", True)


def test_a_missing_extra_names_its_command_before_any_call(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "aiortc", None)
    with pytest.raises(InputError, match=r"webrtc extra.*pip install aiortc"):
        asyncio.run(build_run(project, {"type": "pipecat"}).execute())


def test_a_stream_in_odd_chunks_is_resampled_as_one_piece_would_be():
    content, codec = pcm(tone(2, rate=24_000)), PcmCodec(24_000)
    pieces = np.concatenate([codec.decode(content[at : at + 634]) for at in range(0, 96_000, 634)])
    assert pieces == pytest.approx(PcmCodec(24_000).decode(content), abs=0.001)
    assert 32_000 - len(pieces) in range(5)  # A live stream is never flushed.


@given(st.sampled_from([8000, 16_000, 22_050, 24_000, 44_100, 48_000]), st.integers(1, 2000))
def test_pcm_comes_back_whole_and_on_time_however_it_is_cut_up(rate, size):
    codec, sound = PcmCodec(rate), np.concatenate([np.zeros(1600, "float32"), tone(0.1)])
    content = b"".join(map(codec.encode, sound.reshape(-1, 320)))
    back = np.concatenate(
        [codec.decode(content[at : at + size]) for at in range(0, len(content), size)]
    )
    assert len(content) == 2 * rate // 5
    assert 1600 <= np.flatnonzero(np.abs(back) > 0.1)[0] <= 1600 + 48
    assert back[-1000:].std() == pytest.approx(sound[-1000:].std(), rel=0.03)


@pytest.mark.parametrize(("runs", "status"), [(2, "pass"), (3, "error")])
def test_a_model_that_runs_with_no_visible_cause_may_have_had_a_hidden_tool(project, runs, status):
    class Busy(pipecat.PipecatSocket):
        async def unknown(self):
            await self.rtvi("user-stopped-speaking")
            await self.use_tool("look_up", {})
            for _ in range(runs):
                await self.rtvi("bot-llm-started")
                await self.rtvi("bot-llm-stopped")

    call, _ = call_stand_in(project, Busy, metrics=[LOOKS_UP | {"tool": "refund", "never": True}])
    assert call["metrics"]["tool"]["status"] == status
