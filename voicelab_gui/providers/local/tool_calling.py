"""Adds tool calling to embedded models whose chat template does not support it.

The conversation is written out like the script of a play, and the model writes the next line.
"""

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
    """Rewrite a chat request as a play's script, so that a small language model can use tools.

    The script's last line holds only the text `beginning`, for the model to complete. For example,
    the model completes "Agent" as "Agent says: words" or "Agent uses: tool {arguments}".
    """
    system, *history = request.messages
    script = [" ".join(line.split()) for message in history for line in _iter_script_lines(message)]
    messages = prompts.render_messages(
        "embedded_tools",
        instructions=system["content"],
        tools=request.tools,
        script=[*script, beginning],
    )
    return replace(request, messages=messages, tools=(), one_line=True)


def parse_grounded_tool_call(line: str, request: ChatRequest) -> ToolRequest | None:
    """Parse the tool call that the model wrote after "Agent uses:", or return None to reject it.

    Left to choose, a small model only talks as if it had used a tool, so it is forced to write a
    tool call. It then invents any argument values that it lacks. The tool call is therefore
    accepted only if the caller said every value, and said at least one in their latest turn.
    """
    name, _, arguments = line.strip().partition(" ")
    try:
        values = [str(value) for value in json.loads(arguments).values()]
    except (ValueError, AttributeError):
        return None
    caller_turns = [message["content"] for message in request.messages if message["role"] == "user"]
    all_said = all(any(find_phrase(turn, value) for turn in caller_turns) for value in values)
    is_new = any(find_phrase(caller_turns[-1], value) for value in values)
    if all_said and is_new and any(tool.name == name for tool in request.tools):
        return ToolRequest(uuid.uuid4().hex, name, arguments.strip())
    return None


def _iter_script_lines(message: Message) -> Iterator[str]:
    label = {"user": "Other person", "assistant": "Agent says", "tool": "Result"}[message["role"]]
    if message["content"]:
        yield f"{label}: {message['content']}"
    for call in message.get("tool_calls", []):
        yield f"Agent uses: {call['function']['name']} {call['function']['arguments']}"


class ScriptLineParser:
    """Decides whether a small language model's streamed output is speech or a tool call.

    The output is a line such as "Agent says: ..." or "Agent uses: ...". Speech is streamed to
    `on_text`.
    """

    def __init__(self, request: ChatRequest, on_text: OnText | None) -> None:
        self._tools = {tool.name for tool in request.tools}
        self._on_text = on_text
        self._line = ""
        self._speech = ""

    def feed(self, text: str) -> None:
        self._line += text
        speech = "" if _TOOL_LINE.match(self._line) else self._line.partition(":")[2].lstrip()
        if self._on_text and len(speech) > len(self._speech):
            self._on_text(speech[len(self._speech) :])
        self._speech = speech

    def reply(self) -> ChatReply:
        tool = _TOOL_LINE.match(self._line)
        if tool and (tool[2].startswith("{") or tool[1] in self._tools):
            return ChatReply("", [ToolRequest(uuid.uuid4().hex, tool[1], tool[2].strip())])
        if tool:  # The model labelled speech as a tool call. That is not the agent's fault.
            self._line = self._line.replace("uses", "says", 1)
            self.feed("")
        return ChatReply(self._speech)
