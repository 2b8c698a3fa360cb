"""Connects over WebRTC to a bot built with Pipecat, a voice agent framework.

One audio track runs each way. A data channel carries RTVI, the protocol in which the bot reports
transcripts and tool calls.
"""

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
from voicelab_gui.util.text import format_duration

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_SAMPLE_RATE = 48_000
_PACKET_TIMEOUT_S = 4


class PipecatWebRtcParty(RoomParty[AgentT]):
    """The base class for a connector that reaches a Pipecat bot over a direct WebRTC connection.

    A subclass defines `start_bot`.
    """

    def __init__(self, context: PartyContext, agent: AgentT) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(context, agent)
        self._codec = PcmCodec(_SAMPLE_RATE)
        self._rtvi = RtviClient(self, self._send_message)
        self._outgoing: asyncio.Queue[Any] = asyncio.Queue()
        self._samples_sent = 0

    @abstractmethod
    async def start_bot(self) -> tuple[str, dict[str, str], list[dict[str, Any]]]:
        """Start the bot, and return what is needed to open a WebRTC connection to it.

        That is the URL to send the WebRTC offer to, its HTTP headers, and the ICE (STUN or TURN)
        servers.
        """

    async def connect(self) -> None:
        import aiortc

        url, headers, servers = await self.start_bot()
        # A list is passed even if it is empty, or aiortc would contact Google's STUN server.
        with faults.catch_malformed("a list of ICE servers"):
            ice = [aiortc.RTCIceServer(**server) for server in servers]
        peer = self._peer = aiortc.RTCPeerConnection(aiortc.RTCConfiguration(ice))
        self.add_cleanup("close the connection", peer.close)
        self._set_up_peer(peer)
        await peer.setLocalDescription(await peer.createOffer())
        offer = {"sdp": peer.localDescription.sdp, "type": "offer"}
        answer = await self.http.request_json("POST", url, headers, offer)
        with faults.catch_malformed("an answer to a WebRTC offer", answer):
            await peer.setRemoteDescription(aiortc.RTCSessionDescription(answer["sdp"], "answer"))
        self.awaited_action = "open a WebRTC connection"
        await self.receive_until(lambda: self._channel.readyState == "open")
        self.spawn(self._detect_lost_connection())
        await self._rtvi.handshake()

    async def _detect_lost_connection(self) -> None:
        """Raise an error if the bot sends no packets at all for a few seconds.

        WebRTC takes half a minute to notice a lost connection, and by then the call would have been
        failed because the agent did not answer. A connected bot sends a packet about once a second
        even when it is not speaking, so a lack of packets means that the connection is lost.
        """
        counts: deque[int] = deque(maxlen=_PACKET_TIMEOUT_S + 1)
        while len(counts) <= _PACKET_TIMEOUT_S or counts[0] != counts[-1]:
            await asyncio.sleep(1)
            stats = (await self._peer.getStats()).values()
            counts.append(sum(stat.packetsReceived for stat in stats if stat.type == "transport"))
        limit = format_duration(_PACKET_TIMEOUT_S, exact=True)
        raise faults.dropped_error(self.peer_name, f"no packets arrived for {limit}")

    def _set_up_peer(self, peer: Any) -> None:
        """Add an audio track, a channel for the bot's messages, and event handlers to `peer`."""
        import aiortc
        from aiortc.jitterbuffer import JitterBuffer

        outgoing = self._outgoing

        class Microphone(aiortc.MediaStreamTrack):  # type: ignore[misc]
            kind = "audio"

            async def recv(self) -> Any:
                return await outgoing.get()

        receiver = peer.addTransceiver(Microphone(), "sendrecv").receiver
        # By default aiortc buffers four frames, which would be measured as the agent's latency.
        receiver._RTCRtpReceiver__jitter_buffer = JitterBuffer(capacity=16, prefetch=0)
        self._channel = peer.createDataChannel("rtvi")
        # The empty callback wakes `receive_until`, which is waiting for the channel to open.
        self._channel.on("open", lambda: self.post_callback(lambda: None))
        self._channel.on("message", lambda text: self.post_callback(self._on_message, text))
        peer.on("track", lambda track: self.spawn(self._play_track(track)))
        peer.on("connectionstatechange", lambda: self.post_callback(self._on_state_change))

    async def send_audio(self, frame: "Samples") -> None:
        import av

        audio = self._codec.encode(frame)
        packet = av.AudioFrame("s16", "mono", len(audio) // 2)
        packet.planes[0].update(audio)
        packet.sample_rate = _SAMPLE_RATE
        packet.time_base = Fraction(1, _SAMPLE_RATE)
        packet.pts = self._samples_sent
        self._samples_sent += packet.samples
        self._outgoing.put_nowait(packet)

    async def press_key(self, key: str) -> None:
        await self._rtvi.press_key(key)

    async def _send_message(self, message: dict[str, Any]) -> None:
        if self._channel.readyState == "open":
            self._channel.send(json.dumps(message))

    async def _play_track(self, track: Any) -> None:
        from aiortc.mediastreams import MediaStreamError

        with suppress(MediaStreamError):
            while True:
                packet = await track.recv()
                channels = len(packet.layout.channels)
                audio = self._codec.decode(packet.to_ndarray().tobytes(), packet.rate, channels)
                self.play_live(audio)

    def _on_message(self, text: str) -> None:
        if len(text) > faults.MAX_MESSAGE_BYTES:
            raise faults.too_large_error(self.peer_name)
        with faults.catch_malformed("an RTVI message", text):
            message = json.loads(text)
            if message.get("type") == "signalling" and message["message"]["type"] == "peerLeft":
                self.hang_up()
                return
        self._rtvi.handle_message(message)

    def _on_state_change(self) -> None:
        if self._peer.connectionState == "failed":
            raise faults.dropped_error(
                self.peer_name, "WebRTC could not find or keep a network route"
            )
        if self._peer.connectionState == "closed":
            self.hang_up()
