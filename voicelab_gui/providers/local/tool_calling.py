"""Tool calls for models whose chat template has none: the call is written out as a script."""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace

from voicelab_gui.providers.base import ChatReply, ChatRequest, Message, OnText, ToolRequest
from voicelab_gui.providers.prompts import PromptRenderer
from voicelab_gui.util.values import find_phrase

_TOOL_LINE = re.compile(r"\s*uses:\s*([^\s({]*)\s*(.*)", re.DOTALL)


def build_script_request(
    request: ChatRequest, prompts: PromptRenderer, beginning: str = "Agent"
) -> ChatRequest:
    """The model goes on from "Agent" with " says: words" or " uses: tool {arguments}"."""
    system, *rest = request.messages
    script = [" ".join(line.split()) for message in rest for line in _lines(message)]
    messages = prompts.render_messages(
        "embedded_tools",
        instructions=system["content"],
        tools=request.tools,
        script=[*script, beginning],
    )
    return replace(request, messages=messages, tools=(), one_line=True)


def parse_grounded_tool_call(line: str, request: ChatRequest) -> ToolRequest | None:
    """The call that goes on from "Agent uses:", if its arguments were all really said.

    Left to choose, a small model talks as if it had used the tool. Made to use one, it invents
    arguments when it has none. So it is made to, and the call stands only if nothing is invented
    and something in it is new in the last turn.
    """
    name, _, arguments = line.strip().partition(" ")
    try:
        values = [str(value) for value in json.loads(arguments).values()]
    except (ValueError, AttributeError):
        return None
    heard = [message["content"] for message in request.messages if message["role"] == "user"]
    all_said = all(any(find_phrase(turn, value) for turn in heard) for value in values)
    is_new = any(find_phrase(heard[-1], value) for value in values)
    if all_said and is_new and any(tool.name == name for tool in request.tools):
        return ToolRequest(uuid.uuid4().hex, name, arguments.strip())
    return None


def _lines(message: Message) -> Iterator[str]:
    label = {"user": "Other person", "assistant": "Agent says", "tool": "Result"}[message["role"]]
    if message["content"]:
        yield f"{label}: {message['content']}"
    for call in message.get("tool_calls", []):
        yield f"Agent uses: {call['function']['name']} {call['function']['arguments']}"


class ScriptLineParser:
    """Passes on the spoken words of the next line while it is still being written."""

    def __init__(self, request: ChatRequest, on_text: OnText | None) -> None:
        self._tools = {tool.name for tool in request.tools}
        self._on_text = on_text
        self._line = ""
        self._said = ""

    def feed(self, text: str) -> None:
        self._line += text
        said = "" if _TOOL_LINE.match(self._line) else self._line.partition(":")[2].lstrip()
        if self._on_text and len(said) > len(self._said):
            self._on_text(said[len(self._said) :])
        self._said = said

    def reply(self) -> ChatReply:
        tool = _TOOL_LINE.match(self._line)
        if tool and (tool[2].startswith("{") or tool[1] in self._tools):
            return ChatReply("", [ToolRequest(uuid.uuid4().hex, tool[1], tool[2].strip())])
        if tool:  # Plain words under the wrong label: a slip in our script, not the agent's.
            self._line = self._line.replace("uses", "says", 1)
            self.feed("")
        return ChatReply(self._said)
