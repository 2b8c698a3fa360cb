"""A stand-in HTTP agent and OpenAI-style model that echoes each message after a fixed delay.

It prints its port when it starts.
"""

import asyncio
import json
import sys
import time
from collections import Counter

from aiohttp import web


class Desk:
    """The request handlers of the echoing agent, which count the messages that they receive."""

    def __init__(self, delay_s: float) -> None:
        self._delay_s = delay_s
        self._received: Counter[str] = Counter()
        self._first = self._last = 0.0

    async def _echo(self, text: str) -> str:
        self._first = self._first or time.perf_counter()
        self._received[text] += 1
        await asyncio.sleep(self._delay_s)
        self._last = time.perf_counter()
        return f"You said: {text}"

    async def agent(self, request: web.Request) -> web.Response:
        return web.json_response({"reply": await self._echo((await request.json())["message"])})

    async def model(self, request: web.Request) -> web.Response:
        text = await self._echo((await request.json())["messages"][-1]["content"])
        head = {"id": "1", "object": "chat.completion.chunk", "created": 0, "model": "desk"}
        usage = {"prompt_tokens": 20, "completion_tokens": 8, "total_tokens": 28}
        chunks = (
            {"choices": [{"index": 0, "delta": {"role": "assistant", "content": text}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
            {"choices": [], "usage": usage},
        )
        body = "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
        return web.Response(text=f"{body}data: [DONE]\n\n", content_type="text/event-stream")

    async def report(self, request: web.Request) -> web.Response:
        """Return the messages received since the last report, and the seconds that they spanned."""
        seen = {"said": self._received, "seconds": self._last - self._first}
        self._received, self._first = Counter(), 0.0
        return web.json_response(seen)


async def serve(routes: list[web.RouteDef]) -> None:
    """Serve the routes on a free local port for ever, and print the port."""
    (app := web.Application()).add_routes(routes)
    await (runner := web.AppRunner(app, access_log=None)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    desk = Desk(float(sys.argv[1]))
    posts = web.post("/agent", desk.agent), web.post("/v1/chat/completions", desk.model)
    asyncio.run(serve([*posts, web.get("/report", desk.report)]))
