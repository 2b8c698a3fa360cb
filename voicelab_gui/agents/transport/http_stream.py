"""Reads the body of an HTTP agent's answer as a series of events, and finds the errors in it."""

import json
import re
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.http_client import read_body

if TYPE_CHECKING:
    from aiohttp import ClientResponse

_LINE_BY_LINE = ("application/x-ndjson", "application/jsonl", "application/json-seq")
_KIND_KEYS = ("type", "event", "object")
_FAILURE = re.compile(r"(^|[._:-])(error|failed|failure|exception|abort(ed)?)$", re.IGNORECASE)
_BROKE_OFF = re.compile(r"error|fail|abort|content_filter", re.IGNORECASE)
_MAY_BE_ERRORS = ("errors", "errorMessage", "error_message", "errorText", "exception", "detail")
_ERROR_TEXT = re.compile(r"\s*\[ERROR\b")
_REASONING = re.compile(
    r"(^|[._-])(think(ing)?|thoughts?|reasoning)"
    r"([._-](delta|text|summary|content|start|end|chunk|part|step|token|done|added))*$",
    re.IGNORECASE,
)
_ARGUMENTS = re.compile(r"arguments|tool-input|input_json", re.IGNORECASE)
_ABOUT_THE_STREAM = re.compile(r"ping|keep-?_?alive|heartbeat|status|meta(data)?|usage|log", re.I)
_EDGE_OF_STREAM = re.compile(r"start|open|done|end|close|complete", re.IGNORECASE)
_MARKER = re.compile(r"\W*[A-Za-z_]*\W*")
_TEXT_KEYS = ("text", "delta", "content", "reply", "message", "token", "answer", "output")


class HttpStreamEvent(NamedTuple):
    """One piece of an answer: parsed JSON, or plain text."""

    data: Any
    name: str = ""
    """The name that a server-sent event was given."""

    @property
    def kinds(self) -> list[str]:
        """What the event is called, by the stream or in its own fields."""
        fields = [self.data.get(key) for key in _KIND_KEYS] if isinstance(self.data, dict) else []
        return [kind for kind in (self.name, *fields) if kind and isinstance(kind, str)]

    @property
    def is_reasoning(self) -> bool:
        return any(map(_REASONING.search, self.kinds))

    @property
    def is_housekeeping(self) -> bool:
        """Whether it is about the stream itself, as "ping" is, or a piece of a tool's arguments."""
        if not isinstance(self.data, str):
            return any(map(_ARGUMENTS.search, self.kinds))
        is_marker = _EDGE_OF_STREAM.fullmatch(self.name) and _MARKER.fullmatch(self.data)
        return bool(is_marker or _ABOUT_THE_STREAM.fullmatch(self.name))

    @property
    def untyped_text(self) -> list[str]:
        """What looks like words of a reply, in an event that does not say what kind it is."""
        if self.kinds or not isinstance(self.data, dict):
            return []
        return [text for key in _TEXT_KEYS if isinstance(text := self.data.get(key), str)]


def strip_reasoning(document: Any, on_reasoning: Callable[[str], None]) -> Any:
    """A copy of an answer without the items of its lists that are marked as reasoning."""
    if isinstance(document, dict):
        return {key: strip_reasoning(each, on_reasoning) for key, each in document.items()}
    if not isinstance(document, list):
        return document
    kept = []
    for item in document:
        if isinstance(item, dict) and (
            item.get("thought") is True or HttpStreamEvent(item).is_reasoning
        ):
            on_reasoning(str(item.get("text") or item.get("thinking") or ""))
        else:
            kept.append(strip_reasoning(item, on_reasoning))
    return kept


