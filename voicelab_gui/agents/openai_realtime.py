"""An agent on OpenAI's Realtime interface, by text or by telephone-quality sound."""

import asyncio
import base64
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.agents.realtime_session import Session
from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, Seat, TurnTaker
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.base import ADVANCED, Text
from voicelab_gui.config.hosted import HostedAgent
from voicelab_gui.config.models import KeyVariable, WebAddress


class RealtimeAgent(HostedAgent, title="OpenAI Realtime"):
    """A prompt and tools on one of OpenAI's Realtime models."""

    type: Literal["openai-realtime"]
    model: Text = Field(title="Model", description="The name of a Realtime model.")
    api_base: WebAddress = Field(
        None,
        title="Server address",
        description="Empty means OPENAI_BASE_URL if that is set, and otherwise OpenAI.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = Field(
        "OPENAI_API_KEY",
        title="Key variable",
        description="The name of the environment variable that holds the key, never the key.",
        json_schema_extra=ADVANCED,
    )

    def key_variables(self) -> list[str]:
        """The user's OpenAI key is not handed to whatever server a file names."""
        is_unasked = self.api_base and "api_key_env" not in self.model_fields_set
        return [] if is_unasked else super().key_variables()

    def pause_that_ends_turn(self) -> float:
        return 1.0

    def party(self, seat: Seat) -> Party:
        return (_Speaker if seat.plan.mode == "voice" else _Writer)(seat, Session(seat, self))


class _Connected(Party):
    def __init__(self, seat: Seat, session: Session) -> None:
        super().__init__(seat)
        self._session = session

    async def prepare(self) -> None:
        await self._session.open()

    async def close(self) -> None:
        await self._session.close()


class _Writer(_Connected, TurnTaker):
    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        session = self._session
        if heard is not None:
            content = [{"type": "input_text", "text": heard or "(silence)"}]
            item = {"type": "message", "role": "user", "content": content}
            await session.send("conversation.item.create", item=item)
        await session.send("response.create")
        while True:
            event = await session.receive()
            if event["type"] == "response.output_text.delta":
                utterance.say(event["delta"])
            elif event["type"] == "response.done":
                if not await session.finish(event["response"]):
                    break
                utterance.say(" ")
        if session.toolbox.ended_call:
            utterance.hang_up("The agent hung up.")


class _Speaker(_Connected):
    async def talk(self, line: Line) -> None:
        from voicelab_gui.audio.telephone import TelephoneCodec

        codec = TelephoneCodec()

        async def send_sound() -> None:
            async for frame in line.frames(self.seat.speaker):
                sound = base64.b64encode(codec.encode(frame)).decode()
                await self._session.send("input_audio_buffer.append", audio=sound)

        if line.first_speaker == self.seat.speaker:
            await self._session.send("response.create")
        async with asyncio.TaskGroup() as group:
            sending = group.create_task(send_sound())
            await self._play_replies(line, codec)
            sending.cancel()
        await line.all_heard(self.seat.speaker)

    async def _play_replies(self, line: Line, codec: Any) -> None:
        session, me = self._session, self.seat.speaker
        item, sent_ms, heard_by = None, 0.0, 0.0
        while not session.toolbox.ended_call:
            event = await session.receive()
            if event["type"] == "response.output_audio.delta":
                sound = base64.b64decode(event["delta"])
                sent_ms = (sent_ms if event["item_id"] == item else 0) + len(sound) / 8
                item, heard_by = event["item_id"], line.play(me, codec.decode(sound))
            elif event["type"] == "input_audio_buffer.speech_started":
                if (unheard_ms := 1000 * (heard_by - line.log.now)) > 0:
                    line.clear(me)
                    heard_by, played = 0.0, max(0, int(sent_ms - unheard_ms))
                    await session.send(
                        "conversation.item.truncate",
                        item_id=item,
                        content_index=0,
                        audio_end_ms=played,
                    )
            elif event["type"] == "response.done":
                await session.finish(event["response"])
