"""Stand-ins for Pipecat's transports, which can produce faults that a real bot cannot on demand."""

import asyncio
import json
from contextlib import suppress
from fractions import Fraction

import aiortc
import av
from aiohttp import web
from aiortc.jitterbuffer import JitterBuffer
from aiortc.mediastreams import MediaStreamError

from tests.support.standins.bot import KEY, RealTimeAudio, StandIn, pcm
from voicelab_gui.agents.transport.pipecat_socket import build_frame_class


class SpeaksRtvi(StandIn):
    """A stand-in that sends and receives Pipecat's RTVI messages over any transport."""

    SENDS_TEXT = SENDS_CALLER_TRANSCRIPT = SHOWS_TOOLS = True

    async def rtvi(self, kind, **data):
        await self.message({"label": "rtvi-ai", "type": kind, "data": data})

    async def take_rtvi(self, message):
        self.received.append(message)
        assert (message["label"], type(message["id"])) == ("rtvi-ai", str)
        if message["type"] == "client-ready":
            await self.rtvi("bot-ready")
            self.ready()

    async def say(self, text):
        await self.rtvi("bot-tts-text", text=text)

    async def heard(self, text):
        await self.rtvi("user-transcription", text="hel", final=False)
        await self.rtvi("user-transcription", text=text, final=True)

    async def report_state(self, is_responding):
        await self.rtvi("bot-llm-started" if is_responding else "bot-llm-stopped")

    async def unknown(self):
        await self.rtvi("novelty")

    async def garble(self):
        await self.rtvi("bot-tts-text")

    async def use_tool(self, name, arguments):
        await self.rtvi(
            "llm-function-call-in-progress",
            tool_call_id="1",
            function_name=name,
            arguments=arguments,
        )
        await self.rtvi("llm-function-call-stopped", tool_call_id="1", result="ok")


class PipecatSocket(SpeaksRtvi):
    RATE = 24_000

    def settings(self):
        return {"type": "pipecat", "url": self.url, "transport": "websocket"}

    def routes(self):
        return [web.post("/start", self.begin), web.get("/ws-client", self.socket)]

    async def begin(self, request):
        return web.json_response({"wsUrl": "wss://0.0.0.0:1/ws-client", "token": "t"})

    async def connected(self):
        assert self.request.headers["Authorization"] == "Bearer t"

    async def take_bytes(self, content):
        frame = build_frame_class().FromString(content)
        if frame.HasField("audio"):
            self.hear_pcm(frame.audio.audio)
        else:
            await self.take_rtvi(json.loads(frame.message.data))

    async def frame(self, **member):
        await self.wire.send_bytes(build_frame_class()(**member).SerializeToString())

    async def message(self, message):
        await self.frame(message={"data": json.dumps(message)})

    async def play(self, samples):
        await self.frame(audio={"audio": pcm(samples), "sample_rate": self.RATE})

    async def wrong_rate(self):
        await self.frame(audio={"audio": bytes(640), "sample_rate": 24})

    async def clear(self):
        await self.frame(interruption={})

    async def garble(self):
        await self.wire.send_bytes(b"\xff\xff\xff")


class CloudSocket(PipecatSocket):
    def settings(self):
        service = {"api_base": self.url, "api_key_env": "TEST_KEY", "agent_name": "desk"}
        return {"type": "pipecat-cloud", "transport": "websocket", **service}

    def routes(self):
        return [web.post("/public/desk/start", self.begin), web.get("/ws", self.socket)]

    async def begin(self, request):
        assert request.headers["Authorization"] == f"Bearer {KEY}"
        return web.json_response({"wsUrl": f"{self.ws}/ws?a=1", "token": "t", "body": "e30="})

    async def connected(self):
        assert dict(self.request.query) == {"a": "1", "body": "e30="}


class PipecatWebRtc(RealTimeAudio, SpeaksRtvi):
    RATE = 48_000
    ERROR_MS = 80
    SKIPPED_CASES = ("wrong_rate", "too_large")

    def settings(self):
        return {"type": "pipecat", "url": self.url}

    def routes(self):
        return [web.post("/start", self.begin), web.post("/sessions/s/api/offer", self.offer)]

    async def begin(self, request):
        return web.json_response({"sessionId": "s"})

    async def offer(self, request):
        peer = self.peer = aiortc.RTCPeerConnection(aiortc.RTCConfiguration([]))
        frames = self.frames()
        timestamps = iter(range(0, 10**9, 960))

        class Voice(aiortc.MediaStreamTrack):
            kind = "audio"

            async def recv(self):
                packet = av.AudioFrame("s16", "mono", 960)
                packet.planes[0].update(pcm(await anext(frames)))
                packet.sample_rate = 48_000
                packet.time_base = Fraction(1, 48_000)
                packet.pts = next(timestamps)
                return packet

        @peer.on("datachannel")
        def on_channel(channel):
            self.channel = channel
            channel.on("message", lambda text: self.start(self.take_rtvi(json.loads(text))))

        peer.on("track", lambda track: self.start(self._listen(track)))
        await peer.setRemoteDescription(aiortc.RTCSessionDescription(**await request.json()))
        peer.getReceivers()[0]._RTCRtpReceiver__jitter_buffer = JitterBuffer(16, prefetch=0)
        peer.addTrack(Voice())
        await peer.setLocalDescription(await peer.createAnswer())
        return web.json_response({"sdp": peer.localDescription.sdp, "type": "answer", "pc_id": "p"})

    async def _listen(self, track):
        self.open_resources.add("peer")
        try:
            with suppress(MediaStreamError):
                while True:
                    self.hear_pcm((await track.recv()).to_ndarray().tobytes())
        finally:
            self.open_resources.discard("peer")
            await self.peer.close()

    async def message(self, message):
        if self.channel.readyState == "open":
            self.channel.send(json.dumps(message))

    async def hang_up(self):
        await self.wait_until_played()
        await self.message({"type": "signalling", "message": {"type": "peerLeft"}})

    async def drop(self):
        async def lose(data):
            await asyncio.sleep(0)

        self.peer.sctp.transport.transport._send = lose
