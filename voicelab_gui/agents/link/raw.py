"""A party whose socket carries bare PCM in binary messages."""

from typing import TYPE_CHECKING

from voicelab_gui.agents.link.pace import RateCheck
from voicelab_gui.agents.link.remote import Settings
from voicelab_gui.agents.link.socket import OnSocket
from voicelab_gui.call.party import Seat

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


class OnPcmSocket(OnSocket[Settings]):
    def __init__(
        self, seat: Seat, agent: Settings, rate_out: int, rate_in: int, fix: str = ""
    ) -> None:
        from voicelab_gui.audio.pcm import PcmCodec

        super().__init__(seat, agent)
        self._codec, self._checked = PcmCodec(rate_out, rate_in), RateCheck(rate_in, fix)

    async def send_sound(self, frame: "Samples") -> None:
        await self.send(self._codec.encode(frame))

    async def take_bytes(self, message: bytes) -> None:
        self.play(self._codec.decode(self._checked(message, self.log.clock.now())))
