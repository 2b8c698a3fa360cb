"""Pipecat's own WebRTC transport: a sound track each way, and RTVI on a data channel."""

import asyncio
import json
from abc import abstractmethod
from collections import deque
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT
from voicelab_gui.agents.transport.rtvi import RtviClient
from voicelab_gui.agents.transport.streaming_party import RoomParty
from voicelab_gui.call.party import PartyContext

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_RATE = 48_000
_GONE_AFTER_S = 4


class PipecatWebRtcParty(RoomParty[AgentT]):
    def __init__(self, seat: PartyContext, agent: AgentT) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(seat, agent)
        self._codec, self._rtvi = PcmCodec(_RATE), RtviClient(self, self._send_message)
        self._outgoing: asyncio.Queue[Any] = asyncio.Queue()
        self._samples_sent = 0

    @abstractmethod
    async def start_bot(self) -> tuple[str, dict[str, str], list[dict[str, Any]]]:
        """Where to make the offer, with what headers, and any ICE servers."""

    async def connect(self) -> None:
        import aiortc

        url, headers, servers = await self.start_bot()
        # With no list at all, aiortc would ask Google's STUN server.
        with faults.catch_malformed("a list of ICE servers"):
            ice = [aiortc.RTCIceServer(**server) for server in servers]
        peer = self._peer = aiortc.RTCPeerConnection(aiortc.RTCConfiguration(ice))
        self.add_cleanup("close the connection", peer.close)
        self._wire_up(peer)
        await peer.setLocalDescription(await peer.createOffer())
        offer = {"sdp": peer.localDescription.sdp, "type": "offer"}
        answer = await self.http.request_json("POST", url, headers, offer)
        with faults.catch_malformed("an answer to a WebRTC offer", answer):
            await peer.setRemoteDescription(aiortc.RTCSessionDescription(answer["sdp"], "answer"))
        self.awaited_action = "open a WebRTC connection"
        await self.receive_until(lambda: self._channel.readyState == "open")
        self.spawn(self._watch())
        await self._rtvi.handshake()

    async def _watch(self) -> None:
        """WebRTC takes half a minute to miss a peer, by when the agent would be blamed for silence.

        Even a silent one sends a report every second or so.
        """
        counts: deque[int] = deque(maxlen=_GONE_AFTER_S + 1)
        while len(counts) <= _GONE_AFTER_S or counts[0] != counts[-1]:
            await asyncio.sleep(1)
            stats = (await self._peer.getStats()).values()
            counts.append(sum(each.packetsReceived for each in stats if each.type == "transport"))
        raise faults.dropped_error(self.peer_name, f"nothing came for {_GONE_AFTER_S} s")

    def _wire_up(self, peer: Any) -> None:
        import aiortc
        from aiortc.jitterbuffer import JitterBuffer

        outgoing = self._outgoing

        class Microphone(aiortc.MediaStreamTrack):  # type: ignore[misc]
            kind = "audio"

            async def recv(self) -> Any:
                return await outgoing.get()

        receiver = peer.addTransceiver(Microphone(), "sendrecv").receiver
        # aiortc holds back four frames, which would be measured as the agent's latency.
        receiver._RTCRtpReceiver__jitter_buffer = JitterBuffer(capacity=16, prefetch=0)
        self._channel = peer.createDataChannel("rtvi")
        self._channel.on("open", lambda: self.post_callback(lambda: None))
        self._channel.on("message", lambda text: self.post_callback(self._take, text))
        peer.on("track", lambda track: self.spawn(self._listen(track)))
        peer.on("connectionstatechange", lambda: self.post_callback(self._check_state))

    async def send_sound(self, frame: "Samples") -> None:
        import av

        sound = self._codec.encode(frame)
        packet = av.AudioFrame("s16", "mono", len(sound) // 2)
        packet.planes[0].update(sound)
        packet.sample_rate, packet.time_base, packet.pts = (
            _RATE,
            Fraction(1, _RATE),
            self._samples_sent,
        )
        self._samples_sent += packet.samples
        self._outgoing.put_nowait(packet)

    async def press_key(self, key: str) -> None:
        await self._rtvi.press_key(key)

    async def _send_message(self, message: dict[str, Any]) -> None:
        if self._channel.readyState == "open":
            self._channel.send(json.dumps(message))

    async def _listen(self, track: Any) -> None:
        from aiortc.mediastreams import MediaStreamError

        with suppress(MediaStreamError):
            while True:
                packet = await track.recv()
                channels = len(packet.layout.channels)
                sound = self._codec.decode(packet.to_ndarray().tobytes(), packet.rate, channels)
                self.play_live(sound)

    def _take(self, text: str) -> None:
        if len(text) > faults.MAX_MESSAGE_BYTES:
            raise faults.too_large_error(self.peer_name)
        with faults.catch_malformed("an RTVI message", text):
            message = json.loads(text)
            if message.get("type") == "signalling" and message["message"]["type"] == "peerLeft":
                self.hang_up()
                return
        self._rtvi.handle_message(message)

    def _check_state(self) -> None:
        if self._peer.connectionState == "failed":
            raise faults.dropped_error(self.peer_name, "WebRTC found no path, or lost it")
        if self._peer.connectionState == "closed":
            self.hang_up()
