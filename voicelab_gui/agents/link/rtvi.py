"""RTVI: what a Pipecat bot says about itself, over whichever transport."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.streamer import Streamer
from voicelab_gui.core.events import StageReported, Unobserved

_LABEL = "rtvi-ai"
_READY_WITHIN_S = 10
_RAISE_LEVEL = "Set function_call_report_level to FULL in the bot's RTVIObserverParams."


class Rtvi:
    def __init__(
        self, party: Streamer[Any], send: Callable[[dict[str, Any]], Awaitable[None]]
    ) -> None:
        self._party, self._send = party, send
        self._is_ready = False
        self._tools: dict[str, int] = {}

    async def announce(self) -> None:
        self._party.on_leaving("sum up", self._note_if_absent)
        await self._tell("client-ready", {"version": "2.0.0", "about": {"library": "voicelab"}})

    async def greet(self) -> None:
        """A bot may ignore sound until it is ready. One without RTVI never says that it is."""
        await self.announce()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_READY_WITHIN_S, self._party.agent.timeout_s / 2)):
                await self._party.until(lambda: self._is_ready or self._party.has_spoken)

    async def _note_if_absent(self) -> None:
        if not self._is_ready:
            self._unobserved("tool_calls", "The bot does not speak RTVI, so its tools are hidden.")

    async def press(self, key: str) -> None:
        await self._tell("dtmf", {"buttons": [key]})

    def take(self, message: Any) -> None:
        party = self._party
        with faults.reading("an RTVI message", message):
            data = message.get("data")
            match message["type"] if message.get("label") == _LABEL else None:
                case "bot-ready":
                    self._is_ready = True
                case "bot-tts-text":
                    party.said(data["text"] + " ")
                case "user-transcription":
                    if data["final"]:
                        party.heard(data["text"] + " ")
                case "llm-function-call-in-progress":
                    self._tool_began(data)
                case "llm-function-call-stopped":
                    if (number := self._tools.pop(data["tool_call_id"], None)) is not None:
                        party.toolbox.returned(number, data.get("result"))
                case "metrics" if party.me == "agent":
                    for stage in (each for each in data.get("ttfb") or [] if each["value"] > 0):
                        name, ms = str(stage["processor"]), 1000 * stage["value"]
                        party.log.emit(StageReported(at=party.log.now, name=name, ms=ms))
                case "error" if data.get("fatal"):
                    raise faults.refusal(party.where, None, data.get("error"))
                case "error":
                    party.log.note(f"The bot reported an error: {str(data.get('error'))[:400]}")
                case _:
                    party.pass_over(message.get("type"))

    def _tool_began(self, data: dict[str, Any]) -> None:
        agent, name, arguments = self._party.agent, data.get("function_name"), data.get("arguments")
        if agent.report_from or agent.posts_reports:
            return  # It would be counted twice.
        if not name:
            self._unobserved(
                "tool_calls", f"The bot called a tool but hid its name. {_RAISE_LEVEL}"
            )
            return
        if arguments is None:
            self._unobserved("tool_arguments", f"The bot hid its tool's arguments. {_RAISE_LEVEL}")
        self._tools[data["tool_call_id"]] = self._party.toolbox.invoked(name, arguments)

    def _unobserved(self, what: Literal["tool_calls", "tool_arguments"], reason: str) -> None:
        party = self._party
        if party.me == "agent" and not (party.agent.report_from or party.agent.posts_reports):
            party.log.emit(Unobserved(at=party.log.now, what=what, reason=reason))

    async def _tell(self, kind: str, data: dict[str, Any]) -> None:
        await self._send({"label": _LABEL, "type": kind, "id": uuid.uuid4().hex[:8], "data": data})