async def read_events(
    response: "ClientResponse", has_reply: Callable[[Any], bool]
) -> AsyncIterator[HttpStreamEvent]:
    """Each event of an answer. Raises CallFaultError if it reports an error or is cut off.

    `has_reply` says whether a document holds words for the caller.
    """
    where = faults.parse_host(str(response.url))
    is_open = promises_end = False
    async for event in _by_content_type(response):
        if isinstance(event.data, str) and event.data.strip() == "[DONE]":
            return
        if detail := _error_in(event, has_reply):
            raise faults.refusal_error(where, None, detail, classify_by_text=False)
        yield event
        match event.data:
            case {"choices": [{"delta": _} as choice, *_]}:
                is_open = not choice.get("finish_reason")
            case {"type": "message_start" | "response.created"}:
                is_open = promises_end = True
            case {"done": False, "model": _} if response.content_type in _LINE_BY_LINE:
                is_open = promises_end = True
            case {"type": "message_stop" | "response.completed" | "response.incomplete"}:
                is_open = False
            case {"done": True}:
                is_open = False
    # Many servers that copy OpenAI's chunks leave out the last one, so a proper end to the HTTP
    # answer is enough for those. Anthropic's, Ollama's and the Responses API's streams never do.
    has_proper_end = response.content_length is not None or "Transfer-Encoding" in response.headers
    if is_open and (promises_end or not has_proper_end):
        raise faults.dropped_error(where, "the stream was cut off")


def is_false_flag(value: Any) -> bool:
    """Whether a flag is off. Servers write that as false, 0 or null, also as text or wrapped."""
    if isinstance(value, dict | list):
        return all(map(is_false_flag, value.values() if isinstance(value, dict) else value))
    return not value or str(value).strip().lower() in ("false", "no", "none", "null", "0", "off")


def _error_in(event: HttpStreamEvent, has_reply: Callable[[Any], bool]) -> Any:
    """What an event says went wrong, if it reports a failure of the answer."""
    data = event.data
    if any("tool" in kind.lower() for kind in event.kinds):
        return None  # A tool's failure is a part of the conversation.
    failures = list(filter(_FAILURE.search, event.kinds))
    if not isinstance(data, dict):
        is_error = failures or (isinstance(data, str) and _ERROR_TEXT.match(data))
        return (data or failures[0]) if is_error else None
    if not is_false_flag(detail := data.get("error")):
        return data if detail is True else detail
    match data:
        case {"choices": [{"finish_reason": str(reason)}, *_]} if _BROKE_OFF.search(reason):
            return f'the answer ended with "{reason}"'
        case {"status": "error" | "failed"} | {"errors": [{"message": _}, *_]}:
            return data
        # Beside a reply, these are the agent's own business, such as a booking that was refused.
        case {"success": False} | {"ok": False} if not has_reply(data):
            return data
        case {"data": {"error": inner}} if not is_false_flag(inner) and not has_reply(data):
            return inner
    if any(map(data.get, _MAY_BE_ERRORS)) and not event.kinds and not has_reply(data):
        return data
    return (data or failures[0]) if failures else None


async def _by_content_type(response: "ClientResponse") -> AsyncIterator[HttpStreamEvent]:
    """Server-sent events, lines of JSON, plain text or one JSON document."""
    kind = response.content_type
    if kind == "text/event-stream":
        async for name, data in _server_sent_events(response):
            yield HttpStreamEvent(_json_or_text(data), name)
    elif kind in _LINE_BY_LINE:
        async for line in response.content:
            if line.strip():
                with faults.catch_malformed("JSON", line):
                    document = json.loads(line.lstrip(b"\x1e"))
                yield HttpStreamEvent(document)
    elif content := await read_body(response):
        with faults.catch_malformed("JSON", content):
            is_plain = kind == "text/plain"
            document = (
                _json_or_text(content.decode(response.charset or "utf-8"))
                if is_plain
                else json.loads(content)
            )
        yield HttpStreamEvent(document)


async def _server_sent_events(response: "ClientResponse") -> AsyncIterator[tuple[str, str]]:
    """Each event's name and data. An event with a name may have no data."""
    name, size = "", 0
    data: list[str] = []
    async for raw in response.content:
        if (size := size + len(raw) if data else len(raw)) > faults.MAX_MESSAGE_BYTES:
            raise faults.too_large_error(faults.parse_host(str(response.url)))
        line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
        elif field.strip() not in ("", "id", "retry"):
            # This may be an error, or words after a line break that the server did not escape.
            raise faults.malformed_error("a server-sent event", line)
        elif not line and (data or name):
            yield name, "\n".join(data)
            name, data = "", []
    if data or name:
        yield name, "\n".join(data)


def _json_or_text(data: str) -> Any:
    if not re.match(r'\s*(\{|\[\s*[{"\]])', data):  # "[laughs] Hello" is text.
        return data
    with faults.catch_malformed("JSON", data):
        return json.loads(data)
