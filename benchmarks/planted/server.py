"""A local server that acts as the `http` and `twilio` agents, and every stand-in model."""

import base64
import json
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import numpy as np
import soxr
from aiohttp import web

from planted.cases import Reply
from voicelab_gui.audio.codecs import TelephoneCodec
from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.config.models.providers import TextToSpeech
from voicelab_gui.providers.base import make_null_meter
from voicelab_gui.providers.pool import ModelPool

END_CALL = "end_call"
_QUIET_FRAMES = 40
"""The `twilio` agent answers after this many 20 ms frames of quiet."""


class Agents:
    """Answers each agent's requests with its replies, in order."""

    def __init__(self, replies: Mapping[str, list[Reply]]) -> None:
        self._replies = replies
        self._turns: Counter[str] = Counter()
        self._speech_by_text: dict[str, Samples] = {}
        self._voice: Any = None

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Start the server on a free local port, and yield its host and port."""
        app = web.Application()
        app.router.add_post("/http/{agent}", self._http)
        app.router.add_get("/twilio/{agent}", self._twilio)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/audio/speech", self._speech)
        app.router.add_post("/v1/audio/transcriptions", self._transcription)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            yield f"127.0.0.1:{runner.addresses[0][1]}"
        finally:
            await runner.cleanup()

    async def spoken(self, text: str) -> Samples:
        """Return the text as speech in Piper's voice. Each text is synthesised only once."""
        self._voice = self._voice or ModelPool().synthesiser(TextToSpeech())
        if text not in self._speech_by_text:
            voice = self._voice.choose_voice(None, "agent")
            self._speech_by_text[text] = await self._voice.speak(
                text, voice, make_null_meter("tts")
            )
        return self._speech_by_text[text]

    def _next_reply(self, agent: str) -> Reply:
        self._turns[agent] += 1
        return self._current_reply(agent)

    def _current_reply(self, agent: str) -> Reply:
        replies = self._replies[agent]
        return replies[min(self._turns[agent], len(replies)) - 1]

    async def _http(self, request: web.Request) -> web.Response:
        reply = self._next_reply(request.match_info["agent"])
        if reply.body is not None:
            return web.Response(text=reply.body, content_type=reply.content_type)
        calls = [{"name": name, "arguments": arguments} for name, arguments in reply.tools]
        rest = {"tool_calls": calls, "hang_up": reply.hangs_up}
        if isinstance(reply.text, str) and not reply.breaks:
            return web.json_response({"reply": reply.text, **rest})
        return _stream([rest, *({"reply": piece} for piece in pieces(reply))], reply)

    async def _chat(self, request: web.Request) -> web.Response:
        asked = await request.json()
        agent, has_results = asked["model"], asked["messages"][-1]["role"] == "tool"
        reply = self._current_reply(agent) if has_results else self._next_reply(agent)
        if reply.body is not None:
            body = reply.body if not has_results else _stream([_chunk({}, "stop")], Reply()).text
            return web.Response(text=body, content_type=reply.content_type)
        if reply.tools and not has_results:
            number = len(asked["messages"])
            calls = [_tool_call(number, index, *each) for index, each in enumerate(reply.tools)]
            return _stream(
                [*(_chunk({"tool_calls": [call]}) for call in calls), _chunk({}, "tool_calls")],
                Reply(),
            )
        chunks = [_chunk({"content": piece}) for piece in pieces(reply)]
        if reply.hangs_up:
            chunks.append(_chunk({"tool_calls": [_tool_call(0, 0, END_CALL, {})]}))
        return _stream(chunks if reply.breaks else [*chunks, _chunk({}, "stop")], reply)

    async def _speech(self, request: web.Request) -> web.Response:
        audio = await self.spoken((await request.json())["input"])
        pcm = (soxr.resample(audio, SAMPLE_RATE, 24_000) * 32767).astype("<i2")
        return web.Response(body=pcm.tobytes(), content_type="audio/pcm")

    async def _transcription(self, request: web.Request) -> web.Response:
        await request.read()
        return web.json_response({"text": "That is my question."})

    async def _twilio(self, request: web.Request) -> web.WebSocketResponse:
        socket, codec = web.WebSocketResponse(), TelephoneCodec()
        await socket.prepare(request)
        report_url, quiet = "", None
        async for message in socket:
            event = json.loads(message.data)
            if event["event"] == "start":
                report_url = event["start"]["customParameters"].get("report", "")
                await _report(report_url, Reply())
            elif event["event"] == "mark":  # The agent's last words have been played.
                if event["mark"]["name"] == "break" and request.transport:
                    request.transport.abort()
                break
            elif event["event"] == "media":
                frame = codec.decode(base64.b64decode(event["media"]["payload"]))
                quiet = 0 if np.abs(frame).max() > 0.02 else None if quiet is None else quiet + 1
                if quiet == _QUIET_FRAMES:
                    reply = self._next_reply(request.match_info["agent"])
                    await _report(report_url, reply)
                    await self._say(socket, codec, reply)
        return socket

    async def _say(
        self, socket: web.WebSocketResponse, codec: TelephoneCodec, reply: Reply
    ) -> None:
        if text := "".join(pieces(reply)):
            payload = base64.b64encode(codec.encode(await self.spoken(text))).decode()
            await socket.send_json({"event": "media", "media": {"payload": payload}})
        if reply.hangs_up or reply.breaks:
            name = "break" if reply.breaks else "end"
            await socket.send_json({"event": "mark", "mark": {"name": name}})


def pieces(reply: Reply) -> list[str]:
    """Return a reply's text as the list of pieces in which it is streamed."""
    return [reply.text] if isinstance(reply.text, str) else reply.text


def _chunk(delta: dict[str, Any], finish: str | None = None) -> dict[str, Any]:
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "1", "object": "chat.completion.chunk", "created": 1, "choices": [choice]}


def _tool_call(number: int, index: int, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"index": index, "id": f"c{number}-{index}", "type": "function", "function": function}


def _stream(events: list[dict[str, Any]], reply: Reply) -> web.Response:
    error = 'event: error\ndata: {"error": {"message": "The model is overloaded."}}'
    lines = [*(f"data: {json.dumps(each)}" for each in events)]
    lines.append(error if reply.breaks else "data: [DONE]")
    return web.Response(text="\n\n".join(lines) + "\n\n", content_type="text/event-stream")


async def _report(url: str, reply: Reply) -> None:
    if url:
        calls = [{"name": name, "arguments": arguments} for name, arguments in reply.tools]
        async with aiohttp.request("POST", url, json={"tool_calls": calls}):
            pass
