"""Reads an HTTP agent's response as a series of events, and detects errors reported in it."""

import json
import re
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.http_client import read_body

if TYPE_CHECKING:
    from aiohttp import ClientResponse

_JSON_LINES_TYPES = ("application/x-ndjson", "application/jsonl", "application/json-seq")
_KIND_KEYS = ("type", "event", "object")
_FAILURE = re.compile(r"(^|[._:-])(error|failed|failure|exception|abort(ed)?)$", re.IGNORECASE)
_FAILED_FINISH_REASON = re.compile(r"error|fail|abort|content_filter", re.IGNORECASE)
_POSSIBLE_ERROR_KEYS = (
    "errors",
    "errorMessage",
    "error_message",
    "errorText",
    "exception",
    "detail",
)
_ERROR_TEXT = re.compile(r"\s*\[ERROR\b")
_REASONING = re.compile(
    r"(^|[._-])(think(ing)?|thoughts?|reasoning)"
    r"([._-](delta|text|summary|content|start|end|chunk|part|step|token|done|added))*$",
    re.IGNORECASE,
)
_ARGUMENTS = re.compile(r"arguments|tool-input|input_json", re.IGNORECASE)
_CONTROL_EVENT = re.compile(r"ping|keep-?_?alive|heartbeat|status|meta(data)?|usage|log", re.I)
_START_OR_END_EVENT = re.compile(r"start|open|done|end|close|complete", re.IGNORECASE)
_SINGLE_WORD = re.compile(r"\W*[A-Za-z_]*\W*")
_TEXT_KEYS = ("text", "delta", "content", "reply", "message", "token", "answer", "output")


class HttpStreamEvent(NamedTuple):
    """One piece of an HTTP agent's response, as parsed JSON or plain text."""

    data: Any
    name: str = ""
    """The name of a server-sent event, or "" if the event has no name."""

    @property
    def kinds(self) -> list[str]:
        """The names that say what type of event this is, such as "ping" or "error".

        They come from the server-sent event's name and the JSON's "type", "event" and "object".
        """
        fields = [self.data.get(key) for key in _KIND_KEYS] if isinstance(self.data, dict) else []
        return [kind for kind in (self.name, *fields) if kind and isinstance(kind, str)]

    @property
    def is_reasoning(self) -> bool:
        return any(map(_REASONING.search, self.kinds))

    @property
    def is_housekeeping(self) -> bool:
        """Whether this streamed event must be left out of the agent's spoken reply.

        That is true of control messages, such as "ping", and of fragments of a tool's arguments.
        """
        if not isinstance(self.data, str):
            return any(map(_ARGUMENTS.search, self.kinds))
        is_marker = _START_OR_END_EVENT.fullmatch(self.name) and _SINGLE_WORD.fullmatch(self.data)
        return bool(is_marker or _CONTROL_EVENT.fullmatch(self.name))

    @property
    def untyped_text(self) -> list[str]:
        """The strings that may be the agent's reply, if this JSON event has no name or type.

        The strings are the values of the keys in `_TEXT_KEYS`. The list is empty if the event has a
        name or a type, or is not a JSON object.
        """
        if self.kinds or not isinstance(self.data, dict):
            return []
        return [text for key in _TEXT_KEYS if isinstance(text := self.data.get(key), str)]


def strip_reasoning(document: Any, on_reasoning: Callable[[str], None]) -> Any:
    """Return a copy of a JSON response without the model's reasoning, which is not to be spoken.

    List items that are marked as reasoning are removed, and their text is passed to `on_reasoning`.
    """
    if isinstance(document, dict):
        return {key: strip_reasoning(value, on_reasoning) for key, value in document.items()}
    if not isinstance(document, list):
        return document
    items = []
    for item in document:
        if isinstance(item, dict) and (
            item.get("thought") is True or HttpStreamEvent(item).is_reasoning
        ):
            on_reasoning(str(item.get("text") or item.get("thinking") or ""))
        else:
            items.append(strip_reasoning(item, on_reasoning))
    return items


