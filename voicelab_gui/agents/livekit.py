"""The connector for an agent that joins a room on LiveKit, a WebRTC media server."""

import json
import os
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.streaming_party import RESPONDING_STATES, RoomParty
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

_SAMPLE_RATE = 16_000
_CALLER_IDENTITY = "voicelab-caller"
_KEYPAD_KEYS = "0123456789*#"
_EMPTY_ROOM_TIMEOUT_S = 60
_HANG_UP_REASONS = (
    "UNKNOWN_REASON",
    "CLIENT_INITIATED",
    "ROOM_DELETED",
    "ROOM_CLOSED",
    "PARTICIPANT_REMOVED",
)
"""The LiveKit disconnect reasons that count as a hang-up. Any other reason is an error."""


class LiveKitAgent(RemoteAgent, title="LiveKit"):
    """An agent that runs on a LiveKit server.

    For each call, Voice Lab creates a room, sends the agent to it, and deletes the room afterwards.
    """

    type: Literal["livekit"]
    url: HttpOrWebSocketUrl = Field(
        title="Server address",
        description="The URL of the LiveKit server, such as ws://127.0.0.1:7880.",
    )
    agent_name: str = Field(
        "",
        title="Agent name",
        description="The name of the agent to dispatch. "
        "Leave empty if the agent joins every new room automatically.",
    )
    metadata: dict[str, Any] = Field(
        {},
        title="Metadata",
        description="JSON to attach as metadata to the room and to the agent's job.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("LIVEKIT_API_KEY")
    api_secret_env: KeyVariable = make_key_variable_field(
        "LIVEKIT_API_SECRET",
        "Secret variable",
        "The name of the environment variable that holds the LiveKit API secret. "
        "Do not enter the secret itself.",
    )

    def provider_key_variables(self) -> list[str]:
        return [self.api_key_env or "LIVEKIT_API_KEY", self.api_secret_env or "LIVEKIT_API_SECRET"]

    def required_extras(self) -> list[InstallExtra]:
        return [InstallExtra("livekit", "livekit.api", "livekit-api")]

    def party(self, context: PartyContext) -> Party:
        return _LiveKitParty(context, self)


class _LiveKitParty(RoomParty[LiveKitAgent]):
    """Creates a LiveKit room for one call, and joins it as the participant that the agent hears."""

    _agent_identity: str | None = None

    async def connect(self) -> None:
        from livekit import api

        agent = self.agent
        self.peer_name = faults.parse_host(agent.url)
        name = f"voicelab-{self.placeholder_values['call_id']}"
        metadata = (
            json.dumps(fill_placeholders(agent.metadata, self.placeholder_values))
            if agent.metadata
            else ""
        )
        admin_token = self._create_token(
            api.VideoGrants(room_create=True, room_admin=True, room=name)
        )
        await self.create_with_cleanup(
            self._call_api(
                admin_token,
                "RoomService/CreateRoom",
                name=name,
                metadata=metadata,
                empty_timeout=_EMPTY_ROOM_TIMEOUT_S,
            ),
            "delete the room",
            lambda room: self._call_api(admin_token, "RoomService/DeleteRoom", room=name),
        )
        await self._join(self._create_token(api.VideoGrants(room_join=True, room=name)))
        if agent.agent_name:
            dispatch = {"agent_name": agent.agent_name, "room": name, "metadata": metadata}
            await self._call_api(admin_token, "AgentDispatchService/CreateDispatch", **dispatch)
        self.peer_name = f'"{agent.name}"'
        self.awaited_action = "join the room"
        await self.receive_until(lambda: self._agent_identity)

    def _create_token(self, grants: Any) -> str:
        from livekit import api

        token = api.AccessToken(
            *(os.environ[name].strip() for name in self.agent.provider_key_variables())
        )
        lifetime = timedelta(seconds=self.context.plan.scenario.time_limit_s + 600)
        return str(
            token.with_identity(_CALLER_IDENTITY).with_grants(grants).with_ttl(lifetime).to_jwt()
        )

    async def _call_api(self, token: str, method: str, **request: Any) -> Any:
        """Call a method of LiveKit's server API, such as "RoomService/CreateRoom"."""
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
        self._codec = PcmCodec(_SAMPLE_RATE)
        room.on(
            "track_subscribed",
            lambda track, _, participant: self.post_callback(
                self._on_track_subscribed, track, participant
            ),
        )
        room.on(
            "participant_disconnected",
            lambda participant: self.post_callback(self._on_participant_left, participant),
        )
        room.on(
            "participant_attributes_changed",
            lambda changed, participant: self.post_callback(self._on_attributes_changed, changed),
        )
        room.on("disconnected", lambda reason: self.post_callback(self._on_disconnected, reason))
        room.on(
            "reconnecting",
            lambda: self.post_error(
                faults.dropped_error(
                    "the room", "LiveKit lost the connection and began to reconnect"
                )
            ),
        )
        room.register_text_stream_handler(
            "lk.transcription",
            lambda reader, identity: self.spawn(self._read_transcript(reader, identity)),
        )
        self.add_cleanup("leave the room", room.disconnect)
        try:
            await room.connect(self.agent.url, token)
        except rtc.ConnectError as error:
            raise faults.refusal_error(
                self.peer_name, None, str(error).replace(token, "…")
            ) from error
        # The queue is turned off, because by default it can delay a frame by up to a second.
        self._source = rtc.AudioSource(_SAMPLE_RATE, 1, queue_size_ms=0)
        self.add_cleanup("close the microphone", self._source.aclose)
        track = rtc.LocalAudioTrack.create_audio_track("microphone", self._source)
        options = rtc.TrackPublishOptions(source=rtc.TrackSource.SOURCE_MICROPHONE)
        await room.local_participant.publish_track(track, options)

    async def send_audio(self, frame: "Samples") -> None:
        from livekit import rtc

        audio = self._codec.encode(frame)
        half = len(audio) // 2
        # A source with no queue accepts only 10 ms at a time.
        for part in (audio[:half], audio[half:]):
            await self._source.capture_frame(rtc.AudioFrame(part, _SAMPLE_RATE, 1, half // 2))

    async def press_key(self, key: str) -> None:
        await self._room.local_participant.publish_dtmf(code=_KEYPAD_KEYS.index(key), digit=key)

    def _on_track_subscribed(self, track: Any, participant: Any) -> None:
        from livekit import rtc

        # Only the agent's first audio track is used. Any other track is background noise.
        if (
            self._agent_identity is None
            and track.kind == rtc.TrackKind.KIND_AUDIO
            and "background" not in track.name
        ):
            self._agent_identity = participant.identity
            stream = rtc.AudioStream(track, sample_rate=_SAMPLE_RATE)
            self.add_cleanup("close the agent's track", stream.aclose)
            self.spawn(self._play_stream(stream))

    async def _play_stream(self, stream: Any) -> None:
        async for event in stream:
            self.play_live(self._codec.decode(bytes(event.frame.data)))

    async def _read_transcript(self, reader: Any, identity: str) -> None:
        """Read a transcript of the participant `identity` from a LiveKit text stream.

        The agent's transcript arrives in pieces. The caller's transcript is sent whole each time it
        changes, so only its final version is recorded.
        """
        from livekit import rtc

        try:
            if identity != _CALLER_IDENTITY:
                async for piece in reader:
                    self.report_spoken_text(piece)
                self.report_spoken_text(" ")
                return
            text = await reader.read_all()
            if reader.info.attributes.get("lk.transcription_final") == "true":
                self.report_heard_text(f"{text} ")
        except rtc.StreamError:
            self.log_unhandled_event("an incomplete transcript")

    def _on_attributes_changed(self, changed: dict[str, str]) -> None:
        if state := changed.get("lk.agent.state"):
            self.report_state(is_responding=RESPONDING_STATES.get(state))

    def _on_participant_left(self, participant: Any) -> None:
        if participant.identity == self._agent_identity:
            self._on_disconnected(participant.disconnect_reason)

    def _on_disconnected(self, reason: int | None) -> None:
        from livekit import rtc

        name = rtc.DisconnectReason.Name(reason or 0)
        if name not in _HANG_UP_REASONS:
            raise faults.dropped_error("the room", name.lower().replace("_", " "))
        self.hang_up()
