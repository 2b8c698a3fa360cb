"""A place in a Daily room, where a bot is talked to, or two bots are listened to."""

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
_RATE = 16_000
_SPARE_S = 120


@cache
def _sdk() -> Any:
    import daily

    daily.Daily.init()
    return daily


class DailyRoomParty(RoomParty[AgentT]):
    """When both sides' bots share a room, each party joins it mute and follows its own bot."""

    def __init__(self, seat: PartyContext, agent: AgentT) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(seat, agent)
        self._codec, self._rtvi = PcmCodec(_RATE), RtviClient(self, self._send_message)
        self._shares = seat.plan.scenario.caller.shares_room()
        self._bot: str | None = None
        self._client: Any = None
        self._source: Any = None

    @abstractmethod
    async def join_and_start_bot(self) -> None:
        """`join` a room, and have the bot come to it."""

    async def connect(self) -> None:
        await self.join_and_start_bot()
        self.awaited_action = "join the room"
        await self.receive_until(lambda: self._bot)
        if not self._shares:
            await self._rtvi.handshake()

    async def on_call_start(self, *, speaks_first: bool) -> None:
        if self._shares:  # Only now are both bots there to hear a greeting.
            await self._rtvi.send_client_ready()

    @property
    def expiry_properties(self) -> dict[str, Any]:
        """So that even after a crash nothing goes on billing."""
        seconds = self.context.plan.scenario.time_limit_s + self.agent.timeout_s + _SPARE_S
        return {"exp": round(time.time() + seconds), "eject_at_room_exp": True}

    async def create_and_join_room(self, base: str, key_variable: str | None) -> None:
        """Makes one, unless the other side has, and fills in {{room_url}} and {{token}}."""
        key = os.environ.get(key_variable or "", "").strip()
        headers, shared = {"Authorization": f"Bearer {key}"} if key else {}, self.context.shared
        with faults.catch_malformed("a Daily room"):
            room = shared.get("room") if self._shares else None
            room = shared["room"] = room or await self.create_with_cleanup(
                self.http.request_json(
                    "POST", f"{base}/rooms", headers, {"properties": self.expiry_properties}
                ),
                "delete the room",
                lambda made: self.http.request_json(
                    "DELETE", f"{base}/rooms/{made['name']}", headers
                ),
            )
            request = {
                "properties": {"room_name": room["name"], "exp": self.expiry_properties["exp"]}
            }
            ours, theirs = [
                (await self.http.request_json("POST", f"{base}/meeting-tokens", headers, request))[
                    "token"
                ]
                for _ in range(2)
            ]
            self.placeholder_values |= {"room_url": room["url"], "token": theirs}
        await self.join(room["url"], ours)

    async def join(self, url: str, token: str | None) -> None:
        daily, self.peer_name = await run_in_thread(_sdk), f'"{self.agent.name}"'
        client = self._client = daily.CallClient(self._handler(daily))
        self.add_cleanup("let go of the room", lambda: run_in_thread(client.release))
        self.add_cleanup("leave the room", lambda: self._completed(client.leave))
        microphone: dict[str, Any] = {"isEnabled": not self._shares}
        if not self._shares:
            self._source = daily.CustomAudioSource(_RATE, 1)
            self._track = daily.CustomAudioTrack(self._source)
            microphone["settings"] = {"customTrack": {"id": self._track.id}}
        settings = {"inputs": {"camera": {"isEnabled": False}, "microphone": microphone}}
        joined, error = await self._completed(lambda done: client.join(url, token, settings, done))
        if error:
            raise faults.refusal_error(
                faults.parse_host(url), None, error.replace(token or url, "…")
            )
        self.context.shared.setdefault("taken", set()).add(joined["participants"]["local"]["id"])
        for participant in client.participants().values():
            self._arrived(participant)

    async def send_sound(self, frame: "Samples") -> None:
        if self._source:  # Without a completion it would block until the frame had gone.
            self._source.write_frames(self._codec.encode(frame), lambda written: None)

    async def press_key(self, key: str) -> None:
        await self._rtvi.press_key(key)

    async def _send_message(self, message: dict[str, Any]) -> None:
        self._client.send_app_message(message, self._bot)

    async def _completed(self, start: Callable[[Callable[..., None]], None]) -> tuple[Any, ...]:
        results: asyncio.Queue[tuple[Any, ...]] = asyncio.Queue()

        def done(*result: Any) -> None:
            self._loop.call_soon_threadsafe(results.put_nowait, result)

        start(done)
        return await results.get()

    def _handler(self, daily: Any) -> Any:
        party = self

        class Handler(daily.EventHandler):  # type: ignore[misc]
            def on_participant_joined(self, participant: Mapping[str, Any]) -> None:
                party.post_callback(party._arrived, participant)

            def on_participant_left(self, participant: Mapping[str, Any], reason: str) -> None:
                party.post_callback(party._left, participant["id"], reason)

            def on_app_message(self, message: Any, sender: str) -> None:
                party.post_callback(party._told, message, sender)

            def on_call_state_updated(self, state: str) -> None:
                if state == "left":
                    party.post_error(
                        faults.dropped_error("the room", "Voice Lab was put out of it")
                    )

            def on_network_connection_status_updated(self, status: Mapping[str, Any]) -> None:
                if (
                    status.get("event") == "interrupted"
                    and status.get("connection") != "signalling"
                ):
                    party.post_error(faults.dropped_error("the room", "its sound was interrupted"))

            def on_error(self, message: str) -> None:
                party.post_error(faults.dropped_error("the room", message))

        return Handler()

    def _arrived(self, participant: Mapping[str, Any]) -> None:
        taken = self.context.shared["taken"]
        if self._bot is None and participant["id"] not in taken:
            taken.add(bot := participant["id"])
            self._bot = bot
            self._client.set_audio_renderer(
                bot,
                lambda who, data, source: self.post_callback(self._hear, data),
                sample_rate=_RATE,
            )

    def _hear(self, data: Any) -> None:
        if self.has_begun or not self._shares:
            self.play_live(
                self._codec.decode(data.audio_frames, data.sample_rate, data.num_channels)
            )

    def _told(self, message: Any, sender: str) -> None:
        if sender == self._bot and isinstance(message, dict):
            self._rtvi.handle_message(message)

    def _left(self, who: str, reason: str) -> None:
        if who == self._bot:
            self.hang_up()
