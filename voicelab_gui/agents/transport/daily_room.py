"""Joins a Daily room, to talk to a bot or to record two bots that talk to each other."""

import asyncio
import os
import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT
from voicelab_gui.agents.transport.rtvi import RtviClient
from voicelab_gui.agents.transport.streaming_party import RoomParty
from voicelab_gui.call.party import PartyContext
from voicelab_gui.util.threads import run_in_thread

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

DAILY_API_BASE = "https://api.daily.co/v1"
_SAMPLE_RATE = 16_000
_EXPIRY_MARGIN_S = 120


@cache
def _load_sdk() -> Any:
    import daily

    daily.Daily.init()
    return daily


class DailyRoomParty(RoomParty[AgentT]):
    """The base class for a connector that reaches a bot in a Daily room.

    A subclass defines `join_and_start_bot`. The caller can also be a bot in the same room. Voice
    Lab then joins the room twice, muted, and each connection records one of the two bots.
    """

    def __init__(self, context: PartyContext, agent: AgentT) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(context, agent)
        self._codec = PcmCodec(_SAMPLE_RATE)
        self._rtvi = RtviClient(self, self._send_message)
        self._shares_room = context.plan.scenario.caller.shares_room()
        self._bot_id: str | None = None
        self._client: Any = None
        self._source: Any = None

    @abstractmethod
    async def join_and_start_bot(self) -> None:
        """Join a room with `join` or `create_and_join_room`, and ask the bot to join it too."""

    async def connect(self) -> None:
        await self.join_and_start_bot()
        self.awaited_action = "join the room"
        await self.receive_until(lambda: self._bot_id)
        if not self._shares_room:
            await self._rtvi.handshake()

    async def on_call_start(self, *, speaks_first: bool) -> None:
        if self._shares_room:  # This waits until now, so that both bots hear any greeting.
            await self._rtvi.send_client_ready()

    @property
    def expiry_properties(self) -> dict[str, Any]:
        """The settings that make a Daily (WebRTC) room close soon after the call's time limit.

        The room then stops costing money even if Voice Lab crashes before deleting it.
        """
        seconds = self.context.plan.scenario.time_limit_s + self.agent.timeout_s + _EXPIRY_MARGIN_S
        return {"exp": round(time.time() + seconds), "eject_at_room_exp": True}

    async def create_and_join_room(self, api_base: str, key_variable: str | None) -> None:
        """Create a room on Daily, the WebRTC service, and join it.

        The room's URL and an access token are stored, to fill {{room_url}} and {{token}} in the
        request that starts the bot. If the caller and the agent are bots that share a room, the
        second one to connect reuses the room that the first one created.
        """
        key = os.environ.get(key_variable or "", "").strip()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        shared = self.context.shared
        with faults.catch_malformed("a Daily room"):
            room = shared.get("room") if self._shares_room else None
            room = shared["room"] = room or await self.create_with_cleanup(
                self.http.request_json(
                    "POST", f"{api_base}/rooms", headers, {"properties": self.expiry_properties}
                ),
                "delete the room",
                lambda created: self.http.request_json(
                    "DELETE", f"{api_base}/rooms/{created['name']}", headers
                ),
            )
            request = {
                "properties": {"room_name": room["name"], "exp": self.expiry_properties["exp"]}
            }
            tokens_url = f"{api_base}/meeting-tokens"
            client_token = (await self.http.request_json("POST", tokens_url, headers, request))[
                "token"
            ]
            bot_token = (await self.http.request_json("POST", tokens_url, headers, request))[
                "token"
            ]
            self.placeholder_values |= {"room_url": room["url"], "token": bot_token}
        await self.join(room["url"], client_token)

    async def join(self, url: str, token: str | None) -> None:
        """Join the room at `url`, and arrange to leave it when the call ends."""
        daily = await run_in_thread(_load_sdk)
        self.peer_name = f'"{self.agent.name}"'
        client = self._client = daily.CallClient(self._create_event_handler(daily))
        self.add_cleanup("release the Daily client", lambda: run_in_thread(client.release))
        self.add_cleanup("leave the room", lambda: self._await_completion(client.leave))
        microphone: dict[str, Any] = {"isEnabled": not self._shares_room}
        if not self._shares_room:
            self._source = daily.CustomAudioSource(_SAMPLE_RATE, 1)
            self._track = daily.CustomAudioTrack(self._source)
            microphone["settings"] = {"customTrack": {"id": self._track.id}}
        settings = {"inputs": {"camera": {"isEnabled": False}, "microphone": microphone}}
        joined, error = await self._await_completion(
            lambda done: client.join(url, token, settings, done)
        )
        if error:
            raise faults.refusal_error(
                faults.parse_host(url), None, error.replace(token or url, "…")
            )
        self.context.shared.setdefault("known_ids", set()).add(
            joined["participants"]["local"]["id"]
        )
        for participant in client.participants().values():
            self._on_participant_joined(participant)

    async def send_audio(self, frame: "Samples") -> None:
        if self._source:
            # Without a completion callback, `write_frames` blocks until the frame has been sent.
            self._source.write_frames(self._codec.encode(frame), lambda written: None)

    async def press_key(self, key: str) -> None:
        await self._rtvi.press_key(key)

    async def _send_message(self, message: dict[str, Any]) -> None:
        self._client.send_app_message(message, self._bot_id)

    async def _await_completion(
        self, start: Callable[[Callable[..., None]], None]
    ) -> tuple[Any, ...]:
        """Run `start`, a Daily operation, and wait until it invokes the callback that it is given.

        Returns the arguments that the callback received.
        """
        results: asyncio.Queue[tuple[Any, ...]] = asyncio.Queue()

        def done(*result: Any) -> None:
            self._loop.call_soon_threadsafe(results.put_nowait, result)

        start(done)
        return await results.get()

    def _create_event_handler(self, daily: Any) -> Any:
        party = self

        class Handler(daily.EventHandler):  # type: ignore[misc]
            def on_participant_joined(self, participant: Mapping[str, Any]) -> None:
                party.post_callback(party._on_participant_joined, participant)

            def on_participant_left(self, participant: Mapping[str, Any], reason: str) -> None:
                party.post_callback(party._on_participant_left, participant["id"], reason)

            def on_app_message(self, message: Any, sender: str) -> None:
                party.post_callback(party._on_app_message, message, sender)

            def on_call_state_updated(self, state: str) -> None:
                if state == "left":
                    party.post_error(
                        faults.dropped_error("the room", "Voice Lab was removed from the room")
                    )

            def on_network_connection_status_updated(self, status: Mapping[str, Any]) -> None:
                if (
                    status.get("event") == "interrupted"
                    and status.get("connection") != "signalling"
                ):
                    party.post_error(
                        faults.dropped_error("the room", "the audio stream was interrupted")
                    )

            def on_error(self, message: str) -> None:
                party.post_error(faults.dropped_error("the room", message))

        return Handler()

    def _on_participant_joined(self, participant: Mapping[str, Any]) -> None:
        """Start receiving audio from a new participant in the room, if that participant is the bot.

        The bot is assumed to be the first participant whose ID Voice Lab does not already know.
        """
        known_ids = self.context.shared["known_ids"]
        if self._bot_id is None and participant["id"] not in known_ids:
            self._bot_id = participant["id"]
            known_ids.add(self._bot_id)
            self._client.set_audio_renderer(
                self._bot_id,
                lambda _id, data, _source_name: self.post_callback(self._on_audio, data),
                sample_rate=_SAMPLE_RATE,
            )

    def _on_audio(self, data: Any) -> None:
        if self.has_begun or not self._shares_room:
            self.play_live(
                self._codec.decode(data.audio_frames, data.sample_rate, data.num_channels)
            )

    def _on_app_message(self, message: Any, sender: str) -> None:
        if sender == self._bot_id and isinstance(message, dict):
            self._rtvi.handle_message(message)

    def _on_participant_left(self, participant_id: str, reason: str) -> None:
        if participant_id == self._bot_id:
            self.hang_up()
