"""Stand-ins for hosted platforms. Messages are validated with each vendor's types, if any."""

import base64
import json
from contextlib import suppress

from aiohttp import web
from elevenlabs.conversational_ai.conversation import ClientToOrchestratorEvent
from elevenlabs.types import (
    ClientToolCallClientEventData,
    ConversationInitiationClientDataRequestInput,
    ConversationSignedUrlResponseModel,
)
from google.genai import types as genai
from openai.types import realtime
from pydantic import TypeAdapter
from vapi import types as vapi

from tests.support.standins.bot import KEY, StandIn, b64, pcm

REALTIME_IN = TypeAdapter(realtime.RealtimeClientEvent)
REALTIME_OUT = TypeAdapter(realtime.RealtimeServerEvent)


def validate_fields(model, fields):
    """Return `fields` after checking that they are valid for `model` and that none is unknown.

    The vendors' generated types accept unknown fields, which would hide a misspelling.
    """
    parsed = model.model_validate(fields)
    assert not parsed.model_extra, parsed.model_extra
    return fields


class Hosted(StandIn):
    SENDS_TEXT = SENDS_CALLER_TRANSCRIPT = SHOWS_TOOLS = MOCKS_TOOLS = True

    def platform(self, kind, **more):
        return {"type": kind, "api_base": self.url, "api_key_env": "TEST_KEY", **more}

    def record_tool_result(self, result):
        if not self.tool_result.done():
            self.tool_result.set_result(result)


class Realtime(Hosted):
    RATE = 24_000
    _ITEM_IDS = {"item_id": "a", "content_index": 0, "output_index": 0, "response_id": "r"}

    def settings(self):
        return self.platform("openai-realtime", model="m", prompt="Hi.", transcription_model="t")

    async def connected(self):
        assert self.request.headers["Authorization"] == f"Bearer {KEY}"
        assert "OpenAI-Beta" not in self.request.headers  # OpenAI retired the beta protocol.

    async def event(self, kind, **fields):
        event = {"type": kind, "event_id": "e", **fields}
        REALTIME_OUT.validate_python(event)
        await self.send(**event)

    async def take(self, event):
        REALTIME_IN.validate_python(event)
        if event["type"] == "session.update":
            if self.behaviour.wrong_rate:
                event["session"]["audio"]["output"]["format"] = {"type": "audio/pcmu"}
            await self.event("session.updated", session=event["session"])
        elif event["type"] == "input_audio_buffer.append":
            self.hear_pcm(base64.b64decode(event["audio"]))
        elif event["type"] == "conversation.item.create":
            self.record_tool_result(event["item"]["output"])
        elif event["type"] == "response.create" and not self.tool_result.done():
            self.ready()

    async def play(self, samples):
        await self.event("response.output_audio.delta", delta=b64(pcm(samples)), **self._ITEM_IDS)
        await self.event(
            "response.done", response={"usage": {"input_tokens": 30, "output_tokens": 5}}
        )

    async def say(self, text):
        await self.event("response.output_audio_transcript.delta", delta=text, **self._ITEM_IDS)

    async def heard(self, text):
        kind = "conversation.item.input_audio_transcription.completed"
        await self.event(
            kind, transcript=text, usage={"type": "duration", "seconds": 1}, **self._ITEM_IDS
        )

    async def report_state(self, is_responding):
        if is_responding:
            await self.event("response.created", response={})

    async def clear(self):
        await self.event("input_audio_buffer.speech_started", audio_start_ms=0, item_id="b")

    async def use_tool(self, name, arguments):
        call = {
            "type": "function_call",
            "name": name,
            "call_id": "1",
            "arguments": json.dumps(arguments),
        }
        await self.event("response.done", response={"status": "completed", "output": [call]})
        await self.tool_result

    async def hang_up(self):
        await self.use_tool("end_call", {})