async def read_events(
    response: "ClientResponse", has_reply: Callable[[Any], bool]
) -> AsyncIterator[HttpStreamEvent]:
    """Yield each event of an HTTP agent's response.

    Raises CallFaultError if the response reports an error or is cut off. `has_reply` must return
    whether a JSON document contains reply text for the caller.
    """
    host = faults.parse_host(str(response.url))
    is_unfinished = needs_final_event = False
    async for event in _parse_response(response):
        if isinstance(event.data, str) and event.data.strip() == "[DONE]":
            return
        if detail := _find_error(event, has_reply):
            raise faults.refusal_error(host, None, detail, classify_by_text=False)
        yield event
        match event.data:
            case {"choices": [{"delta": _} as choice, *_]}:
                is_unfinished = not choice.get("finish_reason")
            case {"type": "message_start" | "response.created"}:
                is_unfinished = needs_final_event = True
            case {"done": False, "model": _} if response.content_type in _JSON_LINES_TYPES:
                is_unfinished = needs_final_event = True
            case {"type": "message_stop" | "response.completed" | "response.incomplete"}:
                is_unfinished = False
            case {"done": True}:
                is_unfinished = False
    # Many servers that imitate OpenAI's chat stream omit its final chunk, so for that format it is
    # enough that the HTTP response ended properly. Streams in the formats of Anthropic, Ollama and
    # the Responses API always send a final event.
    has_proper_end = response.content_length is not None or "Transfer-Encoding" in response.headers
    if is_unfinished and (needs_final_event or not has_proper_end):
        raise faults.dropped_error(host, "the stream was cut off")


def is_false_flag(value: Any) -> bool:
    """Return whether a JSON value means false.

    That covers false, 0, null, text such as "no", and a list or object of only such values.
    """
    if isinstance(value, dict | list):
        return all(map(is_false_flag, value.values() if isinstance(value, dict) else value))
    return not value or str(value).strip().lower() in ("false", "no", "none", "null", "0", "off")


def _find_error(event: HttpStreamEvent, has_reply: Callable[[Any], bool]) -> Any:
    """Return the details of the error that an event reports, or None if it reports no error."""
    data = event.data
    if any("tool" in kind.lower() for kind in event.kinds):
        return None  # A failed tool call is part of the conversation, so the call continues.
    failures = list(filter(_FAILURE.search, event.kinds))
    if not isinstance(data, dict):
        is_error = failures or (isinstance(data, str) and _ERROR_TEXT.match(data))
        return (data or failures[0]) if is_error else None
    if not is_false_flag(detail := data.get("error")):
        return data if detail is True else detail
    match data:
        case {"choices": [{"finish_reason": str(reason)}, *_]} if _FAILED_FINISH_REASON.search(
            reason
        ):
            return f'the response ended with the finish reason "{reason}"'
        case {"status": "error" | "failed"} | {"errors": [{"message": _}, *_]}:
            return data
        # These are errors only if there is no reply. With a reply, they may just describe the
        # agent's task, such as a booking that was refused.
        case {"success": False} | {"ok": False} if not has_reply(data):
            return data
        case {"data": {"error": inner}} if not is_false_flag(inner) and not has_reply(data):
            return inner
    if any(map(data.get, _POSSIBLE_ERROR_KEYS)) and not event.kinds and not has_reply(data):
        return data
    return (data or failures[0]) if failures else None


async def _parse_response(response: "ClientResponse") -> AsyncIterator[HttpStreamEvent]:
    """Parse a response as server-sent events, JSON lines, plain text or one JSON document."""
    kind = response.content_type
    if kind == "text/event-stream":
        async for name, data in _read_server_sent_events(response):
            yield HttpStreamEvent(_parse_json_or_text(data), name)
    elif kind in _JSON_LINES_TYPES:
        async for line in response.content:
            if line.strip():
                with faults.catch_malformed("JSON", line):
                    document = json.loads(line.lstrip(b"\x1e"))
                yield HttpStreamEvent(document)
    elif content := await read_body(response):
        with faults.catch_malformed("JSON", content):
            is_plain = kind == "text/plain"
            document = (
                _parse_json_or_text(content.decode(response.charset or "utf-8"))
                if is_plain
                else json.loads(content)
            )
        yield HttpStreamEvent(document)


async def _read_server_sent_events(response: "ClientResponse") -> AsyncIterator[tuple[str, str]]:
    """Yield the name and data of each server-sent event. A named event may have no data."""
    name = ""
    size = 0
    data: list[str] = []
    async for raw in response.content:
        size = size + len(raw) if data else len(raw)
        if size > faults.MAX_MESSAGE_BYTES:
            raise faults.too_large_error(faults.parse_host(str(response.url)))
        line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif field.strip() not in ("", "id", "retry"):
            # The line may be an error, or reply text after an unescaped line break, so it is not
            # safe to skip it.
            raise faults.malformed_error("a server-sent event", line)
        elif not line and (data or name):
            yield name, "\n".join(data)
            name, data = "", []
    if data or name:
        yield name, "\n".join(data)


def _parse_json_or_text(data: str) -> Any:
    if not re.match(r'\s*(\{|\[\s*[{"\]])', data):  # Text such as "[laughs] Hi" is not JSON.
        return data
    with faults.catch_malformed("JSON", data):
        return json.loads(data)
