"""Stand-ins for the protocols that a user's own server speaks."""

import asyncio
import base64
import io
import json

import soundfile
from aiohttp import web
from twilio.request_validator import RequestValidator
from twilio.twiml.voice_response import Connect, VoiceResponse

from tests.support.standins.bot import KEY, WORDS, StandIn, b64


class Http(StandIn):
    SENDS_TEXT = SHOWS_TOOLS = True
    SKIPPED_CASES = ("interruption", "wrong_rate", "timing", "unknown_event")

    def settings(self):
        paths = {"tool_calls_path": "tools", "hang_up_path": "done"}
        return {"type": "http", "url": f"{self.url}/chat", **paths}

    def routes(self):
        return [web.post("/chat", self.chat)]

    async def chat(self, request):
        self.received.append(await request.json())
        self.has_heard.set()
        self.request, self.wire = request, web.StreamResponse()
        self.wire.content_type = "text/event-stream"
        await self.wire.prepare(request)
        if self.behaviour.uses_tool and len(self.received) == 1:
            await self.send(tools=[{"name": "look_up", "arguments": {"order": 7}}])
        for word in [""] if self.behaviour.is_mute else WORDS.split():
            await self.send(reply=f"{word} " if word else "")
        await asyncio.sleep(0.2)
        if self.behaviour.then:
            await getattr(self, self.behaviour.then)()
        return self.wire

    async def send(self, **event):
        await self.wire.write(f"data: {json.dumps(event)}\n\n".encode())

    async def hang_up(self):
        await self.send(done=True)

    async def garble(self):
        await self.wire.write(b"data: {not json\n\n")

    async def flood(self):
        await self.send(reply="a" * 9_000_000)


class RawSocket(StandIn):
    def settings(self):
        return {"type": "websocket", "url": self.ws}

    async def clear(self):
        await self.send(type="clear")


class Twilio(StandIn):
    RATE = 8000

    def settings(self):
        return {"type": "twilio", "url": f"{self.url}/voice?a=1", "auth_token_env": "TEST_KEY"}

    def routes(self):
        return [web.post("/voice", self.webhook), web.get("/stream", self.socket)]

    async def webhook(self, request):
        self.form = dict(await request.post())
        signature = request.headers["X-Twilio-Signature"]
        assert RequestValidator(KEY).validate(str(request.url), self.form, signature)
        twiml, connect = VoiceResponse(), Connect()
        connect.stream(url=f"{self.ws}/stream").parameter(name="tenant", value="a&b")
        twiml.append(connect)
        return web.Response(text=str(twiml), content_type="text/xml")

    async def connected(self):
        pass

    async def take(self, event):
        if event["event"] == "start":
            assert event["start"]["callSid"] == self.form["CallSid"]
            assert event["start"]["customParameters"]["tenant"] == "a&b"
            self.ready()
        elif event["event"] == "media":
            payload = io.BytesIO(base64.b64decode(event["media"]["payload"]))
            samples, _ = soundfile.read(
                payload, samplerate=8000, channels=1, format="RAW", subtype="ULAW"
            )
            self.hear(samples)

    async def play(self, samples):
        soundfile.write(file := io.BytesIO(), samples, 8000, "ULAW", format="RAW")
        await self.send(event="media", media={"payload": b64(file.getvalue())})

    async def clear(self):
        await self.send(event="clear")
