"""One socket to a Realtime model: its set-up, its faults, its tool calls and its cost."""

import asyncio
import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from voicelab_gui.call.party import Seat
from voicelab_gui.call.tools import MOST_TOOL_ROUNDS, Toolbox, parsed_arguments, result_text
from voicelab_gui.config.tool_schema import standardised
from voicelab_gui.core.errors import CallFaultError, RunFaultError, describe
from voicelab_gui.core.events import Usage
from voicelab_gui.providers.listing import listed

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

    from voicelab_gui.agents.openai_realtime import RealtimeAgent

_OPENAI = "https://api.openai.com/v1"
_LARGEST_MESSAGE = 2**24
_SET_UP_S = 20
_STOPS_THE_RUN = ("invalid_api_key", "insufficient_quota", "model_not_found")


class Session:
    def __init__(self, seat: Seat, agent: "RealtimeAgent") -> None:
        self._seat, self._agent = seat, agent
        self._socket: ClientConnection | None = None
        self._tool_rounds = 0
        self.toolbox = Toolbox(seat.plan.tools, seat.log)

    async def open(self) -> None:
        from websockets import InvalidStatus, WebSocketException, connect

        agent = self._agent
        base = agent.api_base or os.environ.get("OPENAI_BASE_URL") or _OPENAI
        address = f"ws{base.removeprefix('http').rstrip('/')}/realtime"
        keys = (os.environ.get(name, "").strip() for name in agent.key_variables())
        try:
            self._socket = await connect(
                f"{address}?{urlencode({'model': agent.model})}",
                additional_headers=[("Authorization", f"Bearer {key}") for key in keys],
                max_size=_LARGEST_MESSAGE,
                compression=None,
                close_timeout=1,
            )
            async with asyncio.timeout(_SET_UP_S):
                await self.send("session.update", session=self._settings())
                while (await self.receive())["type"] != "session.updated":
                    pass
        except (OSError, WebSocketException) as error:
            if isinstance(error, InvalidStatus) and error.response.status_code in (401, 403):
                raise RunFaultError(
                    f"{address} refused the key. Check {agent.api_key_env}."
                ) from error
            raise CallFaultError(
                f"Could not start a session at {address} ({describe(error)})."
            ) from error

    async def close(self) -> None:
        if self._socket:
            await self._socket.close()

    async def send(self, kind: str, **fields: Any) -> None:
        from websockets import ConnectionClosed

        assert self._socket
        with suppress(ConnectionClosed):  # The receiving side says why.
            await self._socket.send(json.dumps({"type": kind, **fields}))

    async def receive(self) -> dict[str, Any]:
        from websockets import ConnectionClosed

        assert self._socket
        try:
            event: dict[str, Any] = json.loads(await self._socket.recv())
            if event["type"] == "error":
                self._take_error(event["error"])
        except ConnectionClosed as error:
            raise CallFaultError(f"The Realtime server closed the session: {error}.") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CallFaultError(
                "The server sent something that is not a Realtime event."
            ) from error
        return event

    async def finish(self, response: dict[str, Any]) -> bool:
        """Answers a response's tool calls, and says whether another response is coming."""
        self._seat.log.meter("agent", self._seat.speaker).used(self._priced(response.get("usage")))
        if response.get("status") == "failed":
            raise self._fault((response.get("status_details") or {}).get("error") or {})
        # A call that was made in full counts, even if the rest of its response was cut off.
        whole = (
            item for item in response.get("output") or [] if item.get("status") != "incomplete"
        )
        calls = [item for item in whole if item.get("type") == "function_call"]
        for call in calls:
            result = await self.toolbox.call(call["name"], parsed_arguments(call["arguments"]))
            item = {
                "type": "function_call_output",
                "call_id": call["call_id"],
                "output": result_text(result),
            }
            await self.send("conversation.item.create", item=item)
        self._tool_rounds = self._tool_rounds + 1 if calls else 0
        goes_on = 0 < self._tool_rounds < MOST_TOOL_ROUNDS and not self.toolbox.ended_call
        goes_on &= response.get("status") != "cancelled"
        if goes_on:
            await self.send("response.create")
        else:
            self._tool_rounds = 0
        return goes_on

    def _take_error(self, error: dict[str, Any]) -> None:
        # The caller began to speak just as we asked for a reply; the server's own stands.
        if error.get("code") != "conversation_already_has_active_response":
            raise self._fault(error)

    def _fault(self, error: dict[str, Any]) -> CallFaultError:
        kind = RunFaultError if error.get("code") in _STOPS_THE_RUN else CallFaultError
        reason = error.get("message") or error.get("code") or "it gave no reason"
        return kind(f"{self._agent.model} refused: {str(reason)[:400]}")

    def _settings(self) -> dict[str, Any]:
        plan, agent = self._seat.plan, self._agent
        prompts, context = self._seat.models.prompts, plan.scenario.agent_context
        system, _ = prompts.messages("agent", prompt=agent.prompt, context=context)
        settings: dict[str, Any] = {
            "type": "realtime",
            "instructions": system["content"],
            "output_modalities": ["audio" if plan.mode == "voice" else "text"],
            "tools": [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": standardised(tool.parameters),
                }
                for tool in plan.tools
            ],
        }
        if plan.mode == "voice":
            telephone = {"format": {"type": "audio/pcmu"}}
            settings["audio"] = {
                "input": telephone | {"turn_detection": {"type": "server_vad"}},
                "output": telephone | ({"voice": agent.voice} if agent.voice else {}),
            }
        return settings

    def _priced(self, usage: dict[str, Any] | None) -> Usage:
        model = self._agent.model
        if not usage:
            return Usage(role="agent", model=model)
        amounts = {}
        for way in ("input", "output"):
            audio = (usage.get(f"{way}_token_details") or {}).get("audio_tokens") or 0
            amounts[f"{way}_cost_per_audio_token"] = audio
            amounts[f"{way}_cost_per_token"] = (usage.get(f"{way}_tokens") or 0) - audio
        prices = listed(model)
        # Cached input costs less, by kind, and not every server says how much of each there was.
        is_cached = (usage.get("input_token_details") or {}).get("cached_tokens")
        is_known = not is_cached and all(name in prices for name, count in amounts.items() if count)
        cost = (
            sum(count * prices[name] for name, count in amounts.items() if count)
            if is_known
            else None
        )
        return Usage(
            role="agent",
            model=model,
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
            cost_usd=cost,
        )