class Gemini(Hosted):
    RATE = 24_000

    def settings(self):
        return self.platform("gemini-live", model="m", prompt="Hi.", voice="v")

    async def connected(self):
        assert self.request.headers["x-goog-api-key"] == KEY

    async def event(self, **event):
        genai.LiveServerMessage.model_validate_json(text := json.dumps(event))
        await self.wire.send_bytes(text.encode())

    async def take(self, event):
        message = genai.LiveClientMessage.model_validate_json(json.dumps(event))
        if message.setup:
            await self.event(setupComplete={})
        elif message.tool_response:
            self.record_tool_result(
                message.tool_response.function_responses[0].response.get("output")
            )
        elif message.realtime_input.text:
            self.ready()
        else:
            self.hear_pcm(message.realtime_input.audio.data)

    async def play(self, samples, rate=24_000):
        audio = {"mimeType": f"audio/pcm;rate={rate}", "data": b64(pcm(samples))}
        await self.event(serverContent={"modelTurn": {"parts": [{"inlineData": audio}]}})
        await self.event(usageMetadata={"promptTokenCount": 30, "responseTokenCount": 5})
        if not self.behaviour.thinks:
            await self.report_state(is_responding=False)

    async def report_state(self, is_responding):
        if not is_responding:
            await self.event(serverContent={"turnComplete": True})

    async def wrong_rate(self):
        audio = {"mimeType": "audio/pcm;rate=24", "data": ""}
        await self.event(serverContent={"modelTurn": {"parts": [{"inlineData": audio}]}})

    async def say(self, text):
        await self.event(serverContent={"outputTranscription": {"text": text}})

    async def heard(self, text):
        await self.event(serverContent={"inputTranscription": {"text": text}})

    async def clear(self):
        await self.event(serverContent={"interrupted": True})

    async def unknown(self):
        await self.send(novelty={})

    async def use_tool(self, name, arguments):
        await self.event(toolCall={"functionCalls": [{"id": "1", "name": name, "args": arguments}]})
        await self.tool_result

    async def hang_up(self):
        await self.use_tool("end_call", {})


class Ultravox(Hosted):
    """A stand-in for Ultravox, whose client has no types to validate messages with.

    The messages copy those that the Ultravox client and Pipecat's Ultravox service use.
    """

    def settings(self):
        return self.platform("ultravox", prompt="Hi.")

    def routes(self):
        return [web.post("/calls", self.create), web.get("/join/secret", self.socket)]

    async def create(self, request):
        self.call = await request.json()
        assert request.headers["X-API-Key"] == KEY
        assert self.call["medium"]["serverWebSocket"]["inputSampleRate"] == self.RATE
        return web.json_response({"joinUrl": f"{self.ws}/join/secret"}, status=201)

    async def take(self, event):
        assert event["type"] in ("client_tool_result", "hang_up")
        if event.get("invocationId") == "1":
            self.record_tool_result(event["result"])

    async def say(self, text):
        await self.send(type="transcript", role="agent", delta=text[:9], final=False, ordinal=1)
        await self.send(type="transcript", role="agent", text=text, final=True, ordinal=1)

    async def heard(self, text):
        await self.send(type="transcript", role="user", text=text, final=True, ordinal=0)

    async def report_state(self, is_responding):
        await self.send(type="state", state="thinking" if is_responding else "listening")

    async def clear(self):
        await self.send(type="playback_clear_buffer")

    async def use_tool(self, name, arguments):
        assert name in [
            tool["temporaryTool"]["modelToolName"] for tool in self.call["selectedTools"]
        ]
        await self.send(
            type="client_tool_invocation", toolName=name, invocationId="1", parameters=arguments
        )
        await self.tool_result


