"""litellm's first request spends about a second on imports, which would be timed as the agent's.

So one is made beforehand, to a socket of our own on loopback.
"""

import asyncio
import json
from contextlib import suppress

from voicelab_gui.config.models import LanguageModel
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.providers.base import ChatRequest, Meter
from voicelab_gui.providers.remote import RemoteChat

_CHUNK = {
    "id": "0",
    "object": "chat.completion.chunk",
    "created": 0,
    "model": "warm-up",
    "choices": [{"index": 0, "delta": {"content": "."}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
}
_BODY = f"data: {json.dumps(_CHUNK)}\n\ndata: [DONE]\n\n"
_RESPONSE = (
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n"
    f"Content-Length: {len(_BODY)}\r\n\r\n{_BODY}"
).encode()


async def warm_up() -> None:
    async with await asyncio.start_server(_answer, "127.0.0.1", 0) as server:
        address = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        model = LanguageModel(model="openai/warm-up", api_base=address, retries=0, timeout_s=5)
        unrecorded = Meter("agent", lambda usage: None, lambda so_far, to_come, reason: None)
        request = ChatRequest([{"role": "user", "content": "."}])
        with suppress(CallFaultError):
            await RemoteChat(model).reply(request, unrecorded, lambda text: None)


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, asyncio.IncompleteReadError):
        await reader.readuntil(b"}")
        writer.write(_RESPONSE)
        await writer.drain()
    writer.close()
