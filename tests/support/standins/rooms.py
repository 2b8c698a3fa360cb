"""Stand-ins for Daily's and LiveKit's rooms, whose real servers the tests cannot run.

Their REST calls are real requests. Only the class that would join over the network is replaced.
"""

import ast
import asyncio
import inspect
import threading
import uuid
from pathlib import Path
from types import SimpleNamespace

import daily
from aiohttp import web
from google.protobuf.json_format import ParseDict
from livekit import api, rtc

from tests.support.standins.bot import KEY, RealTimeAudio, StandIn, pcm
from tests.support.standins.pipecat import SpeaksRtvi

ROOMS = {}
"""The stand-in for each room, keyed by the room's URL."""
UNUSED_TOKENS = set()
_DAILY_TYPES = ast.parse(Path(daily.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))


def new_token():
    UNUSED_TOKENS.add(token := f"secret-{uuid.uuid4()}")
    return token


def install(monkeypatch):
    """Replace the SDKs' network classes with fakes. Check the Daily fakes' signatures first."""
    for fake, name in ((CallClient, "CallClient"), (AudioSource, "CustomAudioSource")):
        [real] = [node for node in _DAILY_TYPES.body if getattr(node, "name", "") == name]
        methods = {node.name: [arg.arg for arg in node.args.args] for node in real.body}
        for method, function in inspect.getmembers(fake, inspect.isfunction):
            wanted = list(inspect.signature(function).parameters)
            assert methods[method][: len(wanted)] == wanted, method
        monkeypatch.setattr(daily, name, fake)
    monkeypatch.setattr(daily, "Daily", SimpleNamespace(init=lambda: None))
    monkeypatch.setattr(daily, "CustomAudioTrack", lambda source: SimpleNamespace(id=source))
    monkeypatch.setattr(rtc, "Room", Room)


class AudioSource:
    def __init__(self, sample_rate, channels):
        self.listener = None

    def write_frames(self, frame, completion=None):
        assert completion, "Without a completion callback, this would block the event loop."
        self.listener.hear_pcm(frame)


class CallClient:
    def __init__(self, event_handler=None):
        self.handler = event_handler
        self.renderers = {}
        self.room = None

    def join(self, meeting_url, meeting_token=None, client_settings=None, completion=None):
        room = self.room = ROOMS[meeting_url]
        UNUSED_TOKENS.remove(meeting_token)
        self.id = f"client-{len(room.clients)}"
        room.open_resources.add(self)
        for other in room.clients:
            other.handler.on_participant_joined({"id": self.id})
        room.clients.append(self)
        if (microphone := client_settings["inputs"]["microphone"])["isEnabled"]:
            microphone["settings"]["customTrack"]["id"].listener = room
        joined = {"participants": {"local": {"id": self.id}}}
        threading.Thread(target=completion, args=(joined, None)).start()

    def participants(self):
        everyone = [*(client.id for client in self.room.clients), *self.room.bots]
        return {"local" if name == self.id else name: {"id": name} for name in everyone}

    def set_audio_renderer(
        self, participant_id, callback, audio_source="microphone", sample_rate=16000
    ):
        self.renderers[participant_id] = callback

    def send_app_message(self, message, participant_id=None):
        self.room.start(self.room.bots[participant_id].take_rtvi(message))

    def leave(self, completion=None):
        self.room.clients.remove(self)
        completion(None)

    def release(self):
        assert self not in self.room.clients
        self.room.open_resources.discard(self)


class Daily(RealTimeAudio, SpeaksRtvi):
    """A stand-in for both a Daily room and a bot. The bot can also join another stand-in's room."""

    SKIPPED_CASES = ("wrong_rate", "too_large")

    def __init__(self, behaviour=None):
        super().__init__(behaviour)
        self.clients, self.bots = [], {}

    def settings(self):
        keys = {"api_base": self.url, "api_key_env": "TEST_KEY"}
        return {"type": "daily", "start_url": f"{self.url}/send-bot", **keys}

    def routes(self):
        return [
            web.post("/rooms", self.make_room),
            web.delete("/rooms/r", self.delete_room),
            web.post("/meeting-tokens", self.make_token),
            web.post("/send-bot", self.send_bot),
        ]

    async def make_room(self, request):
        assert request.headers["Authorization"] == f"Bearer {KEY}"
        assert (await request.json())["properties"].keys() == {"exp", "eject_at_room_exp"}
        self.open_resources.add("room")
        ROOMS[f"{self.url}/r"] = self
        await asyncio.sleep(0.1)
        return web.json_response({"name": "r", "url": f"{self.url}/r"})

    async def delete_room(self, request):
        self.open_resources.remove("room")
        return web.json_response({"deleted": True})

    async def make_token(self, request):
        assert (await request.json())["properties"]["room_name"] == "r"
        return web.json_response({"token": new_token()})

    async def send_bot(self, request):
        body = await request.json()
        UNUSED_TOKENS.remove(body["token"])
        self.enter(ROOMS[body["room_url"]])
        return web.Response(text="OK")

    def enter(self, room):
        self.room = room
        self.id = f"bot-{len(room.bots)}"
        room.bots[self.id] = self
        self._notify_clients("on_participant_joined", {"id": self.id})
        self.start(self._speak())

    async def _speak(self):
        async for frame in self.frames():
            data = SimpleNamespace(audio_frames=pcm(frame), sample_rate=self.RATE, num_channels=1)
            for client in self.room.clients:
                client.renderers.get(self.id, lambda *_: None)(self.id, data, "microphone")
            for bot in self.room.bots.values():
                if bot is not self:
                    bot.hear(frame)

    def _notify_clients(self, event, *arguments):
        assert hasattr(daily.EventHandler, event)
        for client in self.room.clients:
            getattr(client.handler, event)(*arguments)

    async def message(self, message):
        self._notify_clients("on_app_message", message, self.id)

    async def hang_up(self):
        await self.wait_until_played()
        self._notify_clients("on_participant_left", {"id": self.id}, "leftCall")

    async def drop(self):
        self._notify_clients("on_error", "Connection lost")


