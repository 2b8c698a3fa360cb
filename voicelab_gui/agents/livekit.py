"""An agent that LiveKit dispatches to a room."""

import json
import os
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.streaming_party import RoomParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.config.models.kind_bases import InstallExtra
from voicelab_gui.config.models.placeholders import fill_placeholders
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import (
    HttpOrWebSocketUrl,
    RemoteAgent,
    make_key_variable_field,
)

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_RATE = 16_000
_IDENTITY = "voicelab-caller"
_KEYPAD = "0123456789*#"
_EMPTY_FOR_S = 60


class LiveKitAgent(RemoteAgent, title="LiveKit"):
    """Each call makes a room, has the agent dispatched to it, and deletes it afterwards."""

    type: Literal["livekit"]
    url: HttpOrWebSocketUrl = Field(title="Server", description="Such as ws://127.0.0.1:7880.")
    agent_name: str = Field(
        "", title="Agent name", description="Empty for an agent that joins every new room."
    )
    metadata: dict[str, Any] = Field(
        {},
        title="Metadata",
        description="For the job and the room, as JSON.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("LIVEKIT_API_KEY")
    api_secret_env: KeyVariable = make_key_variable_field("LIVEKIT_API_SECRET", "Secret variable")

    def provider_key_variables(self) -> list[str]:
        return [self.api_key_env or "LIVEKIT_API_KEY", self.api_secret_env or "LIVEKIT_API_SECRET"]

    def required_extras(self) -> list[InstallExtra]:
        return [InstallExtra("livekit", "livekit.api", "livekit-api")]

    def party(self, context: PartyContext) -> Party:
        return _Participant(context, self)


class _Participant(RoomParty[LiveKitAgent]):
    _bot: str | None = None

    async def connect(self) -> None:
        from livekit import api

        agent, self.peer_name = self.agent, faults.parse_host(self.agent.url)
        name = f"voicelab-{self.placeholder_values['call_id']}"
        metadata = (
            json.dumps(fill_placeholders(agent.metadata, self.placeholder_values))
            if agent.metadata
            else ""
        )
        admin = self._token(api.VideoGrants(room_create=True, room_admin=True, room=name))
        await self.create_with_cleanup(
            self._ask(
                admin,
                "RoomService/CreateRoom",
                name=name,
                metadata=metadata,
                empty_timeout=_EMPTY_FOR_S,
            ),
            "delete the room",
            lambda room: self._ask(admin, "RoomService/DeleteRoom", room=name),
        )
        await self._join(self._token(api.VideoGrants(room_join=True, room=name)))
        if agent.agent_name:
            dispatch = {"agent_name": agent.agent_name, "room": name, "metadata": metadata}
            await self._ask(admin, "AgentDispatchService/CreateDispatch", **dispatch)
        self.peer_name, self.awaited_action = f'"{agent.name}"', "join the room"
        await self.receive_until(lambda: self._bot)

    def _token(self, grants: Any) -> str:
        from livekit import api

        token = api.AccessToken(
            *(os.environ[name].strip() for name in self.agent.provider_key_variables())
        )
        life = timedelta(seconds=self.context.plan.scenario.time_limit_s + 600)
        return str(token.with_identity(_IDENTITY).with_grants(grants).with_ttl(life).to_jwt())

    async def _ask(self, token: str, method: str, **request: Any) -> Any:
        url = self.agent.url.rstrip("/")
        base = f"http{url[2:]}" if url.lower().startswith("ws") else url
        headers = {"Authorization": f"Bearer {token}"}
        return await self.http.request_json(
            "POST", f"{base}/twirp/livekit.{method}", headers, request
        )

    async def _join(self, token: str) -> None:
        from livekit import rtc

        from voicelab_gui.audio.codecs import PcmCodec

        room = self._room = rtc.Room()
        self._codec = PcmCodec(_RATE)
        room.on(
            "track_subscribed",
            lambda track, _, who: self.post_callback(self._subscribed, track, who),
        )
        room.on("participant_disconnected", lambda who: self.post_callback(self._left, who))
        room.on("disconnected", lambda reason: self.post_callback(self._disconnected, reason))
        room.on(
            "reconnecting",
            lambda: self.post_error(faults.dropped_error("the room", "it is reconnecting")),
        )
        room.register_text_stream_handler(
            "lk.transcription", lambda reader, who: self.spawn(self._read(reader, who))
        )
        self.add_cleanup("leave the room", room.disconnect)
        try:
            await room.connect(self.agent.url, token)
        except rtc.ConnectError as error:
            raise faults.refusal_error(
                self.peer_name, None, str(error).replace(token, "…")
            ) from error
        # With no queue, a frame leaves when we say and not up to a second later.
        self._source = rtc.AudioSource(_RATE, 1, queue_size_ms=0)
        self.add_cleanup("close the microphone", self._source.aclose)
        track = rtc.LocalAudioTrack.create_audio_track("microphone", self._source)
        options = rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE)
        await room.local_participant.publish_track(track, options)

    async def send_sound(self, frame: "Samples") -> None:
        from livekit import rtc

        sound = self._codec.encode(frame)
        half = len(sound) // 2
        for part in (sound[:half], sound[half:]):  # Such a source takes only 10 ms at a time.
            await self._source.capture_frame(rtc.AudioFrame(part, _RATE, 1, half // 2))

    async def press_key(self, key: str) -> None:
        await self._room.local_participant.publish_dtmf(code=_KEYPAD.index(key), digit=key)

    def _subscribed(self, track: Any, who: Any) -> None:
        from livekit import rtc

        # A second track of the agent's is background sound.
        if (
            self._bot is None
            and track.kind == rtc.TrackKind.KIND_AUDIO
            and "background" not in track.name
        ):
            self._bot = who.identity
            stream = rtc.AudioStream(track, sample_rate=_RATE)
            self.add_cleanup("close the agent's track", stream.aclose)
            self.spawn(self._listen(stream))

    async def _listen(self, stream: Any) -> None:
        async for event in stream:
            self.play_live(self._codec.decode(bytes(event.frame.data)))

    async def _read(self, reader: Any, who: str) -> None:
        """The agent's words stream in. The caller's are sent whole each time, until final."""
        from livekit import rtc

        try:
            if who != _IDENTITY:
                async for piece in reader:
                    self.report_spoken_text(piece)
                self.report_spoken_text(" ")
                return
            text = await reader.read_all()
            if reader.info.attributes.get("lk.transcription_final") == "true":
                self.report_heard_text(f"{text} ")
        except rtc.StreamError:
            self.log_unhandled_event("a transcript that broke off")

    def _left(self, who: Any) -> None:
        if who.identity == self._bot:
            self._disconnected(who.disconnect_reason)

    def _disconnected(self, reason: int | None) -> None:
        from livekit import rtc

        name = rtc.DisconnectReason.Name(reason or 0)
        meant = (
            "UNKNOWN_REASON",
            "CLIENT_INITIATED",
            "ROOM_DELETED",
            "ROOM_CLOSED",
            "PARTICIPANT_REMOVED",
        )
        if name not in meant:
            raise faults.dropped_error("the room", name.lower().replace("_", " "))
        self.hang_up()
