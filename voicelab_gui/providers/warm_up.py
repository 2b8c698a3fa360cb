"""Warms up litellm before a run, so that its start-up time is not measured as the agent's latency.

litellm's first request spends about a second on imports.
"""

import asyncio
import json
from contextlib import suppress

from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.providers.base import ChatRequest, make_null_meter
from voicelab_gui.providers.rate_limits import RateLimiter
from voicelab_gui.providers.remote import RemoteChat

_CHUNK = {
    "id": "0",
    "object": "chat.completion.chunk",
    "created": 0,
    "model": "warm-up",
    "choices": [{"index": 0, "delta": {"content": "."}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}
_COMPLETION = _CHUNK | {
    "object": "chat.completion",
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "."}}],
}
_STREAM = f"data: {json.dumps(_CHUNK)}\n\ndata: [DONE]\n\n"


async def warm_up() -> None:
    """Send one streamed and one unstreamed request to a temporary server on this machine."""
    async with await asyncio.start_server(_serve_reply, "127.0.0.1", 0) as server:
        address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        model = LanguageModel(model="openai/warm-up", api_base=address, retries=0, timeout_s=5)
        meter = make_null_meter("agent")
        request = ChatRequest([{"role": "user", "content": "."}])
        with suppress(CallFaultError):
            await RemoteChat(model, RateLimiter()).reply(request, meter, lambda text: None)
            await RemoteChat(model, RateLimiter()).reply(request, meter)


async def _serve_reply(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, asyncio.IncompleteReadError):
        request = await reader.readuntil(b"}") + await reader.read(4096)
        is_streamed = b"include_usage" in request
        kind = "text/event-stream" if is_streamed else "application/json"
        body = _STREAM if is_streamed else json.dumps(_COMPLETION)
        head = f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close"
        writer.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())
        await writer.drain()
    writer.close()