class ElevenLabs(Hosted):
    RATE = 22_050
    _event_id = 1

    def settings(self):
        return self.platform("elevenlabs", agent_id="a", dynamic_variables={"id": "{{call_id}}"})

    def routes(self):
        path = "/v1/convai/conversation"
        return [web.get(f"{path}/get-signed-url", self.sign), web.get("/signed", self.socket)]

    async def sign(self, request):
        assert (request.headers["xi-api-key"], request.query["agent_id"]) == (KEY, "a")
        answer = {"signed_url": f"{self.ws}/signed?token=secret"}
        return web.json_response(validate_fields(ConversationSignedUrlResponseModel, answer))

    async def connected(self):
        pass

    async def take(self, event):
        if "user_audio_chunk" in event:
            self.hear_pcm(base64.b64decode(event["user_audio_chunk"]))
            return
        match ClientToOrchestratorEvent(event.pop("type")):
            case ClientToOrchestratorEvent.CONVERSATION_INITIATION_CLIENT_DATA:
                validate_fields(ConversationInitiationClientDataRequestInput, event)
                output = "mp3_44100_128" if self.behaviour.wrong_rate else "pcm_22050"
                metadata = {
                    "user_input_audio_format": "pcm_16000",
                    "agent_output_audio_format": output,
                }
                await self.send(
                    type="conversation_initiation_metadata",
                    conversation_initiation_metadata_event=metadata,
                )
                await self.send(type="ping", ping_event={"event_id": 5})
            case ClientToOrchestratorEvent.PONG:
                assert event["event_id"] == 5
                self.ready()
            case ClientToOrchestratorEvent.CLIENT_TOOL_RESULT:
                self.record_tool_result(event["result"])

    async def play(self, samples):
        self._event_id += 1
        self._last = {"audio_base_64": b64(pcm(samples)), "event_id": self._event_id}
        await self.send(type="audio", audio_event=self._last)

    async def say(self, text):
        await self.send(type="agent_response", agent_response_event={"agent_response": text})

    async def heard(self, text):
        await self.send(type="user_transcript", user_transcription_event={"user_transcript": text})

    async def clear(self):
        await self.send(type="interruption", interruption_event={"event_id": self._event_id})
        # Imitate audio that was already in transit when the caller interrupted.
        await self.send(type="audio", audio_event=self._last)

    async def use_tool(self, name, arguments):
        call = {"tool_name": name, "tool_call_id": "1", "parameters": arguments}
        call |= {"event_id": 1, "expects_response": True}
        await self.send(
            type="client_tool_call",
            client_tool_call=validate_fields(ClientToolCallClientEventData, call),
        )
        await self.tool_result


class Vapi(Hosted):
    MOCKS_TOOLS = False
    _messages = ()

    def __init__(self, behaviour=None):
        super().__init__(behaviour)
        # The first use of these types takes seconds, so do it before the call starts.
        for model in (vapi.AssistantOverrides, vapi.ClientMessageTranscript, vapi.ToolCallMessage):
            with suppress(ValueError):
                model.model_validate({})

    def settings(self):
        return self.platform("vapi", assistant_id="a", variables={"id": "{{call_id}}"})

    def routes(self):
        calls = [web.post("/call", self.create), web.get("/call/c", self.stored)]
        return [*calls, web.get("/c/transport", self.socket)]

    async def create(self, request):
        call = await request.json()
        assert (request.headers["Authorization"], call["assistantId"]) == (f"Bearer {KEY}", "a")
        assert call["transport"].pop("provider") == "vapi.websocket"
        validate_fields(vapi.VapiWebsocketTransport, call["transport"])
        validate_fields(vapi.AssistantOverrides, call["assistantOverrides"])
        return web.json_response(
            {"id": "c", "transport": {"websocketCallUrl": f"{self.ws}/c/transport"}}
        )

    async def stored(self, request):
        return web.json_response(
            {"status": "ended", "cost": 0.02, "artifact": {"messages": self._messages}}
        )

    async def take(self, event):
        assert event == {"type": "end-call"}

    async def _transcript(self, role, text):
        event = {"type": "transcript", "role": role, "transcriptType": "final", "transcript": text}
        await self.send(**validate_fields(vapi.ClientMessageTranscript, event))

    async def say(self, text):
        await self._transcript("assistant", text)

    async def heard(self, text):
        await self._transcript("user", text)

    async def clear(self):
        await self.send(type="user-interrupted")

    async def use_tool(self, name, arguments):
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        timing = {"time": 0, "secondsFromStart": 0.5}
        request = {
            "role": "tool_calls",
            "toolCalls": [validate_fields(vapi.ToolCall, call)],
            "message": "",
        }
        result = {"role": "tool_call_result", "toolCallId": "1", "name": name, "result": "ok"}
        self._messages = [
            validate_fields(vapi.ToolCallMessage, request | timing),
            validate_fields(vapi.ToolCallResultMessage, result | timing),
        ]
