"""Tool calls for models whose chat template has none: every reply is constrained JSON."""

import json
import uuid
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.providers.base import ChatReply, ChatRequest, Message, OnText, ToolRequest
from voicelab_gui.providers.prompts import prompt_messages


def as_json_request(request: ChatRequest) -> ChatRequest:
    system, *rest = request.messages
    messages = prompt_messages(
        "embedded_tools", instructions=system["content"], tools=request.tools
    )
    choices = [_object(say={"type": "string", "minLength": 1})]
    # Offered the tool again straight after its result, a small model calls it for ever.
    if rest[-1]["role"] != "tool":
        choices += [
            _object(tool={"const": tool.name}, arguments=tool.parameters) for tool in request.tools
        ]
    return replace(
        request,
        messages=[*messages, *map(_as_json_message, rest)],
        tools=(),
        reply_schema={"anyOf": choices},
    )


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _as_json_message(message: Message) -> Message:
    if message["role"] == "tool":
        return {"role": "user", "content": f"(The tool returned {message['content']})"}
    if message["role"] != "assistant":
        return message
    reply = {"say": message["content"]}
    for call in message.get("tool_calls", []):
        function = call["function"]
        reply = {"tool": function["name"], "arguments": json.loads(function["arguments"])}
    return {"role": "assistant", "content": json.dumps(reply, ensure_ascii=False)}


class ReplyReader:
    """Passes on the spoken words of a JSON reply while it is still being written."""

    def __init__(self, on_text: OnText | None) -> None:
        self._on_text = on_text
        self._json = ""
        self._said = ""

    def feed(self, text: str) -> None:
        self._json += text
        try:
            said = from_json(self._json, allow_partial="trailing-strings").get("say", "")
        except ValueError:  # Caught in the middle of an escape.
            return
        if len(said) > len(self._said):
            if self._on_text:
                self._on_text(said[len(self._said) :])
            self._said = said

    def reply(self) -> ChatReply:
        if self._said:
            return ChatReply(self._said)
        try:
            call = json.loads(self._json)
            request = ToolRequest(uuid.uuid4().hex, call["tool"], json.dumps(call["arguments"]))
        except (ValueError, KeyError):
            raise CallFaultError(
                'The embedded model ran out of room inside a tool call. Raise "max_tokens".'
            ) from None
        return ChatReply("", [request])