class CloudRoom(Daily):
    def settings(self):
        service = {"api_base": self.url, "api_key_env": "TEST_KEY", "agent_name": "desk"}
        return {"type": "pipecat-cloud", **service}

    def routes(self):
        return [web.post("/public/desk/start", self.begin)]

    async def begin(self, request):
        body = await request.json()
        assert request.headers["Authorization"] == f"Bearer {KEY}"
        assert body["createDailyRoom"] and body["dailyRoomProperties"]["eject_at_room_exp"]
        ROOMS[f"{self.url}/r"] = self
        self.enter(self)
        return web.json_response({"dailyRoom": f"{self.url}/r", "dailyToken": new_token()})


class Room(rtc.EventEmitter):
    def __init__(self):
        super().__init__()
        self.local_participant = self
        self.streams = {}

    def register_text_stream_handler(self, topic, handler):
        self.streams[topic] = handler

    async def connect(self, url, token):
        self.server = ROOMS[url]
        grants = api.TokenVerifier(KEY, KEY).verify(token).video
        assert (grants.room_join, grants.room) == (True, self.server.name)
        self.server.room = self
        self.server.open_resources.add(self)

    async def publish_track(self, track, options):
        assert options.source == rtc.TrackSource.SOURCE_MICROPHONE
        self.server.start(self.server.listen(track))

    async def disconnect(self):
        self.server.open_resources.discard(self)


class Text:
    def __init__(self, text, is_final):
        self._text = text
        self.info = SimpleNamespace(attributes={"lk.transcription_final": str(is_final).lower()})

    async def read_all(self):
        return self._text

    async def __aiter__(self):
        yield self._text[:5]
        yield self._text[5:]


class LiveKit(RealTimeAudio, StandIn):
    """A stand-in for a LiveKit agent. Audio passes through the SDK's real tracks and streams."""

    SENDS_TEXT = SENDS_CALLER_TRANSCRIPT = True
    SKIPPED_CASES = ("wrong_rate", "too_large", "unknown_event", "malformed")
    _TYPES = {
        "RoomService/CreateRoom": api.CreateRoomRequest,
        "RoomService/DeleteRoom": api.DeleteRoomRequest,
        "AgentDispatchService/CreateDispatch": api.CreateAgentDispatchRequest,
    }

    def settings(self):
        keys = {"api_key_env": "TEST_KEY", "api_secret_env": "TEST_KEY"}
        return {"type": "livekit", "url": self.ws, "agent_name": "desk", **keys}

    def routes(self):
        return [web.post("/twirp/livekit.{method:.*}", self.twirp)]

    async def twirp(self, request):
        token = request.headers["Authorization"].removeprefix("Bearer ")
        grants = api.TokenVerifier(KEY, KEY).verify(token).video
        message = ParseDict(await request.json(), self._TYPES[request.match_info["method"]]())
        assert grants.room_create and grants.room_admin
        if isinstance(message, api.CreateRoomRequest):
            ROOMS[self.ws] = self
            self.name = message.name
            self.open_resources.add(message.name)
        elif isinstance(message, api.DeleteRoomRequest):
            self.open_resources.remove(message.room)
        else:
            assert (message.agent_name, message.room) == ("desk", self.name)
            self.start(self._speak())
        return web.json_response({})

    async def listen(self, track):
        stream = rtc.AudioStream(track, sample_rate=self.RATE)
        try:
            async for event in stream:
                self.hear_pcm(bytes(event.frame.data))
        finally:
            await stream.aclose()

    async def _speak(self):
        source = rtc.AudioSource(self.RATE, 1, queue_size_ms=0)
        track = rtc.LocalAudioTrack.create_audio_track("voice", source)
        self.room.emit("track_subscribed", track, None, SimpleNamespace(identity="agent"))
        await asyncio.sleep(0.1)
        self.ready()
        async for frame in self.frames():
            for half in frame.reshape(2, -1):
                await source.capture_frame(rtc.AudioFrame(pcm(half), self.RATE, 1, len(half)))

    async def say(self, text):
        await super().say(text)
        self.room.streams["lk.transcription"](Text(text, False), "agent")

    async def heard(self, text):
        for words, is_final in (("hel", False), (text, True)):
            self.room.streams["lk.transcription"](Text(words, is_final), "voicelab-caller")

    async def report_state(self, is_responding):
        changed = {"lk.agent.state": "thinking" if is_responding else "listening"}
        self.room.emit("participant_attributes_changed", changed, SimpleNamespace(identity="agent"))

    async def unknown(self):
        pass

    async def hang_up(self):
        await self.wait_until_played()
        reason = rtc.DisconnectReason.CLIENT_INITIATED
        self.room.emit(
            "participant_disconnected", SimpleNamespace(identity="agent", disconnect_reason=reason)
        )

    async def drop(self):
        self.room.emit("disconnected", rtc.DisconnectReason.SIGNAL_CLOSE)
